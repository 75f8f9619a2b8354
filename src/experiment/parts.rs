//! Each run's own part of each log, which resuming and merging need.

use std::path::{Path, PathBuf};

use crate::results::RunKey;
use crate::scenario::Log;

/// Their subfolder.
pub(super) const PARTS: &str = "parts";

pub(super) fn part(folder: &Path, log: Log, key: RunKey) -> PathBuf {
    folder.join(PARTS).join(format!("{}-{}.{}", key.point + 1, key.replication, log.name()))
}
