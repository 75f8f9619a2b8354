//! A live job: how far it has come, and how it ended.

use smallvec::SmallVec;

use super::footprint::Footprint;
use super::ids::GroupId;
use super::quotas::{Charged, QuotaSet};
use crate::cluster::Layout;
use crate::units::Time;
use crate::workload::JobSpec;

/// Where a job's unplaced tasks are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JobState {
    /// Behind the jobs that it comes `after`.
    Held,
    /// Kept from the manager until power is cleaner or cheaper.
    Deferred,
    Queued,
    Parked,
    /// Waiting out the retry delay.
    Delayed,
    /// An agent is thinking about it.
    Considered,
    /// The manager has nothing left to place.
    Placed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Finished,
    Killed,
    LostMachine,
    Cancelled,
    PredecessorUnfinished,
    TaskTooLarge,
    JobTooLarge,
    NoSuchMachine,
    Unplaceable,
    OverQuota,
    AlwaysReserved,
    NotInReservation,
    Abandoned,
    GivenUp,
    StillHeld,
    StillWaiting,
    StillRunning,
}

impl Outcome {
    pub(crate) fn is_rejection(self) -> bool {
        self.words().0 == "rejected"
    }

    /// Whether all the job's tasks have been stopped for good.
    pub(crate) fn stops_all(self) -> bool {
        matches!(self, Self::LostMachine | Self::Cancelled)
    }

    /// The `state` and `reason` of jobs.csv.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Finished => ("finished", ""),
            Self::Killed => ("killed", "it reached its limit"),
            Self::LostMachine => ("failed", "it lost its machine and had no restart left"),
            Self::Cancelled => ("failed", "it was preempted and cancelled"),
            Self::PredecessorUnfinished => ("failed", "a job that it comes after did not finish"),
            Self::TaskTooLarge => ("rejected", "a task is larger than any machine that it may use"),
            Self::JobTooLarge => ("rejected", "its tasks can never all fit at once"),
            Self::NoSuchMachine => ("rejected", "no pool that it may use has the labels that it requires"),
            Self::Unplaceable => ("rejected", "its tasks can never all fit within or apart as it asks"),
            Self::OverQuota => ("rejected", "it could never be within its quota"),
            Self::AlwaysReserved => ("rejected", "a reservation that repeats never leaves it enough time"),
            Self::NotInReservation => ("rejected", "the reservation that it names is not for it, or is too small"),
            Self::Abandoned => ("abandoned", "it took too many attempts"),
            Self::GivenUp => ("abandoned", "its scheduler gave it up"),
            Self::StillHeld => ("unfinished", "a job that it comes after had not finished"),
            Self::StillWaiting => ("unfinished", "it was waiting at the end"),
            Self::StillRunning => ("unfinished", "it was running at the end"),
        }
    }
}

/// Why running tasks leave their machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopCause {
    /// They ran to their end.
    Finished,
    /// They reached the job's limit.
    Limit,
    /// Their machine failed or was revoked.
    Lost,
    /// Their machine was given back, which costs the job no restart.
    Released,
    /// They were evicted, or a scheduler stopped them.
    Preempted,
    /// Their workload's `defer` stopped them until a better hour.
    Paused,
}

/// What can hold a job up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WaitCause {
    Resources,
    Agent,
    Queue,
    Promise,
}

/// What is known of a job: the row of jobs.csv, and all that the metrics need.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct JobRecord {
    pub(crate) spec: JobSpec,
    /// `None` until it is settled.
    pub(crate) outcome: Option<Outcome>,
    /// When its wait began.
    pub(crate) eligible: Option<Time>,
    pub(crate) first_taken: Option<Time>,
    /// Its first placement, even one that was undone.
    pub(crate) first_placed: Option<Time>,
    pub(crate) started: Option<Time>,
    pub(crate) all_started: Option<Time>,
    pub(crate) ended: Option<Time>,
    pub(crate) queued_for: Time,
    pub(crate) deferred_for: Time,
    /// By [`WaitCause`].
    pub(crate) waited_by_cause: [Time; 4],
    /// The part of those during which it was over a quota, if anyone asked to know.
    pub(crate) over_quota: Time,
    /// Where its first task ran.
    pub(crate) pool: Option<u16>,
    pub(crate) attempts: u32,
    pub(crate) restarts: u32,
    pub(crate) preemptions: u32,
    pub(crate) tasks_started: u64,
}

impl JobRecord {
    /// What held it longest, if anything did.
    pub(crate) fn waited_for(&self) -> Option<&'static str> {
        let (mut times, mut left) = (self.waited_by_cause, self.over_quota);
        // The managers have put that time down to these, in this order of likelihood.
        for cause in [WaitCause::Queue, WaitCause::Promise, WaitCause::Resources, WaitCause::Agent] {
            let part = left.min(times[cause as usize]);
            (times[cause as usize], left) = (times[cause as usize] - part, left - part);
        }
        let causes = times
            .into_iter()
            .zip(["resources", "agent", "queue", "promise"])
            .chain([(self.over_quota, "quota"), (self.deferred_for, "deferred")]);
        causes.rev().filter(|(time, _)| !time.is_zero()).max_by_key(|(time, _)| *time).map(|(_, cause)| cause)
    }

    /// Whether it was deferred after it had started.
    pub(crate) fn has_paused(&self) -> bool {
        self.started.zip(self.eligible).is_some_and(|(started, eligible)| self.deferred_for > started - eligible)
    }

    pub(crate) fn add_wait(&mut self, cause: WaitCause, time: Time) {
        self.waited_by_cause[cause as usize] += time;
    }
}

/// Tasks that have the same work left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TaskRange {
    /// The first one's place in its job.
    pub(crate) first: u32,
    pub(crate) tasks: u32,
    pub(crate) work: Time,
    /// How much of their limit they had used, if they were suspended.
    pub(super) suspended_after: Option<Time>,
}

#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub(crate) record: JobRecord,
    /// The order in which jobs became eligible.
    pub(crate) serial: u64,
    /// Whether its tasks start together, and hold their room until the last one ends.
    pub(crate) gang: bool,
    pub(crate) state: JobState,
    pub(super) state_since: Time,
    /// The clock of `Jobs::set_starved` when the state began.
    pub(super) starved_mark: Time,
    /// Tasks that no attempt or offer has a place for.
    pub(crate) unplaced: u32,
    /// Tasks that are neither running nor done.
    pub(crate) unstarted: u32,
    pub(crate) running: u32,
    pub(crate) hit_limit: bool,
    /// Whether its source says what each of its tasks is.
    pub(crate) is_stage: bool,
    /// Whether it takes more than free amounts to say where its tasks go.
    pub(crate) is_constrained: bool,
    pub(crate) quotas: QuotaSet,
    /// The tasks from here on have never been handed out.
    pub(super) fresh: u32,
    /// What only jobs with a spread, or on machines that can go, need.
    pub(crate) detail: Option<Box<Detail>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Detail {
    pub(crate) task_times: Vec<Time>,
    /// Tasks that were stopped, and must start again.
    pub(crate) stopped: Vec<TaskRange>,
    /// Its groups, some of which may have ended.
    pub(crate) groups: SmallVec<[GroupId; 2]>,
    /// The CPU time, in millionths by nanoseconds, that would be wasted if the job failed now.
    pub(crate) banked: u128,
    pub(crate) last_restart: Option<Time>,
    pub(crate) last_preemption: Option<Time>,
    pub(crate) deferred_until: Option<Time>,
    /// Since a task last finished or saved anything.
    pub(crate) fruitless_restarts: u32,
    /// When it last evicted others.
    pub(super) last_eviction: Option<Time>,
    pub(super) charged: Charged,
    pub(super) footprint: Footprint,
    /// Tasks multiplied by nanoseconds, of the attempts that have ended.
    pub(super) task_time: u128,
    /// How long it holds its machines once it has ended.
    pub(super) release_delay: Time,
}

impl Job {
    #[inline]
    pub(crate) fn spec(&self) -> &JobSpec {
        &self.record.spec
    }

    /// Whether it asks for no room yet, or for now.
    pub(crate) fn is_kept_back(&self) -> bool {
        matches!(self.state, JobState::Held | JobState::Deferred)
    }

    pub(crate) fn state_since(&self) -> Time {
        self.state_since
    }

    /// How often it has been stopped since a task last finished or saved anything.
    pub(crate) fn fruitless_restarts(&self) -> u32 {
        self.detail.as_ref().map_or(0, |detail| detail.fruitless_restarts)
    }

    /// Whether its tasks start one by one, wherever their amounts are free.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        !self.gang && !self.is_constrained && self.quotas == QuotaSet::default()
    }

    /// The fewest tasks that it can start.
    #[inline]
    pub(crate) fn least_tasks(&self) -> u32 {
        if self.gang { self.spec().tasks } else { 1 }
    }

    pub(super) fn charged(&self) -> &[u32] {
        self.detail.as_ref().map_or(&[], |detail| &detail.charged)
    }

    #[inline]
    pub(crate) fn release_delay(&self) -> Time {
        self.detail.as_ref().map_or(Time::ZERO, |detail| detail.release_delay)
    }

    pub(crate) fn set_release_delay(&mut self, delay: Time) {
        self.detail_mut().release_delay = delay;
    }

    /// Whether where its tasks may go depends on where its others are.
    pub(crate) fn has_footprint(&self, layout: &Layout) -> bool {
        let rules = layout.set(self.spec().need.pools).constraints;
        !self.gang && (rules.within.is_some() || rules.apart.is_some() || rules.prefers_one_rack)
    }

    /// Whether tasks go on from a checkpoint that they must first load.
    pub(super) fn restores(&self, range: &TaskRange) -> bool {
        let own_times = self.detail.as_ref().map_or(&[][..], |detail| &detail.task_times);
        let whole = if self.gang { own_times.iter().max() } else { own_times.get(range.first as usize) };
        range.suspended_after.is_none() && !self.is_stage && range.work < *whole.unwrap_or(&self.spec().runtime)
    }

    /// Whether any task that is still to start does.
    #[inline]
    pub(super) fn must_restore(&self) -> bool {
        self.detail.as_ref().is_some_and(|detail| detail.stopped.iter().any(|range| self.restores(range)))
    }

    pub(super) fn detail_mut(&mut self) -> &mut Detail {
        self.detail.get_or_insert_default()
    }

    /// Whether all the tasks left to start have the same work.
    #[inline]
    pub(super) fn is_even(&self) -> bool {
        self.detail.as_ref().is_none_or(|detail| detail.task_times.is_empty() && detail.stopped.is_empty())
    }

    /// Hands out up to `most` tasks with the same work left, those that were stopped first.
    #[inline]
    pub(super) fn next_range(&mut self, most: u32) -> TaskRange {
        let mut range =
            TaskRange { first: self.fresh, tasks: most, work: self.record.spec.runtime, suspended_after: None };
        if let Some(detail) = &mut self.detail {
            if let Some(stopped) = detail.stopped.pop() {
                let tasks = stopped.tasks.min(most);
                let rest = TaskRange { first: stopped.first + tasks, tasks: stopped.tasks - tasks, ..stopped };
                detail.stopped.extend(Some(rest).filter(|rest| rest.tasks > 0));
                return TaskRange { tasks, ..stopped };
            }
            if let Some(work) = detail.task_times.get(self.fresh as usize) {
                range = TaskRange { tasks: 1, work: *work, ..range };
            }
        }
        range.tasks = range.tasks.min(self.record.spec.tasks - self.fresh);
        self.fresh += range.tasks;
        range
    }

    /// Hands out every task as one range that lasts as long as the longest, as a gang does.
    pub(super) fn all_as_one_range(&mut self) -> TaskRange {
        let suspended_after = self.detail.as_ref().and_then(|detail| detail.stopped.first()?.suspended_after);
        let range = TaskRange { first: 0, tasks: self.spec().tasks, work: self.longest_unstarted(), suspended_after };
        self.fresh = range.tasks;
        if let Some(detail) = &mut self.detail {
            detail.stopped.clear();
        }
        range
    }

    /// In millionths of a CPU by nanoseconds.
    pub(super) fn cpu_time(&self, time: Time, tasks: u32) -> u128 {
        u128::from((self.spec().need.each * tasks).cpus.0) * u128::from(time.nanos())
    }

    /// Notes that `tasks` tasks have run for `time` to some purpose.
    pub(super) fn bank(&mut self, time: Time, tasks: u32) {
        if !time.is_zero() {
            self.detail_mut().banked += self.cpu_time(time, tasks);
            self.detail_mut().fruitless_restarts = 0;
        }
    }

    /// The most that any task still to start has left of its limit, which a suspended one goes on with.
    pub(super) fn limit_left(&self) -> Option<Time> {
        let stopped = self.detail.iter().flat_map(|detail| &detail.stopped).filter(|_| self.fresh == self.spec().tasks);
        let used = stopped.map(|range| range.suspended_after.unwrap_or_default()).min();
        Some(self.spec().limit?.saturating_sub(used.unwrap_or_default()))
    }

    /// The most work that any task still to start has left.
    pub(crate) fn longest_unstarted(&self) -> Time {
        let fresh = if self.fresh < self.spec().tasks { self.spec().runtime } else { Time::ZERO };
        let Some(detail) = &self.detail else { return fresh };
        let own_times = detail.task_times.get(self.fresh as usize..).unwrap_or_default();
        let fresh = own_times.iter().copied().max().unwrap_or(fresh);
        detail.stopped.iter().map(|range| range.work).fold(fresh, Time::max)
    }
}
