//! Lays out copies of some files at one unit size, and times the command on them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Probe, UNPACKED, UserCommand};
use crate::error::{Error, Result};
use crate::formats::corpus::{Corpus, Member};
use crate::tools::pack::Packing;
use crate::units::Bytes;

const RUNS: usize = 5;
/// An unstable probe is run on up to this many times, and judged on its last runs.
const MOST_RUNS: usize = 10;

pub(crate) struct Settings {
    pub(crate) budget: Duration,
    pub(crate) most_bytes: u64,
    /// Empty for powers of ten.
    pub(crate) units: Vec<u64>,
    pub(crate) separator: bool,
    /// The largest standard deviation of a stable probe, as a share of its mean.
    pub(crate) tolerance: f64,
    pub(crate) seed: u64,
}

pub(super) fn volume(files: &[&Member]) -> u64 {
    files.iter().map(|file| file.bytes).sum()
}

pub(super) struct Bench<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) command: &'a UserCommand,
    pub(super) settings: &'a Settings,
    pub(super) scratch: PathBuf,
    pub(super) started: Instant,
    pub(super) tell: &'a dyn Fn(u64, u64),
}

impl Bench<'_> {
    /// `None` if the budget ran out.
    pub(super) fn probe(&self, files: &[&Member], unit_bytes: u64) -> Result<Option<Probe>> {
        let (bytes, deadline) = (volume(files), self.started + self.settings.budget);
        (self.tell)(bytes, unit_bytes);
        let Some(copies) = self.lay_out(files, unit_bytes, deadline)? else { return Ok(None) };
        let mut probe = Probe { bytes, unit_bytes, files: copies.len(), sample: None, seconds: Vec::new() };
        for _ in 0..MOST_RUNS {
            let Some(taken) = self.command.time(&copies, &self.scratch.join("stderr"), deadline)? else { break };
            if probe.seconds.len() == RUNS {
                probe.seconds.remove(0);
            }
            probe.seconds.push(taken.as_secs_f64());
            if probe.seconds.len() == RUNS && probe.spread() <= self.settings.tolerance {
                break;
            }
        }
        Ok((probe.seconds.len() == RUNS).then_some(probe))
    }

    /// Even unpacked files are copied, so that a command which writes to its input cannot harm the corpus.
    fn lay_out(&self, files: &[&Member], unit: u64, deadline: Instant) -> Result<Option<Vec<PathBuf>>> {
        let folder = self.scratch.join("files");
        let cleared = if folder.exists() { fs::remove_dir_all(&folder) } else { Ok(()) };
        // Absolute, so that no name can be taken for an option.
        let made = cleared.and_then(|()| fs::create_dir(&folder)).and_then(|()| std::path::absolute(&folder));
        let folder = made.map_err(|cause| Error::writing(&folder, &cause))?;
        let separator = self.settings.separator;
        let packs = match unit {
            UNPACKED => files.iter().map(|file| vec![*file]).collect(),
            _ => Packing { unit: Bytes(unit), descending: false, separator }.arrange(files.iter().copied()),
        };
        let (mut buffer, mut paths) = (vec![0; 1 << 16], Vec::new());
        for (number, members) in packs.iter().enumerate() {
            let path = folder.join(number.to_string()).with_extension(members[0].path.extension().unwrap_or_default());
            let failed = |cause| Error::writing(&path, &cause);
            let mut copy = BufWriter::new(File::create(&path).map_err(failed)?);
            for (place, member) in members.iter().enumerate() {
                if Instant::now() >= deadline {
                    return Ok(None);
                }
                if separator && place > 0 {
                    copy.write_all(b"\n").map_err(failed)?;
                }
                self.corpus.read(member, &mut buffer, |bytes| copy.write_all(bytes).map_err(failed))?;
            }
            copy.flush().map_err(failed)?;
            paths.push(path);
        }
        Ok(Some(paths))
    }
}
