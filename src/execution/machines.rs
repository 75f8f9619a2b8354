//! Machines come and go under the tasks.

use super::ids::GroupId;
use super::state::Execution;
use crate::units::{MachineId, Meter, Time};

impl Execution {
    pub(crate) fn add_machine(&mut self, now: Time, machine: MachineId, speed: f64) {
        let before = self.cluster.totals().used;
        self.cluster.up(machine, speed);
        if let Some(meters) = &mut self.pool_meters {
            meters.change_machine(now, &self.cluster, machine, Meter::raise);
        }
        self.background.raise(now, self.cluster.totals().used - before);
        self.capacity.set(now, self.cluster.totals().capacity);
    }

    /// Closes a machine to new tasks, and gives the groups that run on it.
    ///
    /// Unless a job is a gang, its tasks elsewhere are split off first, to go on undisturbed.
    pub(crate) fn drain(&mut self, machine: MachineId) -> Vec<GroupId> {
        self.cluster.drain(machine);
        let mut found = Vec::from_iter(self.groups.running_on(machine));
        for id in &mut found {
            let Some(group) = self.groups.get_mut(*id) else { continue };
            if group.allocations.len() > 1
                && !self.jobs[group.job].gang
                && let Some(part) = group.split_off(machine)
            {
                *id = self.reopen(part);
            }
        }
        found
    }

    /// Takes away a machine whose tasks have been stopped, with the tiles that it held.
    pub(crate) fn remove_machine(&mut self, now: Time, machine: MachineId) {
        self.lose_tiles(now, machine);
        let before = self.cluster.totals().used;
        self.cluster.down(machine);
        if let Some(meters) = &mut self.pool_meters {
            meters.change_machine(now, &self.cluster, machine, Meter::lower);
        }
        self.background.lower(now, before - self.cluster.totals().used);
        self.capacity.set(now, self.cluster.totals().capacity);
    }
}
