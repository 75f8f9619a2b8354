//! `stratosim compare`.

use std::path::PathBuf;

use super::options::Destination;
use super::{Status, terminal};
use crate::analysis::{Best, Comparison};
use crate::results::Results;

const MOST_ROWS: usize = 40;

/// Test the paired differences between the values of one axis of a sweep
#[derive(clap::Args)]
#[command(after_help = "Example:\n  stratosim compare results/run/cell --by manager.kind --metric wait_p99_s")]
pub(super) struct Args {
    /// A folder that `run` or `merge` wrote
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// The axis whose values are compared
    #[arg(long, value_name = "AXIS")]
    by: String,
    /// A column of runs.csv
    #[arg(long, value_name = "NAME", default_value = "wait_mean_s")]
    metric: String,
    /// Whose jobs count
    #[arg(long, value_name = "NAME", default_value = "all")]
    workload: String,
    /// The good end of the metric [default: highest for jobs_finished and utilizations, else lowest]
    #[arg(long, value_enum)]
    best: Option<Best>,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let results = Results::open(&args.results)?;
    let comparison = Comparison::named(&results, &args.by, &args.workload, &args.metric, args.best)
        .map_err(|error| error.in_file(&args.results))?;
    let out = args.destination.path("compare", &args.results)?;
    comparison.write(&args.results, &out, args.destination.overwrite)?;
    let ((header, names), rows) = (comparison.header(), comparison.rows());
    let rest = rows.len().saturating_sub(MOST_ROWS);
    terminal::table(header, rows.take(MOST_ROWS), names);
    if rest > 0 {
        terminal::say(format_args!(" ... and {rest} more pairs, which are in comparison.csv"));
    }
    terminal::say(format_args!("\n{}", comparison.headline()));
    comparison.findings().iter().for_each(terminal::say);
    comparison.warnings().iter().for_each(terminal::warn);
    terminal::say(format_args!("The tables and report.html are in {}", terminal::quoted(&out)));
    Ok(Status::Done)
}
