//! The running jobs, in the order in which the scheduler expects them to end.

use std::collections::BTreeMap;

use crate::cluster::Cluster;
use crate::execution::{Job, JobId, JobMap};
use crate::units::{Allocation, Need, Time};

#[derive(Clone)]
pub(super) struct RunningJob {
    pub(super) need: Need,
    pub(super) tasks: u32,
    /// Left out where all tasks are alike, since counts then say everything.
    allocations: Option<Box<[Allocation]>>,
}

impl RunningJob {
    /// The allocations that will come back when it ends, if allocations are kept.
    pub(super) fn open_allocations<'a>(
        &'a self,
        cluster: &'a Cluster,
    ) -> Option<impl Iterator<Item = Allocation> + 'a> {
        self.allocations
            .as_ref()
            .map(|allocations| allocations.iter().copied().filter(|allocation| cluster.is_open(allocation.machine)))
    }
}

#[derive(Clone)]
pub(super) struct RunningJobs {
    by_end: BTreeMap<(Time, u64), RunningJob>,
    expected_ends: JobMap<Time>,
    keep_allocations: bool,
}

impl RunningJobs {
    pub(super) fn new(keep_allocations: bool) -> Self {
        Self { by_end: BTreeMap::new(), expected_ends: JobMap::default(), keep_allocations }
    }

    pub(super) fn insert(&mut self, id: JobId, job: &Job, expected: Time, allocations: &[Allocation]) {
        self.expected_ends.set(id, expected);
        let run = RunningJob {
            need: job.spec().need,
            tasks: job.unplaced,
            allocations: self.keep_allocations.then(|| allocations.into()),
        };
        self.by_end.insert((expected, job.serial), run);
    }

    /// Gives when the job was expected to end, and what it held.
    pub(super) fn remove(&mut self, id: JobId, job: &Job) -> Option<(Time, RunningJob)> {
        let expected = self.expected_ends[id];
        self.by_end.remove(&(expected, job.serial)).map(|run| (expected, run))
    }

    pub(super) fn by_end(&self) -> impl Iterator<Item = (Time, &RunningJob)> {
        self.by_end.iter().map(|((expected, _), run)| (*expected, run))
    }
}
