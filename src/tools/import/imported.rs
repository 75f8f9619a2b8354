//! What an import found in a log.

use super::cluster::Cluster;
use super::fit::FittedWorkload;
use crate::formats::JobLog;
use crate::units::Time;

pub(crate) struct Imported {
    pub(crate) log: JobLog,
    pub(crate) cluster: Cluster,
    pub(crate) fitted: Vec<FittedWorkload>,
    pub(crate) cpu_hours: f64,
    pub(crate) users: usize,
    /// From the first submission to the last.
    pub(crate) span: Time,
    pub(crate) warnings: Vec<String>,
}
