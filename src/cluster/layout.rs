//! The machines that could exist, which never changes during a run.

use std::ops::Range;

use crate::units::{Bytes, Cpus, MachineId, PoolSetId, Resources};

/// The most machines that could exist in one scenario.
pub(crate) const MAX_MACHINES: u32 = 10_000_000;
pub(crate) const MAX_POOLS: usize = 10_000;

#[derive(Clone, Debug)]
pub(crate) struct PoolShape {
    pub(crate) name: String,
    pub(crate) machines: Range<u32>,
    pub(crate) capacity: Resources,
    /// The pools in place of whose machines it has its own.
    pub(crate) stands_in_for: Vec<u16>,
    /// What placement must leave free on each machine.
    headroom: Resources,
}

impl PoolShape {
    /// The part of `free` that placement may use.
    #[inline]
    pub(crate) fn usable(&self, free: Resources) -> Resources {
        if free.covers(&self.headroom) { free - self.headroom } else { Resources::NONE }
    }

    /// `amount` as part of one of these machines: where memory is no limit, any part has all of it.
    #[inline]
    pub(super) fn part(&self, amount: Resources) -> Resources {
        if self.capacity.memory == Bytes::UNLIMITED { Resources { memory: Bytes::UNLIMITED, ..amount } } else { amount }
    }

    /// `amount` as it counts towards totals, which leave out memory that is no limit.
    #[inline]
    pub(crate) fn counted(&self, amount: Resources) -> Resources {
        if self.capacity.memory == Bytes::UNLIMITED { Resources { memory: Bytes(0), ..amount } } else { amount }
    }

    /// The smaller of the shares of a machine's CPU and memory that `amount` is.
    pub(super) fn lesser_share(&self, amount: Resources) -> f64 {
        let cpus = amount.cpus.0 as f64 / self.capacity.cpus.0 as f64;
        match self.capacity.memory {
            Bytes::UNLIMITED | Bytes(0) => cpus,
            Bytes(memory) => cpus.min(amount.memory.0 as f64 / memory as f64),
        }
    }

    /// A floor under [`Self::lesser_share`] of what is free on any machine that `each` fits.
    pub(super) fn lesser_share_to_fit(&self, each: Resources) -> f64 {
        self.lesser_share(each + self.headroom)
    }
}

/// Some of the pools.
#[derive(Clone, Debug)]
pub(crate) struct PoolSet {
    /// In file order.
    pub(crate) pools: Vec<u16>,
    /// A bit for each pool, modulo 64: enough to rule a set of machines out.
    pub(super) hint: u64,
    whole: bool,
}

impl PoolSet {
    #[inline]
    pub(crate) fn allows(&self, pool: u16) -> bool {
        self.whole || self.pools.binary_search(&pool).is_ok()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.whole || other.whole || self.pools.iter().any(|pool| other.allows(*pool))
    }
}

pub(super) fn pool_hint(pool: u16) -> u64 {
    1 << (pool % 64)
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) pools: Vec<PoolShape>,
    sets: Vec<PoolSet>,
}

impl Layout {
    /// From each pool's name, most machines and capacity, and the share of a machine that placement leaves free.
    pub(crate) fn new(pools: impl IntoIterator<Item = (String, u32, Resources)>, headroom: f64) -> Self {
        let mut next = 0;
        let shape = |(name, count, capacity): (String, u32, Resources)| {
            let part = |amount: u64| (amount as f64 * headroom).round() as u64;
            let memory = if capacity.memory == Bytes::UNLIMITED { 0 } else { part(capacity.memory.0) };
            let headroom = Resources { cpus: Cpus(part(capacity.cpus.0)), memory: Bytes(memory), ..Resources::NONE };
            next += count;
            PoolShape { name, machines: next - count..next, capacity, stands_in_for: Vec::new(), headroom }
        };
        let mut layout = Self { pools: pools.into_iter().map(shape).collect(), sets: Vec::new() };
        layout.set_of((0..layout.pools.len() as u16).collect());
        layout
    }

    /// The id of the set of these pools, which is new if no job has named it yet.
    pub(crate) fn set_of(&mut self, mut pools: Vec<u16>) -> PoolSetId {
        pools.sort_unstable();
        pools.dedup();
        let index = self.sets.iter().position(|set| set.pools == pools).unwrap_or_else(|| {
            let hint = pools.iter().fold(0, |hint, pool| hint | pool_hint(*pool));
            self.sets.push(PoolSet { hint, whole: pools.len() == self.pools.len(), pools });
            self.sets.len() - 1
        });
        PoolSetId(index as u32)
    }

    #[inline]
    pub(crate) fn set(&self, id: PoolSetId) -> &PoolSet {
        &self.sets[id.0 as usize]
    }

    pub(crate) fn shapes(&self, id: PoolSetId) -> impl Iterator<Item = &PoolShape> {
        self.set(id).pools.iter().map(|pool| &self.pools[usize::from(*pool)])
    }

    pub(crate) fn machine_count(&self) -> usize {
        self.pools.last().map_or(0, |pool| pool.machines.end as usize)
    }

    #[inline]
    pub(crate) fn pool_of(&self, machine: MachineId) -> u16 {
        if self.pools.len() == 1 { 0 } else { self.pools.partition_point(|pool| pool.machines.end <= machine.0) as u16 }
    }

    /// Its number within its pool, from 1.
    pub(crate) fn number_of(&self, machine: MachineId) -> u32 {
        machine.0 - self.shape_of(machine).machines.start + 1
    }

    #[inline]
    pub(crate) fn shape_of(&self, machine: MachineId) -> &PoolShape {
        &self.pools[usize::from(self.pool_of(machine))]
    }
}
