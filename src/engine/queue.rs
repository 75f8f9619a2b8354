//! Pending events, in the order of time, then phase, then when they were scheduled.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::units::Time;

/// The order of what happens within one instant. Samples are read by the caller, after all of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Ends,
    Notices,
    Losses,
    Ready,
    Arrivals,
    Scaling,
    Decisions,
}

const PHASES: [Phase; 7] =
    [Phase::Ends, Phase::Notices, Phase::Losses, Phase::Ready, Phase::Arrivals, Phase::Scaling, Phase::Decisions];
const SEQUENCE_BITS: u32 = 60;
/// A key that is in no phase.
const NONE: u128 = u128::MAX;

#[derive(Clone)]
struct Pending<E> {
    time: Time,
    /// The phase above the sequence number.
    order: u64,
    event: E,
}

impl<E> Pending<E> {
    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.time.nanos()) << 64 | u128::from(self.order)
    }
}

impl<E> Ord for Pending<E> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl<E> PartialOrd for Pending<E> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> PartialEq for Pending<E> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl<E> Eq for Pending<E> {}

/// A heap of the earliest events, small enough for the processor's cache, and the rest in no order.
#[derive(Clone)]
struct Tiers<E> {
    near: BinaryHeap<Pending<E>>,
    far: Vec<Pending<E>>,
    /// The key of the next event, or `NONE`.
    first: u128,
    /// The key from which events are far.
    horizon: u128,
}

impl<E> Tiers<E> {
    /// So many events are near at least, and an eighth of all if that is more.
    const LEAST_NEAR: usize = 1024;

    fn new() -> Self {
        Self { near: BinaryHeap::new(), far: Vec::new(), first: NONE, horizon: NONE }
    }

    #[inline]
    fn push(&mut self, pending: Pending<E>) {
        if pending.key() >= self.horizon {
            return self.far.push(pending);
        }
        self.first = self.first.min(pending.key());
        self.near.push(pending);
        if self.near.len() > 4 * Self::LEAST_NEAR + self.far.len() / 2 {
            self.divide();
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<Pending<E>> {
        let next = self.near.pop();
        if self.near.is_empty() && !self.far.is_empty() {
            self.divide();
        }
        self.first = self.near.peek().map_or(NONE, Pending::key);
        next
    }

    #[cold]
    fn divide(&mut self) {
        self.far.extend(self.near.drain());
        let far = self.far.len().saturating_sub(Self::LEAST_NEAR.max(self.far.len() / 8));
        self.horizon = far.checked_sub(1).map_or(NONE, |last| self.far.select_nth_unstable(last).1.key());
        self.near.extend(self.far.drain(far..));
    }
}

#[derive(Clone)]
pub(crate) struct EventQueue<E> {
    pending: Tiers<E>,
    scheduled: u64,
    now: Time,
}

impl<E> EventQueue<E> {
    pub(crate) fn new() -> Self {
        Self { pending: Tiers::new(), scheduled: u32::MAX.into(), now: Time::ZERO }
    }

    /// An event for this instant in an earlier phase than the running one comes next.
    #[inline]
    pub(crate) fn push(&mut self, time: Time, phase: Phase, event: E) {
        self.scheduled += 1;
        self.push_as(time, phase, self.scheduled, event);
    }

    /// An event that comes before its phase's others, by `rank`, whenever it was scheduled. Ranks must differ.
    #[inline]
    pub(crate) fn push_ranked(&mut self, time: Time, phase: Phase, rank: u32, event: E) {
        self.push_as(time, phase, rank.into(), event);
    }

    #[inline]
    fn push_as(&mut self, time: Time, phase: Phase, sequence: u64, event: E) {
        assert!(time >= self.now, "an event was scheduled in the past");
        self.pending.push(Pending { time, order: (phase as u64) << SEQUENCE_BITS | sequence, event });
    }

    /// [`Time::NEVER`] if there is no event.
    #[inline]
    pub(crate) fn next_time(&self) -> Time {
        Time::from_nanos((self.pending.first >> 64) as u64)
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<(Time, Phase)> {
        PHASES.get((self.pending.first as u64 >> SEQUENCE_BITS) as usize).map(|phase| (self.next_time(), *phase))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pending.first == NONE
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<E> {
        let next = self.pending.pop()?;
        self.now = next.time;
        Some(next.event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_by_time_then_phase_then_sequence() {
        let mut queue = EventQueue::new();
        let at = Time::from_secs;
        queue.push(at(2), Phase::Ends, "later");
        queue.push(at(1), Phase::Decisions, "first decision");
        queue.push(at(1), Phase::Decisions, "second decision");
        queue.push(at(1), Phase::Arrivals, "arrival");
        assert_eq!([queue.pop(), queue.pop()], [Some("arrival"), Some("first decision")]);
        queue.push(at(1), Phase::Ends, "made just now");
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| queue.pop())), ["made just now", "second decision", "later"]);
    }

    #[test]
    fn very_many_events_come_as_from_a_sorted_set() {
        let mut stream = crate::engine::Seed { seed: 1, replication: 1 }.stream("queue", "test");
        let (mut queue, mut plain, mut now) = (EventQueue::new(), std::collections::BTreeSet::new(), Time::ZERO);
        for step in 0..90_000 {
            // It grows to some 20,000, and then runs dry.
            for turn in 0..stream.below(if step < 20_000 { 5 } else { 2 }) {
                let (time, phase) = (now + Time::from_secs(stream.below(500) as u64), PHASES[stream.below(2) * 4]);
                queue.push(time, phase, (step, turn));
                plain.insert((time, phase, (step, turn)));
            }
            let next = plain.pop_first();
            assert_eq!(queue.peek(), next.map(|(time, phase, _)| (time, phase)));
            assert_eq!(queue.pop(), next.map(|(.., event)| event));
            now = next.map_or(now, |(time, ..)| time);
        }
    }
}
