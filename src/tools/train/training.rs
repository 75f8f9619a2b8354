//! What `train` is asked, what it has read, and what it found.

use std::path::PathBuf;

use super::scores::Scores;
use crate::learn::{Dataset, Folds, Learner, Task};

pub(crate) struct Options {
    pub(crate) table: PathBuf,
    pub(crate) target: String,
    pub(crate) task: Option<Task>,
    /// Empty for all that suit the task.
    pub(crate) learners: Vec<Learner>,
    pub(crate) folds: usize,
    pub(crate) group: Option<String>,
    pub(crate) ignore: Vec<String>,
    pub(crate) tune: bool,
    pub(crate) select: bool,
    pub(crate) seed: u64,
}

/// A table that has been read and found fit to learn from.
pub(crate) struct Training {
    pub(super) options: Options,
    pub(super) data: Dataset,
    pub(super) folds: Folds,
    pub(super) learners: Vec<Learner>,
    pub(crate) warnings: Vec<String>,
}

pub(crate) struct Trained {
    pub(crate) scores: Scores,
    /// In sentences, the main one first.
    pub(crate) findings: Vec<String>,
}
