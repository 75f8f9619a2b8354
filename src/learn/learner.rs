//! The learners, their settings, and the grids that tuning searches.

use serde::Serialize;

use super::bayes::Bayes;
use super::data::Examples;
use super::linear::Linear;
use super::neighbours::Neighbours;
use super::network::Network;
use super::predictor::Predictor;
use super::{Task, boosting, forest};
use crate::engine::Stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Learner {
    NaiveBayes,
    LinearSvc,
    Ridge,
    Knn,
    Forest,
    Boosting,
    Mlp,
}

impl Learner {
    pub(crate) const ALL: [Self; 7] =
        [Self::NaiveBayes, Self::LinearSvc, Self::Ridge, Self::Knn, Self::Forest, Self::Boosting, Self::Mlp];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::NaiveBayes => "naive-bayes",
            Self::LinearSvc => "linear-svc",
            Self::Ridge => "ridge",
            Self::Knn => "knn",
            Self::Forest => "forest",
            Self::Boosting => "boosting",
            Self::Mlp => "mlp",
        }
    }

    /// Those that can do `task`, the simplest first.
    pub(crate) fn for_task(task: Task) -> &'static [Self] {
        match task {
            Task::Classify => &[Self::NaiveBayes, Self::LinearSvc, Self::Forest, Self::Boosting],
            Task::Regress => &[Self::Ridge, Self::Knn, Self::Forest, Self::Boosting, Self::Mlp],
        }
    }

    /// The settings to search. The first is the default.
    pub(crate) fn grid(self, task: Task, rows: usize) -> Vec<Settings> {
        match self {
            Self::NaiveBayes => [1e-3, 1e-9, 0.1].map(|smoothing| Settings::NaiveBayes { smoothing }).into(),
            Self::LinearSvc => [1.0, 0.01, 0.1, 10.0].map(|cost| Settings::LinearSvc { cost }).into(),
            Self::Ridge => [1.0, 0.001, 0.1, 10.0, 100.0].map(|penalty| Settings::Ridge { penalty }).into(),
            Self::Knn => [5, 1, 2, 3, 10, 20].map(|neighbours| Settings::Knn { neighbours }).into(),
            Self::Forest => {
                let powers = if task == Task::Classify { [0.5, 1.0] } else { [1.0, 0.5] };
                let with = |inputs_power| [1, 3, 10].map(|least_leaf| Settings::Forest { inputs_power, least_leaf });
                powers.map(with).concat()
            }
            Self::Boosting => {
                // Labels are noisier than measurements, and more rows bear deeper trees.
                let rounds = if task == Task::Classify { 100 } else { 300 };
                let depth = 3 + usize::from(rows > 3000) + usize::from(rows > 30_000);
                let with = |depth| [0.1, 0.03].map(|rate| Settings::Boosting { rounds, rate, depth });
                [depth, 2, depth + 2].map(with).concat()
            }
            Self::Mlp => {
                let with = |units| [0.1, 0.003, 1.0].map(|penalty| Settings::Mlp { units, penalty });
                [32, 64].map(with).concat()
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(crate) enum Settings {
    NaiveBayes {
        smoothing: f64,
    },
    LinearSvc {
        cost: f64,
    },
    Ridge {
        penalty: f64,
    },
    Knn {
        neighbours: usize,
    },
    /// Each split tries the number of inputs raised to `inputs_power`.
    Forest {
        inputs_power: f64,
        least_leaf: usize,
    },
    Boosting {
        rounds: usize,
        rate: f64,
        depth: usize,
    },
    Mlp {
        units: usize,
        penalty: f64,
    },
}

impl Settings {
    pub(super) fn needs_standard_inputs(self) -> bool {
        !matches!(self, Self::Forest { .. } | Self::Boosting { .. })
    }

    pub(super) fn fit(self, examples: &Examples, stream: &Stream) -> Predictor {
        match self {
            Self::NaiveBayes { smoothing } => Predictor::Bayes(Bayes::fit(examples, smoothing)),
            Self::LinearSvc { cost } => Predictor::Linear(Linear::support_vectors(examples, cost)),
            Self::Ridge { penalty } => Predictor::Linear(Linear::ridge(examples, penalty)),
            Self::Knn { neighbours } => Predictor::Neighbours(Neighbours::fit(examples, neighbours, stream)),
            Self::Forest { inputs_power, least_leaf } => {
                let inputs_tried = (libm::pow(examples.inputs.width() as f64, inputs_power) as usize).max(1);
                Predictor::Trees(forest::fit(examples, inputs_tried, least_leaf, stream))
            }
            Self::Boosting { rounds, rate, depth } => {
                Predictor::Trees(boosting::fit(examples, rounds, rate, depth, stream))
            }
            Self::Mlp { units, penalty } => Predictor::Network(Network::fit(examples, units, penalty, stream)),
        }
    }
}
