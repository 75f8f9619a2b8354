//! A log that has been read, and the options for reading one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tally::Tally;
use crate::units::{Bytes, Cpus, Gpus, Time};
use crate::workload::trace::TraceJob;

/// What stands for the largest machine's memory, in the traces that give memory only as a share of it.
pub(crate) const NOMINAL_MEMORY: Bytes = Bytes(100 * Bytes::GIB.0);

/// The limit of a job that had none, so that a scheduler does not know its length. Slurm too plans with a year.
pub(crate) const UNLIMITED: Time = Time::from_secs(365 * 86_400);

/// The format of a job log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LogFormat {
    /// Stratosim's own table, with `submit_s` and `runtime_s`.
    Csv,
    /// The Standard Workload Format of the Parallel Workloads Archive.
    Swf,
    /// Slurm's `sacct -P`, `sacct -p` or `sacct --json`.
    #[serde(alias = "slurm")]
    #[value(alias = "slurm")]
    Sacct,
    /// PBS and Torque accounting records.
    #[serde(alias = "torque")]
    #[value(alias = "torque")]
    Pbs,
    /// Google's 2011 `task_events` and `machine_events`.
    Google,
    /// Alibaba's 2017 `batch_task`, and its 2023 GPU pods and nodes.
    Alibaba,
    /// A Batsim workload with delay profiles.
    Batsim,
    /// Alibaba's 2018 `batch_task`, whose tasks wait for each other.
    #[serde(rename = "alibaba-2018")]
    #[value(name = "alibaba-2018")]
    Alibaba2018,
    /// A workflow instance of WfCommons.
    Wfcommons,
}

impl LogFormat {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Csv => "Stratosim CSV",
            Self::Swf => "SWF",
            Self::Sacct => "Slurm sacct",
            Self::Pbs => "PBS or Torque",
            Self::Google => "Google 2011",
            Self::Alibaba => "Alibaba",
            Self::Batsim => "Batsim",
            Self::Alibaba2018 => "Alibaba 2018",
            Self::Wfcommons => "WfCommons",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LogOptions {
    /// Told from the content when it is `None`.
    pub(crate) format: Option<LogFormat>,
    /// The columns of an sacct export with no header. Each may itself be a list with commas.
    pub(crate) columns: Vec<String>,
    /// `OURS=THEIRS` for the columns of a table with names of its own. Each may itself be a list with commas.
    pub(crate) map: Vec<String>,
    /// Makes a malformed row an error.
    pub(crate) strict: bool,
    /// Reads the log as a record of what happened: no job outruns its limit, and all that SWF measured is kept.
    pub(crate) as_recorded: bool,
}

/// What an accounting log measured of a job, beyond what a replay needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Measured {
    pub(crate) name: Option<Arc<str>>,
    /// How it ended, in the log's words.
    pub(crate) outcome: Option<Arc<str>>,
    /// PBS's `cput`, or sacct's `TotalCPU`.
    pub(crate) cpu_time: Option<Time>,
    pub(crate) memory: Option<Bytes>,
    pub(crate) virtual_memory: Option<Bytes>,
    /// Of the whole job.
    pub(crate) cpus: Option<u32>,
    /// SWF's, which stands beside its partition.
    pub(crate) queue: Option<Arc<str>>,
    /// Whether it had its nodes to itself.
    pub(crate) is_exclusive: bool,
    /// Whether it had not ended when the log was exported.
    pub(crate) is_running: bool,
}

/// Machines that are alike, as far as a file describes them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MachineGroup {
    pub(crate) partitions: Vec<String>,
    pub(crate) gpus: Option<Gpus>,
    pub(crate) cpus: Option<Cpus>,
    pub(crate) memory: Option<Bytes>,
    /// Their features, and the models of their GPUs.
    pub(crate) labels: Vec<String>,
    pub(crate) count: u64,
}

#[derive(Debug)]
pub(crate) struct JobLog {
    pub(crate) format: LogFormat,
    /// At least one, in order of submission.
    pub(crate) jobs: Vec<TraceJob>,
    /// One for each job, or none if the format measures nothing.
    pub(crate) measured: Vec<Measured>,
    pub(crate) tally: Tally,
    /// What time 0 is on the log's own clock, if it has dates.
    pub(crate) start: Option<Timestamp>,
    /// Whether that clock is known to be UTC, whatever the site's zone.
    pub(crate) is_in_utc: bool,
    /// The cluster, if the files describe it.
    pub(crate) machines: Vec<MachineGroup>,
    /// How many different hosts the jobs ran on: by partition for sacct, and under "" for PBS.
    pub(crate) hosts: BTreeMap<String, u64>,
    /// The names of some of those hosts, and of the clusters that sacct gave.
    pub(crate) host_names: Vec<String>,
    pub(crate) clusters: BTreeSet<String>,
    /// The jobs that had not ended when the log was exported. Those of sacct are among `jobs`.
    pub(crate) still_running: u64,
    pub(crate) still_pending: u64,
    pub(super) notes: Vec<String>,
}

impl JobLog {
    /// Gives each task of an exclusive job at least these CPUs, which stands in for having a node to itself.
    pub(crate) fn widen_exclusive_jobs(&mut self, largest_node: Cpus) {
        for (job, _) in self.jobs.iter_mut().zip(&self.measured).filter(|(_, measured)| measured.is_exclusive) {
            job.cpus = job.cpus.max(Some(largest_node));
        }
    }

    /// One line on what was left out, if anything was.
    pub(crate) fn warning(&self) -> Option<String> {
        let parts: Vec<String> = self.tally.summary().into_iter().chain(self.notes.iter().cloned()).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}
