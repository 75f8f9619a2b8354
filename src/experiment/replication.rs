//! One run with no logs, for a planner.

use std::sync::Arc;

use super::simulation::Simulation;
use crate::error::{Error, Result};
use crate::results::Metrics;
use crate::sim::Setup;

/// Why a run stopped short of its work.
#[derive(Clone)]
pub(crate) enum Cutoff {
    /// The rest could never be done.
    Stuck(String),
    /// It came to the end of a market's history.
    PastHistory(Error),
}

pub(crate) struct Replication {
    /// As far as it came.
    pub(crate) metrics: Metrics,
    pub(crate) cutoff: Option<Cutoff>,
}

impl Replication {
    pub(crate) fn run(setup: &Arc<Setup>, replication: u64) -> Result<Self> {
        let mut simulation = Simulation::of(setup, replication)?;
        let cutoff = match simulation.run() {
            Ok(()) => simulation.sim.stuck().map(|why| Cutoff::Stuck(why.to_owned())),
            Err(error) if error.is_past_history() => Some(Cutoff::PastHistory(error)),
            Err(error) => return Err(error),
        };
        Ok(Self { metrics: simulation.metrics(), cutoff })
    }
}

/// Just the metrics of one run.
pub(crate) fn replicate(setup: &Arc<Setup>, replication: u64) -> Result<Metrics> {
    let mut simulation = Simulation::of(setup, replication)?;
    simulation.run()?;
    Ok(simulation.metrics())
}
