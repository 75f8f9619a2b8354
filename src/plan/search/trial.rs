//! A candidate with its runs so far, and what they show.

use std::cmp::Ordering;
use std::sync::Arc;

use rayon::prelude::*;

use super::candidate::Candidate;
use super::goal::{CLEARLY, CONFIDENCE, Goal};
use crate::analysis::{UNFINISHED, WorkDone, WorkRecord, allows};
use crate::error::{Error, Result};
use crate::experiment::{Cutoff, Replication};
use crate::metrics::MetricId;
use crate::report::{number, percent};
use crate::scenario::Requirement;
use crate::sim::Setup;
use crate::stats::{Proportion, Summary, mean, student_quantile};

/// Costs that differ by less than this share are equal, whatever the order in which their bills were added up.
const TIE: f64 = 1e-9;

#[derive(Clone)]
pub(super) enum TrialStatus {
    Open,
    ScreenedOut(String),
    Fails(String),
    /// It loses jobs that another candidate completes.
    LosesWork(String),
    Dearer,
    Best,
    /// It was the best, but failed on fresh seeds, whose runs these are.
    Unconfirmed(String, Box<Trial>),
}

impl PartialEq for TrialStatus {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

/// A candidate that the search has judged.
#[derive(Clone)]
pub struct Trial {
    pub(super) candidate: Candidate,
    pub(super) status: TrialStatus,
    pub(super) goal: Arc<Goal>,
    watched: Vec<(String, MetricId)>,
    /// For each replication: the watched values, and whether it was cut off short of its work.
    runs: Vec<(Vec<Option<f64>>, bool)>,
    first_cutoff: Option<Cutoff>,
    /// How many runs came to the end of a history.
    runs_past_history: u64,
    runs_unsettled: u64,
    pub(super) work: WorkRecord,
}

impl Trial {
    pub(super) fn new(candidate: Candidate, goal: Arc<Goal>) -> Self {
        let status = candidate.source.as_ref().err().cloned().map_or(TrialStatus::Open, TrialStatus::ScreenedOut);
        Self {
            candidate,
            status,
            watched: goal.watched(),
            goal,
            runs: Vec::new(),
            first_cutoff: None,
            runs_past_history: 0,
            runs_unsettled: 0,
            work: WorkRecord::default(),
        }
    }

    pub(super) fn run_up_to(&mut self, replications: u64, seed: u64) -> Result<()> {
        let Ok((scenario, point)) = &self.candidate.source else { return Ok(()) };
        let setup = Arc::new(Setup { seed, ..scenario.setup(*point)? });
        let run = |replication| Replication::run(&setup, replication);
        let outcomes: Vec<Result<_>> = (self.replications() + 1..=replications).into_par_iter().map(run).collect();
        for outcome in outcomes {
            self.add(outcome.map_err(|error| self.blame(error))?);
        }
        Ok(())
    }

    fn add(&mut self, Replication { metrics, cutoff, unsettled }: Replication) {
        let is_stuck = matches!(cutoff, Some(Cutoff::Stuck(_)));
        self.work.add(WorkDone::of(&metrics, is_stuck, &self.goal.requirements));
        self.runs_past_history += u64::from(matches!(cutoff, Some(Cutoff::PastHistory(_))));
        self.runs_unsettled += u64::from(unsettled && !is_stuck);
        let cutoff = cutoff.filter(|_| !(is_stuck && allows(&self.goal.requirements, "all", UNFINISHED)));
        let values = self.watched.iter().map(|(workload, metric)| metrics.value(workload, *metric));
        self.runs.push((values.collect(), cutoff.is_some()));
        self.first_cutoff = self.first_cutoff.take().or(cutoff);
    }

    fn blame(&self, error: Error) -> Error {
        error.noting(format!("for the candidate {}", self.describe()))
    }

    /// The error of a history that is too short for every one of its runs.
    pub(super) fn short_history(&self) -> Option<Error> {
        match &self.first_cutoff {
            Some(Cutoff::PastHistory(error)) if self.runs_past_history == self.replications() => {
                Some(self.blame(error.clone()))
            }
            _ => None,
        }
    }

    /// What its figures leave out.
    pub(in crate::plan) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.runs_past_history > 0 {
            warnings.push(format!(
                "{} of this candidate's {} runs came to the end of a market's history. They count as misses, and their \
                 cost and time only as far as it goes: use a longer history",
                self.runs_past_history,
                self.replications()
            ));
        }
        if 2 * self.runs_unsettled > self.replications() {
            let fix = "if it must keep up, `require` a bound on a wait";
            warnings.push(format!("this candidate's queue never settles, but grows for as long as jobs arrive: {fix}"));
        }
        if self.work.has_losses() {
            warnings.push(format!(
                "this candidate's figures are flattered by the jobs that it loses: {}",
                self.work.describe()
            ));
        }
        if let Some(jobs) = self.work.describe_allowed() {
            warnings.push(format!("this candidate loses {jobs}, as a `require` allows: lower that if it is too many"));
        }
        warnings
    }

    pub(super) fn why_it_loses_work(&self) -> String {
        let cause = match &self.first_cutoff {
            Some(Cutoff::Stuck(why)) => format!(". A run could never finish, as {why}"),
            _ => String::new(),
        };
        let (lost, fix) = (self.work.describe(), self.work.way_to_allow());
        format!("it loses jobs that another candidate completes: {lost}; {fix}{cause}")
    }

    /// One of the labels that its candidate was given.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.candidate.labels.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// How often it was run. One that was clearly out stopped early.
    pub fn replications(&self) -> u64 {
        self.runs.len() as u64
    }

    /// Whether it failed a requirement. One that was only dearer than another did not, as far as its runs show.
    pub fn fails(&self) -> bool {
        !matches!(self.status, TrialStatus::Open | TrialStatus::Dearer | TrialStatus::Best)
    }

    /// Whether it is the best that meets the goal so far.
    pub fn is_best(&self) -> bool {
        self.status == TrialStatus::Best
    }

    /// The mean of `cost`, `end_s`, or a metric of all workloads that the search minimizes or bounds.
    pub fn mean(&self, metric: &str) -> Option<f64> {
        mean(&Vec::from_iter(self.values(metric)))
    }

    /// The share of its runs that miss a requirement: one with a risk limit, if any has one.
    pub fn miss_probability(&self) -> f64 {
        let misses = self.misses();
        misses.hits as f64 / misses.trials.max(1) as f64
    }

    fn column(&self, workload: &str, metric: MetricId) -> impl Iterator<Item = Option<f64>> + use<'_> {
        let place = self.watched.iter().position(|own| own.0 == workload && own.1 == metric);
        self.runs.iter().map(move |(values, _)| values[place?])
    }

    pub(in crate::plan) fn values(&self, metric: &str) -> impl Iterator<Item = f64> + use<'_> {
        MetricId::named(metric).into_iter().flat_map(|metric| self.column("all", metric).flatten())
    }

    pub(in crate::plan) fn mean_of(&self, workload: &str, metric: MetricId) -> Option<f64> {
        mean(&Vec::from_iter(self.column(workload, metric).flatten()))
    }

    pub(in crate::plan) fn objective(&self) -> Option<f64> {
        self.mean_of("all", self.goal.minimize)
    }

    /// For each run, whether it misses `wanted`. One that was cut off misses everything.
    fn missing<'a>(&'a self, wanted: &'a Requirement) -> impl Iterator<Item = bool> + 'a {
        self.column(&wanted.workload, wanted.metric)
            .zip(&self.runs)
            .map(|(value, (_, cut_off))| *cut_off || !wanted.admits(value))
    }

    fn misses_of(&self, wanted: &Requirement) -> Proportion {
        Proportion { hits: self.missing(wanted).filter(|missed| *missed).count() as u64, trials: self.replications() }
    }

    pub(in crate::plan) fn miss_share_of(&self, wanted: &Requirement) -> Option<f64> {
        (!self.runs.is_empty()).then(|| self.misses_of(wanted).hits as f64 / self.runs.len() as f64)
    }

    pub(in crate::plan) fn misses(&self) -> Proportion {
        let mut missed = Vec::from_iter(self.runs.iter().map(|(_, cut_off)| *cut_off));
        let by_risk = self.has_risk_limit();
        for wanted in self.goal.requirements.iter().filter(|wanted| wanted.miss_probability.is_some() == by_risk) {
            missed.iter_mut().zip(self.missing(wanted)).for_each(|(missed, also)| *missed |= also);
        }
        Proportion { hits: missed.into_iter().filter(|missed| *missed).count() as u64, trials: self.replications() }
    }

    fn has_risk_limit(&self) -> bool {
        self.goal.requirements.iter().any(|wanted| wanted.miss_probability.is_some())
    }

    /// Why it fails the goal: for certain if its runs are `complete`, and otherwise only if that is already clear.
    pub(super) fn failure(&self, complete: bool) -> Option<String> {
        let unmet = self.goal.requirements.iter().find_map(|wanted| match wanted.miss_probability {
            Some(limit) => self.risk_failure(wanted, limit),
            None => self.mean_failure(wanted, complete),
        });
        let cutoff = self.first_cutoff.as_ref().filter(|_| unmet.is_some() || !self.has_risk_limit());
        let cutoff = cutoff.map(|cutoff| match (cutoff, &unmet) {
            (Cutoff::Stuck(why), _) => format!("a run could never finish, as {why}"),
            (Cutoff::PastHistory(_), Some(unmet)) => unmet.clone(),
            (Cutoff::PastHistory(error), None) => format!("a run outlasts its history: {}", error.message()),
        });
        let in_vain = (complete && self.work.loses_all())
            .then(|| format!("no job finishes: {}; {}", self.work.describe(), self.work.way_to_allow()));
        let valueless = self.column("all", self.goal.minimize).any(|value| value.is_none());
        let valueless = valueless.then(|| format!("it has no {} to minimize", self.goal.minimize.metric().name));
        cutoff.or(unmet).or(in_vain).or(valueless)
    }

    fn risk_failure(&self, wanted: &Requirement, limit: f64) -> Option<String> {
        let misses = self.misses_of(wanted);
        let at_best = Proportion { trials: self.goal.replications, ..misses }.upper_bound(CONFIDENCE);
        (at_best > limit || misses.lower_bound(CLEARLY) > limit).then(|| {
            let bound = percent(misses.upper_bound(CONFIDENCE));
            format!(
                "{} of {} runs miss the goal of {wanted}, so the chance may be as high as {bound}",
                misses.hits, misses.trials
            )
        })
    }

    fn mean_failure(&self, wanted: &Requirement, complete: bool) -> Option<String> {
        let Some(summary) = self
            .column(&wanted.workload, wanted.metric)
            .collect::<Option<Vec<_>>>()
            .and_then(|values| Summary::of(&values))
        else {
            return Some(format!("a run has no value for the goal of {wanted}"));
        };
        let doubt = if complete { 0.0 } else { doubt(&summary) };
        let out = wanted.at_most.is_some_and(|most| summary.mean - doubt > most)
            || wanted.at_least.is_some_and(|least| summary.mean + doubt < least);
        out.then(|| format!("the mean is {}, against the goal of {wanted}", number(summary.mean)))
    }

    /// Whether it is dearer than `best` on the runs that they share, or only as cheap and proposed `later`.
    pub(super) fn loses_to(&self, best: &Self, later: bool, complete: bool) -> bool {
        let pairs = self.column("all", self.goal.minimize).zip(best.column("all", self.goal.minimize));
        let Some(excess) = Summary::of(&Vec::from_iter(pairs.filter_map(|(own, other)| Some(own? - other?)))) else {
            return false;
        };
        let (doubt, tie) = (if complete { 0.0 } else { doubt(&excess) }, TIE * best.objective().map_or(0.0, f64::abs));
        let margin = if later { -tie - f64::MIN_POSITIVE } else { tie };
        // The best's rare dear runs may not be among the few that they share, so its whole mean must be beaten too.
        let overall = self.objective().zip(best.objective()).is_some_and(|(own, other)| own - other > margin);
        excess.mean - doubt > margin && overall
    }

    /// How far it is from the goal, as the sum of each bound's relative excess; 0 if it meets them all.
    fn shortfall(&self) -> f64 {
        let excess = |wanted: &Requirement| {
            let mean = self.mean_of(&wanted.workload, wanted.metric)?;
            let beyond = |amount: f64, bound: f64| amount.max(0.0) / if bound == 0.0 { 1.0 } else { bound.abs() };
            let by_mean = wanted.at_most.map_or(0.0, |most| beyond(mean - most, most))
                + wanted.at_least.map_or(0.0, |least| beyond(least - mean, least));
            // Where all runs of several candidates miss, the mean still tells which comes nearest.
            let by_risk = |limit| Some(beyond(self.miss_share_of(wanted)? - limit, limit) + by_mean.min(1e3) / 1e3);
            wanted.miss_probability.map_or(Some(by_mean), by_risk)
        };
        let cut_off = self.runs.iter().filter(|(_, cut_off)| *cut_off).count() as f64 / self.runs.len() as f64;
        let shortfall =
            self.goal.requirements.iter().map(|wanted| excess(wanted).unwrap_or(1e9)).sum::<f64>() + 1e6 * cut_off;
        if self.runs.is_empty() { f64::INFINITY } else { shortfall }
    }

    pub(super) fn cmp_objective(&self, other: &Self) -> Ordering {
        self.objective().unwrap_or(f64::INFINITY).total_cmp(&other.objective().unwrap_or(f64::INFINITY))
    }

    /// The best first, then the cheapest of those that do not fail, then the nearest of those that do. None is near
    /// by losing jobs.
    pub(in crate::plan) fn cmp_promise(&self, other: &Self) -> Ordering {
        let shortfall = |trial: &Self| if trial.fails() { trial.shortfall() } else { 0.0 };
        let standing =
            |trial: &Self| (!trial.is_best(), trial.fails(), matches!(trial.status, TrialStatus::LosesWork(_)));
        standing(self)
            .cmp(&standing(other))
            .then(shortfall(self).total_cmp(&shortfall(other)))
            .then(self.cmp_objective(other))
    }

    pub(in crate::plan) fn labels(&self) -> &[(String, String)] {
        &self.candidate.labels
    }

    pub(in crate::plan) fn remarks(&self) -> &[(&'static str, &'static str)] {
        &self.candidate.remarks
    }

    pub(in crate::plan) fn describe(&self) -> String {
        match self.labels() {
            [] => "the scenario as it stands".to_owned(),
            labels => Vec::from_iter(labels.iter().map(|(name, value)| format!("{name} = {value}"))).join(", "),
        }
    }

    pub(in crate::plan) fn verdict(&self) -> &'static str {
        match self.status {
            TrialStatus::Best => "chosen",
            TrialStatus::Open | TrialStatus::Dearer => "dearer",
            TrialStatus::ScreenedOut(_) => "screened",
            TrialStatus::Fails(_) | TrialStatus::LosesWork(_) => "fails",
            TrialStatus::Unconfirmed(..) => "unconfirmed",
        }
    }

    /// Why it lost.
    pub(in crate::plan) fn reason(&self) -> String {
        match &self.status {
            TrialStatus::Best => String::new(),
            TrialStatus::Open | TrialStatus::Dearer => {
                format!("its {} is no lower than the chosen one's", self.goal.minimize.metric().name)
            }
            TrialStatus::ScreenedOut(why) | TrialStatus::Fails(why) | TrialStatus::LosesWork(why) => why.clone(),
            TrialStatus::Unconfirmed(why, _) => format!("on fresh seeds, {why}"),
        }
    }

    /// Its runs, with those of a confirmation that it failed.
    pub(super) fn all_runs(&self) -> u64 {
        self.replications()
            + if let TrialStatus::Unconfirmed(_, fresh) = &self.status { fresh.replications() } else { 0 }
    }
}

/// How far from a sample's mean the true one could still be.
fn doubt(sample: &Summary) -> f64 {
    let runs = sample.n as f64;
    sample.sd.map_or(f64::INFINITY, |sd| student_quantile(CLEARLY, runs - 1.0) * sd / runs.sqrt())
}
