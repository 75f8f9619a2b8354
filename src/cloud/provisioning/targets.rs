//! From what each pool wants to how many machines it and its fallback should have.

use super::context::FleetContext;
use super::pace::Place;
use super::state::Provisioner;

/// How a pool's fallback stands to it now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cover {
    None,
    /// This fallback makes up for what the pool cannot get.
    WhenShort(usize),
    /// This fallback has all its machines, for a deadline's sake.
    Instead(usize),
    /// The same, but the pool keeps its own too, for the jobs that only they can hold.
    Beside(usize),
}

/// A pool launches up to `least` machines, and releases down to `most`.
#[derive(Clone, Copy, Default)]
pub(super) struct Target {
    pub(super) least: u32,
    pub(super) most: u32,
    /// Whether the tasks on a machine that goes save whatever their workload says.
    pub(super) must_save: bool,
}

impl Provisioner {
    /// The furthest fallback down a pool's chain that has taken over for a deadline's sake, or else the nearest.
    pub(super) fn cover(&self, context: &FleetContext<'_>, index: usize) -> Cover {
        let job_of =
            |pool: usize| self.pools[pool].watch.filter(|watch| watch.place != Place::Spot).map(|watch| watch.job);
        // Of one table's types that would take over for one job, the first is enough.
        let has_taken_over = |pool: &usize| {
            let mut earlier =
                (0..*pool).rev().take_while(|other| context.pools[*other].table == context.pools[*pool].table);
            job_of(*pool).is_some() && earlier.all(|other| job_of(other) != job_of(*pool))
        };
        match context.fallbacks_of(index).filter(has_taken_over).last() {
            Some(fallback) if self.pools[index].still_needed => Cover::Beside(fallback),
            Some(fallback) => Cover::Instead(fallback),
            None => context.stand_ins_of(index).next().map_or(Cover::None, Cover::WhenShort),
        }
    }

    /// How many machines a pool wants for itself.
    pub(super) fn own_count(&self, context: &FleetContext<'_>, index: usize) -> u32 {
        if context.fleet.pools[index].open { self.pools[index].wanted } else { 0 }
    }

    /// By pool. Each `least` is within what the market and the vacancies allow.
    pub(super) fn targets(&self, context: &FleetContext<'_>) -> Vec<Target> {
        let own = |index| Target {
            least: self.own_count(context, index),
            most: self.own_count(context, index),
            must_save: false,
        };
        let mut targets = Vec::from_iter((0..context.pools.len()).map(own));
        let mut beside = Vec::new();
        // Down the chains, so that what a fallback cannot get passes on to its own.
        for &index in self.down_the_chains.iter() {
            let (pool, state, wanted) = (&context.pools[index], &context.fleet.pools[index], targets[index]);
            let cover = self.cover(context, index);
            match cover {
                Cover::None => {}
                Cover::WhenShort(fallback) => {
                    // A booting machine spares a launch, but only a ready one sends a stand-in back.
                    targets[fallback].least += wanted.least.saturating_sub(context.fleet.reach(index, pool));
                    targets[fallback].most += wanted.most.saturating_sub(state.live.len() as u32 - state.booting);
                }
                Cover::Instead(fallback) | Cover::Beside(fallback) => {
                    let count = wanted.least.max(pool.fallback.is_none().into());
                    targets[fallback].least += count;
                    targets[fallback].most += count;
                }
            }
            match cover {
                Cover::Instead(_) => targets[index] = Target { least: 0, most: 0, must_save: true },
                Cover::Beside(fallback) => beside.push(fallback),
                Cover::None | Cover::WhenShort(_) => {}
            }
            targets[index].must_save |= pool.watches_deadlines();
        }
        // That a machine beside them stood idle is no reason to stop their tasks, which would only have it launched again.
        for fallback in beside {
            let live = context.fleet.pools[fallback].live.iter();
            let busy = live.filter(|(_, machine)| context.execution.cluster.tasks_on(*machine) > 0).count();
            targets[fallback].most = targets[fallback].most.max(busy as u32);
        }
        for (index, (target, pool)) in targets.iter_mut().zip(context.pools).enumerate() {
            target.least = if pool.is_fixed() { 0 } else { target.least.min(context.fleet.reach(index, pool)) };
        }
        targets
    }
}
