//! The two ends of the decision: what there is to pack on, and launching and releasing.

use super::context::FleetContext;
use super::growth::{Caps, Growth};
use super::packing::Packing;
use super::state::{Provisioner, Reminder};
use super::targets::{Cover, Target};
use crate::cloud::fleet::SlotState;
use crate::execution::Launchable;
use crate::pool::{Choice, Pool};
use crate::units::{MachineId, Quantity, Time};
use crate::workload::GridMeasure;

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
                packing.coming.add(context.execution.cluster.layout(), index as u16, count);
                launchable.push(Launchable { pool: index as u16, in_place_of: None, count });
            }
        }
        for index in 0..context.pools.len() {
            self.add_growth(context, index, &mut targets, &mut packing.growth);
        }
        packing.choice = context.scaling.choose;
        if packing.choice == Choice::Cleanest {
            packing.growth.sort_by(|a, b| a.rate.total_cmp(&b.rate));
        }
        packing.caps = context.scaling.is_capped().then(|| self.caps(context));
        launchable.extend(Caps::launchable(packing.caps, &packing.growth));
        context.execution.launchable = launchable;
        let may_change = !packing.growth.is_empty() || self.may_shrink(context);
        packing.matters = may_change && context.execution.jobs.counts().waiting_tasks > 0;
        let remind = |time| self.reminders.push((time, Reminder::Review));
        self.patience.advance(context.now, &context.execution.jobs, remind);
        if packing.matters {
            packing.ripe = self.patience.ripe(context.now, &context.execution.jobs);
        }
        packing
    }

    fn caps(&self, context: &FleetContext<'_>) -> Caps {
        let mut caps = Caps::new(context.scaling);
        for (index, pool) in context.pools.iter().enumerate() {
            caps.count(pool, self.own_count(context, index));
        }
        caps
    }

    pub(crate) fn finish(&mut self, context: &mut FleetContext<'_>, packing: &mut Packing) {
        packing.try_one_type(context.execution.cluster.layout());
        for growth in packing.growth.iter().filter(|growth| growth.taken > 0) {
            let plan = &mut self.pools[growth.scaled];
            plan.wanted += growth.taken;
            plan.regrew_in = plan.shrank_in.filter(|situation| *situation == context.situation());
        }
        for index in 0..context.pools.len() {
            self.release_expired(context, index, packing);
        }
        let targets = self.targets(context);
        // The fallbacks come last, so that of machines that are ready at once the others are there first.
        for &index in self.down_the_chains.iter().filter(|pool| !context.pools[**pool].is_fixed()) {
            resize(context, index, targets[index]);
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
            Cover::WhenShort(_) => {
                let standing_in = |pool: usize| live(pool).saturating_sub(self.own_count(context, pool));
                let has = live(index) + context.stand_ins_of(index).map(standing_in).sum::<u32>();
                // A stand-in is launched at the notice, for the tasks that will need it.
                let has_use = || context.stand_ins_of(index).any(|fallback| context.has_use_for(index, fallback));
                if wanted > has && has_use() { wanted } else { wanted.min(has) }
            }
            Cover::None | Cover::Beside(_) => live(index),
        };
        self.pools[index].wanted = kept.max(self.floor(context, index));
    }

    /// The machines that an autoscaled pool could add: its own, and after those each fallback's in turn.
    fn add_growth(&self, context: &FleetContext<'_>, index: usize, targets: &mut [Target], growth: &mut Vec<Growth>) {
        let Some(scale) = context.pools[index].scale.filter(|_| context.fleet.pools[index].open) else { return };
        if self.pools[index].launched_in_vain == Some(context.situation()) {
            return;
        }
        let first = if let Cover::Instead(fallback) = self.cover(context, index) { fallback } else { index };
        let has_stand_ins = matches!(self.cover(context, first), Cover::WhenShort(_));
        let stand_ins = context.stand_ins_of(first).filter(|_| has_stand_ins);
        let (mut left, mut through, mut last_rate) =
            (scale.max.saturating_sub(self.pools[index].wanted), Vec::new(), 0.0);
        for source in std::iter::once(first).chain(stand_ins) {
            let pool = &context.pools[source];
            let count = left.min(context.fleet.reach(source, pool) - targets[source].least);
            if count == 0 {
                continue;
            }
            left -= count;
            targets[source].least += count;
            let rate = match context.scaling.choose {
                Choice::InOrder => 0.0,
                Choice::Cheapest => context.fleet.pools[source].spend.price() / pool.speed.mean(),
                // A stand-in comes only once the pools before it have no more, however clean it is.
                Choice::Cleanest => {
                    pool.grid.signal(GridMeasure::Carbon).map_or(f64::INFINITY, |it| it.at(context.now)).max(last_rate)
                }
            };
            growth.push(Growth {
                scaled: index,
                machines: Launchable {
                    pool: source as u16,
                    in_place_of: (source != first).then_some(first as u16),
                    count,
                },
                through: through.clone(),
                ready: context.now + Time::from_f64(pool.boot.mean()),
                rate,
                cpus: context.pools[index].capacity.cpus.0,
                is_spot: context.pools[index].market.is_some(),
                taken: 0,
            });
            through.extend((source != first).then_some(source as u16));
            last_rate = rate;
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
