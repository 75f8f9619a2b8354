//! The search over transient machines by estimate: type, count, bid, bid time, and then greedy sync points.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::baseline::counts;
use super::design::{Design, Transient};
use super::estimate::{CostOutlook, Path, Stay, Times};
use super::machine::MachineType;
use super::model::Workflow;
use super::work::Machines;
use crate::engine::Seed;
use crate::error::Result;
use crate::units::Time;

const PATHS: u64 = 100;
const BID_STEP: f64 = 0.01;
const MOST_BIDS: usize = 40;
const TIME_STEP: Time = Time::from_secs(600);
/// Sync points are tried for so many of the most promising counts and bids, and at most so many at a step.
const SYNCED: usize = 40;
const SYNC_CHOICES: usize = 24;
const FINALISTS: usize = 20;
/// The weights on risk, in baselines, by which options are ranked. The user's limit is left to the simulator, so that
/// the finalists are the same whatever it is.
const CAUTION: [f64; 3] = [0.0, 1.0, 20.0];

/// One option with its estimate.
#[derive(Clone)]
pub(super) struct Estimated<'a> {
    pub(super) transient: Transient<'a>,
    pub(super) outlook: CostOutlook,
}

struct BidMarket<'a> {
    workflow: &'a Workflow,
    baseline: &'a Design<'a>,
    paths: Vec<Path>,
    limit: f64,
}

impl Workflow {
    /// The best options for each type, count and bid. `seconds` is the baseline's time, and `limit` the cost to stay under.
    pub(super) fn transient_options<'a>(
        &'a self,
        baseline: &'a Design<'a>,
        seconds: f64,
        limit: f64,
    ) -> Result<Vec<Estimated<'a>>> {
        let mut options = Vec::new();
        for kind in self.machines.iter().filter(|kind| kind.market.is_some() && self.transient.machines != Some(0)) {
            let market = BidMarket { workflow: self, baseline, paths: self.paths(baseline, kind, seconds)?, limit };
            options.extend(market.options(kind, seconds));
        }
        Ok(options)
    }

    /// The prices of `kind` that the search's first runs will meet, for twice the baseline's `seconds`.
    pub(super) fn paths(&self, baseline: &Design<'_>, kind: &MachineType, seconds: f64) -> Result<Vec<Path>> {
        let setup = self.scenario(&baseline.with(self.any_transient(kind)))?.setup(0)?;
        let (pool, until) = (&setup.pools[setup.pools.len() - 1], Time::SECOND.scaled(2.0 * seconds));
        let path = |replication| pool.price_path(setup.random_start, Seed { seed: self.seed, replication }, until);
        Ok((1..=PATHS).map(|replication| Path::new(&path(replication))).collect())
    }

    /// One machine of a type, by which to check its market and to see its prices.
    pub(super) fn any_transient<'a>(&self, kind: &'a MachineType) -> Transient<'a> {
        Transient {
            machines: Machines { kind, count: 1, slots: kind.cpus },
            bid: kind.price,
            bid_time: Time::ZERO,
            sync: BTreeSet::new(),
            departure: None,
        }
    }
}

impl<'a> BidMarket<'a> {
    fn score(&self, outlook: CostOutlook, caution: f64) -> f64 {
        outlook.cost + caution * self.limit * outlook.risk
    }

    /// In steps of a cent, from the lowest price to twice the on-demand one, leaving out those that change nothing.
    fn bids(&self, kind: &MachineType) -> Vec<f64> {
        let cents = |price: f64| (price / BID_STEP - 1e-9).ceil().max(1.0) as u64;
        let mut met = Vec::from_iter(BTreeSet::from_iter(
            self.paths.iter().flat_map(Path::prices).map(|price| cents(price.min(2.0 * kind.price))),
        ));
        let highest = met.pop();
        let thinned = met.iter().copied().step_by(met.len().div_ceil(MOST_BIDS).max(1)).chain(highest);
        self.workflow.transient.bid.map_or_else(|| thinned.map(|cents| cents as f64 / 100.0).collect(), |bid| vec![bid])
    }

    fn stays(&self, kind: &MachineType, bid: f64, time: Time) -> Vec<Stay> {
        self.paths.iter().map(|path| path.stay(bid, time.as_secs_f64(), kind.boot)).collect()
    }

    fn options(&self, kind: &'a MachineType, seconds: f64) -> Vec<Estimated<'a>> {
        let (workflow, pinned) = (self.workflow, &self.workflow.transient);
        let ahead = (0..)
            .map(|step| TIME_STEP * step)
            .take_while(|time| *time <= Time::DAY && (time.is_zero() || time.as_secs_f64() < seconds));
        let times = pinned.bid_time.map_or_else(|| ahead.collect(), |time| vec![time]);
        let sync = workflow.pinned_sync.clone().unwrap_or_default();
        let sized = counts(pinned.machines, pinned.max_machines.unwrap_or(100)).into_iter().filter_map(|count| {
            let any = workflow.any_transient(kind);
            let transient = Transient { machines: Machines { count, ..any.machines }, sync: sync.clone(), ..any };
            let design = self.baseline.with(transient.clone());
            let times = workflow.times(&design)?;
            Some((transient, workflow.flow(&design, &times, &sync), times))
        });
        let sized = Vec::from_iter(sized);
        let of_bid = |bid: f64| {
            let stays = Vec::from_iter(times.iter().map(|time| self.stays(kind, bid, *time)));
            let mut found = Vec::new();
            for (index, (transient, flow, _)) in sized.iter().enumerate() {
                let mut best = [None::<(Time, CostOutlook)>; CAUTION.len()];
                for (time, stays) in times.iter().zip(&stays) {
                    let scores = best
                        .iter()
                        .zip(CAUTION)
                        .map(|(best, caution)| best.map_or(f64::INFINITY, |(_, outlook)| self.score(outlook, caution)));
                    if flow.spent_by(time.as_secs_f64()) >= scores.fold(0.0, f64::max) {
                        break;
                    }
                    let outlook = flow.outlook(&self.paths, stays, self.limit);
                    for (best, caution) in best.iter_mut().zip(CAUTION) {
                        if best.is_none_or(|(_, known)| {
                            self.score(outlook, caution) < self.score(known, caution) * (1.0 - 1e-9)
                        }) {
                            *best = Some((*time, outlook));
                        }
                    }
                }
                let mut best = Vec::from_iter(best.into_iter().flatten());
                best.dedup_by_key(|(time, _)| *time);
                let option = |(bid_time, outlook)| Estimated {
                    transient: Transient { bid, bid_time, ..transient.clone() },
                    outlook,
                };
                found.extend(best.into_iter().map(|best| (index, option(best))));
            }
            found
        };
        let mut options: Vec<(usize, Estimated<'a>)> = self.bids(kind).into_par_iter().flat_map(of_bid).collect();
        if workflow.pinned_sync.is_none() {
            for caution in CAUTION {
                let mut ranked = Vec::from_iter(options.iter().filter(|(_, option)| option.transient.sync.is_empty()));
                ranked.sort_by(|a, b| self.score(a.1.outlook, caution).total_cmp(&self.score(b.1.outlook, caution)));
                let synced = ranked
                    .par_iter()
                    .take(SYNCED)
                    .map(|(index, option)| (*index, self.with_syncs(option, &sized[*index].2, caution)));
                let synced: Vec<_> = synced.filter(|(_, option)| !option.transient.sync.is_empty()).collect();
                options.extend(synced);
            }
        }
        options.into_iter().map(|(_, option)| option).collect()
    }

    /// Adds the sync point that helps most, for as long as one does.
    fn with_syncs(&self, option: &Estimated<'a>, times: &Times, caution: f64) -> Estimated<'a> {
        let (works, mut best) = (&self.workflow.works, option.clone());
        let design = self.baseline.with(option.transient.clone());
        let stays = self.stays(option.transient.machines.kind, option.transient.bid, option.transient.bid_time);
        let choices = Vec::from_iter(
            (0..works.len()).filter(|stage| !works[*stage].is_result && works[*stage].output_bytes > 0.0),
        );
        loop {
            let open = choices
                .iter()
                .step_by(choices.len().div_ceil(SYNC_CHOICES).max(1))
                .filter(|stage| !best.transient.sync.contains(stage));
            let tried = open.map(|stage| {
                let sync = BTreeSet::from_iter(best.transient.sync.iter().chain([stage]).copied());
                let flow = self.workflow.flow(&design, times, &sync);
                Estimated {
                    outlook: flow.outlook(&self.paths, &stays, self.limit),
                    transient: Transient { sync, ..best.transient.clone() },
                }
            });
            match tried.min_by(|a, b| self.score(a.outlook, caution).total_cmp(&self.score(b.outlook, caution))) {
                Some(next) if self.score(next.outlook, caution) < self.score(best.outlook, caution) * (1.0 - 1e-4) => {
                    best = next
                }
                _ => return best,
            }
        }
    }
}

/// The options to simulate: in turn for each weight on risk, the best that is not much like one already taken.
pub(super) fn finalists(options: &[Estimated<'_>], limit: f64) -> BTreeSet<usize> {
    let alike = |a: &Transient<'_>, b: &Transient<'_>| {
        let near = |a: f64, b: f64| a.max(b) <= 1.25 * a.min(b);
        let same = a.machines.kind.name == b.machines.kind.name && a.sync.is_empty() == b.sync.is_empty();
        same && near(a.machines.count.into(), b.machines.count.into()) && near(a.bid, b.bid)
    };
    let mut taken = BTreeSet::<usize>::new();
    for caution in CAUTION.into_iter().cycle().take(FINALISTS) {
        let score = |index: &usize| options[*index].outlook.cost + caution * limit * options[*index].outlook.risk;
        let fresh = (0..options.len())
            .filter(|index| taken.iter().all(|other| !alike(&options[*index].transient, &options[*other].transient)));
        let next = fresh.min_by(|a, b| score(a).total_cmp(&score(b)));
        taken.extend(next);
    }
    taken
}
