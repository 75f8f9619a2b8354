//! The switching manager's side of a run: what a selector sees, what it aims at, and who it can be.

pub(crate) mod features;
mod history;
mod objective;
mod selector;

pub(crate) use features::OF_CELL;
pub(crate) use history::History;
pub(crate) use objective::Objective;
pub use selector::{Choice, Decision, Selector};
pub(crate) use selector::{Labelling, Program, Selection, SelectorBox};
