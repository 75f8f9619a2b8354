//! Gaussian naive Bayes.

use serde::{Deserialize, Serialize};

use super::data::Examples;
use super::scores::Scores;

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
struct Class {
    /// The logarithm of the prior, less half that of each variance.
    offset: f64,
    means: Vec<f64>,
    variances: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Bayes(Vec<Class>);

impl Bayes {
    /// `smoothing` is added to every variance.
    pub(super) fn fit(examples: &Examples, smoothing: f64) -> Self {
        let inputs = 0..examples.inputs.width();
        let class = |class: usize| {
            let rows: Vec<usize> = (0..examples.len()).filter(|&row| examples.answers[row] == class as f64).collect();
            let mass = rows.iter().map(|&row| examples.weights[row]).sum::<f64>().max(f64::MIN_POSITIVE);
            let mean = |of: &dyn Fn(&[f64]) -> f64| {
                rows.iter().map(|&row| examples.weights[row] * of(examples.inputs.row(row))).sum::<f64>() / mass
            };
            let means: Vec<f64> = inputs.clone().map(|input| mean(&|row| row[input])).collect();
            let variance = |i: usize| mean(&|row| (row[i] - means[i]) * (row[i] - means[i])) + smoothing;
            let variances: Vec<f64> = inputs.clone().map(variance).collect();
            let spread: f64 = variances.iter().map(|&variance| libm::log(variance)).sum();
            let offset =
                if rows.is_empty() { f64::MIN } else { libm::log(mass / examples.len() as f64) - spread / 2.0 };
            Class { offset, means, variances }
        };
        Self((0..examples.classes).map(class).collect())
    }

    pub(super) fn scores(&self, inputs: &[f64]) -> Scores {
        let score = |Class { offset, means, variances }: &Class| {
            let squares =
                inputs.iter().zip(means).zip(variances).map(|((x, mean), variance)| (x - mean) * (x - mean) / variance);
            offset - squares.sum::<f64>() / 2.0
        };
        self.0.iter().map(score).collect()
    }

    pub(super) fn is_sound(&self, inputs: usize) -> bool {
        let fits = |class: &Class| class.means.len() == inputs && class.variances.len() == inputs;
        self.0.iter().all(|class| fits(class) && class.variances.iter().all(|variance| *variance > 0.0))
    }
}
