//! A run with no `duration` ends when its work is done. Where that can never be, it ends and says why.

use super::state::State;
use super::watches::Watchdog;
use super::world::World;
use crate::error::{Error, Result};
use crate::execution::JobId;
use crate::units::Time;

/// A run is given up if nothing has run through so many instants, or through a year of a thousand or more.
const MOST_IDLE_INSTANTS: u64 = 10_000_000;
/// Fewer will do where no machine is going to come.
const MOST_INSTANTS_UNAIDED: u64 = 100_000;
const IDLE_YEAR: (u64, Time) = (1000, Time::from_secs(365 * 86_400));
/// A scheduler that takes so many decisions in so short a time, while no work moves, is spinning.
const SPINNING: (u64, Time) = (1_000_000, Time::from_secs(100));
/// An instant is looked at more closely from so many steps on.
const STEPS_UNWATCHED: u64 = 1000;
const MOST_FRUITLESS_RESTARTS: u32 = 10_000;

impl State {
    #[inline]
    pub(super) fn watch_for_endless_work(&mut self, world: &World) {
        if self.execution.jobs.counts().running_tasks > 0 || self.arrivals_pending > 0 {
            return;
        }
        self.watchdog.idle_instants += 1;
        let Watchdog { last_progress, idle_instants, .. } = self.watchdog;
        let idle_year = idle_instants > IDLE_YEAR.0 && self.now - last_progress > IDLE_YEAR.1;
        let patience = if self.fleet_events_pending == 0 { MOST_INSTANTS_UNAIDED } else { MOST_IDLE_INSTANTS };
        // Nothing runs, so any ends that are pending are those of tasks that were lost.
        if self.queue.is_empty() || idle_year || idle_instants > patience {
            self.stall.wait_for_ever();
            let why = self.why_nothing_starts(world);
            self.give_up(format!("jobs were left that can never start: {why}"));
        }
    }

    fn why_nothing_starts(&mut self, world: &World) -> String {
        if world.policy.delegates() && self.a_waiting_job_fits() {
            return format!("the scheduler `{}` started none of them, although there was room", world.policy.name);
        }
        if self.manager.batch().is_some_and(|batch| batch.wants_pick()) {
            return "none of them was picked".to_owned();
        }
        self.fleet.why_no_machines(&world.pools).or_else(|| self.wait_for_a_stand_in(world)).unwrap_or_else(|| {
            let stalled =
                "the manager makes no offer that a waiting job can use; check `min_offer` and `think_on_no_fit`";
            if self.stall.has_stalled(self.now) { stalled } else { "the machines that are left cannot hold them" }
                .to_owned()
        })
    }

    /// Such a job is not rejected, since the stand-ins may yet come.
    pub(super) fn wait_for_a_stand_in(&self, world: &World) -> Option<String> {
        let mut waiting = self.execution.jobs.iter().filter(|(_, job)| job.unplaced > 0);
        let (key, pool) =
            waiting.find_map(|(id, job)| Some((job.spec().key, self.execution.only_fallback_for(id)?)))?;
        let (workload, pool) = (&world.workloads[key.workload as usize], &pool.name);
        Some(format!(
            "job `{}` of `{}` needs machines of `{pool}`, which are launched only in place of others; add a pool with `machines` or `scale` that can hold it",
            workload.id(key.index),
            workload.name
        ))
    }

    fn a_waiting_job_fits(&mut self) -> bool {
        let jobs = self.execution.jobs.iter().filter(|(_, job)| job.unplaced > 0);
        let wanted = Vec::from_iter(jobs.map(|(id, job)| (id, job.least_tasks())));
        wanted.into_iter().any(|(id, tasks)| self.execution.room_for(self.now, id, tasks) == tasks)
    }

    /// An error if this instant goes on and on while no job comes and no task finishes.
    #[inline]
    pub(super) fn watch_instant(&mut self, world: &World) -> Result<()> {
        self.watchdog.steps += 1;
        if self.watchdog.steps < STEPS_UNWATCHED { Ok(()) } else { self.check_long_instant(world) }
    }

    #[cold]
    fn check_long_instant(&self, world: &World) -> Result<()> {
        // Every machine may well come and go a few times, and every job and agent have a timer ring.
        let machines = world.layout.machine_count() as u64;
        let most_steps = 20_000_000 + 20 * (machines + self.execution.jobs.len() as u64);
        if self.watchdog.leases_ended <= 1000 + 4 * machines && self.watchdog.steps <= most_steps {
            return Ok(());
        }
        let changing =
            Vec::from_iter(world.pools.iter().filter(|pool| !pool.is_fixed()).map(|pool| format!("`{}`", pool.name)));
        let error = format!("the run makes no progress at {}: ", self.now.rounded());
        Err(if changing.is_empty() {
            Error::input(error + "the manager goes round in circles").with_help("give it a `think` time above 0")
        } else {
            Error::input(error + &format!("machines of {} come and go without end", changing.join(", "))).with_help(
                "give those pools a `boot` time, and a `lifetime` or time `between` failures that is never 0",
            )
        })
    }

    #[inline]
    pub(super) fn watch_decisions(&mut self, world: &World) -> Result<()> {
        let watchdog = &mut self.watchdog;
        watchdog.decisions += 1;
        if watchdog.decisions < SPINNING.0 {
            return Ok(());
        }
        if self.now - watchdog.decisions_since >= SPINNING.1 {
            (watchdog.decisions, watchdog.decisions_since) = (0, self.now);
            return Ok(());
        }
        let (name, now) = (&world.policy.name, self.now.rounded());
        let message = format!(
            "at {now}, the scheduler `{name}` had taken a million decisions in under 100 s while no job came and no task finished"
        );
        Err(Error::input(message).with_help("have it wake itself less often"))
    }

    pub(super) fn watch_restarts(&mut self, world: &World, job: JobId) {
        if world.duration.is_none() && self.execution.jobs[job].fruitless_restarts() > MOST_FRUITLESS_RESTARTS {
            let key = self.execution.jobs[job].spec().key;
            let id = world.workloads[key.workload as usize].id(key.index);
            self.give_up(format!(
                "job `{id}` lost its machine or was preempted 10,000 times with nothing saved: give it a `checkpoint`"
            ));
        }
    }

    fn give_up(&mut self, why: String) {
        (self.ended, self.stuck) = (true, Some(why));
    }
}
