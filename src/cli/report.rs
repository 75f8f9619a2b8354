//! `stratosim report`.

use std::path::PathBuf;

use super::{Status, terminal};
use crate::analysis::{ReportOptions, redraw};

/// Draw the report of a run again: of some of its points, with charts of your choice, or in your own words
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  stratosim report results/run/cell --x pool.cell.machines --y slowdown_mean\n  \
    stratosim report results/run/cell --where load=high --by manager.kind --facet workload\n  \
    stratosim report results/run/cell --label pool.cell.machines=Machines --out figures")]
pub(super) struct Args {
    /// A folder that `run` or `merge` wrote
    #[arg(value_name = "DIR")]
    results: PathBuf,
    /// The axis along the chosen chart, or `workload` [default: the longest one]
    #[arg(long, value_name = "AXIS")]
    x: Option<String>,
    /// The metric of the chosen chart [default: wait_mean_s]
    #[arg(long, value_name = "METRIC")]
    y: Option<String>,
    /// The axis whose values get a line and a colour each, or `workload` [default: the first with few values]
    #[arg(long, value_name = "AXIS")]
    by: Option<String>,
    /// An axis whose values get a panel each, or `workload`; repeatable [default: the axes that are left]
    #[arg(long = "facet", value_name = "AXIS")]
    facets: Vec<String>,
    /// Show only the points with one of these values; repeatable
    #[arg(long = "where", value_name = "AXIS=VALUE[,VALUE]")]
    filters: Vec<String>,
    /// Your own words for an axis, a value, a workload, a pool or a metric; repeatable
    #[arg(long = "label", value_name = "NAME=TEXT")]
    labels: Vec<String>,
    /// The page's heading [default: the scenario's name]
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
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
    let Args { results, x, y, by, facets, filters, labels, title, workload, out, overwrite } = args;
    let options = ReportOptions { x, y, by, facets, workload, filters, labels, title };
    let has_charts = redraw(&results, &options, out.as_deref(), overwrite)?;
    let [page, charts] =
        ["report.html", "charts"].map(|name| terminal::quoted(&out.as_ref().unwrap_or(&results).join(name)));
    terminal::say(match has_charts {
        true => format!("The report is {page}, and its charts are in {charts}"),
        false => format!(
            "The report is {page}. It has no chart, since no run of these points was sketched: keep more of them"
        ),
    });
    Ok(Status::Done)
}
