//! Which single runs a page draws, and with which pens.

use indexmap::IndexSet;

use super::colours::{Family, MOST_LINES};
use super::dimension::Dimension;
use super::view::View;
use crate::report::Pen;

/// More lines over time would hide each other.
pub(super) const MOST_SHOWN: usize = 4;

/// The axis whose values have a colour each in the charts of the sweep.
fn coloured_axis(view: &View) -> Option<usize> {
    let layout = view.layout.as_ref()?;
    let x = layout.x.axis().filter(|x| view.results.levels(*x).len() <= MOST_LINES);
    layout.by.and_then(Dimension::axis).or(x)
}

/// A few of the `sketched` points, in order. If they can, they differ in the coloured axis alone, so that they compare.
pub(super) fn points(view: &View, sketched: &[usize]) -> Vec<usize> {
    let slices = coloured_axis(view).map(|axis| view.results.slices(axis)).unwrap_or_default();
    let is_whole = |slice: &Vec<usize>| slice.len() <= MOST_SHOWN && slice.iter().all(|point| sketched.contains(point));
    let mut groups = Vec::from_iter(slices.into_iter().filter(is_whole));
    if groups.is_empty() || sketched.len() <= MOST_SHOWN {
        groups = sketched.iter().map(|point| vec![*point]).collect();
    }
    let wait = |point: &usize| view.results.estimate(*point, "all", "wait_mean_s").map_or(0.0, |wait| wait.mean());
    let longest = |group: &[usize]| group.iter().map(wait).fold(0.0, f64::max);
    groups.sort_by(|a, b| longest(a).total_cmp(&longest(b)));
    let (room, last) = (MOST_SHOWN / groups.first().map_or(1, Vec::len), groups.len().saturating_sub(1));
    // From the shortest waits to the longest, which are all that is shown where there is room for one.
    let places =
        IndexSet::<usize>::from_iter((0..room).map(|place| (place * last).checked_div(room - 1).unwrap_or(last)));
    let mut points = Vec::from_iter(places.into_iter().filter_map(|place| groups.get(place)).flatten().copied());
    points.sort_unstable();
    points
}

/// Each takes the colour of its value on the coloured axis. Those that share one differ in dashes.
pub(super) fn pens(view: &View, points: &[usize]) -> Vec<Pen> {
    let axis = coloured_axis(view);
    let pen = |(place, point): (usize, &usize)| match axis {
        Some(axis) => view.colours.pen(Family::Values(Dimension::Axis(axis)), &view.results.points()[*point][axis]),
        None => Pen::nth(place),
    };
    let pens = Vec::from_iter(points.iter().enumerate().map(pen));
    let ranks = Vec::from_iter(
        (0..pens.len()).map(|place| pens[..place].iter().filter(|other| **other == pens[place]).count()),
    );
    let any_alike = ranks.iter().any(|rank| *rank > 0);
    pens.into_iter()
        .zip(ranks)
        .map(|(pen, rank)| if any_alike { Pen { pattern: rank, paler: rank, ..pen } } else { pen })
        .collect()
}
