//! Measured runs of a command or a job.

use std::path::Path;

use crate::error::{Error, Result};
use crate::forecast::LEAST_VOLUMES;
use crate::table::Reader;

/// The current row's number in `column`, which must be above 0.
fn positive(table: &Reader, column: usize) -> Result<f64> {
    let refusal = || table.error(format!("`{}` must be a number above 0", table.header()[column]));
    let number = table.number(column)?.filter(|number| *number > 0.0 && number.is_finite());
    number.ok_or_else(|| refusal().with_help("correct the row, or remove it"))
}

/// The bytes and seconds of the runs in a probes.csv, at its best unit size.
pub(crate) fn read_probes(path: &Path) -> Result<Vec<(f64, f64)>> {
    let mut table = Reader::open(path)?;
    let (bytes, runtime) = (table.require("bytes")?, table.require("runtime_s")?);
    let (unit, chosen) = (table.find("unit_bytes"), table.find("chosen"));
    table.reads_numbers_in([bytes, runtime].into_iter().chain(unit));
    let mut runs = Vec::new();
    while table.advance()? {
        table.check_width()?;
        let optional = |column: Option<usize>| column.map_or(Ok(None), |column| table.number(column));
        if optional(chosen)? != Some(0.0) {
            runs.push((positive(&table, bytes)?, positive(&table, runtime)?, optional(unit)?.unwrap_or(0.0)));
        }
    }
    let runs = if chosen.is_some() { runs } else { at_best_unit(runs) };
    Ok(runs.into_iter().map(|run| (run.0, run.1)).collect())
}

/// Bytes, seconds and unit size.
type Probe = (f64, f64, f64);

/// The runs at the fastest unit size that was tried on enough volumes for a fit, or else at each volume's fastest.
fn at_best_unit(mut runs: Vec<Probe>) -> Vec<Probe> {
    runs.sort_by(|a, b| a.2.total_cmp(&b.2).then(a.0.total_cmp(&b.0)));
    let has_enough = |unit: &&[Probe]| unit.chunk_by(|a, b| a.0 == b.0).count() >= LEAST_VOLUMES;
    let at_fastest = |runs: &[Probe]| {
        let best = fastest_unit(runs);
        Vec::from_iter(runs.iter().copied().filter(|run| Some(run.2) == best))
    };
    let enough = Vec::from_iter(runs.chunk_by(|a, b| a.2 == b.2).filter(has_enough).flatten().copied());
    if !enough.is_empty() {
        return at_fastest(&enough);
    }
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    runs.chunk_by(|a, b| a.0 == b.0).flat_map(at_fastest).collect()
}

/// The unit size with the least mean time at the largest volume.
fn fastest_unit(runs: &[Probe]) -> Option<f64> {
    let largest = runs.iter().map(|run| run.0).reduce(f64::max)?;
    let mut last = Vec::from_iter(runs.iter().filter(|run| run.0 == largest));
    last.sort_by(|a, b| a.2.total_cmp(&b.2));
    let units = last.chunk_by(|a, b| a.2 == b.2);
    let means = units.map(|runs| (runs.iter().map(|run| run.1).sum::<f64>() / runs.len() as f64, runs[0].2));
    means.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, unit)| unit)
}

#[derive(Clone, Copy)]
pub(crate) struct JobRun {
    pub(crate) bytes_a_cpu: f64,
    pub(crate) cpus: f64,
    pub(crate) seconds: f64,
}

impl JobRun {
    pub(crate) fn bytes(self) -> f64 {
        self.bytes_a_cpu * self.cpus
    }
}

/// A job's past runs: one at least.
pub(crate) fn read_past_runs(path: &Path) -> Result<Vec<JobRun>> {
    let mut table = Reader::open(path)?;
    let (bytes, cpus, runtime) = (table.require("bytes")?, table.require("cpus")?, table.require("runtime_s")?);
    table.reads_numbers_in([bytes, cpus, runtime]);
    let mut runs = Vec::new();
    while table.advance()? {
        table.check_width()?;
        let (bytes, cpus) = (positive(&table, bytes)?, positive(&table, cpus)?);
        runs.push(JobRun { bytes_a_cpu: bytes / cpus, cpus, seconds: positive(&table, runtime)? });
    }
    if runs.is_empty() { Err(Error::input("it lists no run").in_file(path)) } else { Ok(runs) }
}
