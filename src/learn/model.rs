//! A fitted model, and `model.json`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use smallvec::SmallVec;

use super::Feature;
use super::boosting::logistic;
use super::data::position_of_greatest;
use super::inputs::Input;
use super::predictor::Predictor;
use crate::error::{Error, Result, suggestion};

pub(super) const FORMAT: &str = "stratosim-model";
pub(super) const VERSION: u64 = 1;

/// From a regression's score to its prediction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Link {
    #[default]
    Identity,
    Exp,
    Logistic,
}

/// As part of a larger file it is not checked when read: ask [`Model::is_sound`].
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Model {
    format: String,
    version: u64,
    pub(crate) learner: String,
    #[serde(default)]
    pub(crate) settings: Map<String, Value>,
    /// The column that it predicts, if that is known.
    #[serde(default)]
    pub(crate) target: Option<String>,
    /// The mean, or the position of the commonest class, in what it learnt from.
    #[serde(default)]
    pub(crate) baseline: Option<f64>,
    #[serde(default)]
    classes: Vec<String>,
    features: Vec<Feature>,
    inputs: Vec<Input>,
    #[serde(default)]
    pub(super) link: Link,
    /// No prediction is lower. It is 0 for a target, such as a wait, that was never negative.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) floor: Option<f64>,
    predictor: Predictor,
}

impl Model {
    pub(super) fn new(
        learner: &str,
        features: Vec<Feature>,
        inputs: Vec<Input>,
        classes: Vec<String>,
        predictor: Predictor,
    ) -> Self {
        let (format, learner, link) = (FORMAT.to_owned(), learner.to_owned(), Link::Identity);
        Self {
            format,
            version: VERSION,
            learner,
            settings: Map::new(),
            target: None,
            baseline: None,
            classes,
            features,
            inputs,
            link,
            floor: None,
            predictor,
        }
    }

    /// Whether its parts fit each other.
    pub(crate) fn is_sound(&self) -> bool {
        let scores_fit = || match (self.classes.len(), self.predictor.scores(&vec![0.0; self.inputs.len()]).len()) {
            (classes @ 1.., scores) if classes == scores => classes > 1,
            (classes, scores) => scores == 1 && classes != 1 && classes <= 2,
        };
        let inputs_fit = !self.inputs.is_empty() && self.inputs.iter().all(|input| input.feature < self.features.len());
        inputs_fit && self.predictor.is_sound(self.inputs.len()) && scores_fit()
    }

    pub(crate) fn features(&self) -> &[Feature] {
        &self.features
    }

    /// Empty for a regressor.
    pub(crate) fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Where each of its features is among `names`, for [`Model::predict`]. Features that are not there are refused.
    pub(crate) fn positions<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<usize>> {
        let names: Vec<&str> = names.into_iter().collect();
        let position = |feature: &Feature| names.iter().position(|name| *name == feature.name);
        let unknown: Vec<&str> =
            self.features.iter().filter(|f| position(f).is_none()).map(|f| f.name.as_str()).collect();
        let Some(&first) = unknown.first() else { return Ok(self.features.iter().filter_map(position).collect()) };
        let help = match first {
            "f0" => "the model was saved without names: fit it on a DataFrame".to_owned(),
            _ => format!("for `{first}`, {}", suggestion(first, names)),
        };
        Err(Error::input(format!("the model needs features that are not here: `{}`", unknown.join("`, `")))
            .with_help(help))
    }

    /// The number, or the position of the class, for a row that has the model's features at `positions`.
    /// It is NaN only where an imported model has no rule for a missing value.
    pub(crate) fn predict(&self, row: &[f64], positions: &[usize]) -> f64 {
        let inputs: SmallVec<[f64; 64]> =
            self.inputs.iter().map(|input| input.apply(row[positions[input.feature]])).collect();
        match (self.predictor.scores(&inputs).as_slice(), self.link) {
            (&[score, ..], _) if score.is_nan() => f64::NAN,
            (&[score], _) if !self.classes.is_empty() => f64::from(score > 0.0),
            (&[score], Link::Identity) => self.floor.map_or(score, |floor| score.max(floor)),
            (&[score], Link::Exp) => libm::exp(score).min(f64::MAX),
            (&[score], Link::Logistic) => logistic(score),
            (scores, _) => position_of_greatest(scores) as f64,
        }
    }
}
