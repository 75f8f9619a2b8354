//! The results of an experiment or a data set, for a terminal.

use std::path::Path;

use super::{Status, terminal};
use crate::analysis::two_figures;
use crate::experiment::dataset::Made;
use crate::report::{count, number};
use crate::results::{Estimate, Results};

const MOST_ROWS: usize = 40;
const MOST_COLUMNS: usize = 6;
const MOST_GROUPS: usize = 12;
const MOST_FAILURES: usize = 10;

/// Metric, heading, the factor to show it by, and whether to show it even where it is always 0.
const COLUMNS: [(&str, &str, f64, bool); 17] = [
    ("jobs_finished", "jobs finished", 1.0, true),
    ("wait_mean_s", "mean wait (s)", 1.0, true),
    ("recorded_wait_mean_s", "recorded (s)", 1.0, true),
    ("wait_p99_s", "p99 wait (s)", 1.0, true),
    ("turnaround_mean_s", "turnaround (s)", 1.0, true),
    ("cpu_utilization", "CPU used (%)", 100.0, true),
    ("cost", "cost", 1.0, true),
    ("commitment_unused", "committed, unused", 1.0, true),
    ("energy_kwh", "energy (kWh)", 1.0, true),
    ("carbon_kg", "carbon (kg)", 1.0, true),
    ("energy_cost", "energy cost", 1.0, true),
    ("revocations", "revocations", 1.0, false),
    ("preemptions", "preemptions", 1.0, false),
    ("deadline_misses", "deadlines missed", 1.0, false),
    ("jobs_killed", "jobs killed", 1.0, false),
    ("jobs_failed", "jobs failed", 1.0, false),
    ("stalled", "stalled (%)", 100.0, false),
];

fn with_interval(estimate: Estimate, factor: f64) -> String {
    let mean = number(estimate.mean() * factor);
    match estimate.interval().map(|(low, high)| (high - low) / 2.0 * factor).filter(|half| *half > 0.0) {
        Some(half) => format!("{mean} ± {}", number(two_figures(half))),
        None => mean,
    }
}

fn warn_of_mending(runs: usize) {
    if runs > 0 {
        terminal::warn(format_args!("found {} damaged in the folder, and simulated afresh", count(runs, "run")));
    }
}

/// A row for each point and workload. The workloads have a column unless they are just `all`.
fn print_means(results: &Results, points: &[usize], workloads: &[&str]) {
    let keys = Vec::from_iter(points.iter().flat_map(|point| workloads.iter().map(|workload| (*point, *workload))));
    let by_workload = workloads != ["all"];
    let estimates =
        |metric| keys.iter().filter_map(move |(point, workload)| results.estimate(*point, workload, metric));
    let columns = Vec::from_iter(
        COLUMNS
            .into_iter()
            .filter(|(metric, _, _, always)| estimates(metric).any(|value| *always || value.mean() != 0.0)),
    );
    let row = |&(point, workload): &(usize, &str)| {
        let cell = |(metric, _, factor, _): &(&str, &str, f64, bool)| {
            results.estimate(point, workload, metric).map(|value| with_interval(value, *factor)).unwrap_or_default()
        };
        let names = results.points()[point].iter().cloned().chain(by_workload.then(|| workload.to_owned()));
        names.chain(columns.iter().map(cell)).collect()
    };
    let names = Vec::from_iter(results.axes().iter().map(String::as_str).chain(by_workload.then_some("workload")));
    let header = names.iter().copied().chain(columns.iter().map(|column| column.1)).map(str::to_owned).collect();
    terminal::table(header, keys.iter().map(row), names.len());
}

fn print_workloads(results: &Results, points: &[usize]) {
    if points.is_empty() {
        return;
    }
    let workloads = Vec::from_iter(results.own_workloads());
    let shown = &workloads[..workloads.len().min(MOST_ROWS)];
    let room = points.len().min(MOST_ROWS / shown.len());
    terminal::say("\nBy workload, where their waits differ much:");
    print_means(results, &points[..room], shown);
    if room < points.len() || shown.len() < workloads.len() {
        terminal::say(" ... and more, which are in summary.csv");
    }
}

/// Prints the table, the warnings and the requirements that fail.
pub(super) fn print(results: &Results, folder: &Path) -> Status {
    let points = Vec::from_iter((0..results.points().len()).filter(|point| !results.at(*point).is_empty()));
    let shown = &points[..points.len().min(MOST_ROWS)];
    print_means(results, shown, &["all"]);
    if points.len() > shown.len() {
        terminal::say(format_args!(" ... and {} more points, which are in summary.csv", points.len() - shown.len()));
    }
    print_workloads(results, &results.where_workloads_differ(shown));
    for table in results.group_tables(&shown[..shown.len().min(MOST_COLUMNS)], MOST_GROUPS) {
        terminal::say(format_args!("\nMean wait by {}:", table.by.name()));
        terminal::table(table.header(), table.cells(), 1);
        if shown.len() > MOST_COLUMNS {
            terminal::say(format_args!(
                " ... and {}, in breakdown.csv",
                count(points.len() - MOST_COLUMNS, "more point")
            ));
        }
        if table.left_out > 0 {
            terminal::say(format_args!(" ... and {} more, which are in breakdown.csv", table.left_out));
        }
    }
    if let Some(table) = results.pool_table(shown) {
        terminal::say(format_args!("\nUse by pool:"));
        terminal::table(table.header, table.rows, table.keys);
    }
    terminal::say(match (results.outline.shard, results.outline.replications) {
        (Some(shard), _) => {
            format!("\nThese are only the runs of shard {shard}: join the shards with `stratosim merge`.")
        }
        (None, 1) => {
            "\nOne replication: where anything is drawn, `--replications 10` adds confidence intervals.".to_owned()
        }
        (None, count) => format!("\nMeans over {count} replications, with 95% confidence intervals."),
    });
    if let Some(verdict) = results.verdict_on_baseline() {
        terminal::say(verdict);
    }
    // A shard has only some of a point's replications, so the merge is the one to judge.
    let is_whole = results.outline.shard.is_none();
    let unmet = if is_whole { results.unmet_requirements() } else { Vec::new() };
    if let Some(sentence) = results.all_that_holds().filter(|_| is_whole && unmet.is_empty()) {
        terminal::say(sentence);
    }
    warn_of_mending(results.mended);
    results.warnings().iter().for_each(terminal::warn);
    let report = if is_whole { " and report.html" } else { "" };
    terminal::say(format_args!("The results{report} are in {}", terminal::quoted(folder)));
    unmet.iter().take(MOST_FAILURES).for_each(|failure| terminal::complain(format_args!("failed: {failure}")));
    if unmet.len() > MOST_FAILURES {
        terminal::complain(format_args!("failed: {} more", unmet.len() - MOST_FAILURES));
    }
    if unmet.is_empty() { Status::Done } else { Status::GoalMissed }
}

pub(super) fn print_dataset(made: &Made) -> Status {
    warn_of_mending(made.mended);
    if made.runs_without_rows > 0 {
        let why = "they met no decision after the warm-up, or their objective has no value";
        terminal::warn(format_args!("{} of {} gave no row: {why}", made.runs_without_rows, count(made.runs, "run")));
    }
    if made.labels.len() == 1 {
        terminal::warn("every row has the same label, so there is nothing to learn: vary the load");
    }
    let rows = made
        .labels
        .iter()
        .map(|(label, (rows, regret))| vec![label.clone(), rows.to_string(), number(regret / *rows as f64)]);
    terminal::table(["label", "rows", "mean regret"].map(String::from).into(), rows, 1);
    let (rows, file) = (made.labels.values().map(|(rows, _)| *rows as usize).sum(), terminal::quoted(&made.file));
    let (rows, features, runs) = (count(rows, "row"), count(made.features, "feature"), count(made.runs, "run"));
    terminal::say(format_args!(
        "\nWrote {rows} of {features} from {runs}. Next: stratosim train {file} --target label"
    ));
    Status::Done
}
