//! What is remembered in order to tell that a run has stalled, or will never end.

use crate::units::Time;

#[derive(Clone, Copy, Default)]
pub(super) struct StallWatch {
    pub(super) last_start: Time,
    /// Since when a task has fitted and none has started.
    pub(super) idle_since: Option<Time>,
    pub(super) stalled: bool,
}

impl StallWatch {
    #[inline]
    pub(super) fn task_started(&mut self, now: Time) {
        self.last_start = now;
        self.lift(now);
    }

    #[inline]
    pub(super) fn lift(&mut self, now: Time) {
        self.stalled = self.has_stalled(now);
        self.idle_since = None;
    }

    #[inline]
    pub(super) fn has_stalled(&self, now: Time) -> bool {
        self.stalled || self.idle_since.is_some_and(|since| now - since >= Time::HOUR)
    }

    /// Nothing will ever happen again, so the hour will pass.
    pub(super) fn wait_for_ever(&mut self) {
        self.stalled |= self.idle_since.is_some();
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Watchdog {
    /// When a job last came, or a task started or ended, and how many instants have passed since with nothing running.
    pub(super) last_progress: Time,
    pub(super) idle_instants: u64,
    /// The decisions of a scheduler since a job last came or a task ran to its end, and since when they are counted.
    pub(super) decisions: u64,
    pub(super) decisions_since: Time,
    /// At this instant, since work last moved.
    pub(super) steps: u64,
    pub(super) leases_ended: u64,
}

impl Watchdog {
    #[inline]
    pub(super) fn task_started(&mut self, now: Time) {
        (self.last_progress, self.idle_instants) = (now, 0);
    }

    /// A job has come, or a task has run to its end. Neither can be made to happen again and again.
    #[inline]
    pub(super) fn work_moved(&mut self, now: Time) {
        *self = Self { last_progress: now, decisions_since: now, ..Self::default() };
    }
}
