//! A checked workflow plan.

use std::collections::BTreeSet;

use super::machine::MachineType;
use super::settings::{PrimarySettings, TransientSettings};
use super::work::Work;
use crate::plan::Search;
use crate::scenario::{Loader, Origin};
use crate::units::Time;

pub(super) struct Workflow {
    pub(super) works: Vec<Work>,
    /// For each stage: the last that reads it, or past the end for a result.
    pub(super) last_reader: Vec<usize>,
    /// Whether the tasks are ours to size.
    pub(super) is_tiled: bool,
    pub(super) machines: Vec<MachineType>,
    pub(super) primary: PrimarySettings,
    pub(super) transient: TransientSettings,
    pub(super) pinned_sync: Option<BTreeSet<usize>>,
    pub(super) deadline: Time,
    pub(super) overrun: f64,
    pub(super) miss_probability: f64,
    pub(super) start: Option<String>,
    pub(super) seed: u64,
    /// With the plan's seed and replications, and no requirement yet.
    pub(super) search: Search,
    pub(super) loader: Loader,
    /// The plan's file, to which the scenarios that are made belong.
    pub(super) origin: Origin,
}
