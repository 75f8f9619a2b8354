//! Jobs that wait for room, kept by size so that waking costs a search and not a pass over them all.

use std::collections::BTreeMap;

use crate::cluster::{Cluster, LockId};
use crate::engine::{Entry, NodeId, Tree};
use crate::execution::{Job, JobId};
use crate::units::{Need, PoolSetId, Resources};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Oldest {
    need: Need,
    serial: u64,
    id: JobId,
}

/// No more than any of some jobs needs, and the age of the oldest.
#[derive(Clone, Copy)]
struct OldestSummary {
    need: Need,
    serial: u64,
}

impl Entry for Oldest {
    type Summary = OldestSummary;

    fn summary(&self) -> OldestSummary {
        OldestSummary { need: self.need, serial: self.serial }
    }

    fn merge(a: OldestSummary, b: &OldestSummary) -> OldestSummary {
        let pools = if a.need.pools == b.need.pools { a.need.pools } else { PoolSetId::ALL };
        OldestSummary {
            need: Need { pools, each: Resources::least(a.need.each, b.need.each) },
            serial: a.serial.min(b.serial),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Parked {
    /// Only the oldest job of each need can be next, so only those are searched.
    oldest: Tree<Oldest>,
    /// For each need: its node above, and all its jobs by age.
    by_need: rustc_hash::FxHashMap<Need, (NodeId, BTreeMap<u64, JobId>)>,
    len: usize,
}

impl Parked {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Each job's serial and id, in no particular order.
    pub(super) fn jobs(&self) -> impl Iterator<Item = (u64, JobId)> {
        self.oldest.entries().flat_map(|oldest| &self.by_need[&oldest.need].1).map(|(serial, id)| (*serial, *id))
    }

    pub(super) fn insert(&mut self, id: JobId, job: &Job) {
        let (need, serial) = (job.spec().need, job.serial);
        let (node, jobs) = self
            .by_need
            .entry(need)
            .or_insert_with(|| (self.oldest.insert(Oldest { need, serial, id }), BTreeMap::new()));
        jobs.insert(serial, id);
        self.len += 1;
        if serial < self.oldest.get(*node).serial {
            self.oldest.replace(*node, Oldest { need, serial, id });
        }
    }

    pub(super) fn remove(&mut self, job: &Job) {
        let need = job.spec().need;
        let Some((node, jobs)) = self.by_need.get_mut(&need) else { return };
        self.len -= usize::from(jobs.remove(&job.serial).is_some());
        match jobs.first_key_value() {
            Some((&serial, &id)) if serial > job.serial => self.oldest.replace(*node, Oldest { need, serial, id }),
            Some(_) => {}
            None => {
                self.oldest.remove(*node);
                self.by_need.remove(&need);
            }
        }
    }

    /// The oldest job of which a task fits within `lock`, or within what is free.
    #[inline]
    pub(super) fn oldest_fitting(&self, cluster: &mut Cluster, lock: Option<LockId>) -> Option<JobId> {
        let node = self.oldest.least(|least| least.serial, |least| cluster.fits(lock, &least.need))?;
        Some(self.oldest.get(node).id)
    }
}
