//! The recent past of a run, as running totals of which a window takes the difference.

use std::collections::VecDeque;

use crate::execution::Outcome;
use crate::sim::{Records, Sim, World};
use crate::units::Time;
use crate::workload::JobSpec;

const REMEMBERED: Time = Time::from_secs(2 * 3600);

/// Sums over some jobs.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrived {
    pub(super) jobs: u64,
    pub(super) tasks: u64,
    pub(super) cpu_millionths: u128,
    pub(super) bytes: u128,
}

impl Arrived {
    /// One of the sums, for each job.
    pub(super) fn mean(&self, sum: u128) -> f64 {
        sum as f64 / self.jobs as f64
    }

    fn with(self, job: &JobSpec) -> Self {
        let demand = job.demand();
        Self {
            jobs: self.jobs + 1,
            tasks: self.tasks + u64::from(job.tasks),
            cpu_millionths: self.cpu_millionths + u128::from(demand.cpus.0),
            bytes: self.bytes + u128::from(demand.memory.0),
        }
    }

    fn since(self, earlier: Self) -> Self {
        Self {
            jobs: self.jobs - earlier.jobs,
            tasks: self.tasks - earlier.tasks,
            cpu_millionths: self.cpu_millionths - earlier.cpu_millionths,
            bytes: self.bytes - earlier.bytes,
        }
    }
}

/// A running total, with at most one mark a second so that a high rate of jobs takes no more memory.
#[derive(Clone, Default)]
struct Marks<T>(VecDeque<(Time, T)>);

impl<T: Copy + Default> Marks<T> {
    fn set(&mut self, now: Time, total: T) {
        let second = Time::from_secs(now.nanos().div_ceil(Time::SECOND.nanos()));
        self.0.pop_back_if(|(marked, _)| *marked == second);
        self.0.push_back((second, total));
        while self.0.get(1).is_some_and(|(marked, _)| *marked + REMEMBERED <= now) {
            self.0.pop_front();
        }
    }

    fn latest(&self) -> T {
        self.0.back().map_or_else(T::default, |(_, total)| *total)
    }

    /// The total at the last mark that is at least `window` old.
    fn before(&self, now: Time, window: Time) -> T {
        let older = if window > now { 0 } else { self.0.partition_point(|(marked, _)| *marked <= now - window) };
        older.checked_sub(1).map_or_else(T::default, |last| self.0[last].1)
    }
}

#[derive(Clone)]
pub(crate) struct History {
    /// By workload.
    arrivals: Vec<Marks<Arrived>>,
    /// The same: how many jobs have finished, and their run times in nanoseconds. Nobody knows those of the others.
    finished: Vec<Marks<(u64, u128)>>,
    /// The integrals of the CPUs in use and of those that were up, marked at decisions.
    cpus: Marks<(u128, u128)>,
}

impl History {
    pub(crate) fn new(world: &World) -> Self {
        Self {
            arrivals: vec![Marks::default(); world.workloads.len()],
            finished: vec![Marks::default(); world.workloads.len()],
            cpus: Marks::default(),
        }
    }

    pub(crate) fn add(&mut self, records: &Records) {
        for job in records.jobs.iter().filter(|job| job.outcome == Some(Outcome::Finished)) {
            let marks = &mut self.finished[job.spec.workload()];
            let (jobs, nanos) = marks.latest();
            marks.set(job.ended.unwrap_or_default(), (jobs + 1, nanos + u128::from(job.spec.runtime.nanos())));
        }
        for job in &records.arrivals {
            let marks = &mut self.arrivals[job.workload()];
            marks.set(job.submit, marks.latest().with(job));
        }
    }

    pub(crate) fn add_decision(&mut self, sim: &Sim) {
        let running = sim.integrals();
        self.cpus.set(sim.now(), (running.used.cpus, running.capacity.cpus));
    }

    pub(super) fn arrived(&self, workload: usize, now: Time, window: Time) -> Arrived {
        let marks = &self.arrivals[workload];
        marks.latest().since(marks.before(now, window))
    }

    /// The mean run time in seconds of the jobs that finished in the window or, if none did, ever. NaN until one has.
    pub(super) fn runtime_mean_s(&self, workload: usize, now: Time, window: Time) -> f64 {
        let marks = &self.finished[workload];
        let ((jobs, nanos), before) = (marks.latest(), marks.before(now, window));
        let (jobs_before, nanos_before) = if before.0 < jobs { before } else { (0, 0) };
        (nanos - nanos_before) as f64 / (jobs - jobs_before) as f64 / 1e9
    }

    /// The jobs and the tasks of all workloads; the other sums are left at 0.
    pub(super) fn all_arrived(&self, now: Time, window: Time) -> Arrived {
        let each = (0..self.arrivals.len()).map(|workload| self.arrived(workload, now, window));
        each.fold(Arrived::default(), |all, one| Arrived {
            jobs: all.jobs + one.jobs,
            tasks: all.tasks + one.tasks,
            ..all
        })
    }

    /// There is none during the warm-up, when no use is counted.
    pub(super) fn utilization(&self, sim: &Sim, window: Time) -> Option<f64> {
        let (running, (used, up)) = (sim.integrals(), self.cpus.before(sim.now(), window));
        (running.capacity.cpus > up).then(|| (running.used.cpus - used) as f64 / (running.capacity.cpus - up) as f64)
    }
}
