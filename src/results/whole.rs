//! The results of an experiment, in memory.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal;
use super::outline::Outline;
use super::record::{Metrics, RunRecord};
use crate::error::{Error, Result};
use crate::metrics::MetricId;
use crate::scenario::describe_point;
use crate::stats::Summary;
use crate::store::Manifest;
use crate::table::Frame;

/// One finished run.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a>(&'a RunRecord);

impl<'a> Run<'a> {
    /// Its point of the sweep, from 0.
    pub fn point(&self) -> usize {
        self.0.key.point
    }

    /// Its replication, from 1.
    pub fn replication(&self) -> u64 {
        self.0.key.replication
    }

    /// What it measured.
    pub fn metrics(&self) -> &'a Metrics {
        &self.0.metrics
    }
}

/// A metric's mean over the replications in which it exists.
#[derive(Clone, Copy, Debug)]
pub struct Estimate(pub(crate) Summary);

impl Estimate {
    /// How many replications had a value.
    pub fn count(&self) -> usize {
        self.0.n
    }

    /// Their mean.
    pub fn mean(&self) -> f64 {
        self.0.mean
    }

    /// Their standard deviation, if there are two or more.
    pub fn sd(&self) -> Option<f64> {
        self.0.sd
    }

    /// The 95% confidence interval of the mean by Student's t, if there are two or more.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.0.interval.map(|interval| (interval.low, interval.high))
    }
}

/// Every run of an experiment.
#[derive(Clone, Debug)]
pub struct Results {
    pub(crate) outline: Outline,
    /// By point, then replication.
    pub(crate) records: Vec<RunRecord>,
    /// How many stored runs were found damaged, and so were done again.
    pub(crate) mended: usize,
    pub(crate) logs: Logs,
}

/// Where the logs of some results are.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) enum Logs {
    Dropped,
    /// In the order of the outline's.
    Kept(#[serde(with = "crate::table::Frames")] Vec<Frame>),
    InFolder(PathBuf),
}

impl Logs {
    pub(crate) fn in_folder(folder: &Path) -> Self {
        Self::InFolder(std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned()))
    }
}

impl Results {
    pub(crate) fn new(outline: Outline, mut records: Vec<RunRecord>) -> Self {
        records.retain(|record| outline.holds(record.key));
        records.sort_by_key(|record| record.key);
        records.dedup_by_key(|record| record.key);
        Self { outline, records, mended: 0, logs: Logs::Dropped }
    }

    /// Reads a folder that `stratosim run` or [`Experiment::run_into`](crate::Experiment::run_into) wrote.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let manifest = Manifest::read(folder)?;
        if manifest.command != "run" {
            let error = Error::input(format!(
                "it holds the output of `stratosim {}`, not of `stratosim run`",
                manifest.command
            ));
            return Err(error.in_file(folder));
        }
        let damaged = |cause| {
            Error::input(format!("it is damaged: {cause}"))
                .in_file(&folder.join("manifest.json"))
                .with_help("run the scenario again")
        };
        let outline: Outline =
            serde_json::from_value(manifest.details.into()).map_err(|cause| damaged(cause.to_string()))?;
        let sound_shard = outline.shard.is_none_or(|shard| (1..=shard.count).contains(&shard.index));
        if !sound_shard || outline.points.iter().any(|labels| labels.len() != outline.axes.len()) {
            return Err(damaged("its axes, points and shard disagree".to_owned()));
        }
        let stored = journal::read(&folder.join(journal::FILE))?;
        let results = Self { logs: Logs::in_folder(folder), ..Self::new(outline, stored.records) };
        let (found, wanted) = (results.records.len() as u64, results.outline.run_count());
        if found < wanted && stored.damaged > 0 {
            let error = Error::input(format!("it is damaged: only {found} of its {wanted} runs can be trusted"));
            return Err(error
                .in_file(&folder.join(journal::FILE))
                .with_help("run the same command again: it does the others afresh"));
        }
        if found < wanted {
            let error = Error::input(format!("only {found} of its {wanted} runs have finished")).in_file(folder);
            return Err(error.with_help("run the same command again: it goes on from there"));
        }
        Ok(results)
    }

    /// The names of the sweep's axes.
    pub fn axes(&self) -> &[String] {
        &self.outline.axes
    }

    /// Each point's value on each axis.
    pub fn points(&self) -> &[Vec<String>] {
        &self.outline.points
    }

    /// By point, then replication.
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.records.iter().map(Run)
    }

    /// A metric over the replications of a point, or `None` if it exists in none of them.
    pub fn estimate(&self, point: usize, workload: &str, metric: &str) -> Option<Estimate> {
        self.summary(point, workload, MetricId::named(metric).ok()?).map(Estimate)
    }

    pub(crate) fn at(&self, point: usize) -> &[RunRecord] {
        let before = |point: usize| self.records.partition_point(|record| record.key.point < point);
        &self.records[before(point)..before(point.saturating_add(1))]
    }

    pub(crate) fn summary(&self, point: usize, workload: &str, metric: MetricId) -> Option<Summary> {
        Summary::of(&Vec::from_iter(self.at(point).iter().filter_map(|record| record.metrics.value(workload, metric))))
    }

    pub(crate) fn describe(&self, point: usize) -> String {
        describe_point(&self.outline.axes, &self.outline.points[point])
    }
}
