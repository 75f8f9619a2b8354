//! Proposes each count of instances in turn, and screens out those that cannot win.

use std::collections::BTreeMap;

use super::model::Partition;
use crate::error::Result;
use crate::plan::common::Progress;
use crate::plan::{Candidate, Finding, Planner, Trial};
use crate::stats::Summary;
use crate::stats::distribution::Distribution;

/// A count is not simulated if it is late even when boot, speed and residual are each this lucky.
const LUCK: f64 = 0.001;
/// More instances are tried only if they could save more than this share of the cost.
const LEAST_SAVING: f64 = 0.001;

struct CountPlanner<'a> {
    plan: &'a Partition,
    /// The counts that failed on fresh seeds, and how.
    unconfirmed: &'a BTreeMap<usize, String>,
}

pub(super) fn count_of(trial: &Trial) -> usize {
    trial.label("machines").and_then(|count| count.parse().ok()).unwrap_or(1)
}

/// Counts are screened against the best so far. If that then fails on fresh seeds, the search starts again without it.
pub(super) fn search(plan: &Partition, progress: Progress<'_>) -> Result<Finding> {
    let mut unconfirmed = BTreeMap::new();
    loop {
        let finding = plan.judge.run(&mut CountPlanner { plan, unconfirmed: &unconfirmed }, progress)?;
        let known = unconfirmed.len();
        let failed = finding.trials().iter().filter(|trial| trial.verdict() == "unconfirmed");
        unconfirmed.extend(failed.map(|trial| (count_of(trial), trial.reason())));
        if unconfirmed.len() == known {
            return Ok(finding);
        }
    }
}

impl Planner for CountPlanner<'_> {
    fn propose(&mut self, trials: &[Trial]) -> Result<Vec<Candidate>> {
        let costs = trials.iter().find(|trial| trial.is_best()).map(|best| Vec::from_iter(best.values("cost")));
        // A saving within the noise of the best's own cost could not be shown.
        let to_beat = costs
            .and_then(|costs| Summary::of(&costs))
            .map(|cost| cost.mean * (1.0 - LEAST_SAVING) - 3.0 * cost.sd.unwrap_or(0.0) / (cost.n as f64).sqrt());
        let mut batch = Vec::new();
        for count in trials.len() + 1..=self.plan.most {
            // If nothing meets the goal, the largest count shows how near it is.
            let is_last_hope = count == self.plan.most && to_beat.is_none();
            match self.objection(count, to_beat).filter(|_| !is_last_hope) {
                Some(why) => batch.push(Candidate::screened_out(why).label("machines", count)),
                None => {
                    batch.push(Candidate::new(&self.plan.scenario(count)?, 0).label("machines", count));
                    break;
                }
            }
        }
        Ok(batch)
    }
}

impl CountPlanner<'_> {
    fn objection(&self, count: usize, to_beat: Option<f64>) -> Option<String> {
        let Partition { data, fit, instances, .. } = self.plan;
        let work = fit.expected(data.bytes() as f64 / count as f64) * instances.cost_of_a_second;
        let residual = Some(self.plan.variation()).filter(|cv| *cv > 0.0);
        let residual = residual.map_or(1.0, |cv| Distribution::lognormal(1.0, cv).quantile(LUCK));
        let share = fit.expected(data.least_largest_share(count) as f64);
        let soonest = instances.boot.quantile(LUCK) + share * residual / instances.speed.quantile(1.0 - LUCK);
        let why = if soonest > self.plan.deadline.as_secs_f64() * (1.0 + 1e-9) {
            "its largest share is late even with luck"
        } else if to_beat.is_some_and(|cost| count as f64 * work.max(instances.least_bill) >= cost) {
            "it cannot cost clearly less than a smaller count that meets the goal"
        } else if !self.plan.keeps_margin(count) {
            "its largest share does not leave the `margin`"
        } else {
            return self.unconfirmed.get(&count).cloned();
        };
        Some(why.to_owned())
    }
}
