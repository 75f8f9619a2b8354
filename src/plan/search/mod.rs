//! The search that all planners share.
//!
//! Candidates meet the same random streams. Each runs a few times, and then on in order of promise until it is clearly
//! out or has run in full. The best that meets the goal is confirmed on fresh seeds; if it fails there, the next is.

mod candidate;
mod finding;
mod goal;
mod trial;

use std::sync::Arc;

pub use candidate::Candidate;
pub use finding::Finding;
use rayon::prelude::*;
pub use trial::Trial;

use self::goal::Goal;
use self::trial::TrialStatus;
use super::common::{Common, Progress};
use crate::error::{AtKey, Error, Result};
use crate::experiment::on_threads;
use crate::metrics::MetricId;
use crate::scenario::{Requirement, RequirementSettings};
use crate::stats::trials_to_show;

const FIRST_RUNS: u64 = 6;
const DEFAULT_REPLICATIONS: u64 = 200;

/// Proposes scenarios, and sees their outcomes. examples/planner.rs has one that bisects.
pub trait Planner {
    /// The next candidates, given all that were judged so far in the order of proposal. None ends the search.
    fn propose(&mut self, trials: &[Trial]) -> Result<Vec<Candidate>>;
}

/// A list is a planner that proposes itself once.
impl Planner for Vec<Candidate> {
    fn propose(&mut self, _: &[Trial]) -> Result<Vec<Candidate>> {
        Ok(std::mem::take(self))
    }
}

/// Finds the candidate with the least mean of a metric among those that meet some requirements.
///
/// ```
/// use stratosim::{Candidate, Scenario, Search};
///
/// let scenario = Scenario::parse(
///     r#"
///     pool.vm = { machines = 1, cpus = 1, price = 1.0, billing = "hour" }
///     workload.w.jobs = [{ tasks = 12, runtime = "10m" }]
///     sweep."pool.vm.machines" = { from = 1, to = 12, step = 1 }
///     "#,
/// )?;
/// let mut candidates: Vec<_> = (0..scenario.point_count()).map(|point| Candidate::new(&scenario, point)).collect();
/// let finding = Search::minimize("cost").at_most("end_s", 1800.0).replications(2).run(&mut candidates)?;
/// assert_eq!(finding.winner().and_then(|winner| winner.label("pool.vm.machines")), Some("4"));
/// # Ok::<(), stratosim::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Search {
    minimize: String,
    requirements: Vec<RequirementSettings>,
    miss_probability: Option<f64>,
    replications: Option<u64>,
    seed: u64,
    threads: usize,
}

impl Search {
    /// One with no requirements yet.
    pub fn minimize(metric: &str) -> Self {
        Self {
            minimize: metric.to_owned(),
            requirements: Vec::new(),
            miss_probability: None,
            replications: None,
            seed: 1,
            threads: 0,
        }
    }

    /// Requires a metric of all workloads to be no more than `bound`.
    pub fn at_most(self, metric: &str, bound: f64) -> Self {
        self.bounded(metric, None, Some(bound))
    }

    /// Requires a metric of all workloads to be no less than `bound`.
    pub fn at_least(self, metric: &str, bound: f64) -> Self {
        self.bounded(metric, Some(bound), None)
    }

    fn bounded(self, metric: &str, at_least: Option<f64>, at_most: Option<f64>) -> Self {
        self.requiring([RequirementSettings::between(metric, at_least, at_most)])
    }

    pub(super) fn requiring(mut self, requirements: impl IntoIterator<Item = RequirementSettings>) -> Self {
        self.requirements.extend(requirements);
        self
    }

    /// Judges each requirement run by run, and not on its mean: the one-sided 95% bound on its chance of failing must
    /// be no more than this.
    pub fn miss_probability(self, limit: f64) -> Self {
        Self { miss_probability: Some(limit), ..self }
    }

    /// How often a candidate is run in full. The default is 200, or three times the least that can show the risk limit.
    pub fn replications(self, replications: u64) -> Self {
        Self { replications: Some(replications), ..self }
    }

    /// The seed that the candidates share; default 1. The winner is confirmed on the next.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many runs go on at once; 0 means one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// With a plan's own `seed` and `replications`.
    pub(super) fn with_common(self, common: &Common) -> Self {
        Self { seed: common.seed.unwrap_or(self.seed), replications: common.replications, ..self }
    }

    /// Judges all that `planner` proposes.
    pub fn run(&self, planner: &mut (impl Planner + Send)) -> Result<Finding> {
        on_threads(self.threads, || self.check()?.run(planner, &|_, _| ()))
    }

    /// Errors are keyed as in a plan.
    pub(super) fn check(&self) -> Result<Judge> {
        let in_range = self.miss_probability.is_none_or(|limit| limit > 0.0 && limit < 1.0);
        crate::error::require(in_range, "miss_probability", "must be between 0 and 1, such as 0.05")?;
        let mut requirements = RequirementSettings::check_all(&self.requirements).at_key("require")?;
        requirements
            .iter_mut()
            .for_each(|wanted| wanted.miss_probability = wanted.miss_probability.or(self.miss_probability));
        let limit = requirements.iter().filter_map(|wanted| wanted.miss_probability).reduce(f64::min);
        let needed = limit
            .map_or(Some(1), |limit| trials_to_show(limit, goal::CONFIDENCE))
            .filter(|needed| *needed <= 1_000_000);
        let unshowable = || {
            Error::input("no number of runs up to a million can show so small a `miss_probability`")
                .with_help("allow a larger one")
        };
        let needed = needed.ok_or_else(unshowable).at_key("require")?;
        // The bare minimum passes only a candidate that never once misses.
        let replications = self.replications.unwrap_or((3 * needed).clamp(DEFAULT_REPLICATIONS, 1_000_000));
        if replications < needed {
            let error = Error::input(format!(
                "{replications} replications cannot show a `miss_probability` of {}: that needs {needed}",
                limit.unwrap_or(0.0)
            ));
            return Err(error
                .with_help(format!("ask for at least {needed}, or leave `replications` out"))
                .at_key("replications"));
        }
        let minimize = MetricId::named(&self.minimize).at_key("minimize")?;
        Ok(Judge { goal: Arc::new(Goal { minimize, requirements, replications }), seed: self.seed })
    }
}

/// A checked search.
#[derive(Clone)]
pub(super) struct Judge {
    goal: Arc<Goal>,
    seed: u64,
}

impl Judge {
    pub(super) fn replications(&self) -> u64 {
        self.goal.replications
    }

    pub(super) fn requirements(&self) -> &[Requirement] {
        &self.goal.requirements
    }

    /// The seed of the confirmation, which a TOML file can hold whatever the search's is.
    fn fresh_seed(&self) -> u64 {
        self.seed.wrapping_add(1) & i64::MAX as u64
    }

    pub(super) fn run(&self, planner: &mut dyn Planner, progress: Progress<'_>) -> Result<Finding> {
        let mut trials = Vec::new();
        while let Some(batch) = Some(planner.propose(&trials)?).filter(|batch| !batch.is_empty()) {
            let first = |candidate| {
                let mut trial = Trial::new(candidate, self.goal.clone());
                trial.run_up_to(FIRST_RUNS.min(self.goal.replications), self.seed).map(|()| trial)
            };
            progress(trials.len() as u64, (trials.len() + batch.len()) as u64);
            trials
                .extend(batch.into_par_iter().map(first).collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?);
            self.settle(&mut trials, progress)?;
        }
        while let Some(best) = trials.iter().position(|trial| trial.verdict == TrialStatus::Best) {
            let fresh = self.confirm(&trials[best])?;
            if let Some(why) = fresh.failure(true) {
                trials[best].verdict = TrialStatus::Unconfirmed(why, Box::new(fresh));
                trials
                    .iter_mut()
                    .filter(|trial| trial.verdict == TrialStatus::Dearer)
                    .for_each(|trial| trial.verdict = TrialStatus::Open);
                self.settle(&mut trials, progress)?;
            } else {
                return Ok(Finding::new(trials, fresh, true, self.fresh_seed()));
            }
        }
        let simulated = trials.iter().filter(|trial| trial.replications() > 0);
        let nearest = simulated
            .min_by(|a, b| a.cmp_promise(b))
            .ok_or_else(|| Error::input("the planner proposed no candidate to simulate"))?;
        let fresh = self.confirm(nearest)?;
        Ok(Finding::new(trials, fresh, false, self.fresh_seed()))
    }

    fn confirm(&self, trial: &Trial) -> Result<Trial> {
        let mut fresh = Trial::new(trial.candidate.clone(), self.goal.clone());
        fresh.run_up_to(self.goal.replications, self.fresh_seed()).map(|()| fresh)
    }

    /// Gives every open candidate a verdict.
    fn settle(&self, trials: &mut [Trial], progress: Progress<'_>) -> Result<()> {
        fail_those_that_reject_jobs(trials);
        let mut open = Vec::from_iter((0..trials.len()).filter(|index| trials[*index].verdict == TrialStatus::Open));
        open.sort_by(|a, b| trials[*a].cmp_objective(&trials[*b]));
        let mut best = trials.iter().position(|trial| trial.verdict == TrialStatus::Best);
        for (done, &index) in open.iter().enumerate() {
            progress((trials.len() - open.len() + done) as u64, trials.len() as u64);
            trials[index].verdict = loop {
                let (trial, runs) = (&trials[index], trials[index].replications());
                let complete = runs == self.goal.replications;
                if let Some(why) = trial.failure(complete) {
                    break TrialStatus::Fails(why);
                } else if best.is_some_and(|best| trial.loses_to(&trials[best], index > best, complete)) {
                    break TrialStatus::Dearer;
                } else if complete {
                    best.replace(index).into_iter().for_each(|beaten| trials[beaten].verdict = TrialStatus::Dearer);
                    break TrialStatus::Best;
                }
                trials[index].run_up_to((2 * runs).min(self.goal.replications), self.seed)?;
            };
        }
        Ok(())
    }
}

/// Rejected jobs neither wait nor cost, so machines too small for them would otherwise win.
fn fail_those_that_reject_jobs(trials: &mut [Trial]) {
    let rejected = |trial: &Trial| trial.values("jobs_rejected").take(FIRST_RUNS as usize).reduce(|a, b| a + b);
    let Some(fewest) = trials.iter().filter_map(rejected).reduce(f64::min) else { return };
    let before = trials.iter().any(|trial| trial.verdict == TrialStatus::Best);
    for trial in trials.iter_mut().filter(|trial| rejected(trial) > Some(fewest)) {
        trial.verdict = TrialStatus::Fails("it rejects jobs that another candidate can run".to_owned());
    }
    if before && !trials.iter().any(|trial| trial.verdict == TrialStatus::Best) {
        trials
            .iter_mut()
            .filter(|trial| trial.verdict == TrialStatus::Dearer)
            .for_each(|trial| trial.verdict = TrialStatus::Open);
    }
}
