//! `runs.jsonl`: a line for each finished run, added as it finishes. A line that a kill cut short is simply no run.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::record::{Metrics, RunKey, RunRecord};
use super::sketch::Sketch;
use crate::error::{Error, Result};
use crate::metrics::{GroupWaits, METRICS, Values};
use crate::store::AtomicFile;

pub(crate) const FILE: &str = "runs.jsonl";

/// The first line. Naming the metrics lets a later release, which may have more, read the rest.
#[derive(Deserialize, Serialize)]
struct JournalHeader {
    metrics: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct JournalLine {
    point: usize,
    replication: u64,
    workloads: Vec<(String, Values)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    stuck: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<GroupWaits>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sketch: Option<Box<Sketch>>,
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

fn encode(record: &RunRecord) -> io::Result<Vec<u8>> {
    let RunRecord { key: RunKey { point, replication }, metrics, stuck, groups, sketch } = record.clone();
    line(&JournalLine { point, replication, workloads: metrics.rows, stuck, groups, sketch })
}

/// The runs that are there whole; none if there is no file.
pub(crate) fn read(path: &Path) -> Result<Vec<RunRecord>> {
    let mut lines = match File::open(path) {
        Ok(file) => BufReader::new(file).split(b'\n'),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(cause) => return Err(Error::reading(path, &cause)),
    };
    let first = lines.next().transpose().map_err(|cause| Error::reading(path, &cause))?;
    let Some(header) = first.and_then(|line| serde_json::from_slice::<JournalHeader>(&line).ok()) else {
        return Ok(Vec::new());
    };
    let places =
        Vec::from_iter(METRICS.iter().map(|metric| header.metrics.iter().position(|name| name == metric.name)));
    let in_our_order =
        |(name, values): (String, Values)| (name, places.iter().map(|place| *values.get((*place)?)?).collect());
    let mut records = Vec::new();
    for bytes in lines {
        let bytes = bytes.map_err(|cause| Error::reading(path, &cause))?;
        if let Ok(JournalLine { point, replication, workloads, stuck, groups, sketch }) = serde_json::from_slice(&bytes)
        {
            let metrics = Metrics { rows: workloads.into_iter().map(in_our_order).collect() };
            records.push(RunRecord { key: RunKey { point, replication }, metrics, stuck, groups, sketch });
        }
    }
    Ok(records)
}

/// Replaces the file with just these runs, whole or not at all.
pub(crate) fn write<'a>(path: &Path, records: impl IntoIterator<Item = &'a RunRecord>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    let header = line(&JournalHeader { metrics: METRICS.iter().map(|metric| metric.name.to_owned()).collect() });
    let mut lines = std::iter::once(header).chain(records.into_iter().map(encode));
    lines.try_for_each(|line| file.write_all(&line?)).map_err(|cause| Error::writing(path, &cause))?;
    file.commit()
}

/// The file, open for threads to add to.
pub(crate) struct Appender {
    path: PathBuf,
    file: Mutex<File>,
}

impl Appender {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = OpenOptions::new().append(true).open(path).map_err(|cause| Error::writing(path, &cause))?;
        Ok(Self { path: path.to_owned(), file: Mutex::new(file) })
    }

    pub(crate) fn add(&self, record: &RunRecord) -> Result<()> {
        let added =
            encode(record).and_then(|line| self.file.lock().unwrap_or_else(PoisonError::into_inner).write_all(&line));
        added.map_err(|cause| Error::writing(&self.path, &cause))
    }
}
