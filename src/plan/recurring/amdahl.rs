//! Amdahl's law, fitted to a job's past runs.

use crate::formats::JobRun;
use crate::stats::{LeastSquares, Summary, normal_quantile, sorted};

/// A fixed time, a time for each byte that the CPUs share, and a time for each byte that they do not.
#[derive(Clone, Copy)]
pub(super) struct AmdahlFit {
    weights: [f64; 3],
    bias: f64,
    /// The standard deviation of the relative residuals.
    pub(super) spread: f64,
}

fn terms(bytes: f64, cpus: f64) -> [f64; 3] {
    [1.0, bytes / cpus, bytes]
}

impl AmdahlFit {
    /// The least squares of the relative errors, with no term negative. It takes runs on two sizes of cluster.
    pub(super) fn of(runs: &[JobRun]) -> Option<Self> {
        runs.iter().find(|run| run.cpus != runs[0].cpus)?;
        let subsets: [&[usize]; 7] = [&[1], &[0], &[2], &[0, 1], &[1, 2], &[0, 2], &[0, 1, 2]];
        let fits = subsets.into_iter().filter_map(|kept| Self::with_terms(runs, kept));
        // More terms must do better by more than rounding.
        fits.reduce(|best, next| if next.spread < best.spread - 1e-9 { next } else { best })
    }

    /// Fitted to the larger half of the sizes, where it shows how the gain from more CPUs dies away.
    pub(super) fn of_largest_clusters(runs: &[JobRun]) -> Option<Self> {
        let mut sizes = sorted(runs.iter().map(|run| run.cpus));
        sizes.dedup();
        let least = sizes[(sizes.len() / 2).min(sizes.len().checked_sub(2)?)];
        Self::of(&Vec::from_iter(runs.iter().copied().filter(|run| run.cpus >= least)))
    }

    fn with_terms(runs: &[JobRun], kept: &[usize]) -> Option<Self> {
        let mut squares = LeastSquares::new(kept.len());
        for run in runs {
            let all = terms(run.bytes(), run.cpus);
            squares.add(&Vec::from_iter(kept.iter().map(|term| all[*term])), run.seconds, run.seconds.powi(-2));
        }
        let mut fit = Self { weights: [0.0; 3], bias: 0.0, spread: 0.0 };
        for (term, weight) in kept.iter().zip(squares.solve()?) {
            fit.weights[*term] = Some(weight).filter(|weight| *weight > 0.0)?;
        }
        let residual = |run: &JobRun| run.seconds / fit.seconds(run.bytes(), run.cpus) - 1.0;
        let residuals = Summary::of(&Vec::from_iter(runs.iter().map(residual)))?;
        Some(Self { bias: residuals.mean, spread: residuals.sd?, ..fit })
    }

    pub(super) fn seconds(&self, bytes: f64, cpus: f64) -> f64 {
        terms(bytes, cpus).into_iter().zip(self.weights).map(|(term, weight)| term * weight).sum()
    }

    /// The share by which a run exceeds it with this chance, if the residuals are normal.
    pub(super) fn margin(&self, chance: f64) -> f64 {
        normal_quantile(1.0 - chance) * self.spread + self.bias
    }
}
