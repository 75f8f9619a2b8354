//! What a workload shares with the rest of its scenario.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::ZonedDateTime;

use super::think::Think;
use super::trace::{FxIndexSet, Trace};
use crate::error::Result;
use crate::stats::distribution::ReadColumn;
use crate::units::{PoolSetId, Time};

/// The users of a scenario, numbered in order of appearance.
#[derive(Default)]
pub(crate) struct Users(FxIndexSet<Arc<str>>);

impl Users {
    pub(super) fn id(&mut self, name: &str) -> u32 {
        self.0.get_index_of(name).unwrap_or_else(|| self.0.insert_full(name.into()).0) as u32
    }

    pub(crate) fn name(&self, id: u32) -> &str {
        &self.0[id as usize]
    }
}

/// Which log a workload wants, and how it is to be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TraceRequest {
    pub(crate) files: Vec<PathBuf>,
    pub(crate) format: Option<String>,
    pub(crate) columns: Option<String>,
    pub(crate) map: Vec<String>,
    pub(crate) strict: bool,
    pub(crate) partition: Option<String>,
}

/// What a workload needs from the rest of its scenario.
pub(crate) struct Context<'a> {
    pub(crate) duration: Option<Time>,
    pub(crate) start: Option<&'a ZonedDateTime>,
    pub(crate) think: Think,
    /// Whether the manager starts every job as a gang.
    pub(crate) gangs: bool,
    pub(crate) users: &'a mut Users,
    pub(crate) pool_set: &'a mut dyn FnMut(&[&str]) -> Result<PoolSetId>,
    pub(crate) read_column: ReadColumn<'a>,
    pub(crate) read_trace: &'a dyn Fn(&TraceRequest) -> Result<Arc<Trace>>,
}
