//! What a study found.

use super::accuracy::Accuracy;
use crate::forecast::Backtest;

pub(crate) struct Outcome {
    /// For each market, each model's.
    pub(super) backtests: Vec<Vec<Backtest>>,
    pub(crate) accuracy: Accuracy,
    /// In sentences, the main one first.
    pub(crate) findings: Vec<String>,
    pub(crate) warnings: Vec<String>,
}
