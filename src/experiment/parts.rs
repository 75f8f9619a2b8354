//! Each run's own part of each log, which resuming and merging need. A checksum stands beside each.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::results::RunKey;
use crate::scenario::Log;
use crate::store::hash_file;

/// Their subfolder.
pub(super) const PARTS: &str = "parts";

pub(super) struct Part(PathBuf);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Condition {
    Sound,
    /// It has no checksum, as in a folder of the first release, and is taken on trust.
    Unchecked,
    Missing,
    Damaged,
}

impl Condition {
    pub(super) fn is_usable(self) -> bool {
        matches!(self, Self::Sound | Self::Unchecked)
    }
}

impl Part {
    pub(super) fn of_log(folder: &Path, log: Log, key: RunKey) -> Self {
        Self::named(folder, log.name(), key)
    }

    pub(super) fn of_dataset(folder: &Path, key: RunKey) -> Self {
        Self::named(folder, "rows", key)
    }

    fn named(folder: &Path, table: &str, key: RunKey) -> Self {
        Self(folder.join(PARTS).join(format!("{}-{}.{table}", key.point + 1, key.replication)))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    fn checksum_file(&self) -> PathBuf {
        self.0.with_added_extension("sha256")
    }

    /// A checksum that a crash cuts short only costs the run, so it is not worth a wait for the disk.
    pub(super) fn write_checksum(&self) -> Result<()> {
        let file = self.checksum_file();
        fs::write(&file, hash_file(&self.0)?).map_err(|cause| Error::writing(&file, &cause))
    }

    pub(super) fn condition(&self) -> Condition {
        if !self.0.is_file() {
            return Condition::Missing;
        }
        match fs::read(self.checksum_file()) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Condition::Unchecked,
            Ok(kept) if hash_file(&self.0).is_ok_and(|found| found.as_bytes() == kept) => Condition::Sound,
            _ => Condition::Damaged,
        }
    }

    /// Its condition, for a command that holds its folder. One with no checksum gets one.
    pub(super) fn take_over(&self) -> Result<Condition> {
        let condition = self.condition();
        if condition == Condition::Unchecked {
            self.write_checksum()?;
        }
        Ok(condition)
    }

    /// Refuses a shard's part that cannot be merged.
    pub(super) fn check_for_merging(&self) -> Result<()> {
        let why = match self.condition() {
            Condition::Sound | Condition::Unchecked => return Ok(()),
            Condition::Missing => "it is missing, so its shard is unfinished",
            Condition::Damaged => "it is damaged: it does not match its checksum",
        };
        Err(Error::input(why).in_file(&self.0).with_help("run that shard's command again: it goes on from there"))
    }
}
