//! The random rule: each task goes to any machine that it fits, with equal chance.

use std::ops::{ControlFlow, Range};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Plan;
use crate::cluster::free::FreeCapacity;
use crate::cluster::layout::Layout;
use crate::engine::Stream;
use crate::units::{MachineId, Need, Resources};

/// Guessing is quick while many machines fit, and listing while few do. So it does each in turn, with growing patience.
pub(super) fn plan(
    capacity: &mut FreeCapacity,
    layout: &Layout,
    need: &Need,
    tasks: u32,
    stream: &mut Stream,
    plan: &mut Plan,
) {
    let pools = layout.set(need.pools);
    let mut taken = FxHashMap::<MachineId, u32>::default();
    let room = |taken: &FxHashMap<_, u32>, machine, free: &Resources| {
        free.slots(&need.each) - taken.get(&machine).copied().unwrap_or(0)
    };
    let (mut left, mut patience) = (tasks, 8);
    // Guesses leave out the pools that are of no use, so that adding one changes nothing.
    let of_use = layout.shapes(need.pools).filter(|pool| pool.capacity.covers(&need.each));
    let mut stretches = SmallVec::<[Range<usize>; 4]>::new();
    if capacity.is_dense() {
        stretches.extend(of_use.map(|pool| pool.machines.start as usize..pool.machines.end as usize));
    } else {
        stretches.push(0..capacity.slots());
    }
    let slots: usize = stretches.iter().map(Range::len).sum();
    while left > 0 && slots > 0 {
        let mut guesses = (0..patience).map(|_| capacity.at(nth_of(&stretches, stream.below(slots))));
        let hit =
            guesses.find(|(machine, free)| room(&taken, *machine, free) > 0 && pools.allows(layout.pool_of(*machine)));
        if let Some((machine, _)) = hit {
            plan.add_task(machine);
            left -= 1;
            if left > 0 {
                *taken.entry(machine).or_default() += 1;
            }
            continue;
        }
        let mut listed = Vec::new();
        let too_many = capacity.walk(layout, need, |machine, free| {
            listed.extend(Some((machine, room(&taken, machine, free))).filter(|(_, room)| *room > 0));
            if listed.len() > patience / 4 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if !too_many {
            draw_from(listed, left, stream, plan);
            break;
        }
        patience *= 4;
    }
    plan.tally();
}

#[inline]
fn nth_of(stretches: &[Range<usize>], mut place: usize) -> usize {
    for stretch in stretches {
        if place < stretch.len() {
            return stretch.start + place;
        }
        place -= stretch.len();
    }
    unreachable!("a guess lies within the stretches")
}

fn draw_from(mut listed: Vec<(MachineId, u32)>, tasks: u32, stream: &mut Stream, plan: &mut Plan) {
    for _ in 0..tasks {
        if listed.is_empty() {
            return;
        }
        let index = stream.below(listed.len());
        let (machine, room) = &mut listed[index];
        plan.add_task(*machine);
        *room -= 1;
        if *room == 0 {
            listed.swap_remove(index);
        }
    }
}
