//! Running: replications, threads, shards, and the writing of the results folder.

mod backlog;
mod checker;
pub(crate) mod dataset;
mod folder;
mod gantt;
mod interrupt;
mod logs;
mod merge;
mod parts;
#[cfg(test)]
mod properties;
mod replication;
mod requests;
mod rewards;
mod run;
mod run_log;
pub(crate) mod selector;
mod simulation;
mod sketch;
mod sketch_power;
mod sketch_sharing;
mod sketch_waits;
pub(crate) mod slurm;
mod stepping;
mod tables;
mod threads;
mod usage;

use std::path::Path;
use std::sync::Arc;

pub use checker::{Flaw, FlawKind, check_scheduler};
pub use interrupt::{check_interrupt, interruptible};
pub(crate) use merge::{ShardSet, open_shard};
pub(crate) use replication::{Cutoff, Replication, replicate};
pub(crate) use requests::StartWorkers;
pub use requests::Workers;
pub use rewards::Rewards;
pub use simulation::Simulation;
pub(crate) use threads::on_threads;
pub(crate) use usage::{HourOfUse, Usage};

use self::folder::ResultsFolder;
use self::requests::{Delivery, LogsTo, RunRequest};
use crate::error::Result;
use crate::results::transfer::{pack, unpack};
use crate::results::{Logs, Outline, Results, RunKey, Shard};
use crate::scenario::Scenario;
use crate::sim::Setup;
use crate::store::Claim;

/// Hears how many runs are done, and how many there are.
type Progress<'a> = Box<dyn Fn(u64, u64) + Send + Sync + 'a>;

/// Runs every point of a scenario's sweep, as often as it has replications.
///
/// The results are the same for any number of threads.
///
/// ```
/// use stratosim::{Experiment, Scenario};
///
/// let scenario = Scenario::parse(
///     r#"
///     duration = "10d"
///     replications = 5
///     pool.server = { machines = 1, cpus = 1 }
///     workload.w.gap = { dist = "exponential", mean = "20s" }
///     workload.w.runtime = { dist = "exponential", mean = "10s" }
///     "#,
/// )?;
/// let results = Experiment::new(&scenario).run()?;
/// let wait = results.estimate(0, "all", "wait_mean_s").expect("jobs have waited");
/// assert!((wait.mean() - 10.0).abs() < 0.5, "an M/M/1 queue at half load waits as long as it serves");
/// # Ok::<(), stratosim::Error>(())
/// ```
#[must_use]
pub struct Experiment<'a> {
    scenario: &'a Scenario,
    threads: usize,
    overwrite: bool,
    shard: Option<Shard>,
    progress: Progress<'a>,
    keeps_logs: bool,
    start_workers: Option<Box<StartWorkers<'a>>>,
}

impl<'a> Experiment<'a> {
    /// One that uses every core.
    pub fn new(scenario: &'a Scenario) -> Self {
        Self {
            scenario,
            threads: 0,
            overwrite: false,
            shard: None,
            progress: Box::new(|_, _| ()),
            keeps_logs: false,
            start_workers: None,
        }
    }

    /// How many runs go on at once; 0 means one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Lets [`Self::run_into`] replace other results in its folder. Files that are not Stratosim's stay.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Calls `hear` with the number of runs done and the number in all, at the start and after each run.
    pub fn on_progress(self, hear: impl Fn(u64, u64) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(hear), ..self }
    }

    /// Has [`Self::run`] keep the scenario's logs in memory, for [`Results::table`].
    pub fn keep_logs(self) -> Self {
        Self { keeps_logs: true, ..self }
    }

    /// Has other processes do the runs, wherever more than one would go on at once. `start` is told how many.
    #[doc(hidden)]
    pub fn on_workers(self, start: impl Fn(&Scenario, usize) -> Result<Box<dyn Workers>> + Send + Sync + 'a) -> Self {
        Self { start_workers: Some(Box::new(start)), ..self }
    }

    /// In one of the [`Workers`]: does the run that `request` names, and gives the answer.
    #[doc(hidden)]
    pub fn serve(&self, request: &[u8]) -> Result<Vec<u8>> {
        let (request, scenario): (RunRequest, _) = (unpack(request)?, self.scenario);
        let delivery = request.carry_out(scenario, &Arc::new(scenario.setup(request.key.point)?));
        pack(&delivery.map_err(|error| scenario.at_point(request.key.point, error.in_file(scenario.file())))?)
    }

    pub(crate) fn shard(self, shard: Option<Shard>) -> Self {
        Self { shard, ..self }
    }

    /// What [`Self::run_into`] claims its folder with.
    pub(crate) fn claim(&self) -> Result<Claim> {
        self.scenario.check_runs_alone()?;
        let outline = Outline::of(self.scenario, self.shard);
        Ok(folder::claim_for(folder::identity(self.scenario, &outline)?, &outline))
    }

    /// Runs it in memory. There are no logs, unless it is to [keep them](Self::keep_logs).
    pub fn run(&self) -> Result<Results> {
        self.scenario.check_runs_alone()?;
        let keys = RunKey::all(self.scenario, self.shard);
        let logs = if self.keeps_logs { LogsTo::Memory } else { LogsTo::Nowhere };
        let (outline, mut deliveries) =
            (Outline::of(self.scenario, self.shard), self.each(&keys, 0, &logs, |_| Ok(()))?);
        let logs = if self.keeps_logs {
            Logs::Kept(tables::join_in_memory(&outline, &mut deliveries)?)
        } else {
            Logs::Dropped
        };
        Ok(Results { logs, ..Results::new(outline, deliveries.into_iter().map(|delivery| delivery.record).collect()) })
    }

    /// Runs it and writes the results folder, going on from the runs that the folder has already.
    pub fn run_into(&self, folder: impl AsRef<Path>) -> Result<Results> {
        self.scenario.check_runs_alone()?;
        let outline = Outline::of(self.scenario, self.shard);
        let identity = folder::identity(self.scenario, &outline)?;
        let logs = LogsTo::Folder(folder.as_ref().to_owned());
        let mut folder = ResultsFolder::claim(folder.as_ref(), identity, outline, self.overwrite)?;
        let keys = RunKey::all(self.scenario, self.shard);
        let missing: Vec<RunKey> = keys.iter().copied().filter(|key| !folder.has(*key)).collect();
        let deliveries = self.each(&missing, keys.len() - missing.len(), &logs, |run| folder.keep(&run.record))?;
        folder.finish(deliveries.into_iter().map(|delivery| delivery.record).collect())
    }

    /// Does the runs, and shows each to `keep` as soon as it is done.
    fn each(
        &self,
        keys: &[RunKey],
        done: usize,
        logs: &LogsTo,
        keep: impl Fn(&Delivery) -> Result<()> + Sync,
    ) -> Result<Vec<Delivery>> {
        let at_once = threads::thread_count(self.threads).min(keys.len()).max(1);
        let start = self.start_workers.as_ref().filter(|_| at_once > 1);
        let workers = start.map(|start| start(self.scenario, at_once)).transpose()?;
        let run = |setup: &Arc<Setup>, key| {
            let request = RunRequest { key, logs: logs.clone() };
            let delivery = match &workers {
                Some(workers) => unpack(&workers.run(&pack(&request)?)?)?,
                None => request.carry_out(self.scenario, setup)?,
            };
            keep(&delivery).map(|()| delivery)
        };
        let mut deliveries = threads::each_run(self.scenario, keys, done, at_once, &self.progress, run)?;
        deliveries.sort_by_key(|delivery| delivery.record.key);
        Ok(deliveries)
    }
}
