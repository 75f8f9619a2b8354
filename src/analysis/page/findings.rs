//! The top of the report: what the results say, in sentences.

use super::view::View;
use crate::analysis::compare::{Best, Comparison};
use crate::analysis::measure::Measure;
use crate::analysis::work_done::points_that_lose_work;
use crate::report::{Page, count, number};
use crate::results::Results;
use crate::stats::{Summary, correlation};

const MOST_FAILURES: usize = 5;
/// An axis with more labels is a scale, not a choice.
const MOST_CHOICES: usize = 8;

/// The requirements are judged on `whole`, whichever points the view leaves out.
pub(super) fn add(view: &View, whole: &Results, page: &mut Page) {
    if view.varied.is_empty() {
        one_point(view, page);
    } else {
        sweep(view, page);
    }
    let results = view.results;
    if let Some(verdict) = results.verdict_on_baseline() {
        page.finding(verdict);
    }
    let unmet = whole.unmet_requirements();
    if let Some(sentence) = whole.all_that_holds().filter(|_| unmet.is_empty()) {
        page.finding(sentence);
    }
    let more =
        (unmet.len() > MOST_FAILURES).then(|| format!("{} more failed", count(unmet.len() - MOST_FAILURES, "check")));
    let failures = unmet.into_iter().take(MOST_FAILURES).chain(more);
    for warning in failures.chain(results.warnings()).chain(results.outline.warnings.iter().cloned()) {
        page.warning(warning);
    }
}

fn one_point(view: &View, page: &mut Page) {
    let mean = |metric: &str| view.measure(metric).and_then(|measure| Some((measure, view.summary(0, measure)?)));
    let shown = |metric: &str| mean(metric).map(|(measure, summary)| measure.show(summary.mean));
    page.finding(match (mean("wait_mean_s"), shown("wait_p99_s")) {
        (Some((_, wait)), _) if wait.mean == 0.0 => "No job had to wait.".to_owned(),
        (Some((measure, wait)), Some(p99)) => {
            format!("Jobs wait {} on average, and 99 in 100 start within {p99}.", measure.show_mean(wait))
        }
        _ => "No job was counted.".to_owned(),
    });
    if let (Some(finished), Some(submitted), Some(end)) =
        (shown("jobs_finished"), shown("jobs_submitted"), shown("end_s"))
    {
        page.finding(format!("{finished} of {submitted} jobs finished in {end}."));
    }
    if let Some(recorded) = shown("recorded_wait_mean_s") {
        page.finding(format!("The log recorded a mean wait of {recorded}."));
    }
    if let (Some((_, energy)), Some((_, carbon))) = (mean("energy_kwh"), mean("carbon_kg")) {
        page.finding(format!(
            "The machines used {} kWh, which emitted {} kg.",
            number(energy.mean),
            number(carbon.mean)
        ));
    }
    for measure in view.main_measures().into_iter().take(6) {
        if let Some(summary) = view.summary(0, measure) {
            page.key_figure(measure.title(), measure.show(summary.mean));
        }
    }
}

fn sweep(view: &View, page: &mut Page) {
    let work = &view.work;
    let out = points_that_lose_work(work, &Vec::from_iter(view.points()));
    rankings(view, &out, page);
    if let Some(first) = out.first() {
        page.finding(format!(
            "Not ranked: {} where jobs are lost that another point completes. At {} there are {}; {}.",
            count(out.len(), "point"),
            view.results.caption(*first, &view.varied),
            work[*first].describe(),
            work[*first].way_to_allow()
        ));
    }
}

/// `out` has the points that lose jobs, in order.
fn rankings(view: &View, out: &[usize], page: &mut Page) {
    // Only a scenario that is about carbon has a grid.
    let measures = ["carbon_kg", "wait_mean_s", "cost", "energy_cost", "energy_kwh"]
        .into_iter()
        .filter_map(|metric| view.measure(metric));
    let ranges = Vec::from_iter(measures.filter_map(|measure| Some((measure, range(view, measure, out)?))));
    let Some((lead, _)) = ranges.first() else {
        page.finding(if out.is_empty() {
            "The sweep changes neither the mean wait nor the cost."
        } else {
            "No point has a lower mean wait or cost than the others, but by losing jobs."
        });
        return;
    };
    for (_, sentence) in &ranges {
        page.finding(sentence);
    }
    for axis in &view.varied {
        if let Some(sentence) = effect(view, *lead, *axis, out) {
            page.finding(sentence);
        }
    }
}

/// The lowest and the highest point, unless they are alike. One at which runs stalled is not offered as the lowest,
/// and nor is one of those that are `out`, which are in order.
fn range(view: &View, measure: Measure, out: &[usize]) -> Option<String> {
    let means = Vec::from_iter(view.points().filter_map(|point| Some((point, view.summary(point, measure)?))));
    let stalls = |point: usize| view.results.at(point).iter().any(|run| run.stalled());
    let by_mean = |a: &&(usize, Summary), b: &&(usize, Summary)| a.1.mean.total_cmp(&b.1.mean);
    let eligible = means.iter().filter(|(point, _)| out.binary_search(point).is_err());
    let lowest = eligible.min_by(|a, b| stalls(a.0).cmp(&stalls(b.0)).then(by_mean(a, b)))?;
    let highest = means.iter().max_by(by_mean).filter(|highest| highest.1.mean > lowest.1.mean)?;
    let [from, to] = measure.show_range([lowest.1, highest.1]);
    let [lowest, highest] = [lowest, highest].map(|(point, _)| view.results.caption(*point, &view.varied));
    let aside = if view.sets_stalls_apart { ", stalled runs aside" } else { "" };
    Some(format!("{} runs from {from} ({lowest}) to {to} ({highest}){aside}.", measure.title()))
}

/// What one axis does: by paired tests where it is a choice, and by correlation where it was sampled.
fn effect(view: &View, measure: Measure, axis: usize, out: &[usize]) -> Option<String> {
    let (results, name) = (view.results, &view.results.axes()[axis]);
    if results.written("sample", axis).is_some() {
        let places = results.numbers(axis)?;
        let points = view.points().filter(|point| out.binary_search(point).is_err());
        let (x, y): (Vec<f64>, Vec<f64>) =
            points.filter_map(|point| Some((places[point], view.summary(point, measure)?.mean))).unzip();
        let rho = correlation(&ranks(&x), &ranks(&y))?;
        // Twice the standard error of a correlation where there is none.
        let trend = match rho {
            _ if rho.abs() < 2.0 / (x.len() as f64).sqrt() => "shows no trend with",
            ..0.0 => "falls with",
            _ => "rises with",
        };
        return Some(format!(
            "{} {trend} {name} (rank correlation {}).",
            measure.title(),
            number((rho * 100.0).round() / 100.0)
        ));
    }
    let is_choice = results.outline.replications > 1 && results.levels(axis).len() <= MOST_CHOICES;
    is_choice
        .then(|| Comparison::new(results, axis, measure, Best::Lowest, view.work.clone()).ok())
        .flatten()
        .map(|found| found.headline())
}

/// Ties share their mean rank.
fn ranks(values: &[f64]) -> Vec<f64> {
    let sorted = crate::stats::sorted(values.iter().copied());
    let rank =
        |value: &f64| sorted.partition_point(|other| other < value) + sorted.partition_point(|other| other <= value);
    values.iter().map(|value| rank(value) as f64 / 2.0).collect()
}
