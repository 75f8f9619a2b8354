//! The Gantt chart of a run's jobs.

use indexmap::IndexSet;

use super::one_run::{NamedSketch, Sketched};
use super::view::View;
use crate::report::{Axis, Chart, Page, Series};
use crate::results::Bar;

pub(super) fn add(view: &View, sketched: &Sketched, page: &mut Page) {
    let runs = Vec::from_iter(sketched.shown.iter().filter(|run| !run.sketch.jobs.is_empty()));
    if !runs.is_empty() {
        page.section(format!("Each job{}", view.of_all_workloads()));
    }
    for run in runs {
        page.chart(&gantt(sketched, run));
    }
}

const RUNNING: &str = "running";

/// What its bar stands for, from its first start to its end.
fn meaning(job: &Bar) -> String {
    let breaks = if job.has_breaks { " on and off" } else { "" };
    let end = if job.state == "finished" { String::new() } else { format!(", {} at the end", job.state) };
    format!("{RUNNING}{breaks}{end}")
}

fn gantt(sketched: &Sketched, run: &NamedSketch) -> Chart {
    let (jobs, end) = (&run.sketch.jobs, run.end_s());
    let several = jobs.iter().any(|job| job.workload != jobs[0].workload);
    let label = |job: &Bar| if several { format!("{} {}", job.workload, job.job) } else { job.job.clone() };
    let wait = |(row, job): (usize, &Bar)| {
        (row, job.held_until_s.unwrap_or(job.submit_s), job.start_s.or(job.end_s).unwrap_or(end))
    };
    let waits = Vec::from_iter(jobs.iter().enumerate().map(wait).filter(|(_, from, to)| from < to));
    let mut chart = sketched.timeline(run.titled("Jobs"), Axis::category("Job", jobs.iter().map(label)));
    if jobs.iter().any(|job| job.held_until_s.is_some()) {
        chart = chart.caption("A job's bar begins once those that it comes after have finished.");
    }
    if !waits.is_empty() {
        chart.add(Series::gantt("waiting", waits).muted());
    }
    let started = sketched.shown.iter().flat_map(|run| &run.sketch.jobs).filter(|job| job.start_s.is_some());
    let mut meanings = IndexSet::<String>::from_iter(started.map(meaning));
    meanings.sort_by_key(|name| name != RUNNING);
    for (index, name) in meanings.into_iter().enumerate() {
        let own = jobs.iter().enumerate().filter(|(_, job)| meaning(job) == name);
        let bars = Vec::from_iter(own.filter_map(|(row, job)| Some((row, job.start_s?, job.end_s.unwrap_or(end)))));
        if !bars.is_empty() {
            chart.add(Series::gantt(name, bars).styled(index));
        }
    }
    chart
}
