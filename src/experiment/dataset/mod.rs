//! A labelled table for training. Each run streams its rows into a part of its own, and the parts are joined in order.

mod rows;
mod tables;

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};
pub(crate) use tables::Made;

use super::parts::{Condition, PARTS, Part};
use super::threads::each_run;
use super::{ShardSet, folder};
use crate::error::{Error, Result};
use crate::learn::Schema;
use crate::results::{Outline, RunKey, Shard};
use crate::scenario::Scenario;
use crate::sim::Setup;
use crate::store::{AtomicFile, Claim, Folder, Manifest};
use crate::table::{Cell, CsvWriter};

pub(crate) const COMMAND: &str = "dataset";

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
        let (mut missing, mut mended) = (Vec::new(), 0);
        for key in &keys {
            let condition = Part::of_dataset(out, *key).take_over()?;
            mended += usize::from(condition == Condition::Damaged);
            if !condition.is_usable() {
                missing.push(*key);
            }
        }
        let write = |setup: &Arc<Setup>, key| self.write_part(&Part::of_dataset(out, key), setup, key);
        each_run(self.scenario, &missing, keys.len() - missing.len(), threads, progress, write)?;
        let parts = keys.into_iter().map(|key| (key, Part::of_dataset(out, key)));
        let mut made = tables::write(&folder, &self.outline, &self.schema, parts)?;
        made.mended = mended;
        Ok(made)
    }

    fn write_part(&self, part: &Part, setup: &Arc<Setup>, key: RunKey) -> Result<()> {
        let path = part.path();
        let (run, mut table) = (tables::run_name(&self.outline, key), CsvWriter::new(AtomicFile::create(path)?));
        rows::make(self.scenario, setup, key.point, key.replication, |row| {
            table.row([Cell::Text(&run)].into_iter().chain(row.cells())).map_err(|cause| Error::writing(path, &cause))
        })?;
        table.into_inner().commit()?;
        part.write_checksum()
    }
}

/// A shard's outline and its parts, if they are all sound.
fn read_shard(folder: &Path) -> Result<(Outline, Vec<(RunKey, Part)>)> {
    let outline = Outline::deserialize(&Value::Object(Manifest::read(folder)?.details));
    let outline = outline.map_err(|cause| damaged(folder, &format!("its manifest is damaged: {cause}")))?;
    let mut parts = Vec::new();
    for point in 0..outline.points.len() {
        let keys = (1..=outline.replications).map(|replication| RunKey { point, replication });
        for key in keys.filter(|key| outline.holds(*key)) {
            let part = Part::of_dataset(folder, key);
            part.check_for_merging()?;
            parts.push((key, part));
        }
    }
    Ok((outline, parts))
}

fn damaged(shard: &Path, what: &str) -> Error {
    Error::input(what).in_file(shard).with_help("make that shard again")
}

pub(crate) fn is_sound_shard(folder: &Path) -> bool {
    read_shard(folder).is_ok()
}

/// Writes the tables that one `dataset` without `--shard` would have written.
pub(crate) fn merge(shards: &ShardSet, out: &Path, overwrite: bool) -> Result<Made> {
    let first = &shards.folders[0];
    let (mut outline, mut parts) = read_shard(first)?;
    outline.shard = None;
    for folder in &shards.folders[1..] {
        parts.extend(read_shard(folder)?.1);
    }
    parts.sort_by_key(|(key, _)| *key);
    let schema = Schema::beside(&first.join(Schema::FILE))?.ok_or_else(|| damaged(first, "its schema is damaged"))?;
    let folder = Folder::claim(out, &claim_for(shards.manifest.details.clone(), &outline), overwrite)?;
    tables::write(&folder, &outline, &schema, parts)
}
