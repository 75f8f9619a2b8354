//! How many CPUs the job needs, and how long it takes on them.

use crate::error::{Error, Result};
use crate::forecast::{Curve, Family, RuntimeFit};
use crate::report::percent;
use crate::units::{Bytes, Cpus, Quantity, Time};

const MOST_CPUS: u64 = 1_000_000;

pub(super) enum JobSize {
    Known {
        cpus: Cpus,
        runtime: Time,
    },
    /// Its time is a function of the bytes for each CPU, and `margin` is added to it.
    Sized {
        cpus: Cpus,
        volume: Bytes,
        fit: RuntimeFit,
        margin: f64,
    },
}

impl JobSize {
    /// The given `cpus`, or else the fewest that are done within `allowed` but for the chance `risk`.
    pub(super) fn sized(
        runs: &[(f64, f64)],
        volume: Bytes,
        cpus: Option<Cpus>,
        allowed: Time,
        risk: f64,
    ) -> Result<Self> {
        let largest = runs.iter().map(|run| run.0).fold(0.0, f64::max);
        // Runs that are too few or too alike for a curve still give a rate.
        let fit = RuntimeFit::of(runs.to_vec(), None, largest).unwrap_or_else(|_| {
            let rate = runs.iter().map(|(bytes, seconds)| seconds / bytes).sum::<f64>() / runs.len() as f64;
            RuntimeFit::around(Curve { family: Family::Linear, coefficients: [0.0, rate] }, runs.to_vec())
        });
        let margin = fit.margin(risk).max(0.0);
        let job = Self::Sized { cpus: Cpus(0), volume, fit: fit.clone(), margin };
        let enough = || (1..=MOST_CPUS).map(Cpus::whole).find(|cpus| job.runtime(*cpus) <= allowed);
        let cpus = cpus.or_else(enough).ok_or_else(|| {
            Error::input(format!("by these runs, no number of CPUs gets through {volume} in {}", allowed.rounded()))
                .with_help("widen the `window`, or allow a longer `runtime`")
        })?;
        Ok(Self::Sized { cpus, volume, fit, margin })
    }

    pub(super) fn cpus(&self) -> Cpus {
        let (Self::Known { cpus, .. } | Self::Sized { cpus, .. }) = self;
        *cpus
    }

    pub(super) fn runtime(&self, cpus: Cpus) -> Time {
        match self {
            Self::Known { runtime, .. } => *runtime,
            Self::Sized { volume, fit, margin, .. } => {
                let seconds = fit.curve.seconds(volume.to_f64() / cpus.to_f64()) * (1.0 + margin);
                // To the millisecond, so that the fit's rounding errors never cost a CPU.
                Time::from_f64((seconds * 1e3).round() / 1e3).clamp(Time::SECOND, Time::LIMIT)
            }
        }
    }

    /// How the capacity was arrived at, if it was not given.
    pub(super) fn sizing(&self) -> Option<String> {
        let Self::Sized { cpus, volume, fit, margin } = self else { return None };
        Some(format!(
            "By a {} fit to the past runs, with a margin of {}, {volume} takes {} on {cpus} CPUs.",
            fit.curve.family.name(),
            percent(*margin),
            self.runtime(*cpus).rounded()
        ))
    }
}
