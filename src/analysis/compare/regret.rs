//! What each label loses against the best one, and the choices that follow when the setting is unknown.

use super::pairs::{Best, Comparison};
use crate::stats::mean;

pub(super) struct Regrets {
    /// By slice, then label: how far its mean is from the slice's best. A point that loses jobs has none.
    pub(super) cells: Vec<Vec<Option<f64>>>,
    /// By label. One that lacks a value in some slice has neither.
    pub(super) worst: Vec<Option<f64>>,
    pub(super) mean: Vec<Option<f64>>,
}

/// Whether a label's regret is the least; several may share it.
pub(super) fn is_least(regrets: &[Option<f64>], label: usize) -> bool {
    regrets[label].is_some_and(|own| regrets.iter().flatten().all(|other| own <= *other))
}

impl Regrets {
    pub(super) fn of(comparison: &Comparison) -> Self {
        let better = if comparison.best == Best::Lowest { f64::min } else { f64::max };
        let row = |points: &Vec<usize>| {
            let of_point = |point: &usize| mean(&comparison.values(*point)).filter(|_| !comparison.out.contains(point));
            let means = Vec::from_iter(points.iter().map(of_point));
            let best = means.iter().flatten().copied().reduce(better);
            Vec::from_iter(means.into_iter().map(|mean| Some((mean? - best?).abs())))
        };
        let cells = Vec::from_iter(comparison.slices.iter().map(row));
        let judged = || cells.iter().filter(|row| row.iter().any(Option::is_some));
        let of_label = |label: usize| judged().map(|row| row[label]).collect::<Option<Vec<f64>>>();
        let labels = Vec::from_iter((0..cells[0].len()).map(|label| of_label(label).unwrap_or_default()));
        let worst = labels.iter().map(|regrets| regrets.iter().copied().reduce(f64::max)).collect();
        Self { worst, mean: labels.iter().map(|regrets| mean(regrets)).collect(), cells }
    }

    /// With one setting, or no regret at all, there is nothing to weigh.
    pub(super) fn sentence(&self, comparison: &Comparison) -> Option<String> {
        let choice = |regrets: &[Option<f64>]| {
            let least = Vec::from_iter((0..regrets.len()).filter(|label| is_least(regrets, *label)));
            let names = Vec::from_iter(least.iter().map(|label| comparison.label(comparison.slices[0][*label])));
            Some((names.join(" or "), comparison.measure.show(regrets[*least.first()?]?)))
        };
        let ((minimax, worst), (bayes, mean)) = (choice(&self.worst)?, choice(&self.mean)?);
        (self.cells.len() > 1 && self.worst.iter().any(|worst| *worst > Some(0.0))).then(|| {
            format!("The minimax choice is {minimax} (worst regret {worst}), and the Bayes choice {bayes} (mean regret {mean}).")
        })
    }
}
