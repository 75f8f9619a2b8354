//! Paired differences between the labels of one axis, at each setting of the others.

use std::collections::BTreeSet;

use crate::analysis::measure::Measure;
use crate::analysis::work_done::{WorkRecord, points_that_lose_work};
use crate::error::{Error, Result};
use crate::results::Results;
use crate::stats::{CONFIDENCE, Paired, holm, mean, outliers, wilcoxon};

const MOST_LEVELS: usize = 100;
const MOST_PAIRS: usize = 100_000;
const SIGNIFICANCE: f64 = 1.0 - CONFIDENCE;

/// Which end of a metric is the good one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Best {
    /// As of a wait or a cost.
    Lowest,
    /// As of a utilization.
    Highest,
}

impl Best {
    pub(crate) fn for_metric(name: &str) -> Self {
        let more_is_better = name == "jobs_finished" || name.ends_with("_utilization");
        if more_is_better { Self::Highest } else { Self::Lowest }
    }

    pub(super) fn word(self) -> &'static str {
        ["lowest", "highest"][self as usize]
    }
}

/// Where `a` lies against `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PairVerdict {
    Lower,
    Higher,
    Tie,
}

impl PairVerdict {
    pub(super) fn word(self) -> &'static str {
        ["lower", "higher", "tie"][self as usize]
    }
}

/// Two points that differ in the axis alone, over the replications in which both have a value.
pub(super) struct Pair {
    pub(super) slice: usize,
    pub(super) a: usize,
    pub(super) b: usize,
    pub(super) n: usize,
    pub(super) means: Option<[f64; 2]>,
    pub(super) test: Option<Paired>,
    pub(super) wilcoxon_p: Option<f64>,
    /// After Holm's correction.
    pub(super) p: Option<f64>,
    pub(super) replications_needed: Option<u64>,
}

impl Pair {
    pub(super) fn difference(&self) -> Option<f64> {
        self.test.map(|test| test.difference).or(self.means.map(|[a, b]| a - b))
    }

    /// There is none where one replication leaves a difference untested.
    pub(super) fn verdict(&self) -> Option<PairVerdict> {
        let difference = self.difference()?;
        Some(match difference {
            _ if difference == 0.0 || self.p? >= SIGNIFICANCE => PairVerdict::Tie,
            ..0.0 => PairVerdict::Lower,
            _ => PairVerdict::Higher,
        })
    }
}

/// A run whose value stands apart from the other replications of its point.
pub(super) struct Outlier {
    pub(super) point: usize,
    pub(super) replication: u64,
    pub(super) value: f64,
    pub(super) score: f64,
}

pub(crate) struct Comparison<'a> {
    pub(super) results: &'a Results,
    pub(super) axis: usize,
    pub(super) measure: Measure<'a>,
    pub(super) best: Best,
    pub(super) slices: Vec<Vec<usize>>,
    /// By point.
    pub(super) work: Vec<WorkRecord>,
    /// The points that cannot be the best, since they lose jobs that another of their slice completes.
    pub(super) out: BTreeSet<usize>,
    /// In the order of the slices.
    pub(super) pairs: Vec<Pair>,
}

impl<'a> Comparison<'a> {
    /// Checks the names that a user gave.
    pub(crate) fn named(
        results: &'a Results,
        axis: &str,
        workload: &'a str,
        metric: &str,
        best: Option<Best>,
    ) -> Result<Self> {
        results.check_whole()?;
        results.check_workload(workload)?;
        let best = best.unwrap_or_else(|| Best::for_metric(metric));
        Self::new(results, results.axis_named(axis)?, Measure::new(workload, metric)?, best, results.work_by_point())
    }

    /// `work` is by point.
    pub(in crate::analysis) fn new(
        results: &'a Results,
        axis: usize,
        measure: Measure<'a>,
        best: Best,
        work: Vec<WorkRecord>,
    ) -> Result<Self> {
        let (name, slices) = (&results.axes()[axis], results.slices(axis));
        let levels = results.levels(axis).len();
        if levels < 2 || slices.iter().any(|slice| slice.len() < levels) {
            let why =
                if levels < 2 { "has only one value" } else { "was sampled, so its points differ in other ways too" };
            return Err(Error::input(format!("`{name}` {why}"))
                .with_help("compare by an axis of [sweep] with two values or more"));
        }
        if levels > MOST_LEVELS || slices.len() * levels * (levels - 1) / 2 > MOST_PAIRS {
            return Err(Error::input(format!("`{name}` has {levels} values, which make too many pairs"))
                .with_help("the limits are 100 values and 100,000 pairs; `stratosim report --x` draws a long axis"));
        }
        if results.records.iter().all(|run| measure.of(run).is_none()) {
            return Err(Error::input(format!("no run has a value of `{}` for `{}`", measure.name(), measure.workload)));
        }
        let out = slices.iter().flat_map(|points| points_that_lose_work(&work, points)).collect();
        let mut comparison = Self { results, axis, measure, best, slices, work, out, pairs: Vec::new() };
        comparison.pairs = comparison.tested_pairs();
        Ok(comparison)
    }

    fn tested_pairs(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (slice, points) in self.slices.iter().enumerate() {
            for (place, a) in points.iter().enumerate() {
                pairs.extend(points[place + 1..].iter().map(|b| self.pair(slice, *a, *b)));
            }
        }
        let corrected = holm(&Vec::from_iter(pairs.iter().filter_map(|pair| Some(pair.test?.p))));
        let strictest = SIGNIFICANCE / corrected.len() as f64;
        for (pair, p) in pairs.iter_mut().filter(|pair| pair.test.is_some()).zip(corrected) {
            let undecided = pair.test.filter(|test| p >= SIGNIFICANCE && test.difference != 0.0);
            let needed = undecided.and_then(|test| test.replications_to_decide(strictest));
            (pair.p, pair.replications_needed) = (Some(p), needed.map(|needed| needed.max(pair.n as u64 + 1)));
        }
        pairs
    }

    fn pair(&self, slice: usize, a: usize, b: usize) -> Pair {
        let runs = self.results.at(a).iter().zip(self.results.at(b));
        let (xs, ys): (Vec<f64>, Vec<f64>) =
            runs.filter_map(|(x, y)| self.measure.of(x).zip(self.measure.of(y))).unzip();
        let (test, means) = (Paired::of(&xs, &ys), mean(&xs).zip(mean(&ys)).map(<[f64; 2]>::from));
        let wilcoxon_p = test.and_then(|_| wilcoxon(&xs, &ys)).map(|test| test.p);
        Pair { slice, a, b, n: xs.len(), means, test, wilcoxon_p, p: None, replications_needed: None }
    }

    pub(super) fn label(&self, point: usize) -> &'a str {
        &self.results.points()[point][self.axis]
    }

    pub(super) fn axis_name(&self) -> &'a str {
        &self.results.axes()[self.axis]
    }

    /// The entries of a point's labels, or of the axes' names, that are not this axis's.
    pub(super) fn others<'t>(&self, all: &'t [String]) -> impl Iterator<Item = &'t str> + use<'t> {
        all[..self.axis].iter().chain(&all[self.axis + 1..]).map(String::as_str)
    }

    pub(super) fn values(&self, point: usize) -> Vec<f64> {
        self.results.at(point).iter().filter_map(|run| self.measure.of(run)).collect()
    }

    pub(super) fn stalls(&self, point: usize) -> usize {
        self.results.at(point).iter().filter(|run| run.stalled()).count()
    }

    pub(super) fn outliers(&self) -> Vec<Outlier> {
        let at = |point: usize| {
            let runs = Vec::from_iter(self.results.at(point).iter().filter(|run| self.measure.of(run).is_some()));
            let values = self.values(point);
            let outlier = move |(place, score): (usize, f64)| (runs[place].key.replication, place, score);
            let found = outliers(&values).into_iter().map(outlier);
            found.map(move |(replication, place, score)| Outlier { point, replication, value: values[place], score })
        };
        self.slices.iter().flatten().copied().flat_map(at).collect()
    }
}
