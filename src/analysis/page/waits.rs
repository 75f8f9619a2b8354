//! How the waits are spread: over the jobs, over users and sizes, and against what a log recorded.

use super::colours::MOST_LINES;
use super::one_run::{NamedSketch, Sketched};
use super::view::View;
use super::{baseline, picking};
use crate::report::{Axis, Chart, Page, Series, Table, count};

const MOST_GROUPS: usize = 16;

pub(super) fn add(view: &View, sketched: &Sketched, page: &mut Page) {
    let lines = Vec::from_iter(sketched.shown.iter().map(|run| (run, percentiles(view, run))));
    let mut waits = lines.iter().flat_map(|(_, percentiles)| percentiles).map(|(_, wait)| *wait);
    if waits.next().is_some_and(|first| waits.any(|wait| wait != first)) {
        page.section(if view.workload == "all" { "Waits".to_owned() } else { format!("Waits of {}", view.workload) });
        for chart in [distribution(&lines), tail(&lines)] {
            page.chart(&chart.caption(&sketched.caption));
        }
    }
    baseline::add(view, page);
    // Bars can be told apart where lines over time could not.
    let shows_all = view.points().len() <= MOST_LINES;
    let points = match shows_all {
        true => Vec::from_iter(view.points()),
        false => Vec::from_iter(sketched.shown.iter().map(|run| run.point)),
    };
    let pens = picking::pens(view, &points);
    let some = if shows_all {
        String::new()
    } else {
        format!("At {} of the {}. ", points.len(), count(view.points().len(), "point"))
    };
    let asked = view.results.group_tables(&points, MOST_GROUPS).into_iter().map(|table| (table, ""));
    let of_first = view.results.sketched_group_tables(&points, MOST_GROUPS).into_iter();
    let of_first = of_first.map(|table| (table, "Replication 1. The key output.by gives it over all of them."));
    for (table, caption) in asked.chain(of_first).filter(|(table, _)| !table.rows.is_empty()) {
        let title = format!("Mean wait by {}{}", table.by.name(), view.of_all_workloads());
        let groups = Axis::category(table.by.name(), table.rows.iter().map(|row| &row.name));
        let mut chart =
            Chart::new(&title, groups, Axis::duration("Mean wait")).caption(format!("{some}{caption}").trim()).wide();
        for (column, name) in table.columns.iter().enumerate() {
            let bars = Series::bars(name, table.rows.iter().map(|row| row.waits[column].unwrap_or(f64::NAN)));
            chart.add(match pens.get(column) {
                Some(pen) => bars.drawn_with(*pen),
                None => bars.muted(),
            });
        }
        page.section(title).chart(&chart).table(&Table::new(table.header(), table.cells(), 1));
        if table.left_out > 0 && caption.is_empty() {
            page.paragraph(format!("breakdown.csv also has {}.", count(table.left_out, "other group")));
        }
    }
}

/// A percent of the jobs, and the wait in seconds that they did not exceed.
type Percentiles = Vec<(f64, f64)>;

/// Those of the view's workload. Where the sketch does not tell it apart, the run's metrics still give a few.
fn percentiles(view: &View, run: &NamedSketch) -> Percentiles {
    const METRICS: [(f64, &str); 4] =
        [(50.0, "wait_p50_s"), (90.0, "wait_p90_s"), (99.0, "wait_p99_s"), (100.0, "wait_max_s")];
    if view.shows_all_jobs() {
        return run.sketch.wait_percentiles.clone();
    }
    let metrics = &view.results.at(run.point)[0].metrics;
    let known = |(percent, metric)| Some((percent, metrics.get(view.workload, metric)?));
    let sketched = run.sketch.wait_percentiles_of.get(view.workload).cloned();
    sketched.unwrap_or_else(|| METRICS.into_iter().filter_map(known).collect())
}

fn distribution(lines: &[(&NamedSketch, Percentiles)]) -> Chart {
    let jobs = Axis::share("Jobs that waited no longer").including(0.0);
    let mut chart = Chart::new("Distribution of waits", Axis::duration("Wait").log_if_needed(), jobs);
    for (run, percentiles) in lines {
        chart.add(
            Series::line(&run.name, percentiles.iter().map(|(percent, wait)| (*wait, percent / 100.0)))
                .drawn_with(run.pen),
        );
    }
    chart
}

fn tail(lines: &[(&NamedSketch, Percentiles)]) -> Chart {
    const PERCENTS: [(f64, &str); 5] =
        [(50.0, "median"), (90.0, "90th"), (99.0, "99th"), (99.9, "99.9th"), (100.0, "longest")];
    let names = Axis::category("Percentile", PERCENTS.map(|(_, name)| name));
    let mut chart = Chart::new("The longest waits", names, Axis::duration("Wait").log_if_needed());
    for (run, percentiles) in lines {
        let marked = percentiles.iter().filter_map(|(percent, wait)| {
            Some((PERCENTS.iter().position(|(wanted, _)| wanted == percent)? as f64, *wait))
        });
        chart.add(Series::line(&run.name, marked).drawn_with(run.pen));
    }
    chart
}
