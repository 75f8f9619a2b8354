//! What every kind of plan has.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::scenario::{Inputs, Loader};

/// Hears how many candidates are judged, and how many there are so far.
pub(super) type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// The keys that every plan may have.
#[derive(Deserialize, JsonSchema)]
pub(super) struct CommonSettings {
    /// Decides every draw; default 1.
    pub(super) seed: Option<u64>,
    /// How often each candidate is run; default 200, or as many as the risk limit needs.
    pub(super) replications: Option<u64>,
}

/// What every kind of plan is given.
#[derive(Clone)]
pub(super) struct Common {
    pub(super) seed: Option<u64>,
    pub(super) replications: Option<u64>,
    /// Reads each file once. What is read through it is part of the results folder's fingerprint.
    pub(super) inputs: Arc<Inputs>,
    /// For the scenarios that the planner makes.
    pub(super) loader: Loader,
    /// The `--set`s that name a key of a scenario, where the plan has a `scenario`.
    pub(super) scenario_overrides: Vec<String>,
}
