//! `stratosim merge`.

use std::path::{Path, PathBuf};

use super::options::Destination;
use super::{Status, summary};
use crate::experiment::{ShardSet, dataset};

/// Join the shards of a run or a data set into the folder that one process would have written
#[derive(clap::Args)]
#[command(after_help = "Example:\n  stratosim run cell.toml --shard 1/2 --out one\n  \
                        stratosim run cell.toml --shard 2/2 --out two\n  stratosim merge one two --out whole")]
pub(super) struct Args {
    /// The folder of each shard, in any order
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let shards = ShardSet::check(&args.shards)?;
    let name = shards.manifest.details.get("name").and_then(|name| name.as_str());
    let scenario = name.map_or_else(|| shards.folders[0].clone(), |name| format!("{name}.toml").into());
    join(&shards, &args.destination.path("merge", &scenario)?, args.destination.overwrite)
}

/// Merges, and prints what the shards' own command would have.
pub(super) fn join(shards: &ShardSet, out: &Path, overwrite: bool) -> anyhow::Result<Status> {
    shards.check_destination(out, overwrite)?;
    if shards.manifest.command == dataset::COMMAND {
        return Ok(summary::print_dataset(&dataset::merge(shards, out, overwrite)?));
    }
    Ok(summary::print(&shards.merge_runs(out, overwrite)?, out))
}
