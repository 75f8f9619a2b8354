//! All the steps from rows to a model. Cross-validation repeats every one of them inside each fold.

use rayon::prelude::*;

use super::data::Examples;
use super::inputs::Input;
use super::learner::Settings;
use super::model::Link;
use super::{Dataset, Folds, Learner, Matrix, Metric, Model, Validation, cfs};
use crate::engine::Seed;

const TUNING_FOLDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Recipe {
    /// One of [`Learner::for_task`].
    pub(crate) learner: Learner,
    /// Whether to search the learner's grid of settings.
    pub(crate) tune: bool,
    /// Whether to keep only the features that CFS selects.
    pub(crate) select: bool,
    pub(crate) seed: u64,
}

impl Recipe {
    /// `data` has a row and a feature at least.
    pub(crate) fn fit(&self, data: &Dataset) -> Model {
        let chosen = if self.select { cfs::select(data) } else { (0..data.features.len()).collect() };
        let grid = self.learner.grid(data.task(), data.len());
        let folds = self.tune.then(|| Folds::new(data, TUNING_FOLDS, self.seed)).flatten();
        let best = folds.and_then(|folds| {
            let metric = Metric::deciding(data);
            let loss = |&settings: &Settings| {
                Validation::of(data, &folds, &|| (), |part| fit_with(self.learner, settings, self.seed, part, &chosen))
                    .loss(metric)
            };
            let losses: Vec<f64> = grid.par_iter().map(loss).collect();
            (0..grid.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]))
        });
        fit_with(self.learner, grid[best.unwrap_or(0)], self.seed, data, &chosen)
    }

    /// Judges it on each fold in turn, and calls `fitted` as each is done.
    pub(crate) fn validate<'a>(
        &self,
        data: &'a Dataset,
        folds: &'a Folds,
        fitted: &(dyn Fn() + Sync),
    ) -> Validation<'a> {
        Validation::of(data, folds, fitted, |part| self.fit(part))
    }
}

pub(crate) fn fit_with(learner: Learner, settings: Settings, seed: u64, data: &Dataset, chosen: &[usize]) -> Model {
    let logged = data.is_positive();
    let answers: Vec<f64> =
        data.answers.iter().map(|&answer| if logged { libm::log(answer) } else { answer }).collect();
    let inputs = Input::fit(data, chosen, &answers, settings.needs_standard_inputs());
    let weights = data.weights.as_ref().filter(|weights| weights.iter().any(|weight| *weight > 0.0));
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let rows: Vec<usize> = (0..data.len()).filter(|&row| weight(row) > 0.0).collect();
    let mean_weight = rows.iter().map(|&row| weight(row)).sum::<f64>() / rows.len() as f64;
    let input = |row: usize, input: usize| inputs[input].apply(data.rows.row(rows[row])[chosen[inputs[input].feature]]);
    let examples = Examples {
        inputs: Matrix::from_fn(rows.len(), inputs.len(), input),
        answers: rows.iter().map(|&row| answers[row]).collect(),
        weights: rows.iter().map(|&row| weight(row) / mean_weight).collect(),
        classes: data.classes.len(),
    };
    let name = learner.name();
    let predictor = settings.fit(&examples, &Seed { seed, replication: 0 }.stream("learn", name));
    let features = chosen.iter().map(|&feature| data.features[feature].clone()).collect();
    let mut model = Model::new(name, features, inputs, data.classes.clone(), predictor);
    model.link = if logged { Link::Exp } else { Link::Identity };
    let is_never_negative = data.classes.is_empty() && data.answers.iter().all(|answer| *answer >= 0.0);
    model.floor = (is_never_negative && !logged).then_some(0.0);
    model.target = Some(data.target.clone());
    model.baseline = Some(data.baseline());
    model.settings = serde_json::json!(settings).as_object().cloned().unwrap_or_default();
    model
}
