//! What provisioning remembers between its decisions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pace::DeadlineWatch;
use super::patience::Patience;
use super::urgency::Urgencies;
use crate::execution::{JobId, Jobs};
use crate::pool::Pool;
use crate::units::{MachineId, Time};
use crate::workload::JobKey;

/// A reason to decide again later.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reminder {
    /// The machine may have been empty for long enough, if it is still on this lease.
    Idle { machine: MachineId, lease: u32 },
    /// A fallback looks at its deadline again, or a job has waited long enough to be launched for.
    Review,
}

#[derive(Clone)]
pub(super) struct PoolPlan {
    /// How many machines it wants, were nothing in the way.
    pub(super) wanted: u32,
    /// Machines that have been empty for long enough.
    pub(super) expired: Vec<MachineId>,
    pub(super) has_begun: bool,
    /// When it last let go of a machine at the instant at which it had wanted one, and how many tasks waited then.
    pub(super) launched_in_vain: Option<(Time, u64)>,
    /// The situation in which it last wanted fewer, and that in which it then wanted more again.
    pub(super) shrank_in: Option<(Time, u64)>,
    pub(super) regrew_in: Option<(Time, u64)>,
    /// Of a fallback.
    pub(super) watch: Option<DeadlineWatch>,
    /// Of one that watches deadlines.
    pub(super) urgencies: Option<Box<Urgencies>>,
    /// Of a pool whose fallback watches deadlines: some job could run here, but not there.
    pub(super) still_needed: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct IdleClock {
    /// When the machine last became empty.
    pub(super) since: Time,
    /// The lease for which a reminder is set.
    pub(super) reminded: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Provisioner {
    pub(super) pools: Vec<PoolPlan>,
    /// The pools, each before its fallback and the fallbacks after all others.
    pub(super) down_the_chains: Arc<[usize]>,
    pub(super) patience: Patience,
    /// Those that watch deadlines.
    watchers: Arc<[usize]>,
    pub(super) idle: FxHashMap<MachineId, IdleClock>,
    pub(super) review_at: Time,
    /// It wants to decide again once the manager has.
    pub(crate) awaits_decision: bool,
    /// Those that have been set, for the event loop to take.
    pub(crate) reminders: Vec<(Time, Reminder)>,
}

impl Provisioner {
    pub(crate) fn new(pools: &[Pool]) -> Self {
        let mut down_the_chains = Vec::from_iter(0..pools.len());
        let is_chained = pools.iter().any(|pool| pool.fallback.is_some() && pool.covered_by.is_some());
        down_the_chains
            .sort_by_key(|pool| pools[*pool].all_covered().len().min(if is_chained { usize::MAX } else { 1 }));
        Self {
            down_the_chains: down_the_chains.into(),
            patience: Patience::new(pools),
            watchers: (0..pools.len()).filter(|pool| pools[*pool].watches_deadlines()).collect(),
            pools: pools
                .iter()
                .map(|pool| PoolPlan {
                    wanted: pool.machines,
                    expired: Vec::new(),
                    has_begun: false,
                    launched_in_vain: None,
                    shrank_in: None,
                    regrew_in: None,
                    watch: None,
                    urgencies: pool.watches_deadlines().then(Box::default),
                    still_needed: false,
                })
                .collect(),
            idle: FxHashMap::default(),
            review_at: Time::ZERO,
            awaits_decision: false,
            reminders: Vec::new(),
        }
    }

    /// Hears that tasks of a job need a place, for the first time or again.
    #[inline]
    pub(crate) fn job_waits(&mut self, now: Time, jobs: &Jobs, job: JobId) {
        self.patience.job_waits(now, jobs, job);
        self.job_changed(jobs, job);
    }

    /// Hears that a job has come, or may have more work left than it had.
    #[inline]
    pub(crate) fn job_changed(&mut self, jobs: &Jobs, job: JobId) {
        self.tell_watchers(|urgencies| urgencies.job_changed(jobs[job].spec().key, job));
    }

    #[inline]
    pub(crate) fn job_ended(&mut self, job: JobKey) {
        self.tell_watchers(|urgencies| urgencies.job_ended(job));
    }

    #[inline]
    fn tell_watchers(&mut self, tell: impl Fn(&mut Urgencies)) {
        for pool in self.watchers.iter() {
            if let Some(urgencies) = &mut self.pools[*pool].urgencies {
                tell(urgencies);
            }
        }
    }
}
