//! The packed rule: fullest machines first, with a random pick from a window so that agents do not always collide.
//!
//! As defined, a task draws up to six times from the first machine that fits and the `window` after it. If `k` of those
//! `w` fit, that succeeds with chance `1 - (1 - k/w)^6` and is then uniform over the `k`, so one draw does for the six.

use std::sync::Arc;

use super::Plan;
use crate::cluster::ranking::{Class, Classes};
use crate::engine::Stream;
use crate::units::{MachineId, Need, Resources};

const DRAWS: usize = 6;

/// A machine that still has room.
#[derive(Clone, Copy)]
struct Open {
    /// Its place in the order, leaving out stretches that no window reaches.
    position: u32,
    machine: MachineId,
    slots: u32,
    left: u32,
}

#[derive(Clone)]
pub(super) struct Packer {
    window: u32,
    /// [`stretch`] for each number of fitting machines in a whole window.
    stretches: Arc<[u64]>,
    open: Vec<Open>,
}

/// A 32-bit draw times this, shifted down, is a fitting machine's index, or is `fitting` or more for six misses.
fn stretch(fitting: usize, width: u32) -> u64 {
    let miss = 1.0 - fitting as f64 / f64::from(width);
    let success = 1.0 - [miss; DRAWS].iter().product::<f64>();
    (fitting as f64 / success * (1u64 << 32) as f64) as u64
}

impl Packer {
    pub(super) fn new(window: u32) -> Self {
        let stretches = (0..=window as usize + 1).map(|fitting| stretch(fitting, window + 1)).collect();
        Self { window, stretches, open: Vec::new() }
    }

    /// A task whose draws all miss ends the attempt or, with `insist`, begins again at the top.
    pub(super) fn plan(
        &mut self,
        classes: Classes<'_>,
        need: &Need,
        tasks: u32,
        insist: bool,
        stream: &mut Stream,
        plan: &mut Plan,
    ) {
        let mut order = Unrolled { classes, class: None, each: need.each, slots: 0, seen: 0 };
        self.open.clear();
        let mut top = self.window_at(0, &mut order);
        'tasks: for _ in 0..tasks {
            let (mut anchor, mut window) = (0, top);
            let chosen = loop {
                if insist && window.is_none() {
                    (anchor, window) = (0, top);
                }
                let Some((fitting, stretch)) = window else { break 'tasks };
                let index = ((u128::from(stream.bits()) * u128::from(stretch)) >> 64) as usize;
                if index < fitting {
                    break anchor + index;
                }
                anchor += 1;
                window = self.window_at(anchor, &mut order);
            };
            let open = &mut self.open[chosen];
            plan.add_task(open.machine);
            open.left -= 1;
            if open.left == 0 {
                plan.add_allocation(open.machine, open.slots);
                self.open.remove(chosen);
                top = self.window_at(0, &mut order);
            }
        }
        for open in self.open.iter().filter(|open| open.left < open.slots) {
            plan.add_allocation(open.machine, open.slots - open.left);
        }
    }

    /// How many machines fit in the window that starts at the `anchor`-th open one, and their stretch.
    #[inline]
    fn window_at(&mut self, anchor: usize, order: &mut Unrolled<'_>) -> Option<(usize, u64)> {
        if anchor == self.open.len() {
            order.skip_to_fitting()?;
            order.unroll(order.seen + 1, &mut self.open);
        }
        let first = self.open[anchor].position;
        let end = first + self.window + 1;
        order.unroll(end, &mut self.open);
        let beyond = self.open.iter().rev().take_while(|open| open.position >= end).count();
        let fitting = self.open.len() - beyond - anchor;
        Some((fitting, if order.seen >= end { self.stretches[fitting] } else { stretch(fitting, order.seen - first) }))
    }
}

/// The order of machines, read only as far as some window reaches.
struct Unrolled<'a> {
    classes: Classes<'a>,
    class: Option<Class<'a>>,
    each: Resources,
    /// On each machine of the current class.
    slots: u32,
    seen: u32,
}

impl<'a> Unrolled<'a> {
    fn enter(&mut self, class: Class<'a>) {
        self.slots = class.usable.slots(&self.each);
        self.class = Some(class);
    }

    fn skip_to_fitting(&mut self) -> Option<()> {
        if self.slots == 0 || self.class.as_ref().is_none_or(Class::is_empty) {
            self.class = None;
            let class = self.classes.next_fitting()?;
            self.enter(class);
        }
        Some(())
    }

    #[inline]
    fn unroll(&mut self, until: u32, open: &mut Vec<Open>) {
        while self.seen < until {
            let Some(mut class) = self.class.take().filter(|class| !class.is_empty()) else {
                let Some(class) = self.classes.next_any() else { return };
                self.enter(class);
                continue;
            };
            let (mut position, slots) = (self.seen, self.slots);
            while position < until
                && let Some(machine) = class.next()
            {
                if slots > 0 {
                    open.push(Open { position, machine, slots, left: slots });
                }
                position += 1;
            }
            (self.seen, self.class) = (position, Some(class));
        }
    }
}
