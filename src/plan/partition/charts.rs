//! The fit, and each instance's time against the deadline.

use super::model::Partition;
use crate::forecast::RuntimeFit;
use crate::report::{Axis, Chart, Series, count, percent};

const MEGABYTE: f64 = 1e6;

pub(super) fn fit(fit: &RuntimeFit, share: f64) -> Chart {
    let volumes = || fit.runs.iter().map(|run| run.0);
    let least = volumes().reduce(f64::min).unwrap_or(share / 100.0).max(1.0);
    let most = volumes().reduce(f64::max).unwrap_or(share).max(least);
    let steps = || (0..=60).map(|step| least * libm::pow(most / least, f64::from(step) / 60.0));
    let axes = (Axis::log("Volume").unit("MB"), Axis::log("Run time").unit("s"));
    let mut chart = Chart::new("Run time against volume", axes.0, axes.1);
    let others = fit.tried.iter().map(|(curve, _)| curve).filter(|curve| curve.family != fit.curve.family);
    for curve in std::iter::once(&fit.curve).chain(others) {
        let points = steps().map(|bytes| (bytes / MEGABYTE, curve.seconds(bytes))).filter(|point| point.1 > 0.0);
        chart.add(Series::line(curve.family.name(), points));
    }
    if fit.runs.is_empty() {
        return chart.caption("The model as it was given.");
    }
    let errors = fit
        .tried
        .iter()
        .map(|(curve, error)| format!(" The {} model errs by {}.", curve.family.name(), percent(*error)));
    chart
        .caption(format!("The plan uses the {} model.{}", fit.curve.family.name(), String::from_iter(errors)))
        .with(Series::points("measured", fit.runs.iter().map(|(bytes, seconds)| (bytes / MEGABYTE, *seconds))).muted())
}

pub(super) fn instance_times(plan: &Partition, machines: usize, whose: &str) -> Chart {
    let boot = plan.instances.boot.mean();
    let ends = plan.data.shares(machines).into_iter().map(|bytes| boot + plan.predicted(bytes));
    let title = format!("{whose}: {}", count(machines, "instance"));
    let mut chart = Chart::new(title, Axis::linear("Instance"), Axis::duration("Done after").including(0.0))
        .caption("As predicted, with the mean boot time and speed.")
        .with(Series::points("instance", (1..).map(f64::from).zip(ends)))
        .with(Series::level("deadline", plan.deadline.as_secs_f64()));
    if plan.margin() > 0.0 {
        chart.add(Series::level("adjusted deadline", boot + plan.adjusted_deadline()));
    }
    chart
}
