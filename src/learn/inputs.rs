//! From a row's features to the numbers that a predictor takes.

use serde::{Deserialize, Serialize};

use super::Dataset;
use crate::stats::{Summary, correlation, median};

/// One number made from one feature, by the steps that are set, in this order.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Input {
    pub(super) feature: usize,
    /// This value stands for a missing one, as XGBoost's `missing` does. No model that we store has one.
    #[serde(skip)]
    missing: Option<f32>,
    /// Gives 1 for this category, and 0 for any other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    category: Option<usize>,
    /// Stands in for a missing value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fill: Option<f64>,
    /// Takes the logarithm, of at least this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    log_from: Option<f64>,
    /// Subtracts the first and divides by the second.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    standardise: Option<(f64, f64)>,
}

impl Input {
    pub(super) fn unchanged(feature: usize) -> Self {
        Self { feature, ..Self::default() }
    }

    pub(super) fn missing_at(self, missing: Option<f32>) -> Self {
        Self { missing, ..self }
    }

    #[inline]
    pub(super) fn apply(&self, value: f64) -> f64 {
        let value = if self.missing == Some(value as f32) { f64::NAN } else { value };
        let value = self.category.map_or(value, |category| f64::from(value == category as f64));
        let value = self.fill.filter(|_| value.is_nan()).unwrap_or(value);
        let value = self.log_from.map_or(value, |least| libm::log(value.max(least)));
        self.standardise.map_or(value, |(centre, scale)| (value - centre) / scale)
    }

    /// The inputs for the `chosen` features, which they number from 0. `answers` are as the learner will see them.
    pub(super) fn fit(data: &Dataset, chosen: &[usize], answers: &[f64], standardised: bool) -> Vec<Self> {
        let mut inputs = Vec::new();
        for (feature, &column) in chosen.iter().enumerate() {
            let plain = Self::unchanged(feature);
            match data.features[column].categories.len() {
                0 => inputs.push(plain.for_numbers(data, column, answers, standardised)),
                count => inputs.extend((0..count).map(|category| Self { category: Some(category), ..plain.clone() })),
            }
        }
        inputs
    }

    fn for_numbers(mut self, data: &Dataset, column: usize, answers: &[f64], standardised: bool) -> Self {
        let known = || data.rows.column(column).filter(|value| !value.is_nan());
        let made = |input: &Self| data.rows.column(column).map(|value| input.apply(value)).collect::<Vec<f64>>();
        self.fill = Some(median(known()).unwrap_or(0.0));
        if !standardised {
            return self;
        }
        // A power law, such as a run time's in the size of its input, is a straight line between logarithms.
        if let Some(least) = known().reduce(f64::min).filter(|least| *least > 0.0 && data.is_positive()) {
            let logged = Self { log_from: Some(least / 100.0), ..self.clone() };
            let straightness = |input: &Self| correlation(&made(input), answers).map_or(0.0, f64::abs);
            if straightness(&logged) > straightness(&self) {
                self = logged;
            }
        }
        self.standardise = Summary::of(&made(&self)).map(|s| (s.mean, s.sd.filter(|sd| *sd > 0.0).unwrap_or(1.0)));
        self
    }
}
