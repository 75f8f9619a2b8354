//! What an import found in a log.

use std::collections::BTreeSet;

use super::cluster::Cluster;
use super::fit::FittedWorkload;
use super::usage;
use crate::formats::{JobLog, Window};
use crate::units::Time;
use crate::workload::trace::TraceJob;

pub(crate) struct Imported {
    /// With only the jobs of the window, if there is one.
    pub(crate) log: JobLog,
    pub(crate) window: Option<Window>,
    pub(crate) cluster: Cluster,
    pub(crate) fitted: Vec<FittedWorkload>,
    /// Of the log before it was cut.
    pub(crate) whole: Totals,
    pub(crate) replayed: Totals,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Totals {
    pub(crate) jobs: usize,
    pub(crate) cpu_hours: f64,
    pub(crate) users: usize,
    /// From the first submission to the last.
    pub(crate) span: Time,
}

impl Totals {
    pub(super) fn of(jobs: &[TraceJob]) -> Self {
        Self {
            jobs: jobs.len(),
            cpu_hours: jobs.iter().map(usage::cpu_hours).sum(),
            users: jobs.iter().filter_map(|job| job.user.as_deref()).collect::<BTreeSet<_>>().len(),
            span: usage::span(jobs),
        }
    }
}
