//! The finished jobs that are learnt from.

use super::Offer;
use crate::learn::Feature;

/// A job that finished well.
#[derive(Clone, Debug)]
pub(crate) struct PastRun {
    pub(crate) project: usize,
    pub(crate) offer: usize,
    pub(crate) runtime_s: f64,
    pub(crate) known: Vec<f64>,
    /// NaN where the cell was empty.
    pub(crate) measured: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct RunHistory {
    /// Those on sale, and then any others that a run used.
    pub(crate) offers: Vec<Offer>,
    pub(crate) projects: Vec<String>,
    /// The columns that are known before a job runs.
    pub(crate) known: Vec<Feature>,
    /// The columns that are known only after.
    pub(crate) measured: Vec<String>,
    /// The oldest first.
    pub(crate) runs: Vec<PastRun>,
}

/// How a measured column changes from one offer to another, told by its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scaling {
    CpuSeconds,
    Cpus,
    Seconds,
    Fixed,
}

impl Scaling {
    pub(super) fn of(name: &str) -> Self {
        match crate::table::folded(name).as_str() {
            "cput" | "cputs" | "cputime" | "cputimes" | "totalcpu" => Self::CpuSeconds,
            "ncpus" | "cpusused" => Self::Cpus,
            _ if name.ends_with("_s") => Self::Seconds,
            _ => Self::Fixed,
        }
    }
}
