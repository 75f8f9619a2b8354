//! What a job wants placed under its constraints, and the count of how much of it some machines could take.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::layout::{Constraints, Layout};
use crate::units::{Domain, MachineId, Need, PoolSetId};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Request {
    pub(crate) need: Need,
    pub(crate) tasks: u32,
    /// Whether room for only some of them is of no use.
    pub(crate) together: bool,
    pub(crate) constraints: Constraints,
    /// The machines that it may not use. They are in order and do not overlap.
    barred: Vec<Range<u32>>,
    /// At most so many of the tasks may go to these pools.
    pub(crate) caps: SmallVec<[(PoolSetId, u32); 1]>,
}

impl Request {
    pub(crate) fn new(layout: &Layout, need: Need, tasks: u32, together: bool) -> Self {
        let constraints = layout.set(need.pools).constraints;
        Self { need, tasks, together, constraints, barred: Vec::new(), caps: SmallVec::new() }
    }

    pub(crate) fn bar(&mut self, machines: Range<u32>) {
        if machines.is_empty() {
            return;
        }
        let first = self.barred.partition_point(|barred| barred.end < machines.start);
        let end = self.barred.partition_point(|barred| barred.start <= machines.end);
        let joined = self.barred[first..end].iter().fold(machines, |a, b| a.start.min(b.start)..a.end.max(b.end));
        self.barred.splice(first..end, [joined]);
    }

    /// Bars all but these, which are in order.
    pub(crate) fn confine(&mut self, machines: &[Range<u32>]) {
        let mut from = 0;
        for range in machines {
            self.bar(from..range.start);
            from = range.end;
        }
        self.bar(from..u32::MAX);
    }

    #[inline]
    pub(crate) fn bars(&self, machine: MachineId) -> bool {
        let next = self.barred.partition_point(|barred| barred.end <= machine.0);
        self.barred.get(next).is_some_and(|barred| barred.start <= machine.0)
    }

    /// The most that the caps leave to one pool.
    pub(crate) fn cap_on(&self, layout: &Layout, pool: u16) -> u32 {
        let caps = self.caps.iter().filter(|(pools, _)| layout.set(*pools).allows(pool));
        caps.map(|(_, tasks)| *tasks).min().unwrap_or(u32::MAX)
    }

    /// Lowers the caps by tasks that have gone to `pool`.
    pub(crate) fn spend_caps(&mut self, layout: &Layout, pool: u16, tasks: u32) {
        for (_, left) in self.caps.iter_mut().filter(|(pools, _)| layout.set(*pools).allows(pool)) {
            *left -= tasks;
        }
    }
}

/// How many tasks of a request fit, kept up as each machine's slots change.
#[derive(Clone, Default)]
pub(crate) struct SlotCount {
    /// Where tasks are kept apart: the machines with room in each domain, by its first machine.
    roomy: FxHashMap<u32, u32>,
    /// By the first machine of the domain that they must be within or, under caps, of the pool.
    by_domain: FxHashMap<u32, u64>,
    total: u64,
    /// How many domains have room for all.
    sufficient: u32,
}

impl SlotCount {
    /// Notes that `machine` has `after` slots, where it had `before`.
    pub(crate) fn change(&mut self, layout: &Layout, request: &Request, machine: MachineId, before: u32, after: u32) {
        let Constraints { within, apart, .. } = request.constraints;
        let (before, after) = match apart {
            None => (before, after),
            // Within a smaller domain than they are kept apart by, tasks run one at a time.
            Some(apart) => match within.map_or(apart, |within| apart.min(within)) {
                Domain::Machine => (before.min(1), after.min(1)),
                apart => {
                    let roomy = self.roomy.entry(layout.domain_of(machine, apart).start).or_default();
                    let had = (*roomy).min(1);
                    *roomy = *roomy + after.min(1) - before.min(1);
                    (had, (*roomy).min(1))
                }
            },
        };
        self.total = self.total + u64::from(after) - u64::from(before);
        let Some(domain) = within.or((!request.caps.is_empty()).then_some(Domain::Pool)) else { return };
        let slots = self.by_domain.entry(layout.domain_of(machine, domain).start).or_default();
        let may_take_all = request.cap_on(layout, layout.pool_of(machine)) >= request.tasks;
        let suffices = |slots: u64| u32::from(may_take_all && slots >= request.tasks.max(1).into());
        self.sufficient -= suffices(*slots);
        *slots = *slots + u64::from(after) - u64::from(before);
        self.sufficient += suffices(*slots);
    }

    pub(crate) fn has_room_for(&self, layout: &Layout, request: &Request, tasks: u32) -> bool {
        match request.constraints.within {
            _ if self.total < tasks.into() => false,
            Some(_) if tasks == request.tasks => self.sufficient > 0,
            _ => self.most(layout, request) >= tasks,
        }
    }

    /// Up to as many as were asked for.
    pub(crate) fn most(&self, layout: &Layout, request: &Request) -> u32 {
        if request.constraints.within.is_some() {
            return self.roomiest(layout, request).map_or(0, |(_, tasks)| tasks);
        }
        if request.caps.is_empty() {
            return self.total.min(request.tasks.into()) as u32;
        }
        let (mut rest, mut tasks) = (request.clone(), 0);
        for pool in &layout.set(request.need.pools).pools {
            let machines = &layout.pools[usize::from(*pool)].machines;
            let slots = self.by_domain.get(&machines.start).filter(|_| !machines.is_empty()).copied().unwrap_or(0);
            let here = slots.min(rest.cap_on(layout, *pool).min(request.tasks - tasks).into()) as u32;
            rest.spend_caps(layout, *pool, here);
            tasks += here;
        }
        tasks
    }

    /// The first machine of the first domain with room for the most, and how many that is.
    pub(super) fn roomiest(&self, layout: &Layout, request: &Request) -> Option<(MachineId, u32)> {
        let tasks_in = |(first, slots): (&u32, &u64)| {
            let cap = request.cap_on(layout, layout.pool_of(MachineId(*first))).min(request.tasks);
            (MachineId(*first), (*slots).min(cap.into()) as u32)
        };
        self.by_domain.iter().map(tasks_in).max_by_key(|(first, tasks)| (*tasks, std::cmp::Reverse(*first)))
    }
}
