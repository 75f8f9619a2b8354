//! Whether results meet their `[[require]]`s.

use std::cmp::Ordering;

use super::compare::Best;
use super::measure::Measure;
use super::work_done::{WorkDone, WorkRecord};
use crate::report::{count, number};
use crate::results::{Results, RunRecord};
use crate::scenario::{Case, Requirement};
use crate::stats::{CONFIDENCE, Paired, mean};

impl Results {
    /// A sentence for each `[[require]]` and point at which it fails.
    pub fn unmet_requirements(&self) -> Vec<String> {
        let requirements = self.outline.requirements();
        let compares = requirements.iter().any(|wanted| wanted.baseline.is_some());
        let work = if compares { self.work_by_point() } else { Vec::new() };
        let mut failures = Vec::new();
        for wanted in &requirements {
            let cases = wanted.cases(self.axes(), self.points()).unwrap_or_else(|error| {
                failures.push((0, format!("{wanted} cannot be checked: {}", error.message())));
                Vec::new()
            });
            for Case { point, baseline } in cases.into_iter().filter(|case| !self.at(case.point).is_empty()) {
                let reason = match baseline {
                    Some(baseline) => self.unproven(wanted, [point, baseline], &work),
                    None => shortfall(wanted, self.at(point)),
                };
                let place = self.place(point);
                failures.extend(reason.map(|reason| (point, format!("{wanted} does not hold{place}: {reason}"))));
            }
        }
        failures.sort_by_key(|(point, _)| *point);
        failures.into_iter().map(|(_, sentence)| sentence).collect()
    }

    /// What to say if none is unmet, so that a log shows which there were.
    pub(crate) fn all_that_holds(&self) -> Option<String> {
        let each = Vec::from_iter(self.outline.requirements().iter().map(Requirement::to_string));
        (!each.is_empty()).then(|| format!("Every requirement holds: {}.", each.join("; ")))
    }

    /// The work of each point. A requirement allows its losses only where it applies and holds.
    pub(super) fn work_by_point(&self) -> Vec<WorkRecord> {
        let requirements = self.outline.requirements();
        let scope = |wanted: &Requirement| wanted.scope.pick(self.axes(), self.points()).unwrap_or_default();
        let scopes = Vec::from_iter(requirements.iter().map(scope));
        let at = |point: usize| {
            let (runs, mut work) = (self.at(point), WorkRecord::default());
            let own = requirements.iter().zip(&scopes).filter(|(_, scope)| scope.binary_search(&point).is_ok());
            let met = Vec::from_iter(
                own.map(|(wanted, _)| wanted).filter(|wanted| shortfall(wanted, runs).is_none()).cloned(),
            );
            for run in runs {
                work.add(WorkDone::of(&run.metrics, run.stuck.is_some(), &met));
            }
            work
        };
        (0..self.points().len()).map(at).collect()
    }

    /// Why a point has not been shown to lie on the wanted side of its baseline, if it has not.
    fn unproven(&self, wanted: &Requirement, [point, baseline]: [usize; 2], work: &[WorkRecord]) -> Option<String> {
        let (measure, side) = (Measure::of_metric(&wanted.workload, wanted.metric), wanted.baseline.as_ref()?.side);
        let values = |point: usize| self.at(point).iter().map(|run| measure.of(run)).collect::<Option<Vec<f64>>>();
        let Some((own, other)) = values(point).zip(values(baseline)) else { return Some(no_value(wanted)) };
        let is_called_better = (side == Ordering::Less) == (Best::for_metric(measure.name()) == Best::Lowest);
        let [better, worse] = if is_called_better { [point, baseline] } else { [baseline, point] };
        if work[better].loses_more_than(&work[worse]) {
            let (lost, way) = (work[better].describe(), work[better].way_to_allow());
            let [loser, completer] = if is_called_better { ["it", "the other"] } else { ["the other", "it"] };
            return Some(format!("{loser} loses jobs that {completer} completes: {lost}; {way}"));
        }
        let Some(test) = Paired::of(&own, &other) else {
            return Some("a test needs two replications or more: run again with --replications 10".to_owned());
        };
        let found = test.difference.total_cmp(&0.0);
        if found == side && test.p < 1.0 - CONFIDENCE {
            return None;
        } else if test.difference == 0.0 {
            return Some("their means are equal".to_owned());
        }
        let [difference, low, high] = measure.show_together([test.difference, test.interval.low, test.interval.high]);
        let needed = test.replications_to_decide(1.0 - CONFIDENCE).filter(|_| found == side);
        let way = needed.map(|needed| {
            format!("; about {} would decide", count(test.n.saturating_add(1).max(needed as usize), "replication"))
        });
        let word = if found == Ordering::Less { "lower" } else { "higher" };
        Some(format!(
            "its mean is {word}, with a difference of {difference} (95% interval {low} to {high}){}",
            way.unwrap_or_default()
        ))
    }
}

fn no_value(wanted: &Requirement) -> String {
    let needs = match wanted.metric.metric().name {
        "cost" => ", as when no pool has a `price`",
        "energy_kwh" => ", as when no pool has a `power`",
        "carbon_kg" | "energy_cost" => ", as when no pool has a `grid`",
        _ => "",
    };
    format!("it has no value in some run{needs}")
}

/// How the runs of one point miss a requirement's bounds, if they do.
fn shortfall(wanted: &Requirement, runs: &[RunRecord]) -> Option<String> {
    let values = runs.iter().map(|run| run.metrics.value(&wanted.workload, wanted.metric));
    if let Some(share) = wanted.miss_probability {
        let misses = values.filter(|value| !wanted.admits(*value)).count();
        return (misses as f64 > share * runs.len() as f64 + 1e-9)
            .then(|| format!("{misses} of {} runs miss it", runs.len()));
    }
    match values.collect::<Option<Vec<f64>>>().as_deref().and_then(mean) {
        None => Some(no_value(wanted)),
        Some(mean) => (!wanted.admits(Some(mean))).then(|| format!("the mean is {}", number(mean))),
    }
}
