//! Autoscaling: launch just enough for the waiting tasks, and release what has stood empty.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use super::state::{FleetContext, Provisioner, Reminder};
use crate::cloud::fleet::{Fleet, SlotState};
use crate::cluster::Cluster;
use crate::pool::{Pool, Scale, When};
use crate::units::{MachineId, Need, Resources, Time};

/// Machines of one pool that are not ready yet, and the room that each would have left.
struct Coming {
    pool: usize,
    room: Resources,
    count: u64,
}

/// The autoscaled pool whose rule a pool's machines follow: itself, or the one that it stands in for.
fn governor(pools: &[Pool], index: usize) -> Option<(usize, Scale)> {
    let covered = pools[index]
        .fallback
        .iter()
        .filter(|fallback| fallback.when == When::Short)
        .flat_map(|fallback| &fallback.covers);
    std::iter::once(&index).chain(covered).find_map(|pool| Some((*pool, pools[*pool].scale?)))
}

fn has_stand_in(pools: &[Pool], index: usize) -> bool {
    pools[index].covered_by.is_some_and(|fallback| !pools[fallback].watches_deadlines())
}

impl Provisioner {
    /// Starts a machine's idle clock.
    pub(crate) fn machine_emptied(&mut self, now: Time, pools: &[Pool], fleet: &Fleet, machine: MachineId) {
        if fleet.slots[machine.index()].state == SlotState::Up && governor(pools, fleet.pool_of(machine)).is_some() {
            self.idle.entry(machine).or_default().since = now;
            self.remind_when_idle(now, pools, fleet, machine);
        }
    }

    pub(crate) fn on_reminder(&mut self, fleet: &Fleet, reminder: Reminder) {
        let Reminder::Idle { machine, lease } = reminder else { return };
        let slot = &fleet.slots[machine.index()];
        if slot.lease == lease && slot.state == SlotState::Up {
            self.idle.entry(machine).or_default().reminded = None;
            self.pools[fleet.pool_of(machine)].expired.push(machine);
        }
    }

    /// When an empty machine may go: once it has been idle for long enough, and what was paid for is used up.
    fn release_time(&self, now: Time, pools: &[Pool], fleet: &Fleet, machine: MachineId) -> Option<Time> {
        let (index, slot) = (fleet.pool_of(machine), &fleet.slots[machine.index()]);
        let idle_until = self.idle.get(&machine)?.since + governor(pools, index)?.1.idle.unwrap_or_default();
        Some(pools[index].billing.paid_until(slot.launch, slot.ready?, idle_until.max(now)))
    }

    fn remind_when_idle(&mut self, now: Time, pools: &[Pool], fleet: &Fleet, machine: MachineId) {
        let lease = fleet.slots[machine.index()].lease;
        if let Some(time) = self.release_time(now, pools, fleet, machine)
            && self.idle.entry(machine).or_default().reminded.replace(lease) != Some(lease)
        {
            self.reminders.push((time, Reminder::Idle { machine, lease }));
        }
    }

    pub(super) fn autoscale(&mut self, context: &mut FleetContext<'_>) {
        let pools = context.pools;
        let mut may_add: Vec<u32> = (0..pools.len()).map(|index| self.room_to_grow(context, index)).collect();
        let may_shrink = |index: usize| {
            governor(pools, index).is_some_and(|(governor, scale)| self.pools[governor].wanted > scale.min)
        };
        let shrinkable: Vec<usize> =
            (0..pools.len()).filter(|index| !self.pools[*index].expired.is_empty() && may_shrink(*index)).collect();
        if shrinkable.is_empty()
            && (context.execution.jobs.counts().waiting_tasks == 0 || may_add.iter().all(|count| *count == 0))
        {
            return;
        }
        let layout = context.execution.cluster.layout();
        let fresh =
            |pool: usize, count: u64| Coming { pool, room: layout.pools[pool].usable(pools[pool].capacity), count };
        let empties: Vec<Coming> = (0..pools.len()).map(|pool| fresh(pool, 0)).collect();
        let booting = context.fleet.pools.iter().enumerate().filter(|(_, state)| state.booting > 0);
        let mut coming: Vec<Coming> = booting.map(|(pool, state)| fresh(pool, state.booting.into())).collect();
        let mut spoken_for = FxHashMap::default();
        // Largest first, as any good packing goes.
        for (need, tasks) in context.execution.jobs.waiting_needs().rev() {
            let mut left = pack_on_ready(&mut context.execution.cluster, need, *tasks, &mut spoken_for);
            let allowed = context.execution.cluster.layout().set(need.pools);
            left = pack_on_coming(&mut coming, need, left, |pool| allowed.allows(pool as u16));
            for pool in allowed.pools.iter().map(|pool| usize::from(*pool)) {
                let slots = u64::from(empties[pool].room.slots(&need.each));
                if left > 0 && slots > 0 && may_add[pool] > 0 {
                    let count = left.div_ceil(slots).min(may_add[pool].into());
                    may_add[pool] -= count as u32;
                    self.pools[pool].wanted += count as u32;
                    coming.push(Coming { count, ..empties[pool] });
                    left = pack_on_coming(&mut coming, need, left, |other| other == pool);
                }
            }
        }
        shrinkable.into_iter().for_each(|index| self.release_expired(context, index, &spoken_for));
        self.keep_counts(context);
    }

    /// How many more machines an autoscaled pool could get now, itself or through a stand-in.
    fn room_to_grow(&mut self, context: &FleetContext<'_>, index: usize) -> u32 {
        let pools = context.pools;
        let (pool, live) = (&pools[index], context.fleet.pools[index].live.len() as u32);
        let Some(scale) = pool.scale.filter(|_| context.fleet.pools[index].open) else { return 0 };
        if has_stand_in(pools, index) {
            return scale.max - self.pools[index].wanted;
        }
        // What the market or a failure took away is wanted again only if tasks wait for it.
        self.pools[index].wanted = live.max(scale.min);
        let most = if context.fleet.has_vacancy(index, pool) {
            scale.max.min(context.fleet.allowance(index, pool))
        } else {
            0
        };
        most.saturating_sub(self.pools[index].wanted)
    }

    fn release_expired(
        &mut self,
        context: &mut FleetContext<'_>,
        index: usize,
        spoken_for: &FxHashMap<MachineId, Resources>,
    ) {
        let Some((governor, scale)) = governor(context.pools, index) else { return };
        let mut expired = std::mem::take(&mut self.pools[index].expired);
        expired.sort_unstable_by(|a, b| b.cmp(a));
        expired.dedup();
        expired.retain(|&machine| {
            if context.fleet.slots[machine.index()].state != SlotState::Up
                || context.execution.cluster.tasks_on(machine) > 0
            {
                return false;
            }
            if self.release_time(context.now, context.pools, context.fleet, machine) > Some(context.now) {
                self.remind_when_idle(context.now, context.pools, context.fleet, machine);
                return false;
            }
            let keep = self.pools[governor].wanted <= scale.min || spoken_for.contains_key(&machine);
            if !keep {
                self.pools[governor].wanted -= 1;
                self.release(context, machine, false);
            }
            keep
        });
        self.pools[index].expired = expired;
    }
}

/// Sets room on the ready machines aside for waiting tasks, and returns how many found none.
fn pack_on_ready(
    cluster: &mut Cluster,
    need: &Need,
    mut left: u64,
    spoken_for: &mut FxHashMap<MachineId, Resources>,
) -> u64 {
    cluster.each_fitting_unused(need, |machine, usable| {
        let room = *usable - spoken_for.get(&machine).copied().unwrap_or_default();
        let tasks = u64::from(room.slots(&need.each)).min(left);
        if tasks > 0 {
            *spoken_for.entry(machine).or_default() += need.each * tasks as u32;
            left -= tasks;
        }
        if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    left
}

/// The same on machines that are not ready yet.
fn pack_on_coming(coming: &mut Vec<Coming>, need: &Need, mut left: u64, allows: impl Fn(usize) -> bool) -> u64 {
    for at in 0..coming.len() {
        let Coming { pool, room, count } = coming[at];
        let slots = u64::from(room.slots(&need.each));
        if left == 0 || slots == 0 || !allows(pool) {
            continue;
        }
        let filled = (left / slots).min(count);
        let part = if filled < count { left % slots } else { 0 };
        left -= filled * slots + part;
        coming[at].count -= filled + part.min(1);
        coming.push(Coming { pool, room: room - need.each * slots as u32, count: filled });
        coming.push(Coming { pool, room: room - need.each * part as u32, count: part.min(1) });
    }
    coming.retain(|machines| machines.count > 0);
    left
}
