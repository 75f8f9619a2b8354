//! A quick estimate of a plan with transient machines, as a flow of work over the price paths that the search will meet.
//!
//! It only picks the finalists. It knows nothing of caching or of billing rules, and takes all lost tiles to be needed.

use std::collections::BTreeSet;

use super::design::Design;
use super::model::Workflow;
use crate::units::Time;

/// Prices over time, with what one machine would have cost by each step.
pub(super) struct Path(Vec<(f64, f64, f64)>);

/// When the transient machines come and go on one path.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    arrive: f64,
    leave: f64,
}

impl Path {
    pub(super) fn new(steps: &[(Time, f64)]) -> Self {
        let mut path: Vec<(f64, f64, f64)> = Vec::new();
        for (time, price) in steps {
            let paid =
                path.last().map_or(0.0, |(since, price, paid)| paid + price * (time.as_secs_f64() - since) / 3600.0);
            path.push((time.as_secs_f64(), *price, paid));
        }
        Self(path)
    }

    pub(super) fn prices(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|step| step.1)
    }

    fn step_at(&self, time: f64) -> usize {
        self.0.partition_point(|step| step.0 <= time).saturating_sub(1)
    }

    fn paid_by(&self, time: f64) -> f64 {
        let (since, price, paid) = self.0[self.step_at(time)];
        paid + price * (time - since) / 3600.0
    }

    /// The price at which a bid that is made at `bid_time` is first met.
    pub(super) fn first_price(&self, bid: f64, bid_time: f64) -> Option<f64> {
        self.0[self.step_at(bid_time)..].iter().map(|step| step.1).find(|price| *price <= bid)
    }

    pub(super) fn stay(&self, bid: f64, bid_time: f64, boot: f64) -> Stay {
        let mut steps = self.0[self.step_at(bid_time)..].iter();
        let launch = steps.find(|step| step.1 <= bid).map_or(f64::INFINITY, |step| step.0.max(bid_time));
        let leave = steps.find(|step| step.1 > bid).map_or(f64::INFINITY, |step| step.0);
        if launch + boot < leave {
            Stay { arrive: launch + boot, leave }
        } else {
            Stay { arrive: f64::INFINITY, leave: f64::INFINITY }
        }
    }
}

/// An amount that grows through the stages. A place is a stage's number plus the share of it that is done.
struct ProgressCurve(Vec<f64>);

impl ProgressCurve {
    fn new(first: f64, each: impl Iterator<Item = f64>) -> Self {
        let sums = each.scan(first, |sum, amount| {
            *sum += amount;
            Some(*sum)
        });
        Self([first].into_iter().chain(sums).collect())
    }

    fn end(&self) -> f64 {
        self.0[self.0.len() - 1]
    }

    fn at(&self, place: f64) -> f64 {
        let stage = (place as usize).min(self.0.len() - 2);
        self.0[stage] + (place - stage as f64) * (self.0[stage + 1] - self.0[stage])
    }

    fn place_of(&self, amount: f64) -> f64 {
        let stage = self.0.partition_point(|sum| *sum <= amount).clamp(1, self.0.len() - 1) - 1;
        stage as f64 + ((amount - self.0[stage]) / (self.0[stage + 1] - self.0[stage]).max(1e-12)).clamp(0.0, 1.0)
    }
}

/// The mean cost, and the share of paths on which it is over the limit.
#[derive(Clone, Copy, Debug)]
pub(super) struct CostOutlook {
    pub(super) cost: f64,
    pub(super) risk: f64,
}

/// One design's times, whatever its bid.
pub(super) struct Flow {
    alone: ProgressCurve,
    alone_cost: ProgressCurve,
    together: ProgressCurve,
    together_cost: ProgressCurve,
    /// What the primary machines would pay to make again all that the transient ones have made.
    at_stake: ProgressCurve,
    /// For each stage: how much of that a loss at its start would bring about.
    exposed: Vec<f64>,
    count: f64,
}

/// For each stage, its seconds alone, its seconds with the transient machines, and their share of it.
pub(super) type Times = Vec<(f64, f64, f64)>;

impl Workflow {
    pub(super) fn times(&self, design: &Design<'_>) -> Option<Times> {
        let of = |stage: usize| {
            let together = self.cut(design, stage)?;
            Some((self.works[stage].cut(&[design.primary_of(stage)])?.seconds, together.seconds, together.last_share))
        };
        (0..self.works.len()).map(of).collect()
    }

    pub(super) fn flow(&self, design: &Design<'_>, times: &Times, sync: &BTreeSet<usize>) -> Flow {
        let stages = 0..self.works.len();
        let is_safe = |stage: usize| {
            sync.contains(&stage) || self.works[stage].is_result || self.works[stage].output_bytes == 0.0
        };
        let rate = |stage: usize| design.primary_of(stage).price_a_second();
        let together = |stage: usize| {
            let copied = if is_safe(stage) { self.works[stage].output_bytes * times[stage].2 } else { 0.0 };
            times[stage].1 + copied / design.primary_of(stage).network()
        };
        let at_stake = |stage: usize| {
            if self.works[stage].output_bytes > 0.0 { times[stage].0 * times[stage].2 * rate(stage) } else { 0.0 }
        };
        let exposed = |stage: usize| {
            let (mut needed, mut total) = (BTreeSet::from_iter(self.live_before(stage)), 0.0);
            while let Some(lost) = needed.pop_last() {
                if !is_safe(lost) {
                    total += at_stake(lost);
                    needed.extend(&self.works[lost].sources);
                }
            }
            total
        };
        Flow {
            alone: ProgressCurve::new(design.primary[0].machines.kind.boot, stages.clone().map(|stage| times[stage].0)),
            alone_cost: ProgressCurve::new(0.0, stages.clone().map(|stage| times[stage].0 * rate(stage))),
            together: ProgressCurve::new(0.0, stages.clone().map(together)),
            together_cost: ProgressCurve::new(0.0, stages.clone().map(|stage| together(stage) * rate(stage))),
            at_stake: ProgressCurve::new(0.0, stages.clone().map(at_stake)),
            exposed: stages.map(exposed).collect(),
            count: design.transient.as_ref().map_or(0.0, |transient| f64::from(transient.machines.count)),
        }
    }
}

impl Flow {
    /// What the primary machines have cost by `time` with no help: no plan that bids then can cost less.
    pub(super) fn spent_by(&self, time: f64) -> f64 {
        self.alone_cost.at(self.alone.place_of(time))
    }

    fn cost(&self, path: &Path, Stay { arrive, leave }: Stay) -> f64 {
        if arrive >= self.alone.end() {
            return self.alone_cost.end();
        }
        let came = self.alone.place_of(arrive);
        let finish = arrive + self.together.end() - self.together.at(came);
        let shared = self.alone_cost.at(came) - self.together_cost.at(came)
            + self.count * (path.paid_by(leave.min(finish)) - path.paid_by(arrive));
        if leave >= finish {
            return shared + self.together_cost.end();
        }
        let left = self.together.place_of(self.together.at(came) + leave - arrive);
        let stage = (left as usize).min(self.exposed.len() - 1);
        let lost = (self.exposed[stage] + self.at_stake.at(left) - self.at_stake.0[stage])
            .min(self.at_stake.at(left) - self.at_stake.at(came));
        shared + self.together_cost.at(left) + lost + self.alone_cost.end() - self.alone_cost.at(left)
    }

    pub(super) fn outlook(&self, paths: &[Path], stays: &[Stay], limit: f64) -> CostOutlook {
        let costs = paths.iter().zip(stays).map(|(path, stay)| self.cost(path, *stay));
        let (sum, over) =
            costs.fold((0.0, 0.0), |(sum, over), cost| (sum + cost, over + f64::from(u8::from(cost > limit))));
        CostOutlook { cost: sum / paths.len() as f64, risk: over / paths.len() as f64 }
    }
}
