//! An index of machines in order of what they have free.
//!
//! Machines with just the same free capacity form one class: a set of bits for each block of neighbours. Where tasks come
//! in few sizes there are few classes, and moving a machine flips two bits; where they do not, it is a tree of machines.

use smallvec::SmallVec;

use super::layout::{Layout, PoolSet, pool_hint};
use crate::engine::{Cursor, Entry, NodeId, Slab, Tree};
use crate::units::{MachineId, Need, Resources};

const WORDS: usize = 16;
const BLOCK: u32 = 64 * WORDS as u32;
/// With no more sets than this, empty ones stay, because they will soon be wanted again.
const KEPT_SETS: usize = 40;
const RECENT_BITS: u32 = 8;
const NO_SET: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MachineOrder {
    Machine,
    LeastFree,
    MostFree,
    /// By the larger of the shares of CPU and memory that are taken.
    Fullest,
}

impl MachineOrder {
    pub(super) fn rank(self, layout: &Layout, machine: MachineId, free: Resources) -> [u64; 2] {
        match self {
            Self::Machine => [u64::from(machine.0), 0],
            Self::LeastFree => [free.cpus.0, free.memory.0],
            Self::MostFree => [!free.cpus.0, !free.memory.0],
            Self::Fullest => [layout.shape_of(machine).lesser_share(free).to_bits(), 0],
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ClassKey {
    rank: [u64; 2],
    pool: u16,
    usable: Resources,
}

#[derive(Clone, Copy)]
struct Most {
    usable: Resources,
    rank: u64,
    pools: u64,
}

impl Entry for ClassKey {
    type Summary = Most;

    #[inline]
    fn summary(&self) -> Most {
        Most { usable: self.usable, rank: self.rank[0], pools: pool_hint(self.pool) }
    }

    #[inline]
    fn merge(a: Most, b: &Most) -> Most {
        Most { usable: a.usable.most(b.usable), rank: a.rank.max(b.rank), pools: a.pools | b.pools }
    }
}

/// The machines of one class in one block.
#[derive(Clone, Default)]
struct Set {
    /// The free capacity, and the block and pool, by which it was last looked up. No set is of no capacity.
    found_by: (Resources, u32),
    class: NodeId,
    /// Which of the words are not zero.
    occupied: u16,
    words: [u64; WORDS],
}

#[derive(Clone)]
pub(super) struct Ranking {
    order: MachineOrder,
    classes: Tree<ClassKey>,
    /// For each class: its blocks in order, each with its set.
    blocks: Vec<SmallVec<[(u32, u32); 2]>>,
    sets: Slab<Set>,
    set_of_slot: Vec<u32>,
    /// Sets by a hash of what they were last looked up by, which spares most searches of the tree.
    recent: Vec<u32>,
}

impl Ranking {
    pub(super) fn new(order: MachineOrder) -> Self {
        let (classes, sets) = (Tree::default(), Slab::default());
        Self { order, classes, blocks: Vec::new(), sets, set_of_slot: Vec::new(), recent: Vec::new() }
    }

    /// Files `machine`, which its owner keeps at `slot`, under what it now has free.
    #[inline]
    pub(super) fn update(&mut self, layout: &Layout, slot: usize, machine: MachineId, free: Resources) {
        if slot >= self.set_of_slot.len() {
            self.set_of_slot.resize(slot + 1, NO_SET);
            self.recent.resize(1 << RECENT_BITS, NO_SET);
        }
        let (word, bit) = ((machine.0 % BLOCK / 64) as usize, 1 << (machine.0 % 64));
        let old = std::mem::replace(&mut self.set_of_slot[slot], NO_SET);
        if old != NO_SET {
            let many = self.sets.len() > KEPT_SETS;
            let set = &mut self.sets[old];
            set.words[word] &= !bit;
            set.occupied &= !(u16::from(set.words[word] == 0) << word);
            if many && set.occupied == 0 {
                self.drop_set(old, machine.0 / BLOCK);
            }
        }
        if free != Resources::NONE {
            let new = self.set_for(layout, machine, free);
            self.set_of_slot[slot] = new;
            let set = &mut self.sets[new];
            set.words[word] |= bit;
            set.occupied |= 1 << word;
        }
    }

    #[inline(never)]
    fn drop_set(&mut self, id: u32, block: u32) {
        let set = &mut self.sets[id];
        set.found_by = Default::default();
        let blocks = &mut self.blocks[set.class as usize];
        blocks.remove(blocks.partition_point(|(other, _)| *other < block));
        if blocks.is_empty() {
            self.classes.remove(set.class);
        }
        self.sets.remove(id);
    }

    #[inline]
    fn set_for(&mut self, layout: &Layout, machine: MachineId, free: Resources) -> u32 {
        let (block, pool) = (machine.0 / BLOCK, layout.pool_of(machine));
        let place = if self.order == MachineOrder::Machine { machine.0 } else { block << 16 | u32::from(pool) };
        let mixed = free.cpus.0 ^ free.memory.0.rotate_left(13) ^ free.gpus.0.rotate_left(27) ^ u64::from(place) << 24;
        let hash = (mixed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize;
        let guess = self.recent[hash];
        if guess != NO_SET && self.sets[guess].found_by == (free, place) {
            return guess;
        }
        self.recent[hash] = self.find_or_make(layout, machine, free, place);
        self.recent[hash]
    }

    #[inline(never)]
    fn find_or_make(&mut self, layout: &Layout, machine: MachineId, free: Resources, place: u32) -> u32 {
        let (rank, usable) = (self.order.rank(layout, machine, free), layout.shape_of(machine).usable(free));
        let class = self.classes.insert(ClassKey { rank, pool: layout.pool_of(machine), usable });
        if class as usize == self.blocks.len() {
            self.blocks.push(SmallVec::new());
        }
        let (blocks, block) = (&mut self.blocks[class as usize], machine.0 / BLOCK);
        let at = blocks.partition_point(|(other, _)| *other < block);
        if blocks.get(at).is_none_or(|(other, _)| *other != block) {
            blocks.insert(at, (block, self.sets.recycle()));
        }
        let set = &mut self.sets[blocks[at].1];
        (set.found_by, set.class) = ((free, place), class);
        blocks[at].1
    }

    /// The classes of the pools that `need` allows, in order.
    #[inline]
    pub(super) fn classes<'a>(&'a self, layout: &'a Layout, need: &Need) -> Classes<'a> {
        let least_rank = match self.order {
            MachineOrder::Fullest => {
                layout.shapes(need.pools).map(|pool| pool.lesser_share_to_fit(need.each).to_bits()).min()
            }
            _ => None,
        };
        let (pools, least_rank) = (layout.set(need.pools), least_rank.unwrap_or(0));
        Classes { ranking: self, cursor: self.classes.cursor(), current: None, pools, each: need.each, least_rank }
    }
}

pub(super) struct Classes<'a> {
    ranking: &'a Ranking,
    cursor: Cursor<'a, ClassKey>,
    /// The class that was given last, and its blocks that have not been.
    current: Option<(&'a ClassKey, &'a [(u32, u32)])>,
    pools: &'a PoolSet,
    each: Resources,
    least_rank: u64,
}

impl<'a> Classes<'a> {
    /// The next class on whose machines a task fits.
    #[inline]
    pub(super) fn next_fitting(&mut self) -> Option<Class<'a>> {
        let (each, least_rank) = (self.each, self.least_rank);
        self.next_where(|most| most.usable.covers(&each) & (most.rank >= least_rank))
    }

    /// The next class, whether a task fits or not.
    #[inline]
    pub(super) fn next_any(&mut self) -> Option<Class<'a>> {
        self.next_where(|_| true)
    }

    #[inline]
    fn next_where(&mut self, passes: impl Fn(&Most) -> bool) -> Option<Class<'a>> {
        loop {
            match self.current {
                Some((key, [(block, set), rest @ ..])) if passes(&key.summary()) => {
                    self.current = Some((key, rest));
                    let Set { words, occupied, .. } = &self.ranking.sets[*set];
                    if *occupied != 0 {
                        let (usable, first) = (key.usable, block * BLOCK);
                        return Some(Class { usable, first, words, occupied: *occupied, word: 0, bits: 0 });
                    }
                }
                _ => {
                    self.current = None;
                    let id = self.cursor.next(|most| passes(most) & (most.pools & self.pools.hint != 0))?;
                    let (key, blocks) = (self.ranking.classes.get(id), &self.ranking.blocks[id as usize]);
                    self.current = self.pools.allows(key.pool).then_some((key, blocks));
                }
            }
        }
    }
}

/// Neighbours with the same room, lowest first.
pub(super) struct Class<'a> {
    pub(super) usable: Resources,
    first: u32,
    words: &'a [u64; WORDS],
    occupied: u16,
    word: u32,
    bits: u64,
}

impl Class<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.bits == 0 && self.occupied == 0
    }
}

impl Iterator for Class<'_> {
    type Item = MachineId;

    #[inline]
    fn next(&mut self) -> Option<MachineId> {
        if self.bits == 0 {
            self.word = self.occupied.trailing_zeros();
            self.bits = *self.words.get(self.word as usize)?;
            self.occupied &= self.occupied - 1;
        }
        let bit = self.bits.trailing_zeros();
        self.bits &= self.bits - 1;
        Some(MachineId(self.first + self.word * 64 + bit))
    }
}
