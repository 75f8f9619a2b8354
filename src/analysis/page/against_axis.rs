//! One metric against one axis, in the lines and panels of a layout.

use indexmap::IndexMap;

use super::colours::{Family, MOST_LINES};
use super::dimension::{Cell, Dimension};
use super::layout::Layout;
use super::view::View;
use crate::analysis::grid::Unit;
use crate::analysis::measure::Measure;
use crate::report::{Axis, Chart, Series};
use crate::stats::{Interval, sorted};

/// A cell as it is drawn.
#[derive(Clone, Copy)]
struct Mark<'a> {
    cell: Cell<'a>,
    x: f64,
    /// NaN if there is none.
    mean: f64,
    interval: Option<Interval>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Lines,
    Bars,
    Points,
    /// With no intervals, for points that differ in more ways than the chart shows.
    Dots,
}

pub(super) fn chart(view: &View, layout: &Layout, measure: Measure) -> Chart {
    let (results, is_scale) = (view.results, layout.x.is_scale(view.results));
    let (x, mut marks) = marks(view, layout, measure);
    let shape = match layout.is_whole {
        false => Shape::Dots,
        true if is_scale => Shape::Lines,
        true if suits_bars(&marks) => Shape::Bars,
        true => Shape::Points,
    };
    let each = if layout.splits_workloads() && layout.x != Dimension::Workload { ", for each workload" } else { "" };
    let mut chart = Chart::new(format!("{} by {}{each}", measure.title(), layout.x.name(results)), x, measure.axis());
    let facets = Vec::from_iter(layout.facets.iter().map(|facet| (*facet, facet.values(results))));
    chart = chart.in_rows_of(facets.last().map(|(_, values)| values.len()));
    marks.sort_by_cached_key(|mark| {
        Vec::from_iter(facets.iter().map(|(facet, values)| values.get_index_of(mark.cell.value(results, *facet))))
    });
    // With no lines to tell apart, the values along x have their own colours.
    let categories = layout.x.values(results).len();
    let coloured = layout.by.or((!is_scale && categories <= MOST_LINES).then_some(layout.x));
    let mut panels = IndexMap::<String, IndexMap<&str, Vec<Mark>>>::new();
    for mark in marks {
        let value = coloured.map_or("", |dimension| mark.cell.value(results, dimension));
        panels.entry(mark.cell.caption(results, &layout.facets)).or_default().entry(value).or_default().push(mark);
    }
    for (heading, lines) in &mut panels {
        let (count, first) = (lines.len(), lines[0][0].cell);
        for (index, (value, marks)) in lines.iter_mut().enumerate() {
            let name = marks[0].cell.caption(results, layout.by.as_slice());
            marks.sort_by(|a, b| a.x.total_cmp(&b.x));
            if shape == Shape::Dots && layout.by.is_some() && !is_scale {
                // Within a category the colours stand side by side.
                marks.iter_mut().for_each(|mark| mark.x += 0.6 * ((index as f64 + 0.5) / count as f64 - 0.5));
            }
            let series = series(shape, name, marks, categories);
            let series = match coloured {
                Some(dimension) => series.drawn_with(view.colours.pen(Family::Values(dimension), value)),
                None if view.has_coloured_lines() => series.in_ink(),
                None => series,
            };
            chart.add_to(heading, if layout.by.is_none() { series.alone() } else { series });
        }
        let workload = if layout.facets.contains(&Dimension::Workload) { first.workload } else { view.workload };
        let recorded = view.measure("recorded_wait_mean_s").filter(|_| measure.name() == "wait_mean_s");
        if let Some(recorded) =
            recorded.and_then(|recorded| view.summary(first.point, Measure { workload, ..recorded }))
        {
            chart.add_to(heading, Series::level("recorded", recorded.mean));
        }
    }
    if shape == Shape::Dots { chart.caption("A dot for each point.") } else { chart }
}

/// The x axis, and what stands along it.
fn marks<'a>(view: &View<'a>, layout: &Layout, measure: Measure) -> (Axis, Vec<Mark<'a>>) {
    let results = view.results;
    let workloads = if layout.splits_workloads() { results.own_workloads() } else { [view.workload].into() };
    let (values, numbers) = (layout.x.values(results), layout.x.axis().and_then(|axis| results.numbers(axis)));
    let mut marks = Vec::new();
    for point in view.points() {
        for &workload in &workloads {
            let (cell, summary) = (Cell { point, workload }, view.summary(point, Measure { workload, ..measure }));
            let category = || values.get_index_of(cell.value(results, layout.x)).unwrap_or_default() as f64;
            marks.push(Mark {
                cell,
                x: numbers.as_ref().map_or_else(category, |numbers| numbers[point]),
                mean: summary.map_or(f64::NAN, |summary| summary.mean),
                interval: summary.and_then(|summary| measure.drawn_interval(summary)),
            });
        }
    }
    match layout.x.axis().filter(|_| numbers.is_some()) {
        Some(axis) => (scale(view, axis), marks),
        None => (Axis::category(layout.x.name(results), values), marks),
    }
}

/// `marks` are in the order of x.
fn series(shape: Shape, name: String, marks: &[Mark], categories: usize) -> Series {
    let (points, intervals) = (marks.iter().map(|mark| (mark.x, mark.mean)), marks.iter().map(|mark| mark.interval));
    match shape {
        Shape::Lines => Series::line(name, points).with_intervals(intervals),
        Shape::Points => Series::points(name, points).with_intervals(intervals),
        Shape::Dots => Series::points(name, points),
        Shape::Bars => {
            let mut bars = vec![(f64::NAN, None); categories];
            marks.iter().for_each(|mark| bars[mark.x as usize] = (mark.mean, mark.interval));
            Series::bars(name, bars.iter().map(|(mean, _)| *mean)).with_intervals(bars.iter().map(|(_, ends)| *ends))
        }
    }
}

/// Bars start at 0, so they cannot show values of very different sizes.
fn suits_bars(marks: &[Mark]) -> bool {
    let means = sorted(marks.iter().map(|mark| mark.mean).filter(|mean| *mean > 0.0));
    means.last().zip(means.first()).is_none_or(|(most, least)| most / least < 50.0)
}

fn scale(view: &View, axis: usize) -> Axis {
    let (results, name) = (view.results, &view.results.axes()[axis]);
    let scale = match results.unit(axis) {
        Some(Unit::Bytes) => Axis::linear(name).unit("bytes"),
        Some(Unit::Seconds) => Axis::duration(name),
        None => Axis::linear(name),
    };
    scale.ticked_at(results.numbers(axis).unwrap_or_default()).log_if_needed()
}
