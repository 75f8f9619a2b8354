//! Metrics against the axes of the sweep.

use serde_json::Value;

use super::view::{ReportOptions, View};
use crate::analysis::measure::Measure;
use crate::error::{Error, Result};
use crate::report::{Axis, Chart, Page, Series};
use crate::stats::{Summary, sorted};

/// More lines than this cannot be told apart.
const MOST_LINES: usize = 8;
/// Keeps the page of a wide sample small.
const MOST_MARKS: usize = 60_000;
const MOST_CHARTS: usize = 36;

pub(super) fn add(view: &View, page: &mut Page) {
    let Some(main) = main_axis(view) else { return };
    let measures = view.main_measures();
    if view.results.slices(main).len() <= MOST_LINES {
        page.section("Across the sweep");
        for measure in measures {
            page.chart(&chart(view, main, measure));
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
        for axis in view.varied.iter().take(room) {
            page.chart(&chart(view, *axis, measure));
        }
    }
}

pub(super) fn add_chosen(view: &View, choice: &ReportOptions, page: &mut Page) -> Result<()> {
    if choice.x.is_none() && choice.y.is_none() {
        return Ok(());
    }
    let name = choice.y.as_deref().unwrap_or("wait_mean_s");
    Measure::new(view.workload, name)?;
    let measure = view.measure(name);
    let measure =
        measure.ok_or_else(|| Error::input(format!("no run has a value of `{name}` for `{}`", view.workload)))?;
    let axis = match &choice.x {
        Some(name) => view.results.axis_named(name)?,
        None => main_axis(view).ok_or_else(|| {
            Error::input("there is no axis to draw it against").with_help("add a [sweep] to the scenario")
        })?,
    };
    page.section("Chosen chart").chart(&chart(view, axis, measure));
    Ok(())
}

/// Numbers make a better x than names, and many labels a better one than few.
fn main_axis(view: &View) -> Option<usize> {
    let results = view.results;
    view.varied.iter().copied().max_by_key(|axis| (results.numbers(*axis).is_some(), results.levels(*axis).len()))
}

/// The axis, and each point's place on it.
fn x_axis(view: &View, axis: usize) -> (Axis, Vec<f64>) {
    let (results, name) = (view.results, &view.results.axes()[axis]);
    let Some(places) = results.numbers(axis) else {
        let levels = results.levels(axis);
        let place = |labels: &Vec<String>| levels.get_index_of(&*labels[axis]).unwrap_or_default() as f64;
        return (Axis::category(name, levels.iter().copied()), results.points().iter().map(place).collect());
    };
    // Labels are in seconds or bytes where the scenario wrote a unit.
    let written = results.written("sweep", axis).or_else(|| results.written("sample", axis));
    let scale = match written.and_then(text_with_unit) {
        Some(text) if text.ends_with('B') => Axis::linear(name).unit("bytes"),
        Some(_) => Axis::duration(name),
        None => Axis::linear(name),
    };
    (scale.log_if_needed(), places)
}

fn text_with_unit(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => {
            Some(&**text).filter(|text| text.starts_with(char::is_numeric) && text.ends_with(char::is_alphabetic))
        }
        Value::Array(values) => values.iter().find_map(text_with_unit),
        // The tables of a named axis say nothing of its labels.
        Value::Object(keys) => keys.values().filter(|value| !value.is_object()).find_map(text_with_unit),
        _ => None,
    }
}

/// A line for each setting of the other axes if they are few, and else a dot for each point.
fn chart(view: &View, axis: usize, measure: Measure) -> Chart {
    let results = view.results;
    let (x, places) = x_axis(view, axis);
    let is_scale = results.numbers(axis).is_some();
    let others = Vec::from_iter(view.varied.iter().copied().filter(|other| *other != axis));
    let means = |points: &[usize]| {
        let mut means = Vec::from_iter(points.iter().map(|point| (places[*point], view.summary(*point, measure))));
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        means
    };
    let place = |(x, mean): &(f64, Option<Summary>)| (*x, mean.map_or(f64::NAN, |mean| mean.mean));
    let mut chart = Chart::new(format!("{} by {}", measure.title(), results.axes()[axis]), x, measure.axis());
    let slices = results.slices(axis);
    if slices.len() <= MOST_LINES && results.written("sample", axis).is_none() {
        for slice in &slices {
            let (name, means) = (results.caption(slice[0], &others), means(slice));
            let points = means.iter().map(place);
            let series = if is_scale {
                Series::line(name, points)
            } else if suits_bars(view, measure) {
                Series::bars(name, points.map(|(_, mean)| mean))
            } else {
                Series::points(name, points)
            };
            chart.add(series.with_intervals(means.iter().map(|(_, mean)| measure.drawn_interval((*mean)?))));
        }
    } else {
        let colour = others.iter().copied().find(|other| results.levels(*other).len() <= MOST_LINES);
        let mut clouds = indexmap::IndexMap::<String, Vec<usize>>::new();
        view.points()
            .for_each(|point| clouds.entry(results.caption(point, colour.as_slice())).or_default().push(point));
        for (index, (name, points)) in clouds.iter().enumerate() {
            // Within a category the colours stand side by side.
            let shift = if is_scale { 0.0 } else { 0.6 * ((index as f64 + 0.5) / clouds.len() as f64 - 0.5) };
            chart.add(Series::points(name, means(points).iter().map(place).map(|(x, y)| (x + shift, y))));
        }
        chart = chart.caption("A dot for each point.");
    }
    let recorded = view.measure("recorded_wait_mean_s").filter(|_| measure.name() == "wait_mean_s");
    if let Some(recorded) = recorded.and_then(|recorded| view.summary(0, recorded)) {
        chart.add(Series::level("recorded", recorded.mean));
    }
    chart
}

/// Bars start at 0, so they cannot show values of very different sizes.
fn suits_bars(view: &View, measure: Measure) -> bool {
    let means = view.points().filter_map(|point| Some(view.summary(point, measure)?.mean));
    let means = sorted(means.filter(|mean| *mean > 0.0));
    means.last().zip(means.first()).is_none_or(|(most, least)| most / least < 50.0)
}

fn heat_map(view: &View, [rows, columns]: [usize; 2], measure: Measure) -> Chart {
    let results = view.results;
    let [y, x] = [rows, columns].map(|axis| Axis::category(&results.axes()[axis], results.levels(axis)));
    let mean = |point: &usize| view.summary(*point, measure).map_or(f64::NAN, |summary| summary.mean);
    let cells = results.slices(columns).iter().map(|slice| slice.iter().map(mean).collect()).collect();
    Chart::new(format!("{} over both axes", measure.title()), x, y).with(Series::heat(measure.name(), cells))
}
