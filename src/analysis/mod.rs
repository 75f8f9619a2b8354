//! What results say: comparisons, warnings and pages. Nothing here simulates.

mod compare;
mod grid;
mod groups;
mod measure;
mod page;
mod pools;
mod replay;
mod requirements;
mod verdicts;
mod work_done;

pub(crate) use compare::Comparison;
pub use compare::{Best, PairedComparison};
pub(crate) use measure::two_figures;
pub(crate) use page::{ReportOptions, redraw};
pub(crate) use work_done::{UNFINISHED, WorkDone, WorkRecord, allows};
