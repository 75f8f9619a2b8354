//! A job as a policy of the user's sees it.

use super::groups::{Group, Groups};
use super::ids::{JobHandle, JobId};
use super::job::Job;
use super::overrun::revised_end;
use crate::engine::Random;
use crate::sharing::Sharing;
use crate::units::{MachineId, Quantity, Time};
use crate::workload::{Users, Workload};

/// A job as a scheduler, a placement rule or a queue order sees it.
///
/// Like a real scheduler, it cannot see the run time behind a limit. A job with neither limit nor estimate has its true run
/// time as its estimate.
#[derive(Clone, Copy)]
pub struct JobView<'a> {
    pub(super) id: JobId,
    pub(crate) job: &'a Job,
    pub(super) workload: &'a Workload,
    pub(super) users: &'a Users,
    pub(super) sharing: &'a Sharing,
    pub(super) groups: &'a Groups,
    pub(super) now: Time,
    /// Where the caller has it at hand, which spares a pass over the tasks.
    pub(crate) estimate: Option<Time>,
}

impl<'a> JobView<'a> {
    /// What actions and events call it by.
    #[inline]
    pub fn handle(&self) -> JobHandle {
        JobHandle { serial: self.job.serial, id: self.id }
    }

    /// Its id in the logs.
    pub fn id(&self) -> String {
        self.workload.id(self.job.spec().key.index)
    }

    /// The name of its workload.
    pub fn workload(&self) -> &'a str {
        &self.workload.name
    }

    /// Whose job it is.
    pub fn user(&self) -> Option<&'a str> {
        self.job.spec().user.map(|user| self.users.name(user))
    }

    /// The account that it runs under.
    pub fn account(&self) -> Option<&'a str> {
        self.sharing.class_of(self.job.spec()).terms.account.as_deref()
    }

    /// Its quality of service.
    pub fn qos(&self) -> Option<&'a str> {
        self.sharing.class_of(self.job.spec()).terms.qos.as_deref()
    }

    /// The partition of the scenario that it is in.
    pub fn partition(&self) -> Option<&'a str> {
        self.sharing.partition_name(self.sharing.class_of(self.job.spec()))
    }

    /// Whether its tasks may be evicted.
    pub fn is_preemptible(&self) -> bool {
        self.sharing.class_of(self.job.spec()).is_preemptible()
    }

    /// How often it has been evicted.
    pub fn preemptions(&self) -> u32 {
        self.job.record.preemptions
    }

    /// Its priority; 0 if it was given none.
    pub fn priority(&self) -> i64 {
        self.job.spec().priority
    }

    /// How many tasks it has.
    #[inline]
    pub fn tasks(&self) -> u32 {
        self.job.spec().tasks
    }

    /// How many of its tasks need a place.
    #[inline]
    pub fn tasks_waiting(&self) -> u32 {
        self.job.unplaced
    }

    /// How many of its tasks are running.
    #[inline]
    pub fn tasks_running(&self) -> u32 {
        self.job.running
    }

    /// Whether its tasks must start all at once.
    pub fn is_gang(&self) -> bool {
        self.job.gang
    }

    /// The CPUs of each task.
    #[inline]
    pub fn cpus(&self) -> f64 {
        self.job.spec().demand().cpus.to_f64()
    }

    /// The memory of each task.
    #[inline]
    pub fn memory_bytes(&self) -> u64 {
        self.job.spec().demand().memory.0
    }

    /// The GPUs of each task.
    #[inline]
    pub fn gpus(&self) -> f64 {
        self.job.spec().demand().gpus.to_f64()
    }

    /// After how long each task is killed.
    pub fn limit(&self) -> Option<Time> {
        self.job.spec().limit
    }

    /// Its estimate, at most its limit, or else its limit. With neither, the true run time of its longest waiting task
    /// at speed 1, or the job's if none waits.
    pub fn estimate(&self) -> Time {
        self.estimate.or(self.job.spec().stated_length()).unwrap_or_else(|| {
            let work = if self.job.unstarted > 0 { self.job.longest_unstarted() } else { self.job.spec().runtime };
            self.workload.checkpoint.duration(work, 1.0)
        })
    }

    /// When its running tasks will all have ended, by its [estimate](Self::estimate), which grows if they outlive it.
    /// `None` if none runs.
    pub fn expected_end(&self) -> Option<Time> {
        let end = |group: &Group| match self.job.spec().stated_length() {
            Some(length) => revised_end(group.started + length, group.killed_at(self.job), self.now),
            None => group.finishes_at(&self.workload.checkpoint),
        };
        self.running_groups().map(|group| end(group).min(group.preempted_at())).max()
    }

    /// Where its tasks run, and how many. A machine can come more than once.
    pub fn machines(&self) -> impl Iterator<Item = (MachineId, u32)> + use<'a> {
        self.running_groups().flat_map(|group| &group.allocations).map(|part| (part.machine, part.tasks))
    }

    fn running_groups(&self) -> impl Iterator<Item = &'a Group> + use<'a> {
        // Where nobody was expected to ask, a job keeps no list of its groups.
        let unlisted = self.job.running > 0 && self.groups.of(self.job).next().is_none();
        let (id, all) = (self.id, unlisted.then(|| self.groups.iter()));
        self.groups.of(self.job).chain(all.into_iter().flatten().filter(move |group| group.job == id))
    }

    /// When it was submitted.
    #[inline]
    pub fn submit(&self) -> Time {
        self.job.spec().submit
    }

    /// How long ago its wait began or, if no task is waiting, how long it waited to start.
    pub fn waited(&self) -> Time {
        let until = self.job.record.started.filter(|_| self.job.unstarted == 0).unwrap_or(self.now);
        until - self.job.record.eligible.unwrap_or(until)
    }

    /// How long until its deadline, if it has one; zero once that has passed.
    pub fn time_to_deadline(&self) -> Option<Time> {
        self.job.spec().due().map(|due| due.saturating_sub(self.now))
    }
}

/// What a placement rule or a queue order has beside the job.
pub struct PolicyContext<'a> {
    pub(crate) now: Time,
    pub(crate) random: &'a mut Random,
}

impl PolicyContext<'_> {
    /// The time in the run.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The policy's own random stream.
    pub fn random(&mut self) -> &mut Random {
        self.random
    }
}
