//! What an [`Execution`] holds, and what it reports.

use std::collections::VecDeque;
use std::sync::Arc;

use super::dependencies::Dependencies;
use super::groups::Groups;
use super::ids::{GroupId, JobId};
use super::jobs::Jobs;
use super::lineage::Lineage;
use crate::cluster::Cluster;
use crate::engine::{EventQueue, Seed, Stream};
use crate::pool::Pool;
use crate::units::{Areas, MachineId, Meter, Time};
use crate::workload::Workload;

/// Why running tasks leave their machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopCause {
    /// They ran to their end.
    Finished,
    /// They reached the job's limit.
    Limit,
    /// Their machine failed or was revoked.
    Lost,
    /// Their machine was given back, which costs the job no restart.
    Released,
}

/// What has happened, for the event loop to pass on. A job that is named is still there when that is done.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// Its wait has begun.
    Eligible(JobId),
    /// Tasks have started.
    Started,
    /// Tasks have left their machines, for whatever cause.
    Stopped { job: JobId, tasks: u32 },
    /// The number of its tasks that need a place has changed, by a loss or because it was given up.
    Requeued(JobId),
    /// The last task has left a machine.
    Emptied(MachineId),
}

/// The books that are kept only where someone reads them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tracking {
    /// Which groups run on each machine and belong to each job, so that they can be stopped early.
    pub(crate) groups: bool,
    /// The waiting tasks by what they need.
    pub(crate) waiting_needs: bool,
    /// [`Change::Emptied`].
    pub(crate) empty_machines: bool,
}

/// How far a workload of stages has come.
#[derive(Clone)]
pub(super) struct Workflow {
    pub(super) lineage: Lineage,
    /// The job of the stage that is under way.
    pub(super) job: Option<JobId>,
}

/// One workload's part of a run.
#[derive(Clone)]
pub(super) struct WorkloadState {
    pub(super) used: Meter,
    /// In millionths of a CPU by nanoseconds.
    pub(super) lost_work: u128,
    pub(super) spread: Stream,
    pub(super) workflow: Option<Box<Workflow>>,
}

/// Managers plan on `cluster` and move `jobs` between their queues. Tasks start and stop only through the methods.
#[derive(Clone)]
pub(crate) struct Execution {
    pub(crate) cluster: Cluster,
    pub(crate) jobs: Jobs,
    pub(super) groups: Groups,
    /// Those of equal time come in the order in which they were pushed.
    pub(super) ends: EventQueue<GroupId>,
    pub(super) dependencies: Dependencies,
    pub(super) workloads: Arc<[Workload]>,
    pub(super) pools: Arc<[Pool]>,
    pub(super) by_workload: Vec<WorkloadState>,
    pub(super) capacity: Meter,
    pub(super) background: Meter,
    pub(super) warmup: Time,
    pub(super) tracking: Tracking,
    pub(super) changes: VecDeque<Change>,
}

impl Execution {
    pub(crate) fn new(
        cluster: Cluster,
        pools: &Arc<[Pool]>,
        workloads: &Arc<[Workload]>,
        warmup: Time,
        tracking: Tracking,
        seed: Seed,
    ) -> Self {
        let state_of = |workload: &Workload| WorkloadState {
            used: Meter::starting(warmup),
            lost_work: 0,
            spread: seed.stream(&workload.name, "spread"),
            workflow: (!workload.stages().is_empty())
                .then(|| Box::new(Workflow { lineage: Lineage::new(seed, &workload.name), job: None })),
        };
        let (mut capacity, mut background) = (Meter::starting(warmup), Meter::starting(warmup));
        capacity.set(Time::ZERO, cluster.totals().capacity);
        background.set(Time::ZERO, cluster.totals().used);
        Self {
            jobs: Jobs::new(workloads.len(), tracking.waiting_needs),
            groups: if tracking.groups {
                Groups::tracking(cluster.layout().machine_count())
            } else {
                Groups::default()
            },
            ends: EventQueue::new(),
            dependencies: Dependencies::default(),
            workloads: workloads.clone(),
            pools: pools.clone(),
            by_workload: workloads.iter().map(state_of).collect(),
            changes: VecDeque::new(),
            capacity,
            background,
            warmup,
            tracking,
            cluster,
        }
    }

    /// The oldest change that has not been passed on.
    #[inline]
    pub(crate) fn next_change(&mut self) -> Option<Change> {
        self.changes.pop_front()
    }

    /// When the next group ends, or would have if it had not been stopped. [`Time::NEVER`] if there is none.
    #[inline]
    pub(crate) fn next_end(&self) -> Time {
        self.ends.next_time()
    }

    pub(crate) fn groups(&self) -> &Groups {
        &self.groups
    }

    /// Since the warm-up, as are the three below.
    pub(crate) fn used_by(&self, workload: usize, now: Time) -> Areas {
        self.by_workload[workload].used.areas(now)
    }

    pub(crate) fn used_by_background(&self, now: Time) -> Areas {
        self.background.areas(now)
    }

    pub(crate) fn capacity(&self, now: Time) -> Areas {
        self.capacity.areas(now)
    }

    /// In millionths of a CPU by nanoseconds.
    pub(crate) fn lost_work(&self, workload: usize) -> u128 {
        self.by_workload[workload].lost_work
    }

    /// Counts CPU time that a job spent in vain.
    pub(super) fn waste(&mut self, job: JobId, cpu_time: u128) {
        let spec = self.jobs[job].spec();
        if spec.submit >= self.warmup {
            self.by_workload[spec.workload()].lost_work += cpu_time;
        }
    }
}
