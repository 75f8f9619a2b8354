//! The charts of a workflow plan.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::baseline::Rough;
use super::design::{Departure, Design, Transient};
use super::model::Workflow;
use super::transient::Estimated;
use crate::error::Result;
use crate::experiment::replicate;
use crate::report::{Axis, Chart, Series, number};
use crate::sim::Setup;
use crate::units::{Quantity, Time};

const RUNS_A_POINT: u64 = 3;
const COUNTS_SHOWN: usize = 14;
const DEPARTURES: u32 = 24;

impl Workflow {
    /// The mean time and cost of each design over a few runs.
    fn simulated(&self, designs: &[Design<'_>]) -> Result<Vec<(f64, f64)>> {
        let one = |design| {
            let setup = Arc::new(Setup { seed: self.seed, ..self.scenario(design)?.setup(0)? });
            (1..=RUNS_A_POINT).try_fold((0.0, 0.0), |(time, cost), replication| {
                let metrics = replicate(&setup, replication)?;
                let share = |metric| metrics.get("all", metric).unwrap_or(f64::NAN) / RUNS_A_POINT as f64;
                Ok((time + share("end_s"), cost + share("cost")))
            })
        };
        designs.par_iter().map(one).collect()
    }

    pub(super) fn cost_against_deadline(&self, primaries: &[Rough<'_>]) -> Result<Chart> {
        let mut chart = Chart::new(
            "Cost against deadline",
            Axis::duration("Time to finish").log_if_needed(),
            Axis::linear("Cost").including(0.0),
        )
        .caption(
            "Primary machines alone. Each point is a simulated cluster of one type, with more machines to the left.",
        )
        .with(Series::threshold("deadline", self.deadline.as_secs_f64()));
        for kind in &self.machines {
            let single = primaries
                .iter()
                .filter(|rough| rough.seconds < 100.0 * self.deadline.as_secs_f64().min(4e7))
                .map(|rough| &rough.design)
                .filter(|design| matches!(design.primary[..], [only] if only.machines.kind.name == kind.name));
            let mut designs = Vec::from_iter(single.cloned());
            designs.dedup_by(|next, kept| {
                f64::from(next.primary[0].machines.count) < 1.4 * f64::from(kept.primary[0].machines.count)
            });
            chart.add(Series::line(&kind.name, self.simulated(&designs)?));
        }
        Ok(chart)
    }

    pub(super) fn cost_against_departure(
        &self,
        baseline: &Design<'_>,
        chosen: &Transient<'_>,
        (baseline_cost, baseline_seconds): (f64, f64),
    ) -> Result<Chart> {
        let Transient { machines, bid, bid_time, .. } = *chosen;
        let paths = self.paths(baseline, machines.kind, baseline_seconds)?;
        let paid = Vec::from_iter(paths.iter().filter_map(|path| path.first_price(bid, bid_time.as_secs_f64())));
        let price = if paid.is_empty() { bid } else { (paid.iter().sum::<f64>() / paid.len() as f64).min(bid) };
        let caption = format!(
            "Simulated with the chosen machines, rented from the start at {} an hour and all taken away at one time.",
            number(price)
        );
        let mut chart = Chart::new(
            "Cost against departure time",
            Axis::duration("The transient machines leave after"),
            Axis::linear("Cost").including(0.0),
        )
        .caption(caption)
        .with(Series::level("baseline", baseline_cost));
        let optional = Vec::from_iter(
            (0..self.works.len())
                .filter(|stage| !self.works[*stage].is_result && self.works[*stage].output_bytes > 0.0),
        );
        let synced = match &chosen.sync {
            sync if sync.is_empty() => {
                ("with one sync halfway", BTreeSet::from_iter(optional.get(optional.len() / 2).copied()))
            }
            sync => ("with the chosen syncs", sync.clone()),
        };
        let leaving = |time: f64, sync: &BTreeSet<usize>| {
            let departure = Some(Departure { time: Time::from_f64(time), price });
            baseline.with(Transient { bid_time: Time::ZERO, sync: sync.clone(), departure, ..chosen.clone() })
        };
        let (staying, _) = self.simulated(&[leaving(2.0 * baseline_seconds, &synced.1)])?[0];
        let times =
            Vec::from_iter((0..=DEPARTURES).map(|step| 1.15 * staying * f64::from(step) / f64::from(DEPARTURES)));
        for (name, sync) in
            [("without sync", BTreeSet::new())].into_iter().chain(Some(synced).filter(|(_, sync)| !sync.is_empty()))
        {
            let costs = self.simulated(&Vec::from_iter(times.iter().map(|time| leaving(*time, &sync))))?;
            chart.add(Series::line(name, times.iter().copied().zip(costs.into_iter().map(|(_, cost)| cost))));
        }
        Ok(chart)
    }
}

/// For the chosen type. `None` where only one count and one bid were open.
pub(super) fn bid_against_count(options: &[Estimated<'_>], chosen: &Transient<'_>) -> Option<Chart> {
    let mut least = BTreeMap::<(u64, u32), f64>::new();
    for option in options.iter().filter(|option| option.transient.machines.kind.name == chosen.machines.kind.name) {
        let cost =
            least.entry((option.transient.bid.to_bits(), option.transient.machines.count)).or_insert(f64::INFINITY);
        *cost = cost.min(option.outlook.cost);
    }
    let thinned =
        |all: BTreeSet<u64>| Vec::from_iter(all.iter().copied().step_by(all.len().div_ceil(COUNTS_SHOWN).max(1)));
    let (counts, mut bids) =
        (thinned(least.keys().map(|key| key.1.into()).collect()), thinned(least.keys().map(|key| key.0).collect()));
    bids.reverse();
    let rows = bids
        .iter()
        .map(|bid| counts.iter().map(|count| least.get(&(*bid, *count as u32)).copied().unwrap_or(f64::NAN)).collect());
    let (x, y) = (
        Axis::category("Transient machines", counts.iter().map(u64::to_string)),
        Axis::category("Bid", bids.iter().map(|bid| number(f64::from_bits(*bid)))),
    );
    let chart = Chart::new("Bid against count", x, y)
        .caption("The estimate by which finalists were picked, at each pair's best bid time.");
    (least.len() > 1).then(|| chart.with(Series::heat("Estimated mean cost", rows.collect())))
}
