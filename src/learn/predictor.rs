//! The fitted part of a model: inputs in, scores out.

use serde::{Deserialize, Serialize};
use smallvec::smallvec;

use super::bayes::Bayes;
use super::linear::Linear;
use super::neighbours::Neighbours;
use super::network::Network;
use super::scores::Scores;
use super::tree::Trees;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Predictor {
    Linear(Linear),
    Bayes(Bayes),
    Trees(Trees),
    Neighbours(Neighbours),
    Network(Network),
}

impl Predictor {
    pub(super) fn scores(&self, inputs: &[f64]) -> Scores {
        match self {
            Self::Linear(linear) => linear.scores(inputs),
            Self::Bayes(bayes) => bayes.scores(inputs),
            Self::Trees(trees) => trees.scores(inputs),
            Self::Neighbours(neighbours) => smallvec![neighbours.predict(inputs)],
            Self::Network(network) => smallvec![network.predict(inputs)],
        }
    }

    /// Whether its parts fit each other and that many inputs, so that [`Predictor::scores`] cannot panic or loop.
    pub(super) fn is_sound(&self, inputs: usize) -> bool {
        match self {
            Self::Linear(linear) => linear.is_sound(inputs),
            Self::Bayes(bayes) => bayes.is_sound(inputs),
            Self::Trees(trees) => trees.is_sound(inputs),
            Self::Neighbours(neighbours) => neighbours.is_sound(inputs),
            Self::Network(network) => network.is_sound(inputs),
        }
    }
}
