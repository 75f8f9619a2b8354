//! Jobs that are kept from the manager until a better hour. Their wait runs, but they ask for no room.

use super::ids::JobId;
use super::job::{JobState, StopCause};
use super::state::{Change, Execution};
use crate::units::Time;

impl Execution {
    /// Takes a job's waiting tasks out of sight, and says how many they are. No manager may have it in a queue.
    pub(crate) fn defer(&mut self, now: Time, id: JobId) -> u32 {
        let tasks = self.jobs[id].unstarted;
        self.jobs.set_waiting(id, 0);
        self.jobs.move_to(now, id, JobState::Deferred);
        self.deferred_jobs.raise(now, 1);
        tasks
    }

    /// Gives a deferred job its `tasks` back, as it stood before. The caller hands it to the manager.
    pub(crate) fn undefer(&mut self, now: Time, id: JobId, tasks: u32) {
        self.deferred_jobs.lower(now, 1);
        self.jobs.set_waiting(id, tasks);
        self.jobs[id].detail_mut().deferred_until = Some(now);
        let state = if self.jobs[id].record.started.is_some() { JobState::Placed } else { JobState::Held };
        self.jobs.move_to(now, id, state);
    }

    /// How long a job has left, if all of it that is not done is running.
    pub(crate) fn time_to_run(&self, now: Time, id: JobId) -> Option<Time> {
        let job = &self.jobs[id];
        let checkpoint = &self.workloads[job.spec().workload()].checkpoint;
        let is_running = job.state == JobState::Placed && job.unstarted == 0 && job.record.outcome.is_none();
        let end = self.groups.of(job).map(|group| group.finishes_at(checkpoint)).max();
        end.filter(|_| is_running).map(|end| end.saturating_sub(now))
    }

    /// Has a job's running tasks save, which takes `cost`.
    pub(crate) fn save(&mut self, now: Time, id: JobId, cost: Time) {
        for group in self.jobs[id].detail_mut().groups.clone() {
            self.warn(now, group, cost, true);
        }
    }

    /// Stops and defers a job that has a [`Self::time_to_run`], and says how many tasks it has left.
    pub(crate) fn pause(&mut self, now: Time, id: JobId) -> u32 {
        for group in self.jobs[id].detail_mut().groups.clone() {
            self.stop(now, group, StopCause::Paused);
        }
        self.changes.retain(|change| !matches!(change, Change::Requeued(job) if *job == id));
        self.defer(now, id)
    }
}
