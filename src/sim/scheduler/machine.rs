//! A machine as a scheduler sees it.

use crate::cluster::Cluster;
use crate::execution::{Execution, JobView};
use crate::units::{Bytes, MachineId, Quantity, Resources, Time};

/// A machine as a scheduler sees it. One that is not up has nothing free.
#[derive(Clone, Copy)]
pub struct MachineView<'a> {
    pub(super) id: MachineId,
    cluster: &'a Cluster,
    execution: &'a Execution,
    now: Time,
}

impl<'a> MachineView<'a> {
    #[inline]
    pub(super) fn new(id: MachineId, execution: &'a Execution, now: Time) -> Self {
        Self { id, cluster: &execution.cluster, execution, now }
    }

    /// What actions and events call it by.
    #[inline]
    pub fn id(&self) -> MachineId {
        self.id
    }

    /// The name of its pool.
    pub fn pool(&self) -> &'a str {
        &self.cluster.layout().shape_of(self.id).name
    }

    /// Its number within the pool, from 1, as in the logs.
    pub fn number(&self) -> u32 {
        self.cluster.layout().number_of(self.id)
    }

    /// The labels of its pool.
    pub fn labels(&self) -> &'a [String] {
        &self.cluster.layout().shape_of(self.id).features.labels
    }

    /// The number of its rack within the pool, from 1.
    pub fn rack(&self) -> u32 {
        self.cluster.layout().shape_of(self.id).rack_of(self.id)
    }

    /// Whether it takes tasks: it is ready, and has had no notice.
    #[inline]
    pub fn is_up(&self) -> bool {
        self.cluster.is_open(self.id)
    }

    /// A task takes its run time over this.
    pub fn speed(&self) -> f64 {
        self.cluster.speed(self.id)
    }

    /// How many tasks run on it.
    #[inline]
    pub fn tasks(&self) -> u32 {
        self.cluster.tasks_on(self.id)
    }

    #[inline]
    fn capacity(&self) -> Resources {
        self.cluster.layout().shape_of(self.id).capacity
    }

    /// The CPUs that it has in all.
    pub fn cpus(&self) -> f64 {
        self.capacity().cpus.to_f64()
    }

    /// The memory that it has in all, or `None` where memory is not a limit.
    #[inline]
    pub fn memory_bytes(&self) -> Option<u64> {
        let memory = self.capacity().memory;
        (memory != Bytes::UNLIMITED).then_some(memory.0)
    }

    /// The GPUs that it has in all.
    pub fn gpus(&self) -> f64 {
        self.capacity().gpus.to_f64()
    }

    /// The CPUs that no task uses, and that are not held for a job that has evicted others or by an offer.
    #[inline]
    pub fn free_cpus(&self) -> f64 {
        self.cluster.unclaimed_on(self.id).cpus.to_f64()
    }

    /// The same of its memory, or `None` where memory is not a limit.
    #[inline]
    pub fn free_memory_bytes(&self) -> Option<u64> {
        self.memory_bytes().map(|_| self.cluster.unclaimed_on(self.id).memory.0)
    }

    /// The same of its GPUs.
    #[inline]
    pub fn free_gpus(&self) -> f64 {
        self.cluster.unclaimed_on(self.id).gpus.to_f64()
    }

    /// How many tasks like those of `job` could start on it now, by its quotas and constraints too.
    #[inline]
    pub fn room_for(&self, job: &JobView<'_>) -> u32 {
        let slots = self.slots(job, self.cluster.unclaimed_on(self.id));
        match self.execution.jobs.find(job.handle()) {
            Some(id) if slots > 0 && self.execution.is_shared() => {
                slots.min(self.execution.slots_on(self.now, id, self.id))
            }
            _ => slots,
        }
    }

    /// Whether a task of `job` could run on it, were it up and running no other.
    #[inline]
    pub fn could_hold(&self, job: &JobView<'_>) -> bool {
        self.slots(job, self.capacity() - self.cluster.background_on(self.id)) > 0
    }

    #[inline]
    fn slots(&self, job: &JobView<'_>, room: Resources) -> u32 {
        let (layout, need) = (self.cluster.layout(), &job.job.spec().need);
        if layout.set(need.pools).allows(layout.pool_of(self.id)) { room.slots(&need.each) } else { 0 }
    }
}
