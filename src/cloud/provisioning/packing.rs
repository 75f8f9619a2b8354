//! Finds room for waiting tasks: on the machines that are ready, then on those that are coming, then on new ones.

use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cluster::{Cluster, Layout};
use crate::execution::{Demand, Launchable};
use crate::units::{MachineId, Need, Resources, Time};

/// Machines of one pool that are not ready yet, and the room that each would have left.
#[derive(Clone, Copy)]
struct Coming {
    pool: u16,
    room: Resources,
    count: u64,
}

/// Machines that scaling may add.
pub(super) struct Growth {
    /// The autoscaled pool whose count they would raise.
    pub(super) scaled: usize,
    pub(super) machines: Launchable,
    /// When they would be ready, on average.
    pub(super) ready: Time,
    pub(super) taken: u32,
}

#[derive(Default)]
pub(crate) struct Packing {
    /// Whether the demand could change anything.
    pub(super) matters: bool,
    /// In the order in which they are tried.
    pub(super) growth: Vec<Growth>,
    coming: Vec<Coming>,
    /// The room on ready machines that has been set aside.
    pub(super) spoken_for: FxHashMap<MachineId, Resources>,
    /// The needs for which no ready machine has any room left.
    exhausted: FxHashSet<Need>,
}

impl Packing {
    pub(crate) fn matters(&self) -> bool {
        self.matters
    }

    pub(super) fn add_coming(&mut self, layout: &Layout, pool: u16, count: u32) {
        let shape = &layout.pools[usize::from(pool)];
        self.coming.push(Coming { pool, room: shape.usable(shape.capacity), count: count.into() });
    }

    /// Sets room aside for what it can of a demand, and says whether that was all. A gang gets all or none.
    pub(crate) fn supply(&mut self, cluster: &mut Cluster, demand: Demand) -> bool {
        let need = &demand.need;
        let ready = self.ready_room(cluster, need, demand.tasks);
        let mut left = demand.tasks - ready.iter().map(|(_, tasks)| u64::from(*tasks)).sum::<u64>();
        let layout = cluster.layout();
        if demand.together && left > 0 && self.later_room(layout, &demand) < left {
            return false;
        }
        for (machine, tasks) in ready {
            *self.spoken_for.entry(machine).or_default() += need.each * tasks;
        }
        if left > 0 {
            self.exhausted.insert(*need);
            left = self.fill_coming(layout, need, left);
        }
        for index in 0..self.growth.len() {
            let growth = &mut self.growth[index];
            let slots = u64::from(growth.machines.room(layout, need).slots(&need.each));
            if left > 0 && slots > 0 && growth.ready <= demand.start_by {
                let count = left.div_ceil(slots).min((growth.machines.count - growth.taken).into()) as u32;
                growth.taken += count;
                let pool = growth.machines.pool;
                self.add_coming(layout, pool, count);
                left = self.fill_coming(layout, need, left);
            }
        }
        left == 0
    }

    /// Places on the ready machines for up to `tasks` tasks.
    fn ready_room(&self, cluster: &mut Cluster, need: &Need, mut tasks: u64) -> Vec<(MachineId, u32)> {
        let mut places = Vec::new();
        if self.exhausted.contains(need) {
            return places;
        }
        cluster.each_fitting_unused(need, |machine, usable| {
            let room = *usable - self.spoken_for.get(&machine).copied().unwrap_or_default();
            let here = u64::from(room.slots(&need.each)).min(tasks);
            if here > 0 {
                places.push((machine, here as u32));
                tasks -= here;
            }
            if tasks == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        places
    }

    /// How many tasks would fit on the machines that are coming, and on all that could be added in time.
    fn later_room(&self, layout: &Layout, demand: &Demand) -> u64 {
        let need = &demand.need;
        let allowed = self.coming.iter().filter(|coming| layout.set(need.pools).allows(coming.pool));
        let coming = allowed.map(|coming| (coming.room, coming.count));
        let in_time = self.growth.iter().filter(|growth| growth.ready <= demand.start_by);
        let new =
            in_time.map(|growth| (growth.machines.room(layout, need), (growth.machines.count - growth.taken).into()));
        coming.chain(new).map(|(room, count)| count * u64::from(room.slots(&need.each))).sum()
    }

    /// Sets room aside on the machines that are not ready yet, and returns how many tasks found none.
    fn fill_coming(&mut self, layout: &Layout, need: &Need, mut left: u64) -> u64 {
        for at in 0..self.coming.len() {
            let Coming { pool, room, count } = self.coming[at];
            let slots = u64::from(room.slots(&need.each));
            if left == 0 || slots == 0 || !layout.set(need.pools).allows(pool) {
                continue;
            }
            let filled = (left / slots).min(count);
            let part = if filled < count { left % slots } else { 0 };
            left -= filled * slots + part;
            self.coming[at].count -= filled + part.min(1);
            self.coming.push(Coming { pool, room: room - need.each * slots as u32, count: filled });
            self.coming.push(Coming { pool, room: room - need.each * part as u32, count: part.min(1) });
        }
        // Like machines are joined, or a long queue of gangs would leave an entry each.
        self.coming.retain(|coming| coming.count > 0);
        self.coming.dedup_by(|next, kept| {
            let alike = (next.pool, next.room) == (kept.pool, kept.room);
            kept.count += if alike { next.count } else { 0 };
            alike
        });
        left
    }
}
