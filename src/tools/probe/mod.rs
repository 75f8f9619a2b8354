//! `probe`: times a real command on growing volumes of a corpus and on each unit size, then on random samples.

mod bench;
mod command;
mod findings;
mod page;
mod timing;

use std::path::Path;
use std::time::Instant;

pub(crate) use command::UserCommand;
pub(crate) use findings::{Findings, unit_name};
use serde_json::{Map, json};

pub(crate) use self::bench::Settings;
use self::bench::{Bench, volume};
use self::timing::{Probe, UNPACKED};
use crate::engine::Seed;
use crate::error::{Error, Result};
use crate::formats::corpus::{Corpus, Member};
use crate::store::{Claim, Folder, hash_bytes};

const SCRATCH: &str = ".probe-files";
/// The rest of the budget is for the samples.
const LADDER_SHARE: f64 = 0.65;
/// A volume is large enough once a run takes this many times as long as one on the smallest file.
const OVER_START_UP: f64 = 10.0;
const SAMPLES: usize = 3;
/// Each sample is timed whole, and at a half, a quarter and an eighth.
const HALVINGS: u32 = 4;
/// Measures, and writes the folder. `tell` hears the volume and the unit size of each probe as it begins.
pub(crate) fn probe(
    corpus: &Corpus,
    command: &UserCommand,
    settings: &Settings,
    (out, overwrite): (&Path, bool),
    tell: &dyn Fn(u64, u64),
) -> Result<Findings> {
    let started = Instant::now();
    let files = Vec::from_iter(corpus.files.iter().filter(|file| file.bytes > 0));
    if files.len() < findings::FEWEST_VOLUMES {
        let error = Error::input("too few measurements could be made: fewer than three files hold anything");
        return Err(error.in_file(&corpus.root).with_help("name a folder of many files"));
    }
    corpus.check_apart_from(out)?;
    let asked = json!({ "command": command.to_string(), "files": corpus.files.len(), "bytes": corpus.bytes() });
    let fingerprint = hash_bytes(asked.to_string());
    let claim = Claim { command: "probe", fingerprint, details: Map::from_iter([("probe".to_owned(), asked)]) };
    let folder = Folder::claim(out, &claim, overwrite)?;
    findings::reserve(&folder)?;
    folder.remove(SCRATCH)?;
    let bench = Bench { corpus, command, settings, scratch: folder.subfolder(SCRATCH)?, started, tell };
    let measured = measure(&bench, files);
    folder.remove(SCRATCH)?;
    let findings = measured?;
    findings.write(&folder, command)?;
    findings.check_enough().map(|()| findings)
}

fn measure(bench: &Bench, mut files: Vec<&Member>) -> Result<Findings> {
    let sets = climb(bench, &files)?;
    let mut findings = Findings::of(sets, bench.settings.tolerance, bench.corpus.bytes()).ok_or_else(|| {
        Error::input(format!("`{}` did not finish its runs on the smallest file within the budget", bench.command))
            .with_help("if it does not hang, raise --budget")
    })?;
    Seed { seed: bench.settings.seed, replication: 1 }.stream("probe", "samples").shuffle(&mut files);
    // The samples share no file.
    for (sample, share) in (1..).zip(files.chunks(files.len().div_ceil(SAMPLES))) {
        let most = findings.largest_volume().min(volume(share));
        let mut subsets = Vec::from_iter((0..HALVINGS).rev().map(|halvings| leading(share, most >> halvings)));
        subsets.dedup_by_key(|subset| subset.len());
        for subset in subsets {
            let Some(probe) = bench.probe(subset, findings.unit_bytes)? else { return Ok(findings) };
            findings.probes.push(Probe { sample: Some(sample), ..probe });
        }
    }
    Ok(findings)
}

/// A set of probes for each volume, one for each unit size. It begins with the smallest file alone.
fn climb(bench: &Bench, files: &[&Member]) -> Result<Vec<Vec<Probe>>> {
    let settings = bench.settings;
    let smallest = Vec::from_iter(files.iter().copied().min_by_key(|file| file.bytes));
    let Some(first) = bench.probe(&smallest, UNPACKED)? else { return Ok(Vec::new()) };
    let (start_up, mut wanted) =
        (first.typical(), first.bytes.max(volume(files) / files.len() as u64).saturating_mul(4));
    let mut sets = vec![vec![first]];
    loop {
        let (began, subset) = (Instant::now(), leading(files, wanted.min(settings.most_bytes)));
        let mut set = Vec::new();
        for unit in unit_sizes(settings, files, volume(subset)) {
            // A set that the budget cut short would favour the units that came first.
            let Some(probe) = bench.probe(subset, unit)? else { return Ok(sets) };
            set.push(probe);
        }
        let fastest = set.iter().map(Probe::typical).fold(f64::INFINITY, f64::min);
        let is_settled =
            fastest >= OVER_START_UP * start_up && set.iter().all(|probe| probe.spread() <= settings.tolerance);
        sets.push(set);
        let left = settings.budget.mul_f64(LADDER_SHARE).saturating_sub(bench.started.elapsed());
        // A larger volume may bring one more unit size, hence the margin.
        let affordable = left.as_secs_f64() / began.elapsed().as_secs_f64() / 1.3;
        let growth = affordable.min(if fastest < 2.0 * start_up { 10.0 } else { 4.0 });
        if is_settled || growth < 1.5 || subset.len() == files.len() || wanted >= settings.most_bytes {
            return Ok(sets);
        }
        wanted = (volume(subset) as f64 * growth) as u64;
    }
}

/// The fewest of the first files that reach `bytes`, and at least one.
fn leading<'a, 'b>(files: &'a [&'b Member], bytes: u64) -> &'a [&'b Member] {
    let mut total = 0;
    let last = files.iter().position(|file| {
        total += file.bytes;
        total >= bytes
    });
    last.map_or(files, |last| &files[..=last])
}

/// The files as they are, then each size up to the first that holds the whole volume.
fn unit_sizes(settings: &Settings, files: &[&Member], bytes: u64) -> Vec<u64> {
    let mut sizes = settings.units.clone();
    if sizes.is_empty() {
        let mean_file = volume(files) / files.len() as u64;
        sizes.extend((3..=15).map(|power| 10u64.pow(power)).filter(|size| *size / 2 >= mean_file));
    }
    sizes.push(UNPACKED);
    sizes.sort_unstable();
    sizes.dedup();
    sizes.truncate(sizes.partition_point(|size| *size < bytes) + 1);
    sizes
}
