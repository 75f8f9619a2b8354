//! One run as a request, which this process or another carries out.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::logs::LogWriters;
use super::parts::Part;
use super::run::run;
use crate::error::Result;
use crate::results::{RunKey, RunRecord};
use crate::scenario::{Log, Scenario};
use crate::sim::Setup;
use crate::table::Frame;

/// Other processes that do an experiment's runs, for policies that cannot share one, as those in Python cannot.
///
/// They are dropped when the runs are done.
#[doc(hidden)]
pub trait Workers: Sync {
    /// Has an idle one call [`Experiment::serve`](crate::Experiment::serve) with `request`, and gives its answer. As many
    /// threads call this at once as there are workers.
    fn run(&self, request: &[u8]) -> Result<Vec<u8>>;
}

/// Starts so many workers for a scenario.
pub(crate) type StartWorkers<'a> = dyn Fn(&Scenario, usize) -> Result<Box<dyn Workers>> + Send + Sync + 'a;

#[derive(Clone, Deserialize, Serialize)]
pub(super) enum LogsTo {
    Nowhere,
    Memory,
    /// As parts of this results folder.
    Folder(PathBuf),
}

#[derive(Deserialize, Serialize)]
pub(super) struct RunRequest {
    pub(super) key: RunKey,
    pub(super) logs: LogsTo,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Delivery {
    pub(super) record: RunRecord,
    /// Those that went to memory, without the columns of the point and the replication.
    #[serde(with = "crate::table::Frames")]
    pub(super) logs: Vec<Frame>,
}

impl RunRequest {
    pub(super) fn carry_out(&self, scenario: &Scenario, setup: &Arc<Setup>) -> Result<Delivery> {
        let (key, logs) = (self.key, Log::ALL.into_iter().filter(|log| scenario.output.logs(*log)));
        let mut writers = match &self.logs {
            LogsTo::Nowhere => LogWriters::default(),
            LogsTo::Memory => LogWriters::in_memory(logs),
            LogsTo::Folder(folder) => {
                let lead = scenario.labels(key.point).into_iter().chain([key.replication.to_string()]).collect();
                LogWriters::new(lead, logs.map(|log| (log, Part::of_log(folder, log, key).path().to_owned())))?
            }
        };
        let record = run(scenario, setup, key, &mut writers)?;
        Ok(Delivery { record, logs: writers.commit()? })
    }
}
