//! A drawn workload that resembles a log: distributions, a daily profile, and the tie of size to run time.

use serde_json::{Value, json};

use super::cluster::Cluster;
use super::usage::{demand, tasks};
use crate::error::{Error, Result};
use crate::formats::JobLog;
use crate::report::count;
use crate::stats::distribution::Distribution;
use crate::stats::{correlation, mean, normal_quantile, sorted};
use crate::units::Quantity;
use crate::workload::trace::TraceJob;

const LEAST_JOBS: usize = 30;
/// Distances are measured, and sizes kept, at this many evenly spaced quantiles.
const QUANTILES: usize = 200;
/// A second parameter must shorten the distance by this much to be worth having.
const PRICE_OF_A_PARAMETER: f64 = 0.005;
const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

pub(crate) struct FittedWorkload {
    pub(crate) name: String,
    pub(super) workload: usize,
    /// Each family's best, the best of all first.
    pub(crate) gap: Vec<Fit>,
    pub(crate) runtime: Vec<Fit>,
    /// A rate factor for each hour of the day, if the log covers two days.
    pub(super) profile: Option<[f64; 24]>,
    pub(super) correlation: f64,
    pub(super) tasks: Vec<f64>,
    pub(super) cpus: Vec<f64>,
    pub(super) memory: Vec<f64>,
    pub(super) gpus: Vec<f64>,
}

/// A distribution of times with the log's mean.
pub(crate) struct Fit {
    pub(crate) family: &'static str,
    parameter: Option<(&'static str, f64)>,
    mean: f64,
    /// Kolmogorov-Smirnov's, from the log.
    pub(super) distance: f64,
    pub(super) distribution: Distribution,
}

/// A family with one parameter beside its mean, which is searched between two bounds.
struct Family {
    name: &'static str,
    parameter: &'static str,
    bounds: (f64, f64),
    with: fn(mean: f64, parameter: f64) -> Distribution,
}

const FAMILIES: [Family; 4] = [
    Family {
        name: "weibull",
        parameter: "shape",
        bounds: (0.15, 20.0),
        with: |mean, k| Distribution::weibull(k, mean),
    },
    Family { name: "lognormal", parameter: "cv", bounds: (0.02, 50.0), with: Distribution::lognormal },
    Family { name: "gamma", parameter: "cv", bounds: (0.05, 10.0), with: Distribution::gamma },
    Family { name: "pareto", parameter: "shape", bounds: (1.1, 20.0), with: |mean, k| Distribution::pareto(k, mean) },
];

impl Fit {
    pub(super) fn toml(&self) -> String {
        let parameter = self.parameter.map(|(name, value)| format!("{name} = {value:.3}, ")).unwrap_or_default();
        format!("{{ dist = \"{}\", {parameter}mean = \"{:.6}s\" }}", self.family, self.mean)
    }

    pub(crate) fn quality(&self) -> String {
        let verdict = [(0.05, "good"), (0.12, "fair")].into_iter().find(|(most, _)| self.distance <= *most);
        format!("{} fit, distance {:.3}", verdict.map_or("poor", |(_, word)| word), self.distance)
    }

    fn summary(&self) -> Value {
        let mut summary = json!({ "dist": self.family, "mean_s": self.mean, "distance": self.distance });
        self.parameter.into_iter().for_each(|(name, value)| summary[name] = value.into());
        summary
    }
}

impl FittedWorkload {
    pub(super) fn summary(&self) -> Value {
        json!({
            "workload": self.name,
            "gap": self.gap[0].summary(),
            "runtime": self.runtime[0].summary(),
            "profile": self.profile,
            "correlation": self.correlation,
        })
    }
}

/// Fits all but the first `older` jobs.
pub(super) fn workloads(
    log: &JobLog,
    older: usize,
    cluster: &Cluster,
    warnings: &mut Vec<String>,
) -> Result<Vec<FittedWorkload>> {
    let (mut fitted, mut left_out) = (Vec::new(), Vec::new());
    for (index, workload) in cluster.workloads.iter().enumerate() {
        let jobs = workload.jobs(&log.jobs[older..]);
        match fit_workload(index, &workload.name, &jobs, log) {
            Some(fit) => fitted.push(fit),
            None => left_out.push(format!("`{}` ({})", workload.name, count(jobs.len(), "job"))),
        }
    }
    let why = format!("a fit needs {LEAST_JOBS} jobs that come at different times, unlike {}", left_out.join(", "));
    if fitted.is_empty() {
        return Err(Error::input(why).with_help("import a longer log, or leave out --fit"));
    }
    warnings.extend((!left_out.is_empty()).then(|| format!("the fitted scenario leaves out some workloads: {why}")));
    Ok(fitted)
}

/// When each job came, in seconds since the midnight before the log began.
pub(super) fn clock_times(jobs: &[&TraceJob], log: &JobLog) -> Vec<f64> {
    let offset = log.start.map_or(0, |start| start.as_second().rem_euclid(DAY as i64)) as f64;
    jobs.iter().map(|job| offset + job.submit.as_secs_f64()).collect()
}

fn fit_workload(workload: usize, name: &str, jobs: &[&TraceJob], log: &JobLog) -> Option<FittedWorkload> {
    if jobs.len() < LEAST_JOBS {
        return None;
    }
    let arrivals = clock_times(jobs, log);
    let profile = daily_profile(&arrivals);
    // The simulator runs the arrival clock at the hour's factor, so gaps are fitted on that clock.
    let warped: Vec<f64> =
        arrivals.iter().map(|at| profile.as_ref().map_or(*at, |profile| warp(*at, profile))).collect();
    let column = |value: fn(&TraceJob) -> f64| jobs.iter().map(|job| value(job)).collect::<Vec<_>>();
    let (runtimes, sizes) = (column(|job| job.runtime.as_secs_f64()), column(|job| tasks(job).into()));
    Some(FittedWorkload {
        name: name.to_owned(),
        workload,
        gap: best_fits(&sorted(warped.windows(2).map(|pair| (pair[1] - pair[0]).max(0.0))))?,
        profile,
        correlation: correlation(&normal_scores(&sizes), &normal_scores(&runtimes)).unwrap_or(0.0).clamp(0.0, 1.0),
        runtime: best_fits(&sorted(runtimes))?,
        tasks: quantiles(sizes),
        cpus: quantiles(column(|job| demand(job).cpus.to_f64())),
        memory: quantiles(column(|job| demand(job).memory.to_f64())),
        gpus: quantiles(column(|job| demand(job).gpus.to_f64())),
    })
}

pub(super) fn shares() -> impl Iterator<Item = f64> {
    (0..QUANTILES).map(|index| (index as f64 + 0.5) / QUANTILES as f64)
}

/// Values that the log really has, so that each is a size that a job can have.
fn quantiles(values: Vec<f64>) -> Vec<f64> {
    let values = Distribution::empirical(values);
    shares().map(|share| values.quantile(share)).collect()
}

/// Each hour's rate of arrivals over the mean rate, for rising times that cover two days.
pub(super) fn daily_profile(arrivals: &[f64]) -> Option<[f64; 24]> {
    let (first, last) = (*arrivals.first()?, *arrivals.last()?);
    if last - first < 2.0 * DAY {
        return None;
    }
    // Half a job in each hour keeps a quiet one from stopping the clock.
    let mut counts = [0.5; 24];
    arrivals.iter().for_each(|at| counts[(at % DAY / HOUR) as usize] += 1.0);
    let spent =
        |hour: usize, until: f64| (until / DAY).floor() * HOUR + (until % DAY - hour as f64 * HOUR).clamp(0.0, HOUR);
    let rates: [f64; 24] = std::array::from_fn(|hour| counts[hour] / (spent(hour, last) - spent(hour, first)));
    let mean = mean(&rates)?;
    Some(rates.map(|rate| (rate / mean).max(0.001)))
}

fn warp(at: f64, profile: &[f64; 24]) -> f64 {
    let (day, hour) = ((at / DAY).floor(), (at % DAY / HOUR) as usize);
    (day * profile.iter().sum::<f64>() + profile[..hour].iter().sum::<f64>()) * HOUR + at % HOUR * profile[hour]
}

/// The standard normal value at each one's rank; ties share the middle rank.
fn normal_scores(values: &[f64]) -> Vec<f64> {
    let ranked = sorted(values.iter().copied());
    let rank = |value: f64| ranked.partition_point(|x| *x < value) + ranked.partition_point(|x| *x <= value);
    values.iter().map(|value| normal_quantile(rank(*value) as f64 / (2 * values.len()) as f64)).collect()
}

fn best_fits(rising: &[f64]) -> Option<Vec<Fit>> {
    let mean = mean(rising).filter(|mean| *mean >= 1e-5)?;
    let fit = |family, parameter, distribution: Distribution| {
        let found = |value| rising.partition_point(|x| *x <= value) as f64 / rising.len() as f64;
        let distance = shares().map(|share| (found(distribution.quantile(share)) - share).abs()).fold(0.0, f64::max);
        Fit { family, parameter, mean, distance, distribution }
    };
    let mut fits = vec![fit("exponential", None, Distribution::Exponential { mean })];
    for Family { name, parameter, bounds, with } in FAMILIES {
        let at = |value| fit(name, Some((parameter, value)), with(mean, value));
        fits.push(at(least_at(bounds, |value| at(value).distance)));
    }
    let cost = |fit: &Fit| fit.distance + if fit.parameter.is_some() { PRICE_OF_A_PARAMETER } else { 0.0 };
    fits.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
    Some(fits)
}

/// Where `cost` is least, by ever finer grids on a logarithmic scale: a distance has steps, and flat stretches.
fn least_at((mut low, mut high): (f64, f64), cost: impl Fn(f64) -> f64) -> f64 {
    const STEPS: u32 = 10;
    let mut best = low;
    for _ in 0..3 {
        let ratio = libm::pow(high / low, 1.0 / f64::from(STEPS));
        let grid = (0..=STEPS).map(|step| low * libm::pow(ratio, step.into())).map(|value| (cost(value), value));
        best = grid.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(best, |(_, value)| value);
        (low, high) = ((best / ratio).max(low), (best * ratio).min(high));
    }
    best
}
