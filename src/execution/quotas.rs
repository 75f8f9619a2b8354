//! What each quota has in use, and what it still allows.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::cluster::Layout;
use crate::sharing::{Cap, Each, Quota, Sharing};
use crate::units::{Allocation, PoolSetId, Resources};
use crate::workload::{ClassId, JobSpec, Users};

/// The counters that some jobs count against. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct QuotaSet(pub(super) u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Charge {
    pub(super) counter: u32,
    /// Whether the jobs could also run on pools that it does not count.
    is_partial: bool,
    is_exempt: bool,
}

/// How many of one job's tasks each of its charges counts.
pub(super) type Charged = SmallVec<[u32; 2]>;

/// What a job's quotas allow it to start.
#[derive(Clone, Debug)]
pub(super) struct Allowance {
    pub(super) tasks: u32,
    pub(super) without_borrowing: u32,
    pub(super) caps: SmallVec<[(PoolSetId, u32); 1]>,
}

#[derive(Clone)]
pub(super) struct Quotas {
    sharing: Arc<Sharing>,
    /// By quota, and by user or account where each has its own.
    counters: IndexMap<(u32, Option<u32>), Cap, FxBuildHasher>,
    sets: IndexSet<SmallVec<[Charge; 2]>, FxBuildHasher>,
    known: FxHashMap<(u32, ClassId, Option<u32>), QuotaSet>,
    /// How many counters are over their caps by borrowing.
    overdrawn: u32,
}

impl Quotas {
    pub(super) fn new(sharing: &Arc<Sharing>) -> Self {
        let sets = IndexSet::from_iter([SmallVec::new()]);
        Self {
            sharing: sharing.clone(),
            counters: IndexMap::default(),
            sets,
            known: FxHashMap::default(),
            overdrawn: 0,
        }
    }

    pub(super) fn set_of(&mut self, job: &JobSpec, layout: &Layout, users: &Users) -> QuotaSet {
        if self.sharing.quotas.is_empty() {
            return QuotaSet::default();
        }
        *self.known.entry((job.key.workload, job.class, job.user)).or_insert_with(|| {
            let (mut charges, own_pools) = (SmallVec::new(), &layout.set(job.need.pools).pools);
            for (index, quota) in (0..).zip(&self.sharing.quotas) {
                let counted = own_pools.iter().filter(|pool| layout.set(quota.pools).allows(**pool)).count();
                if counted > 0 && self.sharing.counts_against(quota, job, users) {
                    let owner = match quota.each {
                        Some(Each::User) => job.user,
                        Some(Each::Account) => self.sharing.class_of(job).account,
                        None => None,
                    };
                    let entry = self.counters.entry((index, owner));
                    let is_exempt = self.sharing.is_exempt(quota, job);
                    let is_partial = counted < own_pools.len() && !is_exempt;
                    charges.push(Charge { counter: entry.index() as u32, is_partial, is_exempt });
                    entry.or_default();
                }
            }
            QuotaSet(self.sets.insert_full(charges).0 as u32)
        })
    }

    pub(super) fn charges(&self, set: QuotaSet) -> &[Charge] {
        &self.sets[set.0 as usize]
    }

    pub(super) fn counter(&self, counter: u32) -> (&Quota, Cap) {
        let Some(((quota, _), used)) = self.counters.get_index(counter as usize) else {
            unreachable!("a charge has a counter")
        };
        (&self.sharing.quotas[*quota as usize], *used)
    }

    /// Each counter's quota, and what it has in use.
    pub(super) fn counters(&self) -> impl Iterator<Item = (usize, Cap)> {
        self.counters.iter().map(|((quota, _), used)| (*quota as usize, *used))
    }

    pub(super) fn is_partial(&self, set: QuotaSet) -> bool {
        self.charges(set).iter().any(|charge| charge.is_partial)
    }

    pub(super) fn any_is_overdrawn(&self) -> bool {
        self.overdrawn > 0
    }

    /// For more tasks of `each`, of a job that has `charged` so far. `used` can make a counter out to be otherwise.
    pub(super) fn allowance(
        &self,
        set: QuotaSet,
        each: &Resources,
        charged: &[u32],
        used: impl Fn(u32, Cap) -> Cap,
    ) -> Allowance {
        let mut allowance = Allowance { tasks: u32::MAX, without_borrowing: u32::MAX, caps: SmallVec::new() };
        for (at, charge) in self.charges(set).iter().enumerate().filter(|(_, charge)| !charge.is_exempt) {
            let (quota, really_used) = self.counter(charge.counter);
            let tasks = quota.cap.allows(
                &used(charge.counter, really_used),
                each,
                charged.get(at).is_none_or(|tasks| *tasks == 0),
            );
            if quota.borrow {
                allowance.without_borrowing = allowance.without_borrowing.min(tasks);
            } else if charge.is_partial {
                allowance.caps.push((quota.pools, tasks));
            } else {
                allowance.tasks = allowance.tasks.min(tasks);
            }
        }
        Allowance { without_borrowing: allowance.without_borrowing.min(allowance.tasks), ..allowance }
    }

    /// Counts tasks that have been given places or, if not `is_claim`, that have left them.
    pub(super) fn change(
        &mut self,
        set: QuotaSet,
        each: Resources,
        charged: &mut Charged,
        (layout, allocations): (&Layout, &[Allocation]),
        is_claim: bool,
    ) {
        let charges = &self.sets[set.0 as usize];
        charged.resize(charges.len(), 0);
        for (charge, own) in charges.iter().zip(charged) {
            let Some(((quota, _), used)) = self.counters.get_index_mut(charge.counter as usize) else { continue };
            let quota = &self.sharing.quotas[*quota as usize];
            let counted =
                allocations.iter().filter(|part| layout.set(quota.pools).allows(layout.pool_of(part.machine)));
            let (tasks, before): (u32, _) = (counted.map(|part| part.tasks).sum(), *own);
            self.overdrawn -= u32::from(quota.borrow && !quota.cap.covers(used));
            if is_claim {
                (*own, used.resources) = (before + tasks, used.resources + each * tasks);
            } else {
                (*own, used.resources) = (before - tasks, used.resources - each * tasks);
            }
            used.tasks = used.tasks + u64::from(*own) - u64::from(before);
            used.jobs = used.jobs + u64::from(*own > 0) - u64::from(before > 0);
            self.overdrawn += u32::from(quota.borrow && !quota.cap.covers(used));
        }
    }
}
