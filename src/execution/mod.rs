//! The one owner of starting and stopping tasks. It holds the cluster, the live jobs and their groups.
//!
//! A manager asks it to start tasks, the event loop asks it to stop them, and both hear what followed as [`Change`]s.

mod admission;
mod dependencies;
mod groups;
mod ids;
mod job;
mod jobs;
mod lineage;
mod machines;
mod refusal;
mod stages;
mod start;
mod state;
mod stop;
mod tiles;

pub(crate) use ids::{JobId, JobMap};
pub(crate) use job::{Job, JobRecord, JobState, Outcome, WaitCause};
pub(crate) use jobs::{Jobs, Waiting};
pub(crate) use refusal::Refusal;
pub(crate) use state::{Change, Execution, StopCause, Tracking};
