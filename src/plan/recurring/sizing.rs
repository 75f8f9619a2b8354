//! How many CPUs the job needs, and how long it takes on them.

use super::amdahl::AmdahlFit;
use crate::error::{Error, Result};
use crate::forecast::{Curve, Family, RuntimeFit};
use crate::formats::JobRun;
use crate::report::{number, percent};
use crate::units::{Bytes, Cpus, Quantity, Time};

const MOST_CPUS: u64 = 1_000_000;
/// Amdahl's law has a term more than a curve, so it takes more runs, and its spread must be under this share of the curve's.
const FEWEST_FOR_AMDAHL: usize = 5;
const CLEARLY_BETTER: f64 = 0.8;
/// Data grows from day to day, so only a volume this many times the largest has left the history behind.
const FAR_BEYOND: f64 = 1.25;

pub(super) enum JobSize {
    Known { cpus: Cpus, runtime: Time },
    Sized { cpus: Cpus, model: Box<RuntimeModel> },
}

/// The time of the run to come, on any number of CPUs.
pub(super) struct RuntimeModel {
    volume: Bytes,
    /// The allowed chance that a run takes longer.
    risk: f64,
    /// Of the bytes for each CPU.
    curve: RuntimeFit,
    /// In place of the curve, where it fits clearly better.
    amdahl: Option<AmdahlFit>,
    /// No cluster larger than all before it is taken to be quicker than this.
    floor: Option<AmdahlFit>,
    /// The most of each in any past run.
    most_cpus: f64,
    most_bytes: f64,
    most_bytes_a_cpu: f64,
}

struct Timing {
    fit: &'static str,
    margin: f64,
    /// With the margin.
    seconds: f64,
}

impl Timing {
    fn new(fit: &'static str, seconds: f64, margin: f64) -> Self {
        let margin = margin.max(0.0);
        Self { fit, margin, seconds: seconds * (1.0 + margin) }
    }
}

impl RuntimeModel {
    fn fit(runs: &[JobRun], volume: Bytes, risk: f64) -> Self {
        let most = |of: fn(JobRun) -> f64| runs.iter().copied().map(of).fold(0.0, f64::max);
        let most_bytes_a_cpu = most(|run| run.bytes_a_cpu);
        let points = Vec::from_iter(runs.iter().map(|run| (run.bytes_a_cpu, run.seconds)));
        // Runs that are too few or too alike for a curve still give a rate.
        let curve = RuntimeFit::of(points.clone(), None, most_bytes_a_cpu).unwrap_or_else(|_| {
            let rate = points.iter().map(|(bytes, seconds)| seconds / bytes).sum::<f64>() / points.len() as f64;
            RuntimeFit::around(Curve { family: Family::Linear, coefficients: [0.0, rate] }, points)
        });
        let is_better = |fit: &AmdahlFit| fit.spread + 1e-9 < CLEARLY_BETTER * curve.spread;
        Self {
            volume,
            risk,
            amdahl: AmdahlFit::of(runs).filter(|fit| runs.len() >= FEWEST_FOR_AMDAHL && is_better(fit)),
            floor: AmdahlFit::of_largest_clusters(runs),
            curve,
            most_cpus: most(|run| run.cpus),
            most_bytes: most(JobRun::bytes),
            most_bytes_a_cpu,
        }
    }

    fn timing(&self, cpus: Cpus) -> Timing {
        let (bytes, cpus) = (self.volume.to_f64(), cpus.to_f64());
        let by_amdahl =
            |fit: AmdahlFit| Timing::new("serial-and-parallel", fit.seconds(bytes, cpus), fit.margin(self.risk));
        let curve = &self.curve.curve;
        let usual = match self.amdahl {
            Some(fit) => by_amdahl(fit),
            None => Timing::new(curve.family.name(), curve.seconds(bytes / cpus), self.curve.margin(self.risk)),
        };
        match self.floor.filter(|_| cpus > self.most_cpus).map(by_amdahl) {
            Some(floor) if floor.seconds > usual.seconds * (1.0 + 1e-9) => floor,
            _ => usual,
        }
    }

    fn runtime(&self, cpus: Cpus) -> Time {
        // To the millisecond, so that the fit's rounding errors never cost a CPU.
        Time::from_f64((self.timing(cpus).seconds * 1e3).round() / 1e3).clamp(Time::SECOND, Time::LIMIT)
    }
}

impl JobSize {
    /// The given `cpus`, or else the fewest that are done within `allowed` but for the chance `risk`.
    pub(super) fn sized(runs: &[JobRun], volume: Bytes, cpus: Option<Cpus>, allowed: Time, risk: f64) -> Result<Self> {
        let model = Box::new(RuntimeModel::fit(runs, volume, risk));
        let enough = || (1..=MOST_CPUS).map(Cpus::whole).find(|cpus| model.runtime(*cpus) <= allowed);
        let cpus = cpus.or_else(enough).ok_or_else(|| {
            Error::input(format!("by these runs, no number of CPUs gets through {volume} in {}", allowed.rounded()))
                .with_help("widen the `window`, or allow a longer `runtime`")
        })?;
        Ok(Self::Sized { cpus, model })
    }

    pub(super) fn cpus(&self) -> Cpus {
        let (Self::Known { cpus, .. } | Self::Sized { cpus, .. }) = self;
        *cpus
    }

    pub(super) fn runtime(&self, cpus: Cpus) -> Time {
        match self {
            Self::Known { runtime, .. } => *runtime,
            Self::Sized { model, .. } => model.runtime(cpus),
        }
    }

    /// How the capacity was arrived at, if it was not given.
    pub(super) fn sizing(&self) -> Option<String> {
        let Self::Sized { cpus, model } = self else { return None };
        let Timing { fit, margin, .. } = model.timing(*cpus);
        let (margin, volume, time) = (percent(margin), model.volume, model.runtime(*cpus).rounded());
        Some(format!(
            "By a {fit} fit to the past runs, with a margin of {margin}, {volume} takes {time} on {cpus} CPUs."
        ))
    }

    /// A warning, if no past run was like one on so many CPUs.
    pub(super) fn beyond_the_history(&self, cpus: Cpus) -> Option<String> {
        let Self::Sized { model, .. } = self else { return None };
        let bytes = model.volume.to_f64();
        let (more_data, more_each) = (bytes / model.most_bytes, bytes / cpus.to_f64() / model.most_bytes_a_cpu);
        let mut ways = Vec::new();
        if cpus.to_f64() > model.most_cpus {
            ways.push(format!("{cpus} CPUs, where none had over {} CPUs", number(model.most_cpus)));
        }
        if more_data > FAR_BEYOND {
            ways.push(format!("{more_data:.1} times the data of the largest"));
        } else if more_each > FAR_BEYOND {
            ways.push(format!("{more_each:.1} times as much data for each CPU as any"));
        }
        (!ways.is_empty()).then(|| {
            let ways = ways.join(", and ");
            format!("the plan goes beyond the past runs, with {ways}, so its time is a guess: add a run like it to `history`")
        })
    }
}
