//! How many machines each pool should have now, and launching or releasing to get there.

use super::state::{FleetContext, Provisioner};
use crate::cloud::fleet::SlotState;
use crate::pool::{EndedBy, When};
use crate::units::{MachineId, Time};

impl Provisioner {
    /// The scaling phase of an instant.
    pub(crate) fn provision(&mut self, context: &mut FleetContext<'_>) {
        self.watch_deadlines(context);
        self.keep_counts(context);
        if context.pools.iter().any(|pool| pool.scales()) {
            self.autoscale(context);
        }
    }

    /// How many machines a pool wants for itself.
    fn own_count(&self, context: &FleetContext<'_>, index: usize) -> usize {
        if context.fleet.pools[index].open { self.pools[index].wanted as usize } else { 0 }
    }

    /// Whether a job has moved to this fallback pool for its deadline's sake.
    fn holds_the_job(&self, context: &FleetContext<'_>, index: usize) -> bool {
        context.fleet.pools[index].open && self.pools[index].watch.is_some_and(|watch| watch.is_on_fallback())
    }

    pub(super) fn keep_counts(&mut self, context: &mut FleetContext<'_>) {
        let pools = context.pools.iter().enumerate().filter(|(_, pool)| !pool.is_fixed());
        for (index, pool) in pools.clone().filter(|(_, pool)| pool.fallback.is_none()) {
            let moved = pool.covered_by.is_some_and(|fallback| self.holds_the_job(context, fallback));
            let wanted = if moved { 0 } else { self.own_count(context, index) };
            self.resize(context, index, wanted, wanted, moved);
        }
        for (index, fallback) in pools.filter_map(|(index, pool)| Some((index, pool.fallback.as_ref()?))) {
            let (mut least, mut most) = (self.own_count(context, index), self.own_count(context, index));
            for &other in fallback.covers.iter().filter(|_| context.fleet.pools[index].open) {
                let (wanted, state) = (self.own_count(context, other), &context.fleet.pools[other]);
                if fallback.when == When::Short {
                    // A booting machine spares a launch, but only a ready one sends a stand-in back.
                    least += wanted.saturating_sub(state.live.len());
                    most += wanted.saturating_sub(state.live.len() - state.booting as usize);
                } else if self.holds_the_job(context, index) {
                    (least, most) = (least + wanted.max(1), most + wanted.max(1));
                }
            }
            self.resize(context, index, least, most, fallback.when != When::Short);
        }
    }

    /// Launches up to `least` machines, as far as the market allows, or releases down to `most`.
    fn resize(&mut self, context: &mut FleetContext<'_>, index: usize, least: usize, most: usize, must_save: bool) {
        let pool = &context.pools[index];
        let least = least.min(context.fleet.allowance(index, pool) as usize);
        while context.fleet.pools[index].live.len() < least && context.fleet.launch(context.now, index, pool) {}
        let surplus = context.fleet.pools[index].live.len().saturating_sub(most);
        if surplus > 0 {
            let mut machines: Vec<MachineId> =
                context.fleet.pools[index].live.iter().rev().map(|(_, machine)| *machine).collect();
            machines.sort_by_key(|machine| {
                (
                    context.fleet.slots[machine.index()].state == SlotState::Up,
                    context.execution.cluster.tasks_on(*machine),
                )
            });
            machines[..surplus].iter().for_each(|machine| self.release(context, *machine, must_save));
        }
    }

    /// Gives a machine back, once its tasks have had the time to save that they are due.
    pub(super) fn release(&mut self, context: &mut FleetContext<'_>, machine: MachineId, must_save: bool) {
        let savers = context
            .workloads
            .iter()
            .map(|workload| workload.checkpoint)
            .filter(|checkpoint| must_save || checkpoint.on_notice);
        let grace =
            savers.map(|checkpoint| checkpoint.cost).max().filter(|_| context.execution.cluster.tasks_on(machine) > 0);
        let pool = &context.pools[context.fleet.pool_of(machine)];
        context.fleet.give_notice(
            context.now,
            pool,
            machine,
            EndedBy::Released,
            grace.unwrap_or(Time::ZERO),
            must_save,
        );
    }
}
