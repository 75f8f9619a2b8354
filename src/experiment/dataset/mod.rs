//! A labelled table for training. Each run streams its rows into a part of its own, and the parts are joined in order.

mod rows;
mod tables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};
pub(crate) use tables::Made;

use super::parts::PARTS;
use super::threads::each_run;
use super::{ShardSet, folder};
use crate::error::{Error, Result};
use crate::learn::Schema;
use crate::results::{Outline, RunKey, Shard};
use crate::scenario::Scenario;
use crate::sim::Setup;
use crate::store::{AtomicFile, Claim, Folder};
use crate::table::{Cell, CsvWriter};

pub(crate) const COMMAND: &str = "dataset";

fn part(folder: &Path, key: RunKey) -> PathBuf {
    folder.join(PARTS).join(format!("{}-{}.rows", key.point + 1, key.replication))
}

fn claim_for(identity: Map<String, Value>, outline: &Outline) -> Claim {
    Claim { command: COMMAND, ..folder::claim_for(identity, outline) }
}

/// A scenario of which every point gives rows with the same columns.
pub(crate) struct Generator<'a> {
    scenario: &'a Scenario,
    outline: Outline,
    schema: Schema,
}

impl<'a> Generator<'a> {
    pub(crate) fn check(scenario: &'a Scenario, shard: Option<Shard>) -> Result<Self> {
        let blame = |point, error: Error| scenario.at_point(point, error.in_file(scenario.file()));
        let schema_at = |point| rows::schema(&scenario.setup(point)?).map_err(|error| blame(point, error));
        let schema = schema_at(0)?;
        for point in 1..scenario.point_count() {
            if schema_at(point)? != schema {
                let error = Error::input("the workloads differ between points, and so would the data set's columns");
                return Err(blame(point, error.with_help("give every point the same workloads")));
            }
        }
        Ok(Self { scenario, outline: Outline::of(scenario, shard), schema })
    }

    pub(crate) fn claim(&self) -> Result<Claim> {
        Ok(claim_for(folder::identity(self.scenario, &self.outline)?, &self.outline))
    }

    /// Goes on from the runs that the folder has already. `progress` hears how many are done, and of how many.
    pub(crate) fn write(
        &self,
        out: &Path,
        overwrite: bool,
        threads: usize,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<Made> {
        let folder = Folder::claim(out, &self.claim()?, overwrite)?;
        tables::reserve(&folder, &self.outline)?;
        folder.subfolder(PARTS)?;
        let keys = RunKey::all(self.scenario, self.outline.shard);
        let missing = Vec::from_iter(keys.iter().copied().filter(|key| !part(out, *key).is_file()));
        let write = |setup: &Arc<Setup>, key| self.write_part(&part(out, key), setup, key);
        each_run(self.scenario, &missing, keys.len() - missing.len(), threads, progress, write)?;
        tables::write(&folder, &self.outline, &self.schema, keys.into_iter().map(|key| (key, part(out, key))))
    }

    fn write_part(&self, path: &Path, setup: &Arc<Setup>, key: RunKey) -> Result<()> {
        let (run, mut table) = (tables::run_name(&self.outline, key), CsvWriter::new(AtomicFile::create(path)?));
        rows::make(self.scenario, setup, key.point, key.replication, |row| {
            table.row([Cell::Text(&run)].into_iter().chain(row.cells())).map_err(|cause| Error::writing(path, &cause))
        })?;
        table.into_inner().commit()
    }
}

/// Writes the tables that one `dataset` without `--shard` would have written.
pub(crate) fn merge(shards: &ShardSet, out: &Path, overwrite: bool) -> Result<Made> {
    let (first, details) = (&shards.folders[0], &shards.manifest.details);
    let damaged = |what: String| Error::input(what).in_file(first).with_help("make that shard again");
    let outline = Outline::deserialize(&Value::Object(details.clone()));
    let outline =
        Outline { shard: None, ..outline.map_err(|cause| damaged(format!("its manifest is damaged: {cause}")))? };
    let schema = Schema::beside(&first.join(Schema::FILE))?.ok_or_else(|| damaged("its schema is damaged".into()))?;
    let (points, count) = (outline.points.len(), shards.folders.len() as u64);
    let keys =
        (0..points).flat_map(|point| (1..=outline.replications).map(move |replication| RunKey { point, replication }));
    let mut parts = Vec::new();
    for key in keys {
        let holds = |(index, _): &(u64, _)| Shard { index: *index, count }.holds(points, key.point, key.replication);
        parts.extend((1..).zip(&shards.folders).find(holds).map(|(_, shard)| (key, part(shard, key))));
    }
    if let Some((_, missing)) = parts.iter().find(|(_, part)| !part.is_file()) {
        let error = Error::input("it is missing, so its shard is unfinished").in_file(missing);
        return Err(error.with_help("run that shard's command again: it goes on from there"));
    }
    tables::write(&Folder::claim(out, &claim_for(details.clone(), &outline), overwrite)?, &outline, &schema, parts)
}
