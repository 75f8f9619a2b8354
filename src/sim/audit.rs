//! For tests: what is running, read from the groups alone, to hold against the cluster's own books.

use super::state::Sim;
use crate::execution::JobRecord;
use crate::units::{MachineId, Resources};

impl Sim {
    /// What each job holds on each machine.
    pub(crate) fn holdings(&self) -> Vec<(JobRecord, MachineId, Resources)> {
        let mut holdings = Vec::new();
        for group in self.state.execution.groups().iter() {
            let job = self.state.execution.jobs[group.job].record;
            holdings.extend(
                group
                    .allocations
                    .iter()
                    .map(|allocation| (job, allocation.machine, job.spec.need.each * allocation.tasks)),
            );
        }
        holdings
    }

    /// What each machine can hold. Where pools are merged, the first of each has all its room.
    pub(crate) fn capacities(&self) -> Vec<Resources> {
        let merged = self
            .world
            .size_if_machines_are_alike(&self.state.execution.cluster)
            .filter(|_| !self.state.recording.tasks);
        let of_pools = self.world.layout.pools.iter().flat_map(|pool| {
            (0..pool.machines.len()).map(move |place| match merged {
                Some(each) if place == 0 => each * pool.capacity.slots(&each) * pool.machines.len() as u32,
                Some(_) => Resources::NONE,
                None => pool.capacity,
            })
        });
        of_pools.collect()
    }

    /// Panics if a machine is overfull, or a task runs on one that is not leased or not allowed.
    pub(crate) fn audit(&self) {
        let layout = &self.world.layout;
        let ready = self.open_leases().filter(|lease| lease.ready.is_some());
        let leased =
            Vec::from_iter(ready.map(|lease| MachineId(layout.pools[lease.pool].machines.start + lease.machine - 1)));
        let capacities = self.capacities();
        let mut used = vec![Resources::NONE; layout.machine_count()];
        for (job, machine, amount) in self.holdings() {
            assert!(leased.contains(&machine), "a task runs on {machine:?}, which is gone");
            assert!(layout.set(job.spec.need.pools).allows(layout.pool_of(machine)), "a task is outside its pools");
            used[machine.index()] += amount;
            assert!(capacities[machine.index()].covers(&used[machine.index()]), "{machine:?} is overfull");
        }
        assert_eq!(self.state.execution.cluster.totals().machines as usize, leased.len());
    }
}
