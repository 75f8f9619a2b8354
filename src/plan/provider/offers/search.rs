//! Finds the regressor and the settings that do best on real runs that they have not seen.

use rayon::prelude::*;

use crate::learn::{Dataset, Learner, Metric, Model, Settings, Task, fit_with};

/// It bounds the file of a forest, which a submit hook has to read.
const MOST_LEAVES: usize = 200;
/// Fewer runs would pick a regressor by luck. Nearest neighbours then at least give back the runs that there are.
const FEWEST_TO_SEARCH: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(super) struct Method {
    pub(super) learner: Learner,
    settings: Settings,
}

impl Method {
    pub(super) fn grid(learner: Learner) -> Vec<Self> {
        learner.grid(Task::Regress, 0).into_iter().map(|settings| Self { learner, settings }).collect()
    }

    /// There is no model without rows.
    pub(super) fn fit(mut self, data: &Dataset, seed: u64) -> Option<Model> {
        if let Settings::Forest { least_leaf, .. } = &mut self.settings {
            *least_leaf = data.len().div_ceil(MOST_LEAVES).max(*least_leaf);
        }
        (data.len() > 0)
            .then(|| fit_with(self.learner, self.settings, seed, data, &Vec::from_iter(0..data.features.len())))
    }
}

/// For a model that keeps every feature in order.
pub(super) fn predict(model: &Model, row: &[f64]) -> f64 {
    model.predict(row, &Vec::from_iter(0..row.len()))
}

/// The rows to learn from, and the real runs that none of them came from.
pub(super) struct Split {
    pub(super) learnt: Dataset,
    pub(super) held_out: Dataset,
}

pub(super) struct Found {
    pub(super) method: Method,
    /// In percent. There is none where nothing could be held out.
    pub(super) mape: Option<f64>,
    /// The logarithm of each held-out answer over its prediction.
    pub(super) errors: Vec<f64>,
}

pub(super) fn judge(method: Method, splits: &[Split], seed: u64) -> Found {
    let answer = |Split { learnt, held_out }: &Split| {
        let model = method.fit(learnt, seed);
        let pairs =
            model.iter().flat_map(|model| held_out.rows.rows().map(|row| predict(model, row)).zip(&held_out.answers));
        Vec::from_iter(pairs.map(|(predicted, answer)| (predicted, *answer)))
    };
    let (predicted, answers): (Vec<f64>, Vec<f64>) = splits.par_iter().flat_map_iter(answer).unzip();
    let errors = answers.iter().zip(&predicted).map(|(answer, predicted)| libm::log(answer / predicted)).collect();
    let mape = Metric::Mape.score(&Dataset { answers, ..Dataset::default() }, predicted.into_iter().enumerate());
    Found { method, mape, errors }
}

/// Every regressor is tried at its defaults, and the best of them over its grid. A tie goes to the simpler.
pub(super) fn best(splits: &[Split], seed: u64) -> Found {
    if splits.iter().map(|split| split.held_out.len()).sum::<usize>() < FEWEST_TO_SEARCH {
        return judge(Method::grid(Learner::Knn)[0], splits, seed);
    }
    let best_of = |first: Found, others: &[Method]| {
        let tried: Vec<Found> = others.par_iter().map(|method| judge(*method, splits, seed)).collect();
        let loss = |found: &Found| Metric::Mape.loss(found.mape);
        tried.into_iter().fold(first, |best, next| if loss(&next) < loss(&best) { next } else { best })
    };
    let defaults = Vec::from_iter(Learner::for_task(Task::Regress).iter().map(|learner| Method::grid(*learner)[0]));
    let leader = best_of(judge(defaults[0], splits, seed), &defaults[1..]);
    let grid = Method::grid(leader.method.learner);
    best_of(leader, &grid[1..])
}
