//! Stages: jobs that run in order, whose outputs live on the machines that made or read them.

mod settings;
mod spec;

pub(super) use settings::{StageSettings, check_stages};
pub(crate) use spec::{Read, StageSpec};
