//! The two ends of the decision: what there is to pack on, and launching and releasing.

use super::packing::{Growth, Packing};
use super::state::{FleetContext, Provisioner};
use super::targets::{Cover, Target};
use crate::cloud::fleet::SlotState;
use crate::execution::Launchable;
use crate::pool::Pool;
use crate::units::{MachineId, Quantity, Time};

impl Provisioner {
    /// Gives the packing for the manager to fill, and tells the execution what could be launched.
    pub(crate) fn begin(&mut self, context: &mut FleetContext<'_>) -> Packing {
        self.watch_deadlines(context);
        let mut packing = Packing::default();
        if !context.pools.iter().any(Pool::scales) {
            return packing;
        }
        for index in 0..context.pools.len() {
            self.forget_lost_machines(context, index);
        }
        let mut targets = self.targets(context);
        let mut launchable = Vec::new();
        for (index, (state, target)) in context.fleet.pools.iter().zip(&targets).enumerate() {
            let count = state.booting + target.least.saturating_sub(state.live.len() as u32);
            if count > 0 && target.most > 0 {
                packing.add_coming(context.execution.cluster.layout(), index as u16, count);
                launchable.push(Launchable { pool: index as u16, in_place_of: None, count });
            }
        }
        for index in 0..context.pools.len() {
            self.add_growth(context, index, &mut targets, &mut packing.growth);
        }
        launchable.extend(packing.growth.iter().map(|growth| growth.machines));
        context.execution.launchable = launchable;
        let may_change = !packing.growth.is_empty() || self.may_shrink(context);
        packing.matters = may_change && context.execution.jobs.counts().waiting_tasks > 0;
        packing
    }

    pub(crate) fn finish(&mut self, context: &mut FleetContext<'_>, packing: &Packing) {
        for growth in &packing.growth {
            self.pools[growth.scaled].wanted += growth.taken;
        }
        for index in 0..context.pools.len() {
            self.release_expired(context, index, packing);
        }
        let targets = self.targets(context);
        // The fallbacks come last, so that of machines that are ready at once the others are there first.
        for fallbacks in [false, true] {
            for (index, pool) in context.pools.iter().enumerate() {
                if !pool.is_fixed() && pool.fallback.is_some() == fallbacks {
                    resize(context, index, targets[index]);
                }
            }
        }
    }

    /// What the market or a failure took from an autoscaled pool is wanted again only if there is a use for it.
    fn forget_lost_machines(&mut self, context: &FleetContext<'_>, index: usize) {
        if context.pools[index].scale.is_none() || !context.fleet.pools[index].open {
            return;
        }
        // The machines that it begins with are launched before there is any use for them.
        if !std::mem::replace(&mut self.pools[index].has_begun, true) {
            self.pools[index].wanted = self.pools[index].wanted.max(self.floor(context, index));
            return;
        }
        let live = |pool: usize| context.fleet.pools[pool].live.len() as u32;
        let wanted = self.pools[index].wanted;
        let kept = match self.cover(context, index) {
            Cover::Instead(_) => wanted,
            Cover::WhenShort(fallback) => {
                let has = live(index) + live(fallback).saturating_sub(self.own_count(context, fallback));
                // A stand-in is launched at the notice, for the tasks that will need it.
                if wanted > has && context.has_use_for(index, fallback) { wanted } else { wanted.min(has) }
            }
            Cover::None | Cover::Beside(_) => live(index),
        };
        self.pools[index].wanted = kept.max(self.floor(context, index));
    }

    /// The machines that an autoscaled pool could add: its own, and after those its fallback's.
    fn add_growth(&self, context: &FleetContext<'_>, index: usize, targets: &mut [Target], growth: &mut Vec<Growth>) {
        let Some(scale) = context.pools[index].scale.filter(|_| context.fleet.pools[index].open) else { return };
        if self.pools[index].launched_in_vain == Some(context.situation()) {
            return;
        }
        let sources = match self.cover(context, index) {
            Cover::None | Cover::Beside(_) => [Some((index, None)), None],
            Cover::WhenShort(fallback) => [Some((index, None)), Some((fallback, Some(index as u16)))],
            Cover::Instead(fallback) => [Some((fallback, None)), None],
        };
        let mut left = scale.max.saturating_sub(self.pools[index].wanted);
        for (source, in_place_of) in sources.into_iter().flatten() {
            let pool = &context.pools[source];
            let count = left.min(context.fleet.reach(source, pool) - targets[source].least);
            if count > 0 {
                left -= count;
                targets[source].least += count;
                let machines = Launchable { pool: source as u16, in_place_of, count };
                growth.push(Growth {
                    scaled: index,
                    machines,
                    ready: context.now + Time::from_f64(pool.boot.mean()),
                    taken: 0,
                });
            }
        }
    }
}

fn resize(context: &mut FleetContext<'_>, index: usize, target: Target) {
    let (pool, fleet) = (&context.pools[index], &mut *context.fleet);
    while (fleet.pools[index].live.len() as u32) < target.least && fleet.launch(context.now, index, pool) {}
    let surplus = fleet.pools[index].live.len().saturating_sub(target.most as usize);
    if surplus > 0 {
        let mut machines: Vec<MachineId> = fleet.pools[index].live.iter().rev().map(|(_, machine)| *machine).collect();
        let cluster = &context.execution.cluster;
        machines
            .sort_by_key(|machine| (fleet.slots[machine.index()].state == SlotState::Up, cluster.tasks_on(*machine)));
        for machine in &machines[..surplus] {
            context.release(*machine, target.must_save);
        }
    }
}
