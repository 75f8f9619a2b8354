//! Checks that some folders are the shards of one experiment, each once, and joins those of `run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::folder::ResultsFolder;
use super::parts::Part;
use super::slurm;
use crate::error::{Error, Result};
use crate::results::Results;
use crate::results::shard::{self, Shard};
use crate::store::{Manifest, PROGRAM_VERSION};

/// Every shard of one experiment, of any command.
pub(crate) struct ShardSet {
    /// In the order of the shards.
    pub(crate) folders: Vec<PathBuf>,
    /// That of the first folder that was named.
    pub(crate) manifest: Manifest,
}

impl ShardSet {
    /// Goes by the manifests' keys `experiment`, `replications` and `shard`, and by the files that they list.
    pub(crate) fn check(folders: &[PathBuf]) -> Result<Self> {
        let first = folders.first().ok_or_else(|| Error::input("there are no shards to merge"))?;
        let (manifest, Shard { count, .. }) = read_shard(first)?;
        let mut found = BTreeMap::new();
        for folder in folders {
            let (other, shard) = read_shard(folder)?;
            let differs = |key: &str| other.details.get(key) != manifest.details.get(key);
            let difference = [
                (other.command != manifest.command, "it is another command's"),
                (differs("experiment"), "its scenario, seed or input files differ"),
                (differs("replications"), "its number of replications differs"),
                (shard.count != count, "its number of shards differs"),
            ];
            if let Some((_, why)) = difference.into_iter().find(|(differs, _)| *differs) {
                let error = Error::input(format!("shard {shard} does not belong with {}: {why}", first.display()));
                return Err(error.in_file(folder).with_help("run every shard with the same command but for --shard"));
            }
            if let Some(twin) = found.insert(shard.index, folder.clone()) {
                let error = Error::input(format!("shard {shard} is repeated: {} holds it too", twin.display()));
                return Err(error.in_file(folder).with_help("name each shard once"));
            }
            if let Some(file) = other.missing_file(folder) {
                let error = Error::input(format!("shard {shard} is unfinished: it has no {file}")).in_file(folder);
                return Err(error.with_help("run its command again: it goes on from there"));
            }
        }
        let missing = || (1..=count).filter(|index| !found.contains_key(index));
        if let Some(index) = missing().next() {
            return Err(Error::input(format!(
                "missing: {}",
                shard::named(missing(), count - found.len() as u64, count)
            ))
            .with_help(format!("name every shard's folder; `--shard {index}/{count}` makes that one")));
        }
        Ok(Self { folders: found.into_values().collect(), manifest })
    }

    /// Refuses a destination whose clearing would take a shard with it.
    pub(crate) fn check_destination(&self, out: &Path, overwrite: bool) -> Result<()> {
        let Ok(whole) = out.canonicalize() else { return Ok(()) };
        let at_risk = |shard: PathBuf| shard == whole || (overwrite && shard.starts_with(whole.join(slurm::FOLDER)));
        match self.folders.iter().find(|shard| shard.canonicalize().is_ok_and(at_risk)) {
            Some(shard) => Err(Error::input(format!("merging into it would destroy the shard {}", shard.display()))
                .in_file(out)
                .with_help("choose another folder with --out")),
            None => Ok(()),
        }
    }

    /// Writes the folder that one `run` without `--shard` would have written.
    pub(crate) fn merge_runs(&self, out: &Path, overwrite: bool) -> Result<Results> {
        let shards: Vec<Results> = self.folders.iter().map(|folder| open_shard(folder)).collect::<Result<_>>()?;
        let mut outline = shards[0].outline.clone();
        outline.shard = None;
        let mut folder = ResultsFolder::claim(out, self.manifest.details.clone(), outline, overwrite)?;
        for (from, shard) in self.folders.iter().zip(&shards) {
            shard.records.iter().try_for_each(|record| folder.adopt_logs(from, record.key))?;
        }
        folder.finish(shards.into_iter().flat_map(|shard| shard.records).collect())
    }
}

/// The runs of a shard of `run`, if all that it has stored is sound.
pub(crate) fn open_shard(folder: &Path) -> Result<Results> {
    let results = Results::open(folder)?;
    for record in &results.records {
        for log in &results.outline.logs {
            Part::of_log(folder, *log, record.key).check_for_merging()?;
        }
    }
    Ok(results)
}

fn read_shard(folder: &Path) -> Result<(Manifest, Shard)> {
    let manifest = Manifest::read(folder)?;
    let shard = Shard::deserialize(manifest.details.get("shard").unwrap_or(&Value::Null)).ok();
    let Some(shard) = shard.filter(|shard| (1..=shard.count).contains(&shard.index)) else {
        return Err(Error::input("it is not a shard").in_file(folder).with_help("name folders made with --shard I/N"));
    };
    if manifest.program_version != PROGRAM_VERSION {
        let version = &manifest.program_version;
        let error = Error::input(format!("Stratosim {version} made shard {shard}, and this is {PROGRAM_VERSION}"));
        return Err(error.in_file(folder).with_help("run and merge all shards with one version"));
    }
    Ok((manifest, shard))
}
