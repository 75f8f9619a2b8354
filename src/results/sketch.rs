//! A small picture of one run, kept whatever the logs, from which the report draws its charts over time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::metrics::GroupWaits;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Sketch {
    pub(crate) periods: Vec<Period>,
    pub(crate) pools: Vec<String>,
    /// Each signal of a grid that changes over time: `carbon` or `price`, and the first pool that has it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) grids: Vec<(String, String)>,
    /// A percent of the counted jobs, and the wait in seconds that they did not exceed.
    pub(crate) wait_percentiles: Vec<(f64, f64)>,
    /// The same for each workload by name, if there are several but not very many.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) wait_percentiles_of: BTreeMap<String, Vec<(f64, f64)>>,
    /// Every job, if there are few.
    pub(crate) jobs: Vec<Bar>,
    pub(crate) gantt: Gantt,
    /// The first quotas, each once for every thing that it caps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) quotas: Vec<QuotaCap>,
    /// The waits by priority and by account, where jobs differ in those and `output.by` does not ask for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) groups: Vec<GroupWaits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) recorded: Option<RecordedWaits>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct QuotaCap {
    pub(crate) name: String,
    /// Such as `GPUs`.
    pub(crate) of: String,
    /// Whether each user or account has its own, so that its use is that of the busiest.
    pub(crate) each: bool,
    pub(crate) cap: f64,
}

/// Of the jobs that started, and whose wait a log recorded. Waits are in seconds, the recorded one first.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct RecordedWaits {
    /// A percent of the jobs, and the two waits that they did not exceed.
    pub(crate) percentiles: Vec<(f64, f64, f64)>,
    /// Jobs spread evenly over the run.
    pub(crate) sample: Vec<(f32, f32)>,
}

/// The first tasks on the first machines.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Gantt {
    pub(crate) rows: Vec<MachineRow>,
    pub(crate) whole_run: bool,
    pub(crate) all_machines: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct MachineRow {
    pub(crate) pool: String,
    pub(crate) machine: u32,
    /// In order of start.
    pub(crate) tasks: Vec<TaskBar>,
}

/// Like tasks of one job that ran together on one machine.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct TaskBar {
    pub(crate) workload: String,
    pub(crate) start_s: f64,
    pub(crate) end_s: f64,
    /// Of the machine's CPUs.
    pub(crate) share: f64,
    pub(crate) ended_by: String,
}

/// The means over one stretch of a run, and the state at its end. Shares are empty during the warm-up.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Period {
    pub(crate) start_s: f64,
    pub(crate) end_s: f64,
    pub(crate) cpu_utilization: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gpu_utilization: Option<f64>,
    pub(crate) cpu_locked: Option<f64>,
    /// Those with a task that has not started.
    pub(crate) jobs_waiting: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) jobs_deferred: Option<f64>,
    pub(crate) arrivals: u64,
    /// So far.
    pub(crate) cost: Option<f64>,
    /// In a run that switches: each kind of manager, and about what share of the period it was in force.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) kinds: Vec<(String, f64)>,
    /// For each pool: its machines that are booting or up, and its market's price.
    pub(crate) pools: Vec<(u64, Option<f64>)>,
    /// The mean of those machines, unless it is the same.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) mean_machines: Vec<f64>,
    /// For each pool, where there are a few: the share of its CPUs that were in use.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) pool_utilization: Vec<Option<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) power: Option<PowerPeriod>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) commitments: Option<CommitmentPeriod>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sharing: Option<SharingPeriod>,
}

impl Period {
    pub(crate) fn machines_in(&self, pool: usize) -> Option<f64> {
        self.mean_machines.get(pool).copied().or(self.pools.get(pool).map(|(machines, _)| *machines as f64))
    }
}

/// How a shared cluster stands at the end of a period.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct SharingPeriod {
    /// For each of the sketch's `quotas`.
    pub(crate) quota_use: Vec<f64>,
    /// So far.
    pub(crate) preemptions: u64,
    /// For want of demand, of the right pool, of enough in one place, of CPUs or memory, and though a task would fit.
    pub(crate) idle_gpus: Vec<f64>,
}

/// The means of power over a period, and its totals so far.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct PowerPeriod {
    pub(crate) kilowatts: f64,
    pub(crate) carbon_kg: Option<f64>,
    pub(crate) energy_cost: Option<f64>,
    /// For each of the sketch's `grids`.
    pub(crate) grids: Vec<f64>,
}

/// Money an hour at list price, as means over a period.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct CommitmentPeriod {
    /// Of the pools that some commitment is for.
    pub(crate) used: f64,
    /// What the commitments could cover.
    pub(crate) allowance: f64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Bar {
    pub(crate) workload: String,
    pub(crate) job: String,
    pub(crate) submit_s: f64,
    /// Until when it was held behind other jobs, if it was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) held_until_s: Option<f64>,
    pub(crate) start_s: Option<f64>,
    pub(crate) end_s: Option<f64>,
    pub(crate) state: String,
    /// Whether any of its tasks was stopped and started again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_breaks: bool,
}
