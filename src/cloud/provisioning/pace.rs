//! Where a job with a deadline runs, and keeping it to an even pace.
//!
//! `uniform` is the Uniform Progress policy of Wu and others, "Can't Be Late", NSDI 2024.

use crate::units::Time;
use crate::workload::JobKey;

/// With no boot time, catching up would end as soon as it began, again and again.
const LEAST_STAY: Time = Time::MINUTE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Spot,
    CatchingUp { since: Time },
    ForGood,
}

/// A fallback pool's care for the job with the least slack.
#[derive(Clone, Copy, Debug)]
pub(super) struct DeadlineWatch {
    pub(super) job: JobKey,
    pub(super) since: Time,
    /// The work that was left at `since`.
    pub(super) work: Time,
    pub(super) place: Place,
}

impl DeadlineWatch {
    /// Moves so as to keep up with even progress towards `due`, and says how soon that could change.
    pub(super) fn keep_pace(&mut self, now: Time, due: Time, left: Time, boot: Time, has_spot: bool) -> Time {
        let pace = self.work.as_secs_f64() / (due - self.since).as_secs_f64();
        let (done, expected) = (self.work.saturating_sub(left), |at: Time| (at - self.since).scaled(pace));
        let to_make_up = expected(now + boot * 2).saturating_sub(done);
        if matches!(self.place, Place::CatchingUp { since } if to_make_up.is_zero() && now >= since + LEAST_STAY) {
            self.place = Place::Spot;
        }
        if self.place == Place::Spot && !has_spot && done <= expected(now) {
            self.place = Place::CatchingUp { since: now };
        }
        match self.place {
            Place::CatchingUp { since } => {
                to_make_up.scaled(1.0 / (1.0 - pace)).max((since + LEAST_STAY).saturating_sub(now)).max(Time::SECOND)
            }
            _ if has_spot => Time::NEVER,
            _ => done.saturating_sub(expected(now)).scaled(1.0 / pace).max(Time::SECOND),
        }
    }
}
