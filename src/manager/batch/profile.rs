//! What is free on one machine from now on, once every promise is kept.

use crate::units::{Resources, Time};

/// Steps of free capacity, each of which holds until the next. The last holds for ever.
#[derive(Clone, Debug)]
pub(super) struct AvailabilityProfile(Vec<(Time, Resources)>);

impl AvailabilityProfile {
    pub(super) fn new(free: Resources) -> Self {
        Self(vec![(Time::ZERO, free)])
    }

    fn step_at(&self, time: Time) -> usize {
        self.0.partition_point(|(from, _)| *from <= time).saturating_sub(1)
    }

    fn split(&mut self, time: Time) -> usize {
        let at = self.step_at(time);
        if self.0[at].0 >= time {
            return at;
        }
        self.0.insert(at + 1, (time, self.0[at].1));
        at + 1
    }

    /// Changes what is free from `from` until `until`, and forgets what lies before `now`.
    pub(super) fn change(&mut self, now: Time, from: Time, until: Time, change: impl Fn(Resources) -> Resources) {
        if from.max(now) >= until {
            return;
        }
        self.0.drain(..self.step_at(now));
        let first = self.split(from.max(now));
        let end = if until == Time::NEVER { self.0.len() } else { self.split(until) };
        self.0[first..end].iter_mut().for_each(|(_, free)| *free = change(*free));
        for at in [end, first] {
            if at > 0 && self.0.get(at).is_some_and(|step| step.1 == self.0[at - 1].1) {
                self.0.remove(at);
            }
        }
    }

    /// How many tasks fit all through `length` from `from`, and the first later start at which more might.
    pub(super) fn slots(&self, from: Time, length: Time, each: &Resources) -> (u32, Time) {
        let first = self.step_at(from);
        let (mut slots, mut tightest) = (self.0[first].1.slots(each), first);
        for (at, (_, free)) in self.0.iter().enumerate().skip(first + 1).take_while(|(_, step)| step.0 < from + length)
        {
            let here = free.slots(each);
            if here <= slots {
                (slots, tightest) = (here, at);
            }
        }
        (slots, self.0.get(tightest + 1).map_or(Time::NEVER, |step| step.0))
    }

    /// The first time from `from` at which `amount` is free all through `length`.
    pub(super) fn earliest(&self, from: Time, length: Time, amount: &Resources) -> Option<Time> {
        let mut start = None;
        for (begins, free) in &self.0[self.step_at(from)..] {
            if start.is_some_and(|start| *begins >= start + length) {
                break;
            }
            start = if free.covers(amount) { start.or(Some(from.max(*begins))) } else { None };
        }
        start
    }
}
