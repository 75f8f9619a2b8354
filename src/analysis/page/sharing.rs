//! Use against the quotas, preemptions, and idle GPUs by cause.

use indexmap::IndexSet;

use super::one_run::{NamedSketch, Sketched};
use crate::report::{Axis, Chart, Page, Series};
use crate::results::{Period, QuotaCap};

/// In the order of a sketch's `idle_gpus`.
const CAUSES: [&str; 5] = [
    "no task waits for a GPU",
    "the waiting tasks need another pool",
    "too few on one machine or device",
    "no CPUs or memory beside them",
    "a task fits, but waits for its turn, gang or quota",
];

pub(super) fn add(sketched: &Sketched, page: &mut Page) {
    let caps = sketched.shown.iter().flat_map(|run| &run.sketch.quotas);
    let caps = IndexSet::<(&str, &str)>::from_iter(caps.map(|cap| (cap.name.as_str(), cap.of.as_str())));
    let sections = [
        ("Quotas", Vec::from_iter(caps.into_iter().map(|(name, of)| quota(sketched, name, of)))),
        ("Preemptions", Vec::from_iter(preemptions(sketched))),
        ("Idle GPUs", sketched.shown.iter().filter_map(|run| idle_gpus(sketched, run)).collect()),
    ];
    for (heading, charts) in sections.into_iter().filter(|(_, charts)| !charts.is_empty()) {
        page.section(heading);
        for chart in charts {
            page.chart(&chart);
        }
    }
}

fn quota(sketched: &Sketched, name: &str, of: &str) -> Chart {
    let y = Axis::linear(format!("{of} in use")).including(0.0);
    let (mut chart, mut caps, mut each) = (sketched.timeline(format!("The quota {name}: {of}"), y), Vec::new(), false);
    for run in &sketched.shown {
        let is_it = |(_, cap): &(usize, &QuotaCap)| cap.name == name && cap.of == of;
        let Some((index, cap)) = run.sketch.quotas.iter().enumerate().find(is_it) else { continue };
        chart.add(run.steps(|period| period.sharing.as_ref()?.quota_use.get(index).copied()));
        each |= cap.each;
        if !caps.contains(&cap.cap) {
            caps.push(cap.cap);
        }
    }
    let whose = if each { "Of whoever uses most at the time." } else { "" };
    let chart = chart.caption(format!("{whose} {}", sketched.caption).trim());
    caps.into_iter().map(|cap| Series::level(format!("cap of {cap}"), cap)).fold(chart, Chart::with)
}

fn preemptions(sketched: &Sketched) -> Option<Chart> {
    let so_far = |period: &Period| period.sharing.as_ref().map_or(0.0, |sharing| sharing.preemptions as f64);
    sketched.shown.iter().filter_map(|run| run.sketch.periods.last()).find(|last| so_far(last) > 0.0)?;
    let line = |run: &NamedSketch| run.so_far(|period| Some(so_far(period)));
    let chart = sketched.chart("Preemptions", Axis::linear("Preemptions so far"));
    Some(sketched.shown.iter().map(line).fold(chart, Chart::with))
}

/// The causes are stacked, with the GPUs that nobody wants on top.
fn idle_gpus(sketched: &Sketched, run: &NamedSketch) -> Option<Chart> {
    let idle = |period: &'_ Period| period.sharing.as_ref().map_or_else(Vec::new, |sharing| sharing.idle_gpus.clone());
    let periods = Vec::from_iter(
        run.sketch.periods.iter().map(|period| (period, idle(period))).filter(|(_, idle)| idle.len() == CAUSES.len()),
    );
    // Once the work is done, all are idle.
    periods.iter().rev().skip(1).find(|(_, idle)| idle.iter().any(|gpus| *gpus > 0.0))?;
    let y = sketched.shared(Axis::linear("Idle GPUs"), |period| Some(idle(period).iter().sum()));
    let mut chart = sketched.timeline(run.titled("Idle GPUs by cause"), y);
    for (cause, name) in CAUSES.into_iter().enumerate().rev() {
        let block = |(period, idle): &(&Period, Vec<f64>)| {
            let below: f64 = idle[cause + 1..].iter().sum();
            (idle[cause] > 0.0).then_some([(period.start_s, below), (period.end_s, below + idle[cause])])
        };
        let blocks = Vec::from_iter(periods.iter().filter_map(block));
        if !blocks.is_empty() {
            let series = Series::blocks(name, blocks);
            chart.add(if cause == 0 { series.muted() } else { series.styled(cause - 1) });
        }
    }
    Some(chart.caption("Replication 1, at the end of each period. A machine counts by the waiting task that comes nearest to using it."))
}
