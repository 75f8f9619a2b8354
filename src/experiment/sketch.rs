//! Makes the sketch of a run as it goes.

use std::collections::BTreeMap;

use super::sketch_power::{Meters, grid_names};
use super::sketch_sharing;
use super::sketch_waits::WaitSketcher;
use crate::execution::{JobRecord, PoolUse};
use crate::metrics::Closed;
use crate::results::{Bar, Gantt, Period, RunKey, SharingPeriod, Sketch};
use crate::scenario::Scenario;
use crate::sim::{Integrals, Setup, Sim, Snapshot, World};
use crate::units::Time;

/// The first replication of so many points, spread evenly over the sweep, is sketched.
const MOST_SKETCHED: usize = 24;
const MOST_WORKLOADS: usize = 32;
const MOST_PERIODS: usize = 360;
/// How often in a period a switching run is asked which kind is in force.
const GLANCES: u64 = 64;
/// A run with more jobs has no Gantt chart.
const MOST_BARS: usize = 120;
const MOST_POOLS: usize = 8;

struct Look {
    state: Snapshot,
    running: Integrals,
    machine_time: Vec<u128>,
    cost: Option<f64>,
    in_force: InForce,
    pools: Vec<PoolUse>,
    meters: Meters,
    sharing: Option<SharingPeriod>,
}

/// For how many nanoseconds each kind of manager has been in force.
type InForce = BTreeMap<&'static str, u64>;

pub(super) struct Sketcher {
    period: Time,
    looks: Vec<Look>,
    /// When the kind was last asked for, if the run switches.
    glanced: Option<Time>,
    in_force: InForce,
    bars: Option<Vec<Bar>>,
    waits: WaitSketcher,
}

impl Sketcher {
    pub(super) fn for_run(scenario: &Scenario, setup: &Setup, key: RunKey) -> Option<Self> {
        let slice = |point: usize| point * MOST_SKETCHED / scenario.point_count();
        let chosen = key.replication == 1 && (key.point == 0 || slice(key.point) != slice(key.point - 1));
        // Where the end is unknown the period starts short, and doubles whenever there are too many.
        let period =
            setup.duration.map_or(Time::SECOND.nanos() / 8, |duration| duration.nanos().div_ceil(MOST_PERIODS as u64));
        let glanced = setup.selection.is_some().then_some(Time::ZERO);
        chosen.then(|| Self {
            period: Time::from_nanos(period),
            looks: Vec::new(),
            glanced,
            in_force: InForce::new(),
            bars: Some(Vec::new()),
            waits: WaitSketcher::new(setup, &scenario.output.by()),
        })
    }

    /// Whether the use of each pool gets a line.
    pub(super) fn draws_pools(world: &World) -> bool {
        (2..=MOST_POOLS).contains(&world.pools.len())
    }

    fn period_ends(&self) -> Time {
        self.period * self.looks.len() as u64
    }

    pub(super) fn due(&self) -> Time {
        let glance = self.glanced.map(|last| last + Time::from_nanos(self.period.nanos().div_ceil(GLANCES)));
        self.period_ends().min(glance.unwrap_or(Time::NEVER))
    }

    pub(super) fn look(&mut self, sim: &mut Sim) {
        if let Some(last) = &mut self.glanced {
            *self.in_force.entry(sim.kind_in_force().name()).or_default() += (sim.now() - *last).nanos();
            *last = sim.now();
        }
        if sim.now() < self.period_ends() && !sim.has_ended() {
            return;
        }
        let cost = sim.cost_so_far();
        let pools = if Self::draws_pools(sim.world()) { sim.pool_use() } else { Vec::new() };
        self.looks.push(Look {
            pools,
            state: sim.snapshot(),
            running: sim.integrals(),
            machine_time: sim.machine_time(),
            cost,
            in_force: self.in_force.clone(),
            meters: Meters::read(sim),
            sharing: sketch_sharing::read(sim),
        });
        if self.looks.len() > MOST_PERIODS && !sim.has_ended() {
            self.looks = std::mem::take(&mut self.looks).into_iter().step_by(2).collect();
            self.period = self.period * 2;
        }
    }

    #[inline]
    pub(super) fn job(&mut self, world: &World, job: &JobRecord) {
        self.waits.job(world, job);
        self.bars.take_if(|bars| bars.len() == MOST_BARS);
        if let Some(bars) = &mut self.bars {
            let workload = &world.workloads[job.spec.workload()];
            bars.push(Bar {
                workload: workload.name.clone(),
                job: workload.id(job.spec.key.index),
                submit_s: job.spec.submit.as_secs_f64(),
                held_until_s: (job.eligible != Some(job.spec.submit))
                    .then(|| job.eligible.or(job.ended).unwrap_or(Time::LIMIT).as_secs_f64()),
                has_breaks: job.restarts + job.preemptions > 0 || job.has_paused(),
                start_s: job.started.map(Time::as_secs_f64),
                end_s: job.ended.map(Time::as_secs_f64),
                state: job.outcome.map_or("", |outcome| outcome.words().0).to_owned(),
            });
        }
    }

    pub(super) fn finish(self, setup: &Setup, tally: &Closed, gantt: Gantt) -> Sketch {
        let short = |value: f64| (value * 1e4).round() / 1e4;
        let pool_share = |(before, after): (&PoolUse, &PoolUse)| {
            let capacity = after.capacity.cpus - before.capacity.cpus;
            (capacity > 0).then(|| short((after.used.cpus - before.used.cpus) as f64 / capacity as f64))
        };
        let period = |pair: &[Look]| {
            let [first, last] = pair else { return None };
            let (before, earlier, after, later) = (&first.state, &first.running, &last.state, &last.running);
            let (length, cpus) = ((after.time - before.time).nanos(), later.capacity.cpus - earlier.capacity.cpus);
            let share = |area: u128, capacity: u128| (capacity > 0).then(|| short(area as f64 / capacity as f64));
            let mean = |area: u128| short(area as f64 / length as f64);
            let machines =
                last.machine_time.iter().zip(&first.machine_time).map(|(later, earlier)| mean(later - earlier));
            let is_steady = machines.clone().eq(after.pools.iter().map(|(machines, _)| *machines as f64));
            let kinds =
                last.in_force.iter().map(|(kind, nanos)| (kind, nanos - first.in_force.get(kind).unwrap_or(&0)));
            let kinds = kinds
                .filter(|(_, nanos)| *nanos > 0)
                .map(|(kind, nanos)| ((*kind).to_owned(), short(nanos as f64 / length as f64)));
            (length > 0).then(|| Period {
                start_s: before.time.as_secs_f64(),
                end_s: after.time.as_secs_f64(),
                cpu_utilization: share(later.used.cpus - earlier.used.cpus, cpus),
                gpu_utilization: share(
                    later.used.gpus - earlier.used.gpus,
                    later.capacity.gpus - earlier.capacity.gpus,
                ),
                cpu_locked: share(later.locked_cpus - earlier.locked_cpus, cpus),
                jobs_waiting: mean(later.waiting_jobs - earlier.waiting_jobs),
                jobs_deferred: Some(mean(later.deferred_jobs - earlier.deferred_jobs)).filter(|jobs| *jobs > 0.0),
                mean_machines: machines.filter(|_| !is_steady).collect(),
                arrivals: after.jobs_submitted - if before.time.is_zero() { 0 } else { before.jobs_submitted },
                cost: last.cost,
                kinds: kinds.collect(),
                pools: after.pools.clone(),
                pool_utilization: first.pools.iter().zip(&last.pools).map(pool_share).collect(),
                power: last.meters.power_since(&first.meters, setup),
                commitments: last.meters.commitments_since(&first.meters, setup),
                sharing: last.sharing.clone(),
            })
        };
        let percentiles = |workload: Option<usize>| {
            let percents = (1..100).map(f64::from).chain([99.5, 99.9, 100.0]);
            Vec::from_iter(percents.filter_map(|percent| Some((percent, tally.wait_percentile(workload, percent)?))))
        };
        let apart =
            setup.workloads.iter().enumerate().filter(|_| (2..=MOST_WORKLOADS).contains(&setup.workloads.len()));
        let mut jobs = self.bars.unwrap_or_default();
        jobs.sort_by(|a, b| a.submit_s.total_cmp(&b.submit_s));
        let (groups, recorded) = self.waits.finish(setup, self.looks.last().map_or(Time::ZERO, |last| last.state.time));
        Sketch {
            periods: self.looks.windows(2).filter_map(period).collect(),
            pools: setup.pools.iter().map(|pool| pool.name.clone()).collect(),
            grids: grid_names(setup),
            wait_percentiles: percentiles(None),
            wait_percentiles_of: apart
                .map(|(index, workload)| (workload.name.clone(), percentiles(Some(index))))
                .collect(),
            jobs,
            gantt,
            quotas: sketch_sharing::quota_caps(setup),
            groups,
            recorded,
        }
    }
}
