//! The times of a command on one set of files.

use crate::stats::{Summary, median};

/// The unit size that stands for the files as they are.
pub(super) const UNPACKED: u64 = 0;

/// The repeated runs on one set of files, packed to one unit size.
#[derive(Clone, Debug)]
pub(super) struct Probe {
    pub(super) bytes: u64,
    pub(super) unit_bytes: u64,
    pub(super) files: usize,
    /// From 1, for a random sample.
    pub(super) sample: Option<usize>,
    pub(super) seconds: Vec<f64>,
}

impl Probe {
    pub(super) fn typical(&self) -> f64 {
        median(self.seconds.iter().copied()).unwrap_or_default()
    }

    /// The standard deviation as a share of the mean.
    pub(super) fn spread(&self) -> f64 {
        Summary::of(&self.seconds).and_then(|times| Some(times.sd? / times.mean)).unwrap_or(f64::INFINITY)
    }
}
