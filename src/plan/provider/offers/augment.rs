//! From runs to the rows that the stages learn from: each run carried to the other offers, and then jittered.

use super::curves::told_of;
use super::{Curves, Offer, RunHistory, Scaling};
use crate::engine::Stream;
use crate::learn::Feature;

const JITTER: f64 = 0.05;
/// More copies of one row would teach nothing more.
const MOST_COPIES: usize = 25;

/// A run, as it was or as it might have been.
#[derive(Clone, Copy, Debug)]
pub(super) struct Example {
    pub(super) run: usize,
    pub(super) offer: usize,
    /// Of the time on `offer` to the real one.
    time_ratio: f64,
    pub(super) jitter: f64,
}

impl Example {
    pub(super) fn real(history: &RunHistory, run: usize) -> Self {
        Self { run, offer: history.runs[run].offer, time_ratio: 1.0, jitter: 1.0 }
    }

    pub(super) fn runtime_s(&self, history: &RunHistory) -> f64 {
        history.runs[self.run].runtime_s * self.time_ratio * self.jitter
    }

    /// A job is taken to keep the same share of its CPUs busy anywhere, and to need the same memory.
    pub(super) fn measured(&self, history: &RunHistory, column: usize) -> f64 {
        let run = &history.runs[self.run];
        let (from, to) = (&history.offers[run.offer], &history.offers[self.offer]);
        let (before, after) =
            from.total_cpus().zip(to.total_cpus()).unwrap_or((from.machines.into(), to.machines.into()));
        let ratio = match Scaling::of(&history.measured[column]) {
            Scaling::CpuSeconds => self.time_ratio * after / before,
            Scaling::Cpus => after / before,
            Scaling::Seconds => self.time_ratio,
            Scaling::Fixed => 1.0,
        };
        run.measured[column] * ratio * self.jitter
    }
}

/// How many rows to make at most, and whether by jittered copies too.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) rows: usize,
    pub(super) jittered: bool,
}

/// The offers as one project's stages see them.
pub(super) struct TrainingView {
    /// There are none without augmentation.
    log_scores: Option<Vec<f64>>,
    /// Whether anything can be predicted for each offer.
    pub(super) reach: Vec<bool>,
    pub(super) features: Vec<Feature>,
    /// Each offer's values of those.
    pub(super) descriptions: Vec<Vec<f64>>,
}

impl TrainingView {
    /// Without curves, it knows only what `runs` show.
    pub(super) fn new(history: &RunHistory, curves: Option<&Curves>, project: Option<usize>, runs: &[usize]) -> Self {
        let (offers, log_scores) = (&history.offers, curves.map(|curves| curves.log_scores(project)));
        let category = |name: &str, label: fn(&Offer) -> String| {
            let categories = indexmap::IndexSet::<String>::from_iter(offers.iter().map(label)).into_iter().collect();
            let feature = Feature { name: name.to_owned(), categories };
            let codes = Vec::from_iter(offers.iter().map(|offer| feature.code(&label(offer))));
            (feature, codes)
        };
        let logarithm = |name: &str, value: fn(&Offer) -> Option<f64>| {
            (Feature::number(name), Vec::from_iter(offers.iter().map(|offer| value(offer).map_or(f64::NAN, libm::log))))
        };
        let columns = [
            category("provider", |offer| offer.provider.clone()),
            logarithm("log_machines", |offer| Some(offer.machines.into())),
            logarithm("log_cpus", Offer::total_cpus),
            logarithm("log_memory", |offer| offer.memory_gib),
            match &log_scores {
                Some(scores) => (Feature::number("log_score"), scores.clone()),
                None => category("instance", |offer| format!("{} {}", offer.provider, offer.instance)),
            },
        ];
        Self {
            reach: curves.map_or_else(|| told_of(offers, runs.iter().map(|&run| &history.runs[run])), Curves::reach),
            descriptions: (0..offers.len())
                .map(|offer| columns.iter().map(|(_, values)| values[offer]).collect())
                .collect(),
            features: columns.into_iter().map(|(feature, _)| feature).collect(),
            log_scores,
        }
    }

    /// Of runs that are too many, the newest are kept; and each goes to fewer offers, which take turns.
    pub(super) fn examples(&self, history: &RunHistory, runs: &[usize], size: Size, stream: &Stream) -> Vec<Example> {
        let newest =
            |most: usize| runs[runs.len().saturating_sub(most)..].iter().map(|&run| Example::real(history, run));
        let Some(scores) = &self.log_scores else { return newest(size.rows).collect() };
        let on_sale = |offer: &usize| self.reach[*offer] && history.offers[*offer].price.is_some();
        let (mut targets, mut stream) = (Vec::from_iter((0..scores.len()).filter(on_sale)), stream.clone());
        stream.shuffle(&mut targets);
        let (real, mut turns, mut carried) = (newest(size.rows / 2), targets.iter().cycle(), Vec::new());
        let each = (size.rows / real.len().max(1) - 1).min(targets.len());
        for run in real {
            let others = turns.by_ref().take(each).filter(|&&offer| offer != run.offer);
            let to =
                |&offer: &usize| Example { offer, time_ratio: libm::exp(scores[offer] - scores[run.offer]), ..run };
            carried.extend([run].into_iter().chain(others.map(to)));
        }
        let copies = if size.jittered { (size.rows / carried.len().max(1)).min(MOST_COPIES) } else { 1 };
        let mut examples = carried.clone();
        for example in carried.iter().cycle().take(carried.len() * (copies - 1)) {
            examples.push(Example { jitter: 1.0 + JITTER * (2.0 * stream.uniform() - 1.0), ..*example });
        }
        examples
    }
}
