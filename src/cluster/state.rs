//! The machines that are up, what is free on them, and what offers have locked.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::background::{Background, BackgroundLoad, Misfit};
use super::free::FreeCapacity;
use super::freed::Freed;
use super::layout::{Layout, PoolShape};
use super::occupancy::Occupancy;
use super::placement::{self, Choose, Placement, Placer, Plan, Scorer};
use super::room::Room;
use crate::engine::{Seed, Slab, Stream};
use crate::units::{Allocation, Cpus, MachineId, Need, Resources};

/// Capacity that an offer holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LockId(pub(super) u32);

/// A moment in the cluster's history of claims and losses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp(u64);

#[derive(Clone, Default)]
struct MachineState {
    /// What no task uses, whether locked or not.
    unused: Resources,
    claimed: Stamp,
    /// When it last came up; `None` while it takes no tasks.
    open_since: Option<std::num::NonZeroU64>,
    tasks: u32,
}

/// Sums over the machines that are up.
#[derive(Clone, Debug, Default)]
pub(crate) struct Totals {
    pub(crate) machines: u32,
    pub(crate) capacity: Resources,
    pub(crate) used: Resources,
    /// On the machines that take tasks.
    pub(crate) unused_cpus: u64,
    pub(crate) used_cpus_by_pool: Vec<u64>,
}

#[derive(Clone)]
pub(crate) struct Cluster {
    pub(super) layout: Arc<Layout>,
    machines: Vec<MachineState>,
    /// Empty while every machine runs at speed 1.
    speeds: Vec<f64>,
    pub(super) free: Box<FreeCapacity>,
    /// A vacant slot keeps its empty capacity for the next lock.
    pub(super) locks: Slab<Option<Box<FreeCapacity>>>,
    pub(super) placer: Placer,
    /// By machine; empty unless it is [tracked](Self::track_occupancy).
    pub(super) occupancies: Vec<Occupancy>,
    /// For `least-fragmentation`, once it is needed, and the stream of its ties.
    pub(super) scorer: Option<Box<Scorer>>,
    pub(super) ties: Box<Stream>,
    pub(super) background_load: Arc<BackgroundLoad>,
    pub(super) freed: Freed,
    totals: Totals,
    clock: u64,
}

impl Cluster {
    /// A cluster whose machines are all down. The background goes by `rule`, if that is a user's.
    pub(crate) fn new(
        layout: Arc<Layout>,
        placement: &Placement,
        rule: Option<Choose<'_>>,
        background: Option<&Background>,
        seed: Seed,
    ) -> Self {
        let placer = Placer::new(placement, seed.stream("manager", "placement"));
        Self {
            machines: vec![MachineState::default(); layout.machine_count()],
            speeds: Vec::new(),
            free: Box::new(FreeCapacity::dense(&layout, placer.order())),
            locks: Slab::default(),
            placer,
            occupancies: Vec::new(),
            scorer: None,
            ties: Box::new(seed.stream("manager", "ties")),
            background_load: Arc::new(BackgroundLoad::place(&layout, placement, rule, background, seed)),
            totals: Totals { used_cpus_by_pool: vec![0; layout.pools.len()], ..Totals::default() },
            freed: Freed::default(),
            clock: 0,
            layout,
        }
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn totals(&self) -> &Totals {
        &self.totals
    }

    /// Neither in use nor locked.
    pub(crate) fn free_cpus(&self) -> Cpus {
        self.free.cpus()
    }

    pub(crate) fn locked_cpus(&self) -> Cpus {
        Cpus(self.totals.unused_cpus - self.free.cpus().0)
    }

    /// What is left of a lock.
    pub(crate) fn cpus_in(&self, lock: LockId) -> Cpus {
        self.locks[lock.0].as_ref().map_or(Cpus(0), |capacity| capacity.cpus())
    }

    /// Whether `lock`, or with none what is free, is all the room that no task has or has been given.
    pub(super) fn is_all_unclaimed(&self, lock: Option<LockId>) -> bool {
        match lock {
            Some(_) => self.locks.len() == 1 && self.free.size() == 0,
            None => self.locks.len() == 0,
        }
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp(self.clock)
    }

    /// Why `tasks` tasks could never run at once, on all the machines that could exist.
    pub(crate) fn misfit(&self, need: &Need, tasks: u32) -> Option<Misfit> {
        self.background_load.misfit(&self.layout, need, tasks)
    }

    pub(crate) fn up(&mut self, machine: MachineId, speed: f64) {
        let (pool, background) = (self.layout.shape_of(machine), self.background_load.on(machine));
        let unused = pool.capacity - background;
        self.clock += 1;
        self.machines[machine.index()] =
            MachineState { unused, open_since: self.clock.try_into().ok(), ..Default::default() };
        if speed != 1.0 || !self.speeds.is_empty() {
            self.speeds.resize(self.machines.len(), 1.0);
            self.speeds[machine.index()] = speed;
        }
        if let Some(occupancy) = self.occupancies.get_mut(machine.index()) {
            let version = occupancy.version.wrapping_add(1);
            *occupancy = Occupancy::new(pool.features.devices, background.gpus);
            occupancy.version = version;
        }
        self.totals.machines += 1;
        self.totals.capacity += pool.counted(pool.capacity);
        self.totals.used += pool.counted(background);
        self.totals.used_cpus_by_pool[usize::from(self.layout.pool_of(machine))] += background.cpus.0;
        self.totals.unused_cpus += unused.cpus.0;
        self.free.put(&self.layout, machine, unused);
        self.freed.note(machine);
    }

    /// Keeps count of the tasks and devices on each machine, from a time when no task has a place.
    pub(crate) fn track_occupancy(&mut self) {
        let machines = (0..self.machines.len() as u32).map(MachineId);
        self.occupancies = machines.map(|machine| self.empty_room(machine).occupancy).collect();
    }

    /// The room on `machine` once it is up, with no task on it.
    pub(crate) fn empty_room(&self, machine: MachineId) -> Room {
        let (pool, background) = (self.layout.shape_of(machine), self.background_load.on(machine));
        let whole = pool.capacity - background;
        Room { free: whole, whole, occupancy: Occupancy::new(pool.features.devices, background.gpus) }
    }

    /// What a task of `need` takes of `machine`.
    #[inline]
    pub(crate) fn size_on(&self, machine: MachineId, need: &Need) -> Resources {
        size_on(&self.layout, &self.background_load, machine, need)
    }

    /// From now on a task's length can depend on where it runs, even if all machines have speed 1.
    pub(crate) fn expect_speeds_to_vary(&mut self) {
        self.speeds.resize(self.machines.len(), 1.0);
    }

    /// Moves each pool's room for tasks of size `each` onto its first machine, so that a wide job is one allocation.
    ///
    /// Only for a cluster that is idle and stays as it is, where no other size comes and nothing tells machines apart.
    pub(crate) fn merge_pools(&mut self, each: Resources) {
        let layout = self.layout.clone();
        let slots_in = |pool: &PoolShape| {
            let slots = pool.machines.clone().map(|machine| u64::from(self.unused_on(MachineId(machine)).slots(&each)));
            u32::try_from(slots.sum::<u64>())
        };
        let Ok(slots) = layout.pools.iter().map(slots_in).collect::<Result<Vec<u32>, _>>() else { return };
        self.free.expect_merged_pools();
        for (pool, slots) in layout.pools.iter().zip(slots).filter(|(pool, _)| pool.machines.len() > 1) {
            for machine in pool.machines.clone().map(MachineId) {
                self.totals.unused_cpus -= std::mem::take(&mut self.machines[machine.index()].unused).cpus.0;
                self.free.remove(&self.layout, machine);
            }
            let (first, room) = (MachineId(pool.machines.start), pool.part(each * slots));
            self.machines[first.index()].unused = room;
            self.totals.unused_cpus += room.cpus.0;
            self.free.put(&self.layout, first, room);
        }
    }

    /// From now on the machine takes no task, and the claims and offers on it are void.
    pub(crate) fn drain(&mut self, machine: MachineId) {
        let state = &mut self.machines[machine.index()];
        if state.open_since.take().is_some() {
            self.totals.unused_cpus -= state.unused.cpus.0;
            for room in self.locks.values_mut().flatten().chain([&mut self.free]) {
                room.remove(&self.layout, machine);
            }
        }
    }

    /// Takes away a machine whose tasks have left it.
    pub(crate) fn down(&mut self, machine: MachineId) {
        debug_assert_eq!(self.tasks_on(machine), 0, "a task runs on a machine that is gone");
        self.drain(machine);
        let (pool, background) = (self.layout.shape_of(machine), self.background_load.on(machine));
        self.totals.machines -= 1;
        self.totals.capacity -= pool.counted(pool.capacity);
        self.totals.used -= pool.counted(background);
        self.totals.used_cpus_by_pool[usize::from(self.layout.pool_of(machine))] -= background.cpus.0;
    }

    #[inline]
    pub(crate) fn is_open(&self, machine: MachineId) -> bool {
        self.machines[machine.index()].open_since.is_some()
    }

    /// Whether a claim on `machine` that was planned at `stamp` still stands.
    #[inline]
    pub(crate) fn open_since(&self, machine: MachineId, stamp: Stamp) -> bool {
        self.machines[machine.index()].open_since.is_some_and(|since| since.get() <= stamp.0)
    }

    #[inline]
    pub(crate) fn claimed_since(&self, machine: MachineId, stamp: Stamp) -> bool {
        self.machines[machine.index()].claimed > stamp
    }

    #[inline]
    pub(crate) fn background_on(&self, machine: MachineId) -> Resources {
        self.background_load.on(machine)
    }

    pub(crate) fn has_background(&self) -> bool {
        !self.background_load.is_empty()
    }

    #[inline]
    pub(crate) fn tasks_on(&self, machine: MachineId) -> u32 {
        self.machines[machine.index()].tasks
    }

    /// What no task uses on a machine that takes tasks, locked or not.
    #[inline]
    pub(crate) fn unused_on(&self, machine: MachineId) -> Resources {
        if self.is_open(machine) { self.machines[machine.index()].unused } else { Resources::NONE }
    }

    /// The same as [`Self::free_on`], with no need of an index.
    #[inline]
    pub(crate) fn unclaimed_on(&self, machine: MachineId) -> Resources {
        self.free.on(machine)
    }

    #[inline]
    pub(crate) fn free_on(&mut self, machine: MachineId) -> Resources {
        self.free.indexed(&self.layout).on(machine)
    }

    /// What `lock` has of a machine, or with none what is free there.
    pub(super) fn free_in(&mut self, lock: Option<LockId>, machine: MachineId) -> Resources {
        self.room(lock).0.on(machine)
    }

    pub(crate) fn speeds_vary(&self) -> bool {
        !self.speeds.is_empty()
    }

    #[inline]
    pub(crate) fn speed(&self, machine: MachineId) -> f64 {
        self.speeds.get(machine.index()).copied().unwrap_or(1.0)
    }

    pub(crate) fn slowest(&self, machines: impl Iterator<Item = MachineId>) -> f64 {
        if self.speeds_vary() {
            machines.map(|machine| self.speed(machine)).reduce(f64::min).unwrap_or(1.0)
        } else {
            1.0
        }
    }

    /// The capacity of a lock, or what is free, with what is needed to search it.
    #[inline]
    pub(super) fn room(&mut self, lock: Option<LockId>) -> (&mut FreeCapacity, &Layout, &mut Placer) {
        let room = lock.and_then(|lock| self.locks[lock.0].as_mut()).unwrap_or(&mut self.free);
        (room.indexed(&self.layout), &self.layout, &mut self.placer)
    }

    /// Whether one task fits within `lock`, or within what is free.
    #[inline]
    pub(crate) fn fits(&mut self, lock: Option<LockId>, need: &Need) -> bool {
        let (room, layout, _) = self.room(lock);
        room.cpus() >= need.each.cpus && room.walk(layout, need, |_, _| ControlFlow::Break(()))
    }

    /// Visits the machines on whose free capacity a task fits, with the room that placement may use there.
    pub(crate) fn each_fitting(&mut self, need: &Need, visit: impl FnMut(MachineId, &Resources) -> ControlFlow<()>) {
        let (room, layout, _) = self.room(None);
        room.walk(layout, need, visit);
    }

    /// Like [`Self::each_fitting`], but counting locked capacity too. Only while some is locked does it scan.
    pub(crate) fn each_fitting_unused(
        &mut self,
        need: &Need,
        mut visit: impl FnMut(MachineId, &Resources) -> ControlFlow<()>,
    ) {
        if self.locks.len() == 0 {
            return self.each_fitting(need, visit);
        }
        for pool in self.layout.shapes(need.pools) {
            for machine in pool.machines.clone().map(MachineId) {
                let usable = pool.usable(self.unused_on(machine));
                if usable.covers(&need.each) && visit(machine, &usable).is_break() {
                    return;
                }
            }
        }
    }

    /// Whether one task fits on what is unused, locked or not.
    pub(crate) fn fits_unused(&mut self, need: &Need) -> bool {
        let mut fits = false;
        if need.each.cpus.0 <= self.totals.unused_cpus {
            self.each_fitting_unused(need, |_, _| {
                fits = true;
                ControlFlow::Break(())
            });
        }
        fits
    }

    /// How many tasks fit on what is free: exactly if fewer than `enough`, and otherwise at least that many.
    pub(crate) fn slots(&mut self, need: &Need, enough: u64) -> u64 {
        let mut slots = 0;
        self.each_fitting(need, |_, usable| {
            slots += u64::from(usable.slots(&need.each));
            if slots < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        slots
    }

    /// Finds places for up to `tasks` tasks within `lock`, or within what is free, and takes nothing yet.
    #[inline]
    pub(crate) fn plan(&mut self, lock: Option<LockId>, need: &Need, tasks: u32, plan: &mut Plan) {
        let (room, layout, placer) = self.room(lock);
        placer.plan(room, layout, need, tasks, plan);
    }

    /// Like [`Self::plan`] within what is free, but never stopping short by chance.
    #[inline]
    pub(crate) fn plan_all(&mut self, need: &Need, tasks: u32, plan: &mut Plan) {
        let (room, layout, placer) = self.room(None);
        placer.plan_all(room, layout, need, tasks, plan);
    }

    /// Like [`Self::plan`], by a rule of the user's.
    pub(crate) fn plan_by(
        &mut self,
        lock: Option<LockId>,
        need: &Need,
        tasks: u32,
        plan: &mut Plan,
        choose: Choose<'_>,
    ) {
        let (room, layout, _) = self.room(lock);
        placement::custom::plan(choose, room, layout, need, tasks, plan);
    }

    /// Takes the room for tasks out of `lock`, or out of what is free. [`Self::occupy`] then starts them.
    ///
    /// If a machine has too little, nothing is taken and that machine is named.
    #[inline]
    pub(crate) fn reserve(
        &mut self,
        lock: Option<LockId>,
        allocations: &[Allocation],
        need: &Need,
    ) -> Result<(), MachineId> {
        let room = lock.and_then(|lock| self.locks[lock.0].as_mut()).unwrap_or(&mut self.free).indexed(&self.layout);
        let (mut taken, mut rest) = (0, allocations);
        while let Some((_, each, run)) = next_run(&self.layout, &self.background_load, &mut rest, need) {
            for allocation in run {
                if !room.take(&self.layout, allocation.machine, each * allocation.tasks) {
                    for Allocation { machine, tasks } in &allocations[..taken] {
                        let each = size_on(&self.layout, &self.background_load, *machine, need);
                        room.put(&self.layout, *machine, each * *tasks);
                    }
                    return Err(allocation.machine);
                }
                taken += 1;
            }
        }
        Ok(())
    }

    /// Starts tasks on reserved room, and returns what they count for in the totals.
    #[inline]
    pub(crate) fn occupy(&mut self, mut allocations: &[Allocation], need: &Need) -> Resources {
        self.clock += 1;
        let mut counted = Resources::NONE;
        while let Some((pool, each, run)) = next_run(&self.layout, &self.background_load, &mut allocations, need) {
            let mut tasks = 0;
            for allocation in run {
                let (state, amount) = (&mut self.machines[allocation.machine.index()], each * allocation.tasks);
                debug_assert!(state.open_since.is_some() && state.unused.covers(&amount), "capacity exceeded");
                state.unused -= amount;
                state.tasks += allocation.tasks;
                state.claimed = Stamp(self.clock);
                tasks += allocation.tasks;
            }
            self.totals.used_cpus_by_pool[pool] += (each * tasks).cpus.0;
            counted += self.layout.pools[pool].counted(each * tasks);
        }
        self.totals.used += counted;
        self.totals.unused_cpus -= counted.cpus.0;
        counted
    }

    /// Frees what tasks held, and returns what they counted for in the totals.
    #[inline]
    pub(crate) fn vacate(&mut self, mut allocations: &[Allocation], need: &Need) -> Resources {
        let mut counted = Resources::NONE;
        while let Some((pool, each, run)) = next_run(&self.layout, &self.background_load, &mut allocations, need) {
            let (shape, mut tasks, mut returned) = (&self.layout.pools[pool], 0, 0);
            for allocation in run {
                let (state, amount) = (&mut self.machines[allocation.machine.index()], each * allocation.tasks);
                state.unused += amount;
                state.tasks -= allocation.tasks;
                tasks += allocation.tasks;
                if state.open_since.is_some() {
                    returned += amount.cpus.0;
                    self.free.put_part(&self.layout, allocation.machine, shape.part(amount));
                    self.freed.note(allocation.machine);
                }
            }
            self.totals.unused_cpus += returned;
            self.totals.used_cpus_by_pool[pool] -= (each * tasks).cpus.0;
            counted += shape.counted(each * tasks);
        }
        self.totals.used -= counted;
        counted
    }

    /// Gives back room that was reserved for tasks that will not start after all.
    pub(crate) fn unreserve(&mut self, allocations: &[Allocation], need: &Need) {
        for allocation in allocations {
            let amount = self.size_on(allocation.machine, need) * allocation.tasks;
            self.free.put(&self.layout, allocation.machine, amount);
            self.freed.note(allocation.machine);
        }
    }

    /// Locks everything that is free.
    pub(crate) fn lock(&mut self) -> LockId {
        let id = self.locks.recycle();
        let room = self.locks[id].get_or_insert_with(|| Box::new(FreeCapacity::sparse(self.placer.order())));
        std::mem::swap(room, &mut self.free);
        LockId(id)
    }

    /// Frees what is left of a lock.
    pub(crate) fn unlock(&mut self, lock: LockId) {
        if let Some(room) = &mut self.locks[lock.0] {
            if room.size() > self.free.size() {
                std::mem::swap(room, &mut self.free);
            }
            room.merge_into(&self.layout, &mut self.free);
        }
        self.locks.remove(lock.0);
    }
}

/// Takes the first allocations that share a pool, with the pool's place and what a task takes of each machine.
#[inline(always)]
fn next_run<'a>(
    layout: &Layout,
    background: &BackgroundLoad,
    allocations: &mut &'a [Allocation],
    need: &Need,
) -> Option<(usize, Resources, &'a [Allocation])> {
    let first = allocations.first()?.machine;
    let pool = usize::from(layout.pool_of(first));
    let is_here = |allocation: &&Allocation| layout.pools[pool].machines.contains(&allocation.machine.0);
    let length = match layout.is_exclusive(first, need) {
        true => 1,
        false if layout.pools.len() == 1 => allocations.len(),
        false => allocations.iter().take_while(is_here).count(),
    };
    Some((pool, size_on(layout, background, first, need), allocations.split_off(..length)?))
}

#[inline(always)]
fn size_on(layout: &Layout, background: &BackgroundLoad, machine: MachineId, need: &Need) -> Resources {
    if layout.is_exclusive(machine, need) {
        layout.shape_of(machine).capacity - background.on(machine)
    } else {
        need.each
    }
}
