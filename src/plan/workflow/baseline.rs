//! Primary clusters worth simulating: those whose estimate is cheap and about meets the deadline.

use super::design::{Design, Segment};
use super::machine::MachineType;
use super::model::Workflow;
use super::work::Machines;

/// How many of the cheapest clusters are simulated, of those that the estimate has in time and just too late.
const FINALISTS: [usize; 2] = [8, 3];
const JUST_TOO_LATE: f64 = 1.1;
/// A change of cluster must save this share of the cost to be worth its trouble.
const WORTH_A_SWITCH: f64 = 0.01;

/// Every count up to 20, and then steps of a twentieth, with the most itself.
pub(super) fn counts(pinned: Option<u32>, most: u32) -> Vec<u32> {
    let next = |count: &u32| (*count < most).then(|| (count + (count / 20).max(1)).min(most));
    pinned.map_or_else(|| std::iter::successors(Some(1), next).collect(), |count| vec![count])
}

/// A cluster, and its estimated seconds for each stage.
pub(super) struct Timed<'a> {
    pub(super) machines: Machines<'a>,
    seconds: Vec<f64>,
}

/// A design with its estimated time and cost.
#[derive(Clone)]
pub(super) struct Rough<'a> {
    pub(super) design: Design<'a>,
    pub(super) seconds: f64,
    pub(super) cost: f64,
}

impl Workflow {
    /// Each type and count with its quickest number of slots, if its memory will do.
    pub(super) fn clusters<'a>(&'a self) -> Vec<Timed<'a>> {
        let timed = |machines| {
            Some(Timed {
                machines,
                seconds: self.works.iter().map(|work| Some(work.cut(&[machines])?.seconds)).collect::<Option<_>>()?,
            })
        };
        let quickest = |kind: &'a MachineType, count| {
            let slots =
                std::iter::successors(Some(kind.cpus), |slots| (*slots > 1 && self.is_tiled).then_some(slots / 2));
            let total = |timed: &Timed<'_>| timed.seconds.iter().sum::<f64>();
            slots
                .filter_map(|slots| timed(Machines { kind, count, slots }))
                .reduce(|best, next| if total(&next) < total(&best) * 0.98 { next } else { best })
        };
        let counts = counts(self.primary.machines, self.primary.max_machines.unwrap_or(200));
        self.machines.iter().flat_map(|kind| counts.iter().filter_map(move |count| quickest(kind, *count))).collect()
    }

    /// The seconds and the cost of moving to a cluster before `stage`, while the old one is still paid for.
    fn switch(&self, live_bytes: f64, from: Machines<'_>, to: Machines<'_>) -> (f64, f64) {
        let copying = live_bytes / to.network().min(from.kind.network * f64::from(to.count));
        (to.kind.boot + copying, (to.kind.boot + copying) * from.price_a_second() + copying * to.price_a_second())
    }

    /// `route` gives each stage's cluster.
    fn rough<'a>(&self, clusters: &[Timed<'a>], route: &[usize], live_bytes: &[f64]) -> Rough<'a> {
        let mut rough = Rough {
            design: Design { primary: Vec::new(), transient: None },
            seconds: clusters[route[0]].machines.kind.boot,
            cost: 0.0,
        };
        for (stage, cluster) in route.iter().map(|cluster| &clusters[*cluster]).enumerate() {
            if stage == 0 || route[stage] != route[stage - 1] {
                let moving = rough
                    .design
                    .primary
                    .last()
                    .map_or((0.0, 0.0), |last| self.switch(live_bytes[stage], last.machines, cluster.machines));
                (rough.seconds, rough.cost) = (rough.seconds + moving.0, rough.cost + moving.1);
                rough.design.primary.push(Segment { first: stage, machines: cluster.machines });
            }
            rough.seconds += cluster.seconds[stage];
            rough.cost += cluster.seconds[stage] * cluster.machines.price_a_second();
        }
        rough
    }

    /// The route with the least cost plus `urgency` times its seconds. A switch comes from the best route so far.
    fn route(&self, clusters: &[Timed<'_>], urgency: f64, live_bytes: &[f64]) -> Vec<usize> {
        let least = |totals: &[f64]| (0..totals.len()).min_by(|a, b| totals[*a].total_cmp(&totals[*b])).unwrap_or(0);
        let mut totals = Vec::from_iter(clusters.iter().map(|cluster| urgency * cluster.machines.kind.boot));
        let mut came_from = Vec::new();
        for (stage, live_bytes) in live_bytes.iter().enumerate() {
            let leader = least(&totals);
            let (led_with, mut steps) = (totals[leader], Vec::new());
            for (index, cluster) in clusters.iter().enumerate() {
                let (seconds, cost) = self.switch(*live_bytes, clusters[leader].machines, cluster.machines);
                let switching = led_with * (1.0 + WORTH_A_SWITCH) + cost + urgency * seconds;
                steps.push(if stage > 0 && switching < totals[index] { leader } else { index });
                totals[index] = if steps[index] == index { totals[index] } else { switching };
                totals[index] += cluster.seconds[stage] * (cluster.machines.price_a_second() + urgency);
            }
            came_from.push(steps);
        }
        let mut route = vec![least(&totals); live_bytes.len()];
        (1..route.len()).rev().for_each(|stage| route[stage - 1] = came_from[stage][route[stage]]);
        route
    }

    /// Every single cluster, and the routes over several that are best for some worth of time.
    pub(super) fn primaries<'a>(&self, clusters: &[Timed<'a>]) -> Vec<Rough<'a>> {
        let stages = self.works.len();
        let live_bytes = Vec::from_iter(
            (0..stages).map(|stage| self.live_before(stage).map(|live| self.works[live].output_bytes).sum()),
        );
        let mut routes =
            indexmap::IndexSet::<Vec<usize>>::from_iter((0..clusters.len()).map(|cluster| vec![cluster; stages]));
        if self.primary.machines.is_none() && !clusters.is_empty() {
            let cheapest =
                clusters.iter().map(|cluster| cluster.machines.price_a_second()).fold(f64::INFINITY, f64::min);
            routes.extend(
                (-20..50).map(|step| self.route(clusters, cheapest * libm::exp2(f64::from(step) / 3.0), &live_bytes)),
            );
        }
        routes.iter().map(|route| self.rough(clusters, route, &live_bytes)).collect()
    }

    /// Which of them to simulate. The quickest is among them, to name if nothing is in time.
    pub(super) fn baseline_finalists(&self, primaries: &[Rough<'_>]) -> Vec<usize> {
        let deadline = self.deadline.as_secs_f64();
        let mut by_cost = Vec::from_iter(0..primaries.len());
        by_cost.sort_by(|a, b| primaries[*a].cost.total_cmp(&primaries[*b].cost));
        // Anything slower could outlast what a run may.
        by_cost.retain(|index| primaries[*index].seconds < 4e9);
        let within = |from: f64, until: f64| {
            by_cost
                .iter()
                .copied()
                .filter(move |index| primaries[*index].seconds > from && primaries[*index].seconds <= until)
        };
        let quickest = (0..primaries.len()).min_by(|a, b| primaries[*a].seconds.total_cmp(&primaries[*b].seconds));
        // The estimate knows nothing of billing rules or of bad luck, so some with time to spare go too.
        let safer = [0.95, 0.85, 0.7, 0.5].into_iter().filter_map(|share| within(-1.0, deadline * share).next());
        let near = within(-1.0, deadline)
            .take(FINALISTS[0])
            .chain(within(deadline, deadline * JUST_TOO_LATE).take(FINALISTS[1]));
        std::collections::BTreeSet::from_iter(near.chain(safer).chain(quickest)).into_iter().collect()
    }
}
