//! One run from start to end, with its logs.

use std::sync::Arc;

use super::backlog::Backlog;
use super::logs::LogWriters;
use super::simulation::{Simulation, Sink};
use super::sketch::Sketcher;
use crate::error::{Error, Result};
use crate::execution::JobRecord;
use crate::manager::ManagerKind;
use crate::metrics::Breakdown;
use crate::pool::Lease;
use crate::results::{RunKey, RunRecord};
use crate::scenario::{Log, MAX_SAMPLES, Scenario};
use crate::sim::{Recording, Setup};
use crate::units::Time;

struct Recorder {
    logs: LogWriters,
    backlog: Backlog,
    breakdown: Option<Breakdown>,
    sketcher: Option<Sketcher>,
}

impl Sink for Recorder {
    #[inline]
    fn job(&mut self, setup: &Setup, job: &JobRecord) -> Result<()> {
        self.backlog.add(job);
        self.breakdown.iter_mut().for_each(|breakdown| breakdown.add(job));
        self.sketcher.iter_mut().for_each(|sketcher| sketcher.job(setup, job));
        self.logs.job(setup, job)
    }

    fn lease(&mut self, setup: &Setup, lease: &Lease) -> Result<()> {
        self.logs.lease(setup, lease)
    }

    fn decision(&mut self, time: Time, choice: ManagerKind, features: &[f64]) -> Result<()> {
        self.logs.decision(time, choice, features)
    }
}

pub(super) fn run(scenario: &Scenario, setup: &Arc<Setup>, key: RunKey, logs: LogWriters) -> Result<RunRecord> {
    let (by, every) = (scenario.output.by(), scenario.output.every());
    let recording = Recording { wait_causes: logs.writes(Log::Jobs), ..Recording::default() };
    let mut simulation = Simulation::recording(setup, key.replication, recording)?;
    let mut samples = logs.writes(Log::Timeline).then_some(0);
    let mut recorder = Recorder {
        logs,
        backlog: Backlog::default(),
        breakdown: (!by.is_empty()).then(|| Breakdown::new(&by, setup.warmup, setup.duration)),
        sketcher: Sketcher::for_run(scenario, setup, key),
    };
    while !simulation.has_ended() {
        let sample_due = samples.map_or(Time::NEVER, |taken| every * taken);
        let sketch_due = recorder.sketcher.as_ref().map_or(Time::NEVER, Sketcher::due);
        simulation.step_into(sample_due.min(sketch_due), &mut recorder)?;
        if let Some(taken) = samples.as_mut().filter(|_| simulation.now() == sample_due) {
            recorder.logs.sample(&simulation.sim)?;
            *taken += 1;
            if *taken > MAX_SAMPLES + 1 {
                return Err(
                    Error::input("the timeline would have over 100,000,000 samples").with_help("raise `output.every`")
                );
            }
        }
        if let Some(sketcher) =
            recorder.sketcher.as_mut().filter(|_| simulation.now() == sketch_due || simulation.has_ended())
        {
            sketcher.look(&simulation.sim);
        }
    }
    simulation.sim.open_jobs().try_for_each(|job| recorder.job(setup, &job))?;
    if recorder.logs.writes(Log::Machines) {
        simulation.sim.open_leases().try_for_each(|lease| recorder.lease(setup, &lease))?;
    }
    recorder.logs.commit()?;
    let tally = simulation.closed_tally();
    let metrics = simulation.metrics_of(&tally);
    Ok(RunRecord {
        key,
        stuck: simulation.sim.stuck(),
        unsettled: recorder.backlog.never_settles(setup, simulation.now(), &metrics),
        metrics,
        groups: recorder.breakdown.map_or_else(Vec::new, |breakdown| breakdown.close(simulation.now(), &setup.users)),
        sketch: recorder.sketcher.map(|sketcher| Box::new(sketcher.finish(setup, &tally))),
    })
}
