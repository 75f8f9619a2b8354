//! Ridge regression and the linear support-vector classifier.

use serde::{Deserialize, Serialize};

use super::data::Examples;
use super::scores::Scores;
use crate::stats::LeastSquares;

/// For each score, a coefficient for each input and then the intercept.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct Linear(Vec<Vec<f64>>);

fn score(coefficients: &[f64], inputs: &[f64]) -> f64 {
    coefficients.iter().zip(inputs).map(|(coefficient, input)| coefficient * input).sum::<f64>()
        + coefficients[inputs.len()]
}

/// Fits the rows that have a `target`. The penalties leave no coefficient open.
fn penalised_fit(examples: &Examples, penalties: [f64; 2], target: impl Fn(usize) -> Option<f64>) -> Vec<f64> {
    let (width, [on_inputs, on_intercept]) = (examples.inputs.width(), penalties);
    let (mut fit, mut terms) = (LeastSquares::new(width + 1), vec![1.0; width + 1]);
    (0..width).for_each(|input| fit.penalise(input, on_inputs));
    fit.penalise(width, on_intercept);
    for (row, target) in (0..examples.len()).filter_map(|row| Some((row, target(row)?))) {
        terms[..width].copy_from_slice(examples.inputs.row(row));
        fit.add(&terms, target, examples.weights[row]);
    }
    fit.solve().unwrap_or_else(|| vec![0.0; width + 1])
}

impl Linear {
    pub(super) fn ridge(examples: &Examples, penalty: f64) -> Self {
        Self(vec![penalised_fit(examples, [penalty, 0.0], |row| Some(examples.answers[row]))])
    }

    /// Each class against the rest, on the squared hinge loss, as scikit-learn's `LinearSVC`.
    pub(super) fn support_vectors(examples: &Examples, cost: f64) -> Self {
        Self(examples.scored_classes().map(|class| separate(examples, class as f64, 0.5 / cost)).collect())
    }

    pub(super) fn scores(&self, inputs: &[f64]) -> Scores {
        self.0.iter().map(|coefficients| score(coefficients, inputs)).collect()
    }

    pub(super) fn is_sound(&self, inputs: usize) -> bool {
        self.0.iter().all(|coefficients| coefficients.len() == inputs + 1)
    }
}

/// Newton's method: each step is a ridge regression on the rows inside the margin (Keerthi and DeCoste, 2005).
fn separate(examples: &Examples, class: f64, penalty: f64) -> Vec<f64> {
    let side = |row: usize| if examples.answers[row] == class { 1.0 } else { -1.0 };
    let shortfall = |plane: &[f64], row: usize| (1.0 - side(row) * score(plane, examples.inputs.row(row))).max(0.0);
    let loss = |plane: &[f64]| {
        let squares =
            (0..examples.len()).map(|row| (row, shortfall(plane, row))).map(|(row, s)| examples.weights[row] * s * s);
        squares.sum::<f64>() + penalty * plane.iter().map(|coefficient| coefficient * coefficient).sum::<f64>()
    };
    let mut plane = vec![0.0; examples.inputs.width() + 1];
    let mut least = loss(&plane);
    for _ in 0..50 {
        let aim = penalised_fit(examples, [penalty; 2], |row| (shortfall(&plane, row) > 0.0).then(|| side(row)));
        let part_way = |halvings: u8| {
            let step = |(from, to): (&f64, &f64)| from + (to - from) / f64::from(1u16 << halvings);
            let trial: Vec<f64> = plane.iter().zip(&aim).map(step).collect();
            (loss(&trial), trial)
        };
        let Some((lower, better)) = (0..10).map(part_way).find(|(loss, _)| *loss < least) else { break };
        let settled = least - lower < 1e-6 * least;
        (least, plane) = (lower, better);
        if settled {
            break;
        }
    }
    plane
}
