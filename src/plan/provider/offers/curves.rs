//! Scaling curves: how a project's run time changes from offer to offer.
//!
//! The logarithm of a run time is taken as a sum of effects, of the offer and of the job. Each effect has a part that all
//! projects share and a smaller one of the project's own, and is shrunk towards 0 by its expected size. So a project
//! follows the others where it has no runs, and its own runs where it has.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::{Offer, PastRun, RunHistory};
use crate::stats::{Summary, mean};

/// How far repeats of one job are taken to differ, on a log scale, until the history has some.
const LEAST_NOISE: f64 = 0.03;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Effect {
    Level,
    /// Providers and instance types are numbered by their first offer.
    Provider(usize),
    Instance(usize),
    Scaling,
    InstanceScaling(usize),
    Machines(u32),
    Price,
    Cpus,
    Offer(usize),
    Number(usize),
    Category(usize, usize),
}

impl Effect {
    /// The expected size of the shared part and of a project's own.
    fn sizes(self) -> [f64; 2] {
        match self {
            Self::Level => [10.0, 3.0],
            Self::Provider(_) => [0.3, 0.15],
            Self::Instance(_) => [0.3, 0.1],
            Self::Scaling => [0.5, 0.3],
            Self::InstanceScaling(_) => [0.05, 0.02],
            Self::Machines(_) => [0.1, 0.05],
            Self::Price | Self::Cpus => [0.3, 0.2],
            Self::Offer(_) => [0.05, 0.1],
            Self::Number(_) | Self::Category(..) => [0.5, 0.5],
        }
    }
}

type Terms = Vec<(Effect, f64)>;

/// Each value less their mean, on a log scale if all are positive, and 0 where there is none.
fn centred(values: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let logged = values.clone().all(|value| value.is_nan() || value > 0.0);
    let values = Vec::from_iter(values.map(|value| if logged { libm::log(value) } else { value }));
    let summary = Summary::of(&Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan())));
    let scale = summary.and_then(|summary| summary.sd).filter(|sd| *sd > 0.0 && !logged).unwrap_or(1.0);
    let centre = summary.map_or(0.0, |summary| summary.mean);
    values.into_iter().map(|value| if value.is_nan() { 0.0 } else { (value - centre) / scale }).collect()
}

fn offer_terms(offers: &[Offer]) -> Vec<Terms> {
    let column =
        |value: fn(&Offer) -> Option<f64>| centred(offers.iter().map(move |offer| value(offer).unwrap_or(f64::NAN)));
    let (machines, cpus) = (column(|offer| Some(offer.machines.into())), column(|offer| offer.cpus));
    // A dearer machine is usually a faster one, which is all that is known of it where `cpus` are not given.
    let prices = column(|offer| offer.price.filter(|price| *price > 0.0));
    let terms = |(index, offer): (usize, &Offer)| {
        let provider = offers.iter().position(|other| other.provider == offer.provider).unwrap_or(index);
        let instance = offers.iter().position(|other| other.has_type_of(offer)).unwrap_or(index);
        vec![
            (Effect::Level, 1.0),
            (Effect::Provider(provider), 1.0),
            (Effect::Instance(instance), 1.0),
            (Effect::Scaling, machines[index]),
            (Effect::InstanceScaling(instance), machines[index]),
            (Effect::Machines(offer.machines), 1.0),
            (Effect::Price, prices[index]),
            (Effect::Cpus, cpus[index]),
            (Effect::Offer(index), 1.0),
        ]
    };
    offers.iter().enumerate().map(terms).collect()
}

/// Which offers these runs tell of: those that they used, and their instance types at other numbers of machines once
/// any type has run at two.
pub(super) fn told_of<'a>(offers: &[Offer], runs: impl Iterator<Item = &'a PastRun>) -> Vec<bool> {
    let used = IndexSet::<usize>::from_iter(runs.map(|run| run.offer));
    let alike = |offer: &Offer| used.iter().filter(|&&other| offers[other].has_type_of(offer)).count();
    let shows_scaling = used.iter().any(|&offer| alike(&offers[offer]) > 1);
    (0..offers.len()).map(|index| used.contains(&index) || (shows_scaling && alike(&offers[index]) > 0)).collect()
}

pub(crate) struct Curves {
    given: Vec<Option<f64>>,
    told_of: Vec<bool>,
    terms: Vec<Terms>,
    /// An effect, shared or a project's own, stands where its coefficient does.
    effects: IndexSet<(Option<usize>, Effect)>,
    coefficients: Vec<f64>,
}

impl Curves {
    /// From these runs alone.
    pub(crate) fn fit(history: &RunHistory, runs: &[usize]) -> Self {
        let runs = Vec::from_iter(runs.iter().map(|&run| &history.runs[run]));
        let mut curves = Self {
            given: history.offers.iter().map(|offer| offer.score.map(libm::log)).collect(),
            told_of: told_of(&history.offers, runs.iter().copied()),
            terms: offer_terms(&history.offers),
            effects: IndexSet::new(),
            coefficients: Vec::new(),
        };
        if curves.given.contains(&None) {
            curves.estimate(history, &runs);
        }
        curves
    }

    fn estimate(&mut self, history: &RunHistory, runs: &[&PastRun]) {
        let numbers =
            Vec::from_iter((0..history.known.len()).map(|at| centred(runs.iter().map(move |run| run.known[at]))));
        let mut rows: Vec<Vec<(usize, f64)>> = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let of_job = history.known.iter().enumerate().map(|(at, feature)| match run.known[at] {
                code if !feature.categories.is_empty() && !code.is_nan() => (Effect::Category(at, code as usize), 1.0),
                _ => (Effect::Number(at), numbers[at][index]),
            });
            let terms = self.terms[run.offer].iter().copied().chain(of_job);
            let parts = terms.flat_map(|term| [((None, term.0), term.1), ((Some(run.project), term.0), term.1)]);
            rows.push(parts.map(|(effect, value)| (self.effects.insert_full(effect).0, value)).collect());
        }
        let sizes = self.effects.iter().map(|(project, effect)| effect.sizes()[usize::from(project.is_some())]);
        let penalties = Vec::from_iter(sizes.map(|size| 1.0 / (size * size)));
        let targets = Vec::from_iter(runs.iter().map(|run| libm::log(run.runtime_s)));
        // The first fit only finds the noise, by which the second weighs each project's runs.
        let first = ridge(&rows, &targets, &vec![LEAST_NOISE.powi(-2); runs.len()], &penalties);
        let residuals = rows.iter().zip(&targets).map(|(row, target)| target - apply(row, &first));
        let variances = noise_variances(history.projects.len(), runs.iter().copied().zip(residuals));
        let weights = Vec::from_iter(runs.iter().map(|run| 1.0 / variances[run.project]));
        self.coefficients = ridge(&rows, &targets, &weights, &penalties);
    }

    /// The offers for which there is more than a guess. A given score counts once any offer with one has been used.
    pub(super) fn reach(&self) -> Vec<bool> {
        let anchored = self.given.iter().zip(&self.told_of).any(|(given, told)| given.is_some() && *told);
        self.given.iter().zip(&self.told_of).map(|(given, told)| *told || (anchored && given.is_some())).collect()
    }

    /// The logarithm of a score for each offer, of which only differences mean anything. `None` gives the shared curve.
    pub(crate) fn log_scores(&self, project: Option<usize>) -> Vec<f64> {
        let coefficient = |key| self.effects.get_index_of(&key).map_or(0.0, |at| self.coefficients[at]);
        let part = |&(effect, value): &(Effect, f64)| {
            value * (coefficient((None, effect)) + project.map_or(0.0, |_| coefficient((project, effect))))
        };
        let estimates = Vec::from_iter(self.terms.iter().map(|terms| terms.iter().map(part).sum::<f64>()));
        let both = (0..estimates.len()).filter(|&offer| self.told_of[offer]);
        let gaps = Vec::from_iter(both.filter_map(|offer| Some(self.given[offer]? - estimates[offer])));
        let gap = mean(&gaps).unwrap_or(0.0);
        estimates.iter().zip(&self.given).map(|(estimate, given)| given.unwrap_or(estimate + gap)).collect()
    }
}

/// For each project, from how its runs on one offer differ. The variance over all projects counts as one more repeat.
fn noise_variances<'a>(projects: usize, residuals: impl Iterator<Item = (&'a PastRun, f64)>) -> Vec<f64> {
    let mut repeats: BTreeMap<(usize, usize), Vec<f64>> = BTreeMap::new();
    residuals.for_each(|(run, residual)| repeats.entry((run.project, run.offer)).or_default().push(residual));
    let (mut squares, mut freedom) = (vec![0.0; projects], vec![0.0; projects]);
    for ((project, _), residuals) in repeats {
        let centre = mean(&residuals).unwrap_or(0.0);
        squares[project] += residuals.iter().map(|residual| (residual - centre).powi(2)).sum::<f64>();
        freedom[project] += (residuals.len() - 1) as f64;
    }
    let least = LEAST_NOISE * LEAST_NOISE;
    let pooled = (least + squares.iter().sum::<f64>()) / (1.0 + freedom.iter().sum::<f64>());
    squares.iter().zip(freedom).map(|(squares, freedom)| ((pooled + squares) / (1.0 + freedom)).max(least)).collect()
}

fn apply(row: &[(usize, f64)], coefficients: &[f64]) -> f64 {
    row.iter().map(|&(at, value)| value * coefficients[at]).sum()
}

/// Weighted least squares with a penalty on each coefficient. The rows are sparse and the terms may be thousands, so it
/// takes conjugate gradients, scaled by the diagonal.
fn ridge(rows: &[Vec<(usize, f64)>], targets: &[f64], weights: &[f64], penalties: &[f64]) -> Vec<f64> {
    const MOST_STEPS: usize = 2000;
    let (mut diagonal, mut residual) = (penalties.to_vec(), vec![0.0; penalties.len()]);
    for ((row, target), weight) in rows.iter().zip(targets).zip(weights) {
        for &(at, value) in row {
            diagonal[at] += weight * value * value;
            residual[at] += weight * value * target;
        }
    }
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut solution, mut direction, mut last) = (vec![0.0; diagonal.len()], vec![0.0; diagonal.len()], f64::INFINITY);
    for _ in 0..MOST_STEPS {
        let scaled = Vec::from_iter(residual.iter().zip(&diagonal).map(|(residual, diagonal)| residual / diagonal));
        let size = dot(&residual, &scaled);
        if size < 1e-9 {
            break;
        }
        direction
            .iter_mut()
            .zip(&scaled)
            .for_each(|(direction, scaled)| *direction = scaled + size / last * *direction);
        let mut image = Vec::from_iter(direction.iter().zip(penalties).map(|(direction, penalty)| direction * penalty));
        for (row, weight) in rows.iter().zip(weights) {
            let pull = weight * apply(row, &direction);
            row.iter().for_each(|&(at, value)| image[at] += pull * value);
        }
        let step = size / dot(&direction, &image);
        solution.iter_mut().zip(&direction).for_each(|(solution, direction)| *solution += step * direction);
        residual.iter_mut().zip(&image).for_each(|(residual, image)| *residual -= step * image);
        last = size;
    }
    solution
}
