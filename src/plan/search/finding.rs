//! What a search found.

use super::goal::Goal;
use super::trial::{Trial, TrialStatus};
use crate::error::{Error, Result};
use crate::scenario::{PATH_KEYS, VERSION};

/// The outcome of a [`Search`](super::Search).
pub struct Finding {
    trials: Vec<Trial>,
    /// The winner, or else the nearest, with its runs on fresh seeds.
    chosen: Trial,
    feasible: bool,
    fresh_seed: u64,
}

impl Finding {
    pub(super) fn new(trials: Vec<Trial>, chosen: Trial, feasible: bool, fresh_seed: u64) -> Self {
        Self { trials, chosen, feasible, fresh_seed }
    }

    /// The best candidate that meets the goal, with figures from seeds that the search never saw.
    pub fn winner(&self) -> Option<&Trial> {
        self.feasible.then_some(&self.chosen)
    }

    /// Every candidate, in the order of proposal, with the search's own figures.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// Lists the trials of an earlier search too. Its winner stands as one that lost, for this `reason`.
    pub(in crate::plan) fn after(mut self, earlier: Self, reason: &str) -> Self {
        let chosen = [self.chosen.labels(), earlier.chosen.labels()];
        let repeated = self.trials.iter().map(Trial::labels).filter(|labels| chosen.contains(labels));
        let repeated = Vec::from_iter(repeated.map(<[_]>::to_vec));
        for mut trial in
            earlier.trials.into_iter().filter(|trial| !repeated.iter().any(|labels| labels == trial.labels()))
        {
            if trial.is_best() {
                trial.status = TrialStatus::ScreenedOut(reason.to_owned());
            }
            self.trials.push(trial);
        }
        self
    }

    pub(in crate::plan) fn is_feasible(&self) -> bool {
        self.feasible
    }

    /// The winner, or else the candidate that came nearest.
    pub(in crate::plan) fn chosen(&self) -> &Trial {
        &self.chosen
    }

    pub(in crate::plan) fn goal(&self) -> &Goal {
        &self.chosen.goal
    }

    pub(in crate::plan) fn runs(&self) -> u64 {
        self.trials.iter().map(Trial::all_runs).sum::<u64>() + self.chosen.replications()
    }

    /// The trials, most promising first.
    pub(in crate::plan) fn ranked(&self) -> Vec<&Trial> {
        let mut ranked = Vec::from_iter(&self.trials);
        ranked.sort_by(|a, b| a.cmp_promise(b));
        ranked
    }

    /// Every label that a candidate has, in order of appearance.
    pub(in crate::plan) fn label_names(&self) -> Vec<&str> {
        let names = self.trials.iter().flat_map(Trial::labels).map(|(name, _)| name.as_str());
        indexmap::IndexSet::<&str>::from_iter(names).into_iter().collect()
    }

    /// How the nearest candidate fails.
    pub(in crate::plan) fn what_must_give(&self) -> String {
        let in_search = || self.ranked().first().map(|nearest| nearest.reason()).unwrap_or_default();
        self.chosen.failure(true).unwrap_or_else(in_search)
    }

    /// The chosen candidate as a scenario that runs from any folder, on the seeds that confirmed it.
    pub(in crate::plan) fn scenario_toml(&self) -> Result<String> {
        let (scenario, point) = self.chosen.candidate.source.as_ref().map_err(Error::input)?;
        let mut document = scenario.document(*point)?;
        document.resolve_paths(&PATH_KEYS, true);
        let head = [("version", VERSION), ("seed", self.fresh_seed), ("replications", self.chosen.replications())];
        let mut table = toml::Table::from_iter(head.map(|(key, value)| (key.to_owned(), (value as i64).into())));
        for (key, node) in document.table().into_iter().flatten().filter(|(key, _)| *key != "require") {
            table.entry(key).or_insert_with(|| node.to_toml());
        }
        let text =
            toml::to_string(&table).map_err(|cause| Error::system(format!("cannot write the scenario: {cause}")))?;
        let choice = self.chosen.describe().replace(char::is_control, " ");
        Ok(format!(
            "# The chosen plan: {choice}\n# With this seed and these replications it gives the figures of plan.json.\n{text}"
        ))
    }
}
