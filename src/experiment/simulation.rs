//! One run that its caller steps through: the engine's state together with the counts over its jobs.

use std::sync::Arc;

use super::selector::Switcher;
use crate::engine::Seed;
use crate::error::Result;
use crate::execution::JobRecord;
use crate::manager::ManagerKind;
use crate::metrics::{Closed, Tally};
use crate::pool::Lease;
use crate::results::Metrics;
use crate::scenario::Scenario;
use crate::sim::{Pause, Recording, Setup, Sim};
use crate::units::Time;
use crate::workload::JobSpec;

/// Whoever wants a run's records as they come.
pub(super) trait Sink {
    fn job(&mut self, _setup: &Setup, _job: &JobRecord) -> Result<()> {
        Ok(())
    }

    fn lease(&mut self, _setup: &Setup, _lease: &Lease) -> Result<()> {
        Ok(())
    }

    fn arrivals(&mut self, _jobs: &[JobSpec]) {}

    fn decision(&mut self, _time: Time, _choice: ManagerKind, _features: &[f64]) -> Result<()> {
        Ok(())
    }
}

impl Sink for () {}

/// One run of one point of a scenario, which can be stepped, read and forked.
///
/// Neither stepping nor forking changes what happens.
///
/// ```
/// use stratosim::{Scenario, Simulation, Time};
///
/// let scenario = Scenario::parse(
///     r#"
///     pool.cell = { machines = 1, cpus = 1 }
///     workload.w.jobs = [{ runtime = 60 }, { runtime = 60 }]
///     "#,
/// )?;
/// let mut simulation = Simulation::new(&scenario, 0, 1)?;
/// simulation.step_to(Time::from_secs(30))?;
/// assert_eq!((simulation.jobs_running(), simulation.jobs_waiting()), (1, 1));
///
/// let mut fork = simulation.fork();
/// fork.run()?;
/// assert_eq!(fork.metrics().get("all", "wait_max_s"), Some(60.0));
/// assert_eq!(simulation.now(), Time::from_secs(30));
/// # Ok::<(), stratosim::Error>(())
/// ```
#[derive(Clone)]
pub struct Simulation {
    setup: Arc<Setup>,
    pub(super) sim: Sim,
    tally: Tally,
    switcher: Option<Switcher>,
}

impl Simulation {
    /// The run of a point, counted from 0, and a replication, counted from 1, at time 0.
    pub fn new(scenario: &Scenario, point: usize, replication: u64) -> Result<Self> {
        Self::of(&Arc::new(scenario.setup(point)?), replication)
    }

    pub(super) fn of(setup: &Arc<Setup>, replication: u64) -> Result<Self> {
        Self::recording(setup, replication, Recording::default())
    }

    pub(super) fn recording(setup: &Arc<Setup>, replication: u64, mut recording: Recording) -> Result<Self> {
        recording.arrivals |= setup.selection.is_some();
        let tally = Tally::new(setup.workloads.len(), setup.warmup, setup.duration);
        let seed = Seed { seed: setup.seed, replication };
        Ok(Self {
            setup: setup.clone(),
            sim: Sim::new(&setup.world, seed, recording),
            tally,
            switcher: Switcher::new(setup, seed),
        })
    }

    /// Runs until everything up to and including `time` has happened, or the run has ended.
    pub fn step_to(&mut self, time: Time) -> Result<()> {
        self.step_into(time, &mut ())
    }

    /// Runs to the end.
    pub fn run(&mut self) -> Result<()> {
        self.step_to(Time::NEVER)
    }

    /// A copy that goes its own way from here, and meets the same future arrivals and prices.
    ///
    /// A selector is copied with it, unless it is an outside program: all the forks of a run share a second copy of
    /// that, which remembers nothing of the run. The run's own copy hears nothing of them.
    #[must_use]
    pub fn fork(&self) -> Self {
        self.clone()
    }

    /// How far it has come.
    pub fn now(&self) -> Time {
        self.sim.now()
    }

    /// Whether it has reached its `duration`, or done its work.
    pub fn has_ended(&self) -> bool {
        self.sim.has_ended()
    }

    /// The jobs with a task that is waiting to start.
    pub fn jobs_waiting(&self) -> u64 {
        self.sim.snapshot().jobs_waiting
    }

    /// The jobs with a task that is running.
    pub fn jobs_running(&self) -> u64 {
        self.sim.snapshot().jobs_running
    }

    /// The metrics as they would be if the run ended now.
    pub fn metrics(&self) -> Metrics {
        self.metrics_of(&self.closed_tally())
    }

    pub(super) fn closed_tally(&self) -> Closed {
        let mut tally = self.tally.clone();
        self.sim.open_jobs().for_each(|job| tally.add(&job, self.now()));
        tally.close(self.now())
    }

    pub(super) fn metrics_of(&self, tally: &Closed) -> Metrics {
        let names = self.sim.world().workloads.iter().map(|workload| workload.name.clone()).chain(["all".to_owned()]);
        Metrics { rows: names.zip(tally.values(&self.sim.totals())).collect() }
    }

    pub(super) fn step_into(&mut self, time: Time, sink: &mut impl Sink) -> Result<()> {
        let setup = self.setup.clone();
        loop {
            let pause = self.sim.advance(time);
            let (now, records) = (self.sim.now(), self.sim.records());
            for job in &records.jobs {
                self.tally.add(job, now);
                sink.job(&setup, job)?;
            }
            records.leases.iter().try_for_each(|lease| sink.lease(&setup, lease))?;
            sink.arrivals(&records.arrivals);
            if let Some(switcher) = &mut self.switcher {
                switcher.add_arrivals(&records.arrivals);
            }
            records.clear();
            // Only now, so that the metrics of a run that cannot go on count all that it did.
            let pause = pause?;
            if let Some(switcher) = self.switcher.as_mut().filter(|_| pause == Pause::Choice) {
                let choice = switcher.pick(&self.sim)?;
                sink.decision(now, choice, switcher.features())?;
                self.sim.choose(choice);
            }
            if let Some(switcher) = self.switcher.as_ref().filter(|_| pause == Pause::Ended) {
                switcher.finish()?;
            }
            if matches!(pause, Pause::Reached | Pause::Ended) {
                return Ok(());
            }
        }
    }
}
