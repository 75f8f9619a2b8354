//! `stratosim report`.

use std::path::PathBuf;

use super::{Status, terminal};
use crate::analysis::{ReportOptions, redraw};

/// Draw the report of a run again, with a chart of your choice if you like
#[derive(clap::Args)]
#[command(after_help = "Example:\n  stratosim report results/run/cell --x pool.cell.machines --y slowdown_mean")]
pub(super) struct Args {
    /// A folder that `run` or `merge` wrote
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// The axis along the chosen chart [default: the longest one]
    #[arg(long, value_name = "AXIS")]
    x: Option<String>,
    /// The metric of the chosen chart [default: wait_mean_s]
    #[arg(long, value_name = "METRIC")]
    y: Option<String>,
    /// Whose metrics are shown [default: all]
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,
    /// The folder to write [default: that of the results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace other results in --out. Files that are not Stratosim's stay
    #[arg(long)]
    overwrite: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let Args { results, x, y, workload, out, overwrite } = args;
    redraw(&results, &ReportOptions { x, y, workload }, out.as_deref(), overwrite)?;
    let [page, charts] =
        ["report.html", "charts"].map(|name| terminal::quoted(&out.as_ref().unwrap_or(&results).join(name)));
    terminal::say(format_args!("The report is {page}, and its charts are in {charts}"));
    Ok(Status::Done)
}
