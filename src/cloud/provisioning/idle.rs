//! Releases the machines of autoscaled pools, and their stand-ins, that have stood empty.

use super::context::FleetContext;
use super::packing::Packing;
use super::state::{Provisioner, Reminder};
use super::targets::Cover;
use crate::cloud::fleet::{Fleet, SlotState};
use crate::pool::Pool;
use crate::units::{MachineId, Time};

/// The autoscaled pools that a pool's machines can count for: itself, or those that it stands in for.
fn scaled_for(pools: &[Pool], index: usize) -> impl Iterator<Item = usize> {
    let covered = pools[index].all_covered().iter().copied();
    std::iter::once(index).chain(covered).filter(|pool| pools[*pool].scales())
}

/// Whether one of a pool's stand-ins has just been launched, and has no task yet.
fn has_a_new_stand_in(context: &FleetContext<'_>, index: usize) -> bool {
    let mut stand_ins = context.stand_ins_of(index).flat_map(|pool| &context.fleet.pools[pool].live);
    stand_ins.any(|(launch, machine)| *launch == context.now && context.execution.cluster.tasks_on(*machine) == 0)
}

impl Provisioner {
    /// Starts a machine's idle clock.
    pub(crate) fn machine_emptied(&mut self, now: Time, pools: &[Pool], fleet: &Fleet, machine: MachineId) {
        if fleet.slots[machine.index()].state == SlotState::Up
            && scaled_for(pools, fleet.pool_of(machine)).next().is_some()
        {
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
        let idle = pools[scaled_for(pools, index).next()?].scale?.idle.unwrap_or_default();
        Some(pools[index].billing.paid_until(
            slot.launch,
            slot.ready()?,
            (self.idle.get(&machine)?.since + idle).max(now),
        ))
    }

    fn remind_when_idle(&mut self, now: Time, pools: &[Pool], fleet: &Fleet, machine: MachineId) {
        let lease = fleet.slots[machine.index()].lease;
        if let Some(time) = self.release_time(now, pools, fleet, machine)
            && self.idle.entry(machine).or_default().reminded.replace(lease) != Some(lease)
        {
            self.reminders.push((time, Reminder::Idle { machine, lease }));
        }
    }

    /// The fewest machines that an autoscaled pool may want now.
    pub(super) fn floor(&self, context: &FleetContext<'_>, index: usize) -> u32 {
        let least = context.pools[index].scale.map_or(0, |scale| scale.min);
        if matches!(self.cover(context, index), Cover::Instead(_)) { least.max(1) } else { least }
    }

    /// The autoscaled pool that could do with one machine fewer if an idle machine of this pool went.
    fn pool_to_shrink(&self, context: &FleetContext<'_>, index: usize) -> Option<usize> {
        scaled_for(context.pools, index).find(|&scaled| {
            let (wanted, live) = (self.own_count(context, scaled), context.fleet.pools[scaled].live.len() as u32);
            let counts_for_it = match self.cover(context, scaled) {
                Cover::None | Cover::Beside(_) => scaled == index,
                Cover::WhenShort(_) => scaled == index || wanted > live,
                Cover::Instead(_) => scaled != index,
            };
            counts_for_it && wanted > self.floor(context, scaled)
        })
    }

    /// Whether an autoscaled pool wants more machines than its chain has as far down as the pool `index`.
    fn has_stand_ins(&self, context: &FleetContext<'_>, scaled: usize, index: usize) -> bool {
        let live = |pool: usize| context.fleet.pools[pool].live.len() as u32;
        let above = std::iter::once(scaled).chain(context.fallbacks_of(scaled)).take_while(|pool| *pool != index);
        (scaled == index || context.stand_ins_of(index).next().is_some())
            && self.pools[scaled].wanted > above.map(live).sum::<u32>() + live(index)
    }

    /// Whether all the stand-ins below an empty machine are busy, and one was launched while it stood there. Then its tasks
    /// have no use for that machine, and to give it back would only have it launched again.
    fn stand_ins_came_in_spite_of(&self, context: &FleetContext<'_>, machine: MachineId) -> bool {
        let pools = context.stand_ins_of(context.fleet.pool_of(machine));
        let stand_ins = Vec::from_iter(pools.flat_map(|pool| &context.fleet.pools[pool].live));
        let empty_since = self.idle.get(&machine).map_or(Time::NEVER, |clock| clock.since);
        stand_ins.iter().all(|(_, other)| context.execution.cluster.tasks_on(*other) > 0)
            && stand_ins.iter().any(|(launch, _)| *launch >= empty_since)
    }

    pub(super) fn may_shrink(&self, context: &FleetContext<'_>) -> bool {
        let has_expired = |index: &usize| !self.pools[*index].expired.is_empty();
        (0..context.pools.len()).filter(has_expired).any(|index| self.pool_to_shrink(context, index).is_some())
    }

    pub(super) fn release_expired(&mut self, context: &mut FleetContext<'_>, index: usize, packing: &Packing) {
        let grows = packing.growth.iter().any(|growth| growth.taken > 0 && usize::from(growth.machines.pool) == index);
        // A machine that went now would only be launched again.
        if self.pools[index].expired.is_empty() || grows || self.pool_to_shrink(context, index).is_none() {
            return;
        }
        let mut expired = std::mem::take(&mut self.pools[index].expired);
        expired.sort_unstable_by(|a, b| b.cmp(a));
        expired.dedup();
        for machine in expired {
            if context.fleet.slots[machine.index()].state != SlotState::Up
                || context.execution.cluster.tasks_on(machine) > 0
            {
                continue;
            }
            if self.release_time(context.now, context.pools, context.fleet, machine) > Some(context.now) {
                self.remind_when_idle(context.now, context.pools, context.fleet, machine);
                continue;
            }
            // A job under constraints asks for no room once it has its place, though it may not have started.
            let is_claimed = context.execution.is_shared() && context.execution.cluster.is_claimed(machine);
            let is_wanted = is_claimed || packing.spoken_for.contains_key(&machine);
            let would_undo = |scaled: &usize| {
                self.has_stand_ins(context, *scaled, index) && self.stand_ins_came_in_spite_of(context, machine)
            };
            let shrinks = self.pool_to_shrink(context, index).filter(|scaled| !is_wanted && !would_undo(scaled));
            // While the pool has stand-ins it would launch this machine again, so one of those goes in its place.
            let has_stand_ins = shrinks.is_some_and(|scaled| self.has_stand_ins(context, scaled, index));
            // Packing only guesses where tasks will go, so the manager has the first word on a new machine.
            let is_new = context.fleet.slots[machine.index()].launch == context.now
                || has_stand_ins && has_a_new_stand_in(context, index);
            let too_soon = is_new && context.decision_due;
            self.awaits_decision |= too_soon;
            let Some(scaled) = shrinks.filter(|_| !too_soon) else {
                self.pools[index].expired.push(machine);
                continue;
            };
            self.pools[scaled].wanted -= 1;
            // Even where no machine came of it, to want one fewer, one more and one fewer could go on for ever.
            self.pools[scaled].shrank_in = Some(context.situation());
            if is_new || self.pools[scaled].regrew_in == Some(context.situation()) {
                self.pools[scaled].launched_in_vain = Some(context.situation());
            }
            if has_stand_ins {
                self.pools[index].expired.push(machine);
            } else {
                context.release(machine, false);
            }
        }
    }
}
