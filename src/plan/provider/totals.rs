//! What each variant of the back-test comes to.

use super::backtest::{BacktestOutcome, Variant};
use super::offers::RunHistory;
use super::queues::Placed;
use crate::stats::mean;

/// What one variant comes to over the tested jobs of a project, or of all.
pub(super) struct Total {
    pub(super) project: Option<usize>,
    pub(super) variant: &'static str,
    /// When each job was submitted, and what it cost.
    pub(super) costs: Vec<(f64, f64)>,
    pub(super) cost: f64,
    /// The share of the users' own cost.
    pub(super) saving: Option<f64>,
    pub(super) turnaround_mean_s: f64,
    pub(super) mape: Option<f64>,
}

pub(super) fn totals(history: &RunHistory, outcome: &BacktestOutcome, project: Option<usize>) -> Vec<Total> {
    let counts =
        |&(run, tested): &(usize, bool)| tested && project.is_none_or(|project| history.runs[run].project == project);
    let tested = Vec::from_iter((0..outcome.runs.len()).filter(|&at| counts(&outcome.runs[at])));
    let cost_of = |job: &Placed| history.offers[job.offer].cost(job.runtime_s).unwrap_or(0.0);
    let users: f64 = tested.iter().map(|&at| cost_of(&outcome.variants[0].jobs[at])).sum();
    let total = |Variant { name, jobs, replay, predictions }: &Variant| {
        let costs = Vec::from_iter(tested.iter().map(|&at| (jobs[at].submit_s, cost_of(&jobs[at]))));
        let cost = costs.iter().map(|(_, cost)| cost).sum();
        let error = |&at: &usize| Some(100.0 * (predictions[outcome.runs[at].0]?.0 / jobs[at].runtime_s - 1.0).abs());
        Some(Total {
            project,
            variant: name,
            costs,
            cost,
            saving: (users > 0.0).then(|| 1.0 - cost / users),
            turnaround_mean_s: mean(&Vec::from_iter(tested.iter().map(|&at| replay.ends_s[at] - jobs[at].submit_s)))?,
            mape: mean(&Vec::from_iter(tested.iter().filter_map(error))),
        })
    };
    outcome.variants.iter().filter_map(total).collect()
}
