//! `compare`: which label of one axis does best, and how sure that is.

mod files;
mod outcome;
mod page;
mod pairs;
mod regret;
mod sentences;

pub use outcome::PairedComparison;
pub use pairs::Best;
pub(crate) use pairs::Comparison;
