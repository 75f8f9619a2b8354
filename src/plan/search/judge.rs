//! A checked search, and how it runs.

use std::sync::Arc;

use rayon::prelude::*;

use super::candidate::Candidate;
use super::finding::Finding;
use super::goal::{self, Goal};
use super::trial::{Trial, TrialStatus};
use crate::error::{Error, Result};
use crate::plan::common::Progress;
use crate::scenario::Requirement;

const FIRST_RUNS: u64 = 6;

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

/// A checked search.
#[derive(Clone)]
pub(in crate::plan) struct Judge {
    pub(super) goal: Arc<Goal>,
    pub(super) seed: u64,
}

impl Judge {
    pub(in crate::plan) fn replications(&self) -> u64 {
        self.goal.replications
    }

    pub(in crate::plan) fn requirements(&self) -> &[Requirement] {
        &self.goal.requirements
    }

    /// The seed of the confirmation, which a TOML file can hold whatever the search's is.
    fn fresh_seed(&self) -> u64 {
        self.seed.wrapping_add(1) & i64::MAX as u64
    }

    pub(in crate::plan) fn run(&self, planner: &mut dyn Planner, progress: Progress<'_>) -> Result<Finding> {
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
        while let Some(best) = trials.iter().position(|trial| trial.status == TrialStatus::Best) {
            let fresh = self.confirm(&trials[best])?;
            if let Some(why) = self.failure_on_fresh_seeds(&trials, best, &fresh)? {
                trials[best].status = TrialStatus::Unconfirmed(why, Box::new(fresh));
                reopen_the_dearer(&mut trials);
                self.settle(&mut trials, progress)?;
            } else {
                return Ok(Finding::new(trials, fresh, true, self.fresh_seed()));
            }
        }
        let simulated = trials.iter().filter(|trial| trial.replications() > 0);
        // A history that no run fits in says nothing of the candidates.
        let short = simulated.clone().map(Trial::short_history).collect::<Option<Vec<Error>>>();
        if let Some(error) = short.and_then(|mut errors| errors.pop()) {
            return Err(error);
        }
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

    fn failure_on_fresh_seeds(&self, trials: &[Trial], best: usize, fresh: &Trial) -> Result<Option<String>> {
        let failure = fresh.failure(true);
        if failure.is_some() || !fresh.work.has_losses() {
            return Ok(failure);
        }
        // One that has failed here itself is no witness, or two that seldom lose a job could put each other out.
        let is_witness = |index: &usize| *index != best && trials[*index].verdict() != "unconfirmed";
        let witness = soundest(trials, (0..trials.len()).filter(is_witness));
        let Some(witness) = witness.filter(|index| !trials[*index].work.has_losses()) else { return Ok(None) };
        let witness = self.confirm(&trials[witness])?;
        Ok(fresh.work.loses_more_than(&witness.work).then(|| fresh.why_it_loses_work()))
    }

    /// Whether a trial loses jobs that another completes. That other is run as often, whatever its own status.
    fn loses_work(&self, trials: &mut [Trial], index: usize) -> Result<bool> {
        if !trials[index].work.has_losses() {
            return Ok(false);
        }
        let runs = trials[index].replications();
        while let Some(other) = soundest(trials, 0..trials.len()) {
            let (own, theirs) = (&trials[index].work, &trials[other].work);
            match trials[other].replications() {
                fewer if fewer < runs => trials[other].run_up_to((2 * fewer).min(runs), self.seed)?,
                _ if runs == self.goal.replications => return Ok(own.loses_more_than(theirs)),
                _ => return Ok(own.surely_loses_more_than(theirs, goal::CLEARLY)),
            }
        }
        Ok(false)
    }

    /// A new candidate may complete the jobs that all before it lost.
    fn review_losses(&self, trials: &mut [Trial]) -> Result<()> {
        for index in 0..trials.len() {
            let is_judged =
                matches!(trials[index].status, TrialStatus::Best | TrialStatus::Dearer | TrialStatus::Fails(_));
            if is_judged && self.loses_work(trials, index)? {
                if trials[index].is_best() {
                    reopen_the_dearer(trials);
                }
                trials[index].status = TrialStatus::LosesWork(trials[index].why_it_loses_work());
            }
        }
        Ok(())
    }

    /// Gives every open candidate a verdict.
    fn settle(&self, trials: &mut [Trial], progress: Progress<'_>) -> Result<()> {
        self.review_losses(trials)?;
        let mut open = Vec::from_iter((0..trials.len()).filter(|index| trials[*index].status == TrialStatus::Open));
        open.sort_by(|a, b| trials[*a].cmp_objective(&trials[*b]));
        let mut best = trials.iter().position(|trial| trial.status == TrialStatus::Best);
        for (done, &index) in open.iter().enumerate() {
            progress((trials.len() - open.len() + done) as u64, trials.len() as u64);
            trials[index].status = loop {
                if self.loses_work(trials, index)? {
                    break TrialStatus::LosesWork(trials[index].why_it_loses_work());
                }
                let (trial, runs) = (&trials[index], trials[index].replications());
                let complete = runs == self.goal.replications;
                if let Some(why) = trial.failure(complete) {
                    break TrialStatus::Fails(why);
                } else if best.is_some_and(|best| trial.loses_to(&trials[best], index > best, complete)) {
                    break TrialStatus::Dearer;
                } else if complete {
                    best.replace(index).into_iter().for_each(|beaten| trials[beaten].status = TrialStatus::Dearer);
                    break TrialStatus::Best;
                }
                trials[index].run_up_to((2 * runs).min(self.goal.replications), self.seed)?;
            };
        }
        Ok(())
    }
}

/// Of the simulated trials `among` these, the one that best shows how much of the work can be done.
fn soundest(trials: &[Trial], among: impl Iterator<Item = usize>) -> Option<usize> {
    let share = |index: &usize| trials[*index].work.doubtful_share();
    among.filter(|index| trials[*index].replications() > 0).min_by(|a, b| share(a).total_cmp(&share(b)))
}

fn reopen_the_dearer(trials: &mut [Trial]) {
    for trial in trials.iter_mut().filter(|trial| trial.status == TrialStatus::Dearer) {
        trial.status = TrialStatus::Open;
    }
}
