//! What a run is made of, and how it begins.

use std::sync::Arc;

use super::agenda::Agenda;
use super::watches::{StallWatch, Watchdog};
use super::world::World;
use crate::cloud::{Deferrer, Fleet, FleetEvent, PowerMeter, Provisioner, Reminder};
use crate::cluster::{Choose, Cluster, Machine, Plan, Task};
use crate::engine::{EventQueue, Phase, Random, Seed};
use crate::execution::{Execution, JobId, JobRecord, TaskRecord, Tracking};
use crate::manager::{Manager, Predictions, Submission, Timer};
use crate::metrics::Bill;
use crate::pool::{Lease, Pool};
use crate::units::{Integral, Time};
use crate::workload::{JobSpec, Source};

/// An event that is to come: any but the end of tasks, which the execution keeps.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pending {
    /// The next job of this workload.
    Arrival(u32),
    Manager(Timer),
    Fleet(FleetEvent),
    Provisioning(Reminder),
    /// The next step of a job that is deferred.
    Deferral(JobId),
    /// A reservation begins or ends.
    Reservation,
    /// Tasks are no longer protected from eviction.
    Recheck,
    /// The switching manager's selector is asked.
    Choice,
}

/// What the caller wants to hear beyond the jobs and the leases. None of it changes what happens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Recording {
    /// What held each job up.
    pub(crate) wait_causes: bool,
    pub(crate) arrivals: bool,
    /// What each job found when it came.
    pub(crate) submissions: bool,
    /// Where each task ran.
    pub(crate) tasks: bool,
    /// The use of each pool.
    pub(crate) pools: bool,
}

/// What has happened since the caller last cleared it.
#[derive(Clone, Default)]
pub(crate) struct Records {
    pub(crate) jobs: Vec<JobRecord>,
    pub(crate) leases: Vec<Lease>,
    /// The jobs that were submitted, of which a selector's features are made.
    pub(crate) arrivals: Vec<JobSpec>,
    pub(crate) submissions: Vec<Submission>,
    pub(crate) tasks: Vec<TaskRecord>,
}

impl Records {
    pub(crate) fn clear(&mut self) {
        self.jobs.clear();
        self.leases.clear();
        self.arrivals.clear();
        self.submissions.clear();
        self.tasks.clear();
    }
}

/// A workload's cursor, and its job that is about to arrive.
#[derive(Clone)]
pub(super) struct Feed {
    pub(super) source: Source,
    pub(super) next: Option<JobSpec>,
}

/// The steps that this instant still owes. Each happens once, after all that comes before it.
#[derive(Clone, Copy)]
pub(super) struct Due {
    pub(super) provisioning: bool,
    pub(super) decision: bool,
    /// The readings that hold until the next instant.
    pub(super) readings: bool,
}

/// All of a run that changes.
#[derive(Clone)]
pub(super) struct State {
    pub(super) now: Time,
    pub(super) queue: EventQueue<Pending>,
    pub(super) due: Due,
    pub(super) execution: Execution,
    pub(super) manager: Manager,
    pub(super) predictions: Option<Box<Predictions>>,
    /// Scratch: those that the manager has just set.
    pub(super) timers: Vec<(Time, Timer)>,
    /// Scratch: where a scheduler's tasks go.
    pub(super) plan: Plan,
    /// A scheduler's own.
    pub(super) random: Random,
    pub(super) fleet: Fleet,
    pub(super) provisioner: Provisioner,
    pub(super) deferrer: Option<Deferrer>,
    pub(super) agenda: Agenda,
    pub(super) feeds: Vec<Feed>,
    pub(super) arrivals_pending: usize,
    pub(super) fleet_events_pending: usize,
    pub(super) choice_pending: bool,
    pub(super) locked: Integral,
    /// The jobs with a task that waits, for the first time or again.
    pub(super) waiting_jobs: Integral,
    pub(super) power: Option<PowerMeter>,
    /// Of the leases that have ended.
    pub(super) bill: Bill,
    pub(super) stall: StallWatch,
    pub(super) watchdog: Watchdog,
    pub(super) ended: bool,
    /// Why the run ended with work that could never be done.
    pub(super) stuck: Option<String>,
    pub(super) recording: Recording,
    pub(super) records: Records,
}

#[derive(Clone)]
pub(crate) struct Sim {
    pub(super) world: Arc<World>,
    pub(super) state: State,
}

impl Sim {
    pub(crate) fn new(world: &Arc<World>, seed: Seed, recording: Recording) -> Self {
        Self { state: State::new(world, seed, recording), world: world.clone() }
    }

    pub(crate) fn world(&self) -> &Arc<World> {
        &self.world
    }

    pub(crate) fn now(&self) -> Time {
        self.state.now
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.state.ended
    }

    #[inline]
    pub(crate) fn records(&mut self) -> &mut Records {
        self.state.records.tasks.append(&mut self.state.execution.task_records);
        &mut self.state.records
    }

    /// A fork that records nothing but what the metrics need.
    pub(crate) fn for_look_ahead(&self) -> Self {
        let mut fork = self.clone();
        fork.state.recording = Recording::default();
        fork.stop_recording_tasks();
        fork.records().clear();
        fork
    }

    /// Keeps no more records of tasks.
    pub(crate) fn stop_recording_tasks(&mut self) {
        self.state.execution.record_tasks(false);
    }
}

impl State {
    pub(super) fn await_reservation(&mut self, world: &World) {
        if let Some(edge) = world.sharing.next_edge(self.now).filter(|edge| *edge <= Time::LIMIT) {
            self.queue.push(edge, Phase::Ready, Pending::Reservation);
        }
    }

    fn new(world: &World, seed: Seed, recording: Recording) -> Self {
        let mut own_rule = world
            .policy
            .rule
            .clone()
            .map(|mut rule| move |task: &Task, machines: &[Machine<'_>]| rule.for_background(task, machines));
        let choose = own_rule.as_mut().map(|choose| choose as Choose<'_>);
        let mut cluster =
            Cluster::new(world.layout.clone(), &world.policy.placement, choose, world.background.as_ref(), seed);
        let fleet = Fleet::new(
            &world.pools,
            &world.commitments,
            world.random_start,
            world.duration.is_none(),
            seed,
            &mut cluster,
        );
        if let Some(each) = world.size_if_machines_are_alike(&cluster).filter(|_| !recording.tasks) {
            cluster.merge_pools(each);
        }
        let tracking = Tracking {
            tasks: recording.tasks,
            pools: recording.pools || world.pools.iter().any(Pool::meters_gpus),
            wait_causes: recording.wait_causes,
            backlog: recording.submissions || world.predictor.is_some(),
            ..world.tracking()
        };
        let mut execution = Execution::new(cluster, world.described(), tracking, seed);
        let policy = &world.policy;
        execution.use_rules(policy.placement, policy.rule.as_ref(), &policy.own_rules, seed);
        let manager = Manager::new(
            policy,
            &world.workloads,
            &execution,
            world.warmup,
            world.common_need(),
            recording.wait_causes,
            seed,
        );
        let deferrer = Deferrer::new(world.site(&execution), seed);
        let feed = |(index, workload)| Feed { source: Source::new(index, workload, seed), next: None };
        let mut state = Self {
            now: Time::ZERO,
            queue: EventQueue::new(),
            due: Due { provisioning: !world.fixed, decision: false, readings: true },
            execution,
            manager,
            predictions: world.predictor.clone().map(|predictor| Box::new(Predictions::new(predictor))),
            timers: Vec::new(),
            plan: Plan::default(),
            random: Random::new(seed.stream("manager", "scheduler")),
            provisioner: Provisioner::new(&world.pools),
            deferrer,
            agenda: Agenda::default(),
            feeds: (0..).zip(world.workloads.iter()).map(feed).collect(),
            arrivals_pending: 0,
            fleet_events_pending: 0,
            choice_pending: false,
            locked: Integral::starting(world.warmup),
            waiting_jobs: Integral::default(),
            power: PowerMeter::new(&world.pools),
            bill: Bill { cost: fleet.is_priced().then_some(0.0), ..Bill::default() },
            stall: StallWatch::default(),
            watchdog: Watchdog::default(),
            ended: false,
            stuck: None,
            recording,
            records: Records::default(),
            fleet,
        };
        state.follow_fleet(world);
        state.await_reservation(world);
        for workload in 0..world.workloads.len() as u32 {
            state.draw_arrival(world, workload);
        }
        if let Some(every) = world.policy.switching.every.filter(|_| world.policy.switches()) {
            state.queue.push(every, Phase::Decisions, Pending::Choice);
        }
        state
    }
}
