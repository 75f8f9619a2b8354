//! The sections that set metrics against the axes of the sweep, and the workloads side by side.

use super::against_axis::chart;
use super::dimension::Dimension;
use super::layout::{Layout, MOST_PANELS, panel_count};
use super::options::Roles;
use super::view::View;
use crate::analysis::measure::Measure;
use crate::error::{Error, Result};
use crate::report::{Axis, Chart, Page, Series};

/// Keeps the page of a wide sample small.
const MOST_MARKS: usize = 60_000;
const MOST_CHARTS: usize = 36;
const BY_WORKLOAD: [&str; 3] = ["wait_mean_s", "wait_p99_s", "turnaround_mean_s"];

/// The `chosen` chart is not drawn a second time.
pub(super) fn add(view: &View, chosen: Option<&Chart>, page: &mut Page) {
    let Some(layout) = &view.layout else { return };
    let measures = view.main_measures();
    if layout.is_whole {
        let (chosen, charts) =
            (chosen.map(Chart::svg), measures.into_iter().filter_map(|measure| chart_with(view, &view.roles, measure)));
        let charts = Vec::from_iter(charts.filter(|chart| chosen.as_ref().is_none_or(|chosen| *chosen != chart.svg())));
        if !charts.is_empty() {
            page.section("Across the sweep");
        }
        for chart in charts {
            page.chart(&chart);
        }
        return;
    }
    let room = (MOST_MARKS / view.points().len()).clamp(2, MOST_CHARTS);
    for measure in measures.into_iter().take((room / view.varied.len()).max(1)) {
        page.section(measure.title());
        if let [rows, columns] = view.varied[..]
            && view.results.outline.scenario.get("sample").is_none()
        {
            page.chart(&heat_map(view, [rows, columns], measure).wide());
        }
        let axes = view.varied.iter().map(|axis| Dimension::Axis(*axis));
        for x in axes.filter(|x| view.roles.by != Some(*x) && !view.roles.facets.contains(x)).take(room) {
            if let Some(chart) = chart_with(view, &Roles { x: Some(x), ..view.roles.clone() }, measure) {
                page.chart(&chart);
            }
        }
    }
}

/// A metric that no workload has on its own, such as the cost, is drawn for all of them together.
fn chart_with(view: &View, roles: &Roles, measure: Measure) -> Option<Chart> {
    let mut roles = roles.clone();
    if !view.results.own_workloads().into_iter().any(|workload| view.has_values(Measure { workload, ..measure })) {
        let is_axis = |dimension: &Dimension| *dimension != Dimension::Workload;
        roles.facets.retain(is_axis);
        (roles.x, roles.by) = (roles.x.filter(is_axis), roles.by.filter(is_axis));
    }
    Some(chart(view, &Layout::of(view.results, &roles)?, measure))
}

/// The chart of `--x` and `--y`.
pub(super) fn add_chosen(view: &View, x: Option<Dimension>, y: Option<&str>, page: &mut Page) -> Result<Option<Chart>> {
    if x.is_none() && y.is_none() {
        return Ok(None);
    }
    let name = y.unwrap_or("wait_mean_s");
    Measure::new(view.workload, name)?;
    let measure = view.measure(name);
    let measure =
        measure.ok_or_else(|| Error::input(format!("no run has a value of `{name}` for `{}`", view.workload)))?;
    let chart = chart_with(view, &Roles { x, ..view.roles.clone() }, measure).ok_or_else(|| {
        Error::input("there is no axis to draw it against").with_help("add a [sweep] to the scenario")
    })?;
    page.section("Chosen chart").chart(&chart);
    Ok(Some(chart))
}

/// Unless the page is of one workload, or its other charts tell them apart already.
pub(super) fn add_workloads(view: &View, page: &mut Page) {
    let mut roles = view.roles.clone();
    roles.facets.push(Dimension::Workload);
    let (workloads, panels) = (view.results.own_workloads().len(), panel_count(view.results, &roles.facets));
    let fits = panels <= MOST_PANELS && view.points().len() * workloads * BY_WORKLOAD.len() <= MOST_MARKS;
    if view.workload != "all" || workloads < 2 || !fits || view.layout.as_ref().is_some_and(Layout::splits_workloads) {
        return;
    }
    if view.layout.is_none() {
        roles.x = roles.facets.pop();
    }
    let measures = view.main_measures().into_iter().filter(|measure| BY_WORKLOAD.contains(&measure.name()));
    let charts = Vec::from_iter(measures.filter_map(|measure| chart_with(view, &roles, measure)));
    if !charts.is_empty() {
        page.section("By workload");
    }
    for chart in charts {
        page.chart(&chart);
    }
}

fn heat_map(view: &View, [rows, columns]: [usize; 2], measure: Measure) -> Chart {
    let results = view.results;
    let [y, x] = [rows, columns].map(|axis| Axis::category(&results.axes()[axis], results.levels(axis)));
    let mean = |point: &usize| view.summary(*point, measure).map_or(f64::NAN, |summary| summary.mean);
    let cells = results.slices(columns).iter().map(|slice| slice.iter().map(mean).collect()).collect();
    Chart::new(format!("{} over both axes", measure.title()), x, y).with(Series::heat(measure.name(), cells))
}
