//! How the waits are spread: over the jobs, over users and sizes, and against what a log recorded.

use super::one_run::Sketched;
use super::view::View;
use crate::analysis::measure::Measure;
use crate::report::{Axis, Chart, Page, Series, Table, count};

const MOST_GROUPS: usize = 16;

pub(super) fn add(view: &View, sketched: &Sketched, page: &mut Page) {
    let mut waits = sketched.shown.iter().flat_map(|run| &run.sketch.wait_percentiles).map(|(_, wait)| *wait);
    if waits.next().is_some_and(|first| waits.any(|wait| wait != first)) {
        page.section("Waits").chart(&distribution(sketched)).chart(&tail(sketched));
    }
    if let Some(chart) = against_the_log(view) {
        page.section("Against the log").chart(&chart);
    }
    let points = Vec::from_iter(sketched.shown.iter().map(|run| run.point));
    for table in view.results.group_tables(&points, MOST_GROUPS).iter().filter(|table| !table.rows.is_empty()) {
        let title = format!("Mean wait by {}", table.by.name());
        let groups = Axis::category(table.by.name(), table.rows.iter().map(|row| &row.name));
        let mut chart = Chart::new(&title, groups, Axis::duration("Mean wait")).wide();
        for (column, name) in table.columns.iter().enumerate() {
            let bars = Series::bars(name, table.rows.iter().map(|row| row.waits[column].unwrap_or(f64::NAN)));
            chart.add(if column < points.len() { bars } else { bars.muted() });
        }
        page.section(title).chart(&chart).table(&Table::new(table.header(), table.cells(), 1));
        if table.left_out > 0 {
            page.paragraph(format!("breakdown.csv also has {}.", count(table.left_out, "other group")));
        }
    }
}

fn distribution(sketched: &Sketched) -> Chart {
    let jobs = Axis::share("Jobs that waited no longer").including(0.0);
    let mut chart =
        Chart::new("Distribution of waits", Axis::duration("Wait").log_if_needed(), jobs).caption(&sketched.caption);
    for run in &sketched.shown {
        chart.add(Series::line(
            &run.name,
            run.sketch.wait_percentiles.iter().map(|(percent, wait)| (*wait, percent / 100.0)),
        ));
    }
    chart
}

fn tail(sketched: &Sketched) -> Chart {
    const PERCENTS: [(f64, &str); 5] =
        [(50.0, "median"), (90.0, "90th"), (99.0, "99th"), (99.9, "99.9th"), (100.0, "longest")];
    let percentiles = Axis::category("Percentile", PERCENTS.map(|(_, name)| name));
    let mut chart =
        Chart::new("The longest waits", percentiles, Axis::duration("Wait").log_if_needed()).caption(&sketched.caption);
    for run in &sketched.shown {
        let marked = run.sketch.wait_percentiles.iter().filter_map(|(percent, wait)| {
            Some((PERCENTS.iter().position(|(wanted, _)| wanted == percent)? as f64, *wait))
        });
        chart.add(Series::line(&run.name, marked));
    }
    chart
}

/// At the first point, which is the baseline of a sweep over policies.
fn against_the_log(view: &View) -> Option<Chart> {
    let (simulated, recorded) = (view.measure("wait_mean_s")?, view.measure("recorded_wait_mean_s")?);
    let mut workloads = view.results.workloads();
    if workloads.len() == 2 {
        workloads.pop();
    }
    let bars = |name: &str, measure: Measure| {
        let mean = |workload| view.summary(0, Measure { workload, ..measure }).map_or(f64::NAN, |summary| summary.mean);
        Series::bars(name, workloads.iter().copied().map(mean))
    };
    let chart = Chart::new(
        "Simulated and recorded waits",
        Axis::duration("Mean wait"),
        Axis::category("Workload", workloads.iter().copied()),
    );
    let chart = chart.caption(view.results.caption(0, &view.varied));
    Some(chart.with(bars("simulated", simulated)).with(bars("recorded", recorded).muted()))
}
