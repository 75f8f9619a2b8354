//! `compare`: which label of one axis does best, and how sure that is.

mod files;
mod page;
mod pairs;
mod regret;
mod sentences;

pub(crate) use pairs::{Best, Comparison};
