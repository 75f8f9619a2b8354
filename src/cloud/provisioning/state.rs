//! What provisioning remembers between its decisions, and what it may look at.

use rustc_hash::FxHashMap;

use super::pace::DeadlineWatch;
use crate::cloud::fleet::Fleet;
use crate::execution::Execution;
use crate::pool::Pool;
use crate::units::{MachineId, Time};
use crate::workload::{Links, Workload};

/// What provisioning may look at, and the fleet that it launches into.
pub(crate) struct FleetContext<'a> {
    pub(crate) now: Time,
    pub(crate) pools: &'a [Pool],
    pub(crate) workloads: &'a [Workload],
    pub(crate) links: &'a Links,
    pub(crate) execution: &'a mut Execution,
    pub(crate) fleet: &'a mut Fleet,
}

/// A reason to decide again later.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reminder {
    /// The machine may have been empty for long enough, if it is still on this lease.
    Idle { machine: MachineId, lease: u32 },
    /// A fallback looks at its deadline again.
    Review,
}

#[derive(Clone)]
pub(super) struct PoolPlan {
    /// How many machines it wants, were nothing in the way.
    pub(super) wanted: u32,
    /// Machines that have been empty for long enough.
    pub(super) expired: Vec<MachineId>,
    pub(super) watch: Option<DeadlineWatch>,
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
    pub(super) idle: FxHashMap<MachineId, IdleClock>,
    pub(super) review_at: Time,
    /// Those that have been set, for the event loop to take.
    pub(crate) reminders: Vec<(Time, Reminder)>,
}

impl Provisioner {
    pub(crate) fn new(pools: &[Pool]) -> Self {
        Self {
            pools: pools
                .iter()
                .map(|pool| PoolPlan { wanted: pool.machines, expired: Vec::new(), watch: None })
                .collect(),
            idle: FxHashMap::default(),
            review_at: Time::ZERO,
            reminders: Vec::new(),
        }
    }
}
