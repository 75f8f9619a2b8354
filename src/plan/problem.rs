//! What a kind of plan must provide.

use schemars::{Schema, SchemaGenerator};

use super::answer::Answer;
use super::common::{Common, Progress};
use crate::error::Result;
use crate::scenario::Node;
use crate::store::Folder;

/// A checked plan of one kind.
pub(super) trait Problem: Send + Sync {
    /// How much work it means, to follow "and means".
    fn describe(&self) -> String;

    /// Writes its own files; plan.json and the report are written from the answer.
    fn solve(&self, folder: &Folder, progress: Progress<'_>) -> Result<Answer>;
}

/// How one `kind` is read.
pub(super) struct PlanKind {
    pub(super) name: &'static str,
    /// Its keys whose text names a file, beyond those that do in a scenario.
    pub(super) path_keys: &'static [&'static str],
    /// `plan` has no common keys, and its paths are resolved. An error's key is found in it.
    pub(super) check: fn(plan: &Node, common: &Common) -> Result<Box<dyn Problem>>,
    pub(super) schema: fn(&mut SchemaGenerator) -> Schema,
}
