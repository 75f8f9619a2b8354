//! What a caller can read from a simulation between steps.

use std::ops::Add;

use super::state::Sim;
use crate::execution::{JobRecord, PoolUse, TaskRecord};
use crate::manager::{Agents, Counters, ManagerKind};
use crate::metrics::{Bill, RunTotals, WorkloadTotals};
use crate::pool::{CommitmentBill, Energy, Lease};
use crate::sharing::Cap;
use crate::units::{Areas, Gpus, Time};

/// The state of a run at one instant: a row of the timeline.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Snapshot {
    pub(crate) time: Time,
    pub(crate) jobs_submitted: u64,
    pub(crate) jobs_waiting: u64,
    pub(crate) jobs_running: u64,
    pub(crate) tasks_waiting: u64,
    pub(crate) tasks_running: u64,
    pub(crate) machines: u64,
    pub(crate) cpu_utilization: Option<f64>,
    pub(crate) memory_utilization: Option<f64>,
    pub(crate) gpu_utilization: Option<f64>,
    pub(crate) cpu_locked: Option<f64>,
    /// For each pool: the machines that are booting or up, and its market's price.
    pub(crate) pools: Vec<(u64, Option<f64>)>,
}

/// Integrals up to now, by nanoseconds. The first three begin after the warm-up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Integrals {
    pub(crate) capacity: Areas,
    pub(crate) used: Areas,
    /// In millionths.
    pub(crate) locked_cpus: u128,
    pub(crate) waiting_jobs: u128,
    pub(crate) deferred_jobs: u128,
}

impl Sim {
    pub(crate) fn integrals(&self) -> Integrals {
        let (state, now) = (&self.state, self.state.now);
        let of_jobs = (0..self.world.workloads.len()).map(|workload| state.execution.used_by(workload, now));
        Integrals {
            capacity: state.execution.capacity(now),
            used: of_jobs.fold(state.execution.used_by_background(now), Add::add),
            locked_cpus: state.locked.area(now),
            waiting_jobs: state.waiting_jobs.area(now),
            deferred_jobs: state.execution.deferred_jobs.area(now),
        }
    }

    /// By pool, as [`Self::integrals`] would have the machines that are booting or up.
    pub(crate) fn machine_time(&self) -> Vec<u128> {
        self.state.fleet.machine_time(self.state.now)
    }

    /// What the bill would be if the run ended now.
    pub(crate) fn cost(&self) -> Option<f64> {
        self.state.bill.cost.and_then(|_| self.bill().cost)
    }

    /// The same, for those who ask again and again.
    pub(crate) fn cost_so_far(&mut self) -> Option<f64> {
        let ended = self.state.bill.cost?;
        let open = self.state.fleet.open_cost(self.state.now, &self.world.pools);
        Some(ended + open + CommitmentBill::sum(&self.commitment_bills()).unwrap_or_default().cost())
    }

    pub(crate) fn kind_in_force(&self) -> ManagerKind {
        self.state.manager.agents().map_or(self.world.policy.kind, Agents::in_force)
    }

    /// The name of the manager that is in force.
    pub(crate) fn manager_name(&self) -> &str {
        if self.world.policy.switches() { self.kind_in_force().name() } else { &self.world.policy.name }
    }

    pub(crate) fn snapshot(&self) -> Snapshot {
        let state = &self.state;
        let (counts, totals) = (state.execution.jobs.counts(), state.execution.cluster.totals());
        let share = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        Snapshot {
            time: state.now,
            jobs_submitted: counts.submitted,
            jobs_waiting: counts.waiting_jobs,
            jobs_running: counts.running_jobs,
            tasks_waiting: counts.waiting_tasks,
            tasks_running: counts.running_tasks,
            machines: totals.machines.into(),
            cpu_utilization: share(totals.used.cpus.0, totals.capacity.cpus.0),
            memory_utilization: share(totals.used.memory.0, totals.capacity.memory.0),
            gpu_utilization: share(totals.used.gpus.0, totals.capacity.gpus.0),
            cpu_locked: share(state.execution.locked_cpus().0, totals.capacity.cpus.0),
            pools: (0..self.world.pools.len()).map(|pool| state.fleet.status(pool)).collect(),
        }
    }

    /// The idle GPUs by cause, judged by the first kinds of waiting task.
    pub(crate) fn idle_gpus(&self) -> [Gpus; 5] {
        const MOST_KINDS: usize = 32;
        let (execution, mut needs) = (&self.state.execution, Vec::new());
        let waiting = execution.jobs.iter().filter(|(_, job)| job.unplaced > 0).map(|(_, job)| job.spec().need);
        for need in waiting.filter(|need| need.each.gpus > Gpus(0)) {
            if !needs.contains(&need) {
                needs.push(need);
                if needs.len() == MOST_KINDS {
                    break;
                }
            }
        }
        execution.cluster.idle_gpus(&needs)
    }

    /// What each quota has in use. Where each user or account has its own, it is there for each.
    pub(crate) fn quota_use(&self) -> impl Iterator<Item = (usize, Cap)> {
        self.state.execution.quota_use()
    }

    pub(crate) fn preemptions(&self) -> u64 {
        self.state.execution.preemptions
    }

    /// The records of the jobs that are not over, in order of submission.
    pub(crate) fn open_jobs(&self) -> impl Iterator<Item = JobRecord> {
        let state = &self.state;
        let mut jobs: Vec<_> = state.execution.jobs.iter().collect();
        jobs.sort_unstable_by_key(|(_, job)| (job.spec().submit, job.spec().key));
        jobs.into_iter().map(|(id, job)| {
            let mut record = state.execution.record_so_far(state.now, id);
            state.manager.complete_record(state.now, id, job, &mut record);
            record
        })
    }

    pub(crate) fn open_tasks(&self) -> Vec<TaskRecord> {
        self.state.execution.open_tasks(self.state.now)
    }

    /// By pool, if that is recorded.
    pub(crate) fn pool_use(&self) -> Vec<PoolUse> {
        self.state.execution.pool_use(self.state.now)
    }

    /// What each pool has drawn.
    pub(crate) fn energy_by_pool(&self) -> Vec<Energy> {
        let (state, pools) = (&self.state, &self.world.pools);
        match &state.power {
            Some(power) => power.energy(state.now, pools, &state.fleet),
            None => vec![Energy::default(); pools.len()],
        }
    }

    pub(crate) fn energy(&self) -> Energy {
        if self.state.power.is_some() { Energy::sum(&self.energy_by_pool()) } else { Energy::default() }
    }

    /// What a pool has cost so far at list price, in which the open leases count by the time used.
    pub(crate) fn spent_on(&self, pool: usize) -> f64 {
        self.state.fleet.spent_on(self.state.now, pool)
    }

    /// For each commitment, were the run to end now.
    pub(crate) fn commitment_bills(&self) -> Vec<CommitmentBill> {
        self.state.fleet.commitment_bills(self.state.now, &self.world.pools)
    }

    pub(crate) fn open_leases(&self) -> impl Iterator<Item = Lease> {
        self.state.fleet.open_leases(self.state.now, &self.world.pools)
    }

    fn bill(&self) -> Bill {
        let mut bill = self.state.bill;
        self.open_leases().for_each(|lease| bill.add(&lease));
        if let Some(commitments) = CommitmentBill::sum(&self.commitment_bills()) {
            bill.cost = bill.cost.map(|cost| cost + commitments.cost());
        }
        bill
    }

    /// The most that one agent has thought about offers, as a multiple of the run's length, if that is above 1.
    pub(crate) fn overthinking(&self) -> Option<f64> {
        let thought = self.state.manager.agents()?.most_thought_on_offers();
        (thought > self.state.now).then(|| thought.as_secs_f64() / self.state.now.as_secs_f64())
    }

    /// Why the run ended with work that could never be done, if it did. One with a `duration` lasts that long anyway.
    pub(crate) fn stuck(&self) -> Option<String> {
        let (fleet, pools) = (&self.state.fleet, &self.world.pools);
        let is_stranded = self.has_ended() && fleet.has_run_dry(pools) && self.snapshot().jobs_waiting > 0;
        let stranded = || Some(format!("jobs were left that can never start: {}", fleet.why_no_machines(pools)?));
        self.state.stuck.clone().or_else(|| is_stranded.then(stranded).flatten())
    }

    #[cfg(test)]
    pub(crate) fn waits_for_a_stand_in(&self) -> bool {
        self.state.wait_for_a_stand_in(&self.world).is_some()
    }

    /// What the run adds up to if it ends now.
    pub(crate) fn totals(&self) -> RunTotals {
        let (state, world, now) = (&self.state, &self.world, self.state.now);
        let agents = state.manager.agents();
        let agent_count = agents.map_or(0, Agents::count) as u64;
        let mut all = WorkloadTotals {
            used: state.execution.used_by_background(now),
            agents: agent_count,
            ..WorkloadTotals::default()
        };
        all.locked_cpus = state.locked.area(now);
        let mut workloads = Vec::new();
        for (index, workload) in world.workloads.iter().enumerate() {
            let counters = agents.map_or_else(Counters::default, |agents| agents.counters()[index]);
            let own = WorkloadTotals {
                used: state.execution.used_by(index, now),
                locked_cpus: counters.locked_cpus.area(now),
                thinking: counters.thinking_agents.area(now),
                agents: agent_count.min(workload.agents.into()),
                job_conflicts: counters.job_conflicts,
                task_conflicts: counters.task_conflicts,
                no_fit_attempts: counters.no_fit_attempts,
                held_idle: state.execution.held_idle(index, now),
                lost_work: state.execution.lost_work(index),
            };
            all.used = all.used + own.used;
            all.thinking += own.thinking;
            all.job_conflicts += own.job_conflicts;
            all.task_conflicts += own.task_conflicts;
            all.no_fit_attempts += own.no_fit_attempts;
            all.held_idle += own.held_idle;
            all.lost_work += own.lost_work;
            workloads.push(own);
        }
        RunTotals {
            end: now,
            counted_for: now.saturating_sub(world.warmup),
            stalled: state.stall.has_stalled(now),
            capacity: state.execution.capacity(now),
            workloads,
            all,
            bill: self.bill(),
            commitments: CommitmentBill::sum(&self.commitment_bills()),
            energy: self.energy(),
        }
    }
}
