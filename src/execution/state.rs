//! What an [`Execution`] holds, and what it reports.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use super::demand::Launchable;
use super::dependencies::Dependencies;
use super::groups::Groups;
use super::ids::{GroupId, JobId};
use super::job::StopCause;
use super::jobs::Jobs;
use super::lineage::Lineage;
use super::pool_meters::{PoolMeters, PoolUse};
use super::rule::{OwnRule, RuleBox};
use super::task_record::TaskRecord;
use super::tenancy::Tenancy;
use super::tracking::Tracking;
use crate::cluster::{Cluster, Placement};
use crate::engine::{EventQueue, Random, Seed, Stream};
use crate::pool::Pool;
use crate::sharing::{JobClass, Sharing};
use crate::units::{Allocation, Areas, Cpus, Gpus, Integral, MachineId, Meter, PoolSetId, Time};
use crate::workload::spread::spread_stream;
use crate::workload::{Users, Workload};

/// What has happened, for the event loop to pass on. A job that is named is still there when that is done.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Change {
    /// Its wait has begun.
    Eligible(JobId),
    /// Tasks have started.
    Started,
    /// Tasks have left their machines, for whatever cause.
    Stopped { job: JobId, tasks: u32 },
    /// The same, machine by machine.
    Left { job: JobId, allocation: Allocation, cause: StopCause },
    /// The number of its tasks that need a place has changed, by a loss or because it was given up.
    Requeued(JobId),
    /// Tasks that evicted others have started.
    Seated { job: JobId, tasks: u32 },
    /// Such tasks have lost their places instead.
    Unseated(JobId),
    /// Tasks that cannot be evicted yet can be at this time.
    Recheck(Time),
    /// The last task has left a machine.
    Emptied(MachineId),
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
    /// In millionths of a CPU by nanoseconds, as is the next.
    pub(super) lost_work: u128,
    /// By the groups that have ended.
    pub(super) held_idle: u128,
    pub(super) spread: Stream,
    pub(super) workflow: Option<Box<Workflow>>,
}

/// The part of a scenario that starting and stopping go by.
#[derive(Clone, Copy)]
pub(crate) struct Described<'a> {
    pub(crate) pools: &'a Arc<[Pool]>,
    pub(crate) workloads: &'a Arc<[Workload]>,
    pub(crate) users: &'a Arc<Users>,
    pub(crate) sharing: &'a Arc<Sharing>,
    pub(crate) max_cpus: Option<Cpus>,
    pub(crate) warmup: Time,
}

/// Managers plan on `cluster` and move `jobs` between their queues. Tasks start and stop only through the methods.
#[derive(Clone)]
pub(crate) struct Execution {
    pub(crate) cluster: Cluster,
    pub(crate) jobs: Jobs,
    /// Provisioning keeps this up, where some pool scales.
    pub(crate) launchable: Vec<Launchable>,
    /// The most that scaling may have in all.
    pub(super) max_cpus: Option<Cpus>,
    pub(super) groups: Groups,
    /// Those of equal time come in the order in which they were pushed.
    pub(super) ends: EventQueue<GroupId>,
    pub(super) dependencies: Dependencies,
    pub(super) workloads: Arc<[Workload]>,
    pub(super) users: Arc<Users>,
    pub(super) pools: Arc<[Pool]>,
    /// A placement rule of the user's, with its stream.
    pub(super) rule: Option<Box<(RuleBox, Random)>>,
    pub(super) placement: Placement,
    /// By workload, if any has a rule of its own.
    pub(super) own_rules: Vec<Option<(OwnRule, Random)>>,
    pub(crate) sharing: Arc<Sharing>,
    pub(super) tenancy: Option<Box<Tenancy>>,
    pub(super) by_workload: Vec<WorkloadState>,
    pub(super) capacity: Meter,
    pub(super) background: Meter,
    pub(super) pool_meters: Option<PoolMeters>,
    /// The CPUs that the jobs hold, from time 0.
    pub(super) held_cpus: Integral,
    /// From time 0.
    pub(crate) deferred_jobs: Integral,
    /// So far, the warm-up included.
    pub(crate) preemptions: u64,
    /// The attempts that have ended, for the event loop to take.
    pub(crate) task_records: Vec<TaskRecord>,
    pub(super) warmup: Time,
    pub(super) tracking: Tracking,
    pub(super) changes: VecDeque<Change>,
}

impl Execution {
    pub(crate) fn new(mut cluster: Cluster, described: Described<'_>, tracking: Tracking, seed: Seed) -> Self {
        let Described { pools, workloads, users, sharing, max_cpus, warmup } = described;
        let state_of = |workload: &Workload| WorkloadState {
            used: Meter::starting(warmup),
            lost_work: 0,
            held_idle: 0,
            spread: spread_stream(seed, &workload.name),
            workflow: (!workload.stages().is_empty())
                .then(|| Box::new(Workflow { lineage: Lineage::new(seed, &workload.name), job: None })),
        };
        let (mut capacity, mut background) = (Meter::starting(warmup), Meter::starting(warmup));
        capacity.set(Time::ZERO, cluster.totals().capacity);
        background.set(Time::ZERO, cluster.totals().used);
        if tracking.occupancy {
            cluster.track_occupancy();
        }
        if sharing.classes.iter().any(JobClass::has_speeds) {
            cluster.expect_speeds_to_vary();
        }
        Self {
            tenancy: tracking
                .tenancy
                .then(|| Box::new(Tenancy::new(sharing, workloads.len() + users.names().len(), tracking))),
            sharing: sharing.clone(),
            max_cpus,
            placement: Placement::default(),
            own_rules: Vec::new(),
            jobs: Jobs::new(workloads.len(), tracking.waiting_needs, tracking.backlog),
            groups: if tracking.groups_by_machine {
                Groups::tracking(cluster.layout().machine_count())
            } else {
                Groups::default()
            },
            launchable: Vec::new(),
            ends: EventQueue::new(),
            dependencies: Dependencies::default(),
            workloads: workloads.clone(),
            pools: pools.clone(),
            users: users.clone(),
            rule: None,
            pool_meters: tracking.pools.then(|| PoolMeters::new(&cluster, warmup)),
            held_cpus: Integral::default(),
            deferred_jobs: Integral::default(),
            preemptions: 0,
            task_records: Vec::new(),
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

    /// Whether tasks have stopped that the manager has not heard of.
    pub(crate) fn has_stops_to_tell(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, Change::Stopped { .. }))
    }

    /// Whether it can take more than free amounts to say what fits, now or later.
    pub(crate) fn is_constrained(&self) -> bool {
        let counts_some_pools = self.sharing.quotas.iter().any(|quota| quota.pools != PoolSetId::ALL);
        self.tracking.occupancy
            || self.sharing.preemption.is_some()
            || self.has_reservations()
            || counts_some_pools
            || !self.own_rules.is_empty()
    }

    /// Whether a job that cannot start can only come to by room coming free.
    pub(crate) fn goes_by_amounts(&self) -> bool {
        self.sharing.quotas.is_empty() && !self.is_constrained()
    }

    /// Whether the jobs have a say in which machines there are.
    pub(crate) fn can_launch(&self) -> bool {
        self.pools.iter().any(Pool::scales)
    }

    /// Those that any job could have, lowest first.
    pub(crate) fn pool_sets(&self) -> Vec<PoolSetId> {
        Vec::from_iter(BTreeSet::from_iter(self.workloads.iter().flat_map(Workload::pool_sets)))
    }

    pub(crate) fn users(&self) -> &Users {
        &self.users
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

    /// By pool, if that is tracked.
    pub(crate) fn pool_use(&self, now: Time) -> Vec<PoolUse> {
        self.pool_meters.as_ref().map_or_else(Vec::new, |meters| meters.read(now))
    }

    /// Those of a pool that are in use now, if pools are tracked.
    pub(crate) fn used_gpus(&self, pool: usize) -> Gpus {
        self.pool_meters.as_ref().map_or(Gpus(0), |meters| meters.used_gpus(pool))
    }

    /// What the jobs have held since time 0, in millionths of a CPU by nanoseconds.
    pub(crate) fn cpu_time(&self, now: Time) -> u128 {
        self.held_cpus.area(now)
    }

    /// Counts CPU time that a job spent in vain.
    pub(super) fn waste(&mut self, job: JobId, cpu_time: u128) {
        let spec = self.jobs[job].spec();
        if spec.submit >= self.warmup {
            self.by_workload[spec.workload()].lost_work += cpu_time;
        }
    }
}
