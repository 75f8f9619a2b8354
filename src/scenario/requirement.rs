//! `[[require]]`: a bound on a metric, or a claim that it is lower or higher than at another point.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::selection::Selection;
use crate::error::{AtKey, Error, Result, require, suggestion};
use crate::metrics::MetricId;
use crate::sim::Setup;
use crate::units::{Quantity, Time, Written, quantity_serde};

/// A number in the metric's unit, or a time.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(transparent)]
struct Bound {
    value: f64,
    #[serde(skip)]
    is_time: bool,
}

impl Quantity for Bound {
    const NAME: &'static str = "Bound";
    const EXPECTED: &'static str = "a number, or a time such as \"10m\"";

    fn read(written: Written<'_>) -> Result<Self, String> {
        match written {
            Written::Number(value) => Ok(Self::from_f64(value)),
            Written::Text(text) => Time::read(written)
                .map(|time| Self { value: time.as_secs_f64(), is_time: true })
                .map_err(|_| format!("expected {}, found \"{text}\"", Self::EXPECTED)),
        }
    }

    fn to_f64(self) -> f64 {
        self.value
    }

    fn from_f64(value: f64) -> Self {
        Self { value, is_time: false }
    }
}
quantity_serde!(Bound);

type Labels = serde_json::Map<String, serde_json::Value>;

/// A bound on a metric, or a comparison with another point. An empty value fails it.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RequirementSettings {
    /// Judged on its mean over the replications, unless there is a `miss_probability`.
    metric: String,
    at_most: Option<Bound>,
    at_least: Option<Bound>,
    /// Default all.
    workload: Option<String>,
    /// The bound must hold in all but this share of the replications.
    pub(crate) miss_probability: Option<f64>,
    /// The points at which it must hold: a value, or a list of them, by axis. Default all.
    #[serde(rename = "where")]
    #[schemars(with = "Option<Labels>")]
    scope: Option<Selection>,
    /// It must be significantly lower than at the point that has these values instead, by axis.
    #[schemars(with = "Option<Labels>")]
    lower_than: Option<Selection>,
    /// The same for higher.
    #[schemars(with = "Option<Labels>")]
    higher_than: Option<Selection>,
}

/// The point that another is held against.
#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    /// Where the other must lie against it.
    pub(crate) side: Ordering,
    labels: Selection,
}

/// A point at which a requirement must hold.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub(crate) point: usize,
    pub(crate) baseline: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub(crate) metric: MetricId,
    pub(crate) workload: String,
    pub(crate) at_most: Option<f64>,
    pub(crate) at_least: Option<f64>,
    pub(crate) miss_probability: Option<f64>,
    pub(crate) scope: Selection,
    pub(crate) baseline: Option<Baseline>,
}

impl Baseline {
    fn word(&self) -> &'static str {
        if self.side == Ordering::Less { "lower" } else { "higher" }
    }

    fn key(&self) -> String {
        format!("{}_than", self.word())
    }
}

impl RequirementSettings {
    /// On the mean of a metric of all workloads.
    pub(crate) fn between(metric: &str, at_least: Option<f64>, at_most: Option<f64>) -> Self {
        let [at_least, at_most] = [at_least, at_most].map(|bound| bound.map(Bound::from_f64));
        Self {
            metric: metric.to_owned(),
            at_most,
            at_least,
            workload: None,
            miss_probability: None,
            scope: None,
            lower_than: None,
            higher_than: None,
        }
    }

    /// Errors are keyed from within `require`.
    pub(crate) fn check_all(list: &[Self]) -> Result<Vec<Requirement>> {
        list.iter().zip(1..).map(|(settings, position)| settings.check().at_key(position)).collect()
    }

    fn check(&self) -> Result<Requirement> {
        let Self { at_most, at_least, miss_probability, .. } = *self;
        let metric = MetricId::named(&self.metric).at_key("metric")?;
        let name = metric.metric().name;
        for (key, bound) in [("at_most", at_most), ("at_least", at_least)] {
            let suits = name.ends_with("_s") || bound.is_none_or(|bound| !bound.is_time);
            require(suits, key, format!("`{name}` is not in seconds: give a number, without quotes"))?;
        }
        let [at_most, at_least] = [at_most, at_least].map(|bound| bound.map(Bound::to_f64));
        let baseline = self.baseline()?;
        match (at_most.or(at_least), &baseline) {
            (None, None) => {
                let help = "give `at_most` or `at_least`, or compare two points with `lower_than` or `higher_than`";
                return Err(Error::input("has no bound").with_help(help));
            }
            (bound, Some(baseline)) => {
                let message =
                    "cannot stand beside a bound or a `miss_probability`: give those a [[require]] of their own";
                require(bound.or(miss_probability).is_none(), &baseline.key(), message)?;
            }
            (Some(_), None) => {}
        }
        require(!at_most.is_some_and(f64::is_nan), "at_most", "must be a number")?;
        require(
            at_least.is_none_or(|least| least <= at_most.unwrap_or(f64::INFINITY)),
            "at_least",
            "must not be above `at_most`",
        )?;
        require(
            miss_probability.is_none_or(|share| (0.0..1.0).contains(&share)),
            "miss_probability",
            "must be from 0 up to 1, such as 0.05",
        )?;
        Ok(Requirement {
            metric,
            workload: self.workload.clone().unwrap_or_else(|| "all".to_owned()),
            at_most,
            at_least,
            miss_probability,
            scope: self.scope.clone().unwrap_or_default(),
            baseline,
        })
    }

    fn baseline(&self) -> Result<Option<Baseline>> {
        let baseline = match (self.lower_than.clone(), self.higher_than.clone()) {
            (None, None) => return Ok(None),
            (Some(labels), None) => Baseline { side: Ordering::Less, labels },
            (None, Some(labels)) => Baseline { side: Ordering::Greater, labels },
            _ => {
                return Err(Error::input(
                    "has both `lower_than` and `higher_than`: give each a [[require]] of its own",
                ));
            }
        };
        let is_one_point = !baseline.labels.is_empty() && baseline.labels.is_single();
        let message = "must name one point, by one value for each axis in which it differs, such as { \"manager.kind\" = \"batch\" }";
        require(is_one_point, &baseline.key(), message).map(|()| Some(baseline))
    }
}

impl Requirement {
    /// An error, keyed from within `require`, if one of them names a workload that `setup` lacks.
    pub(crate) fn check_workloads(list: &[Self], setup: &Setup) -> Result<()> {
        Self::check_workloads_if(list, setup, |_| true)
    }

    pub(super) fn check_workloads_if(list: &[Self], setup: &Setup, applies: impl Fn(&Self) -> bool) -> Result<()> {
        let known = || setup.workloads.iter().map(|workload| workload.name.as_str()).chain(["all"]);
        let is_amiss = |wanted: &Self| !known().any(|name| name == wanted.workload) && applies(wanted);
        list.iter().zip(1..).find(|(wanted, _)| is_amiss(wanted)).map_or(Ok(()), |(wanted, position)| {
            let error = Error::input(format!("there is no workload `{}`", wanted.workload));
            Err(error.with_help(suggestion(&wanted.workload, known())).at_key("workload").at_key(position))
        })
    }

    /// A warning if a share has its bound in percent, which an upper bound would pass unnoticed.
    pub(crate) fn doubt(&self) -> Option<String> {
        let metric = self.metric.metric();
        let bound =
            self.at_most.into_iter().chain(self.at_least).find(|bound| *bound > 1.0 && metric.unit == "share")?;
        Some(format!(
            "`{}` is a share from 0 to 1, but is required against {bound}: for {bound}%, write {}",
            metric.name,
            bound / 100.0
        ))
    }

    /// Whether it has a `where` or a comparison.
    pub(crate) fn names_points(&self) -> bool {
        !self.scope.is_empty() || self.baseline.is_some()
    }

    /// Where in a sweep it must hold, in order. It is an error if that is nowhere. Errors are keyed from within it.
    pub(crate) fn cases(&self, axes: &[String], points: &[Vec<String>]) -> Result<Vec<Case>> {
        let pick = |selection: &Selection| {
            let note = "if `--set` has narrowed the sweep, `--unset require` leaves the requirements out";
            let picked = selection.pick(axes, points);
            if selection.names("workload") && picked.is_err() {
                return Err(Error::input("picks points, not workloads")
                    .with_help("give the requirement a `workload` of its own"));
            }
            let is_narrow = |axis: usize| {
                selection.names(&axes[axis]) && points.iter().all(|labels| labels[axis] == points[0][axis])
            };
            picked.map_err(|error| if (0..axes.len()).any(is_narrow) { error.noting(note.to_owned()) } else { error })
        };
        let own = pick(&self.scope).at_key("where")?;
        let Some(baseline) = &self.baseline else {
            return Ok(own.into_iter().map(|point| Case { point, baseline: None }).collect());
        };
        let setting = |point: usize| baseline.labels.others(axes, &points[point]);
        let rivals = pick(&baseline.labels).at_key(baseline.key())?;
        let rivals = HashMap::<_, _>::from_iter(rivals.into_iter().map(|point| (setting(point), point)));
        let mut cases = Vec::new();
        for point in own {
            let rival = rivals.get(&setting(point)).copied();
            require(rival.is_some(), &baseline.key(), "names a sampled path, whose points differ in other ways too")?;
            if rival != Some(point) {
                cases.push(Case { point, baseline: rival });
            }
        }
        require(!cases.is_empty(), &baseline.key(), "leaves no other point to compare: name another value in `where`")?;
        Ok(cases)
    }

    pub(crate) fn admits(&self, value: Option<f64>) -> bool {
        value.is_some_and(|value| {
            self.at_most.is_none_or(|most| value <= most) && self.at_least.is_none_or(|least| value >= least)
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.metric.metric().name)?;
        if self.workload != "all" {
            write!(f, " of {}", self.workload)?;
        }
        if let Some(baseline) = &self.baseline {
            return write!(f, " significantly {} than with {}", baseline.word(), baseline.labels);
        }
        let bounds = [("at least", self.at_least), ("at most", self.at_most)];
        let bounds =
            Vec::from_iter(bounds.into_iter().filter_map(|(words, bound)| Some(format!("{words} {}", bound?))));
        write!(f, " {}", bounds.join(" and "))?;
        self.miss_probability.map_or(Ok(()), |share| write!(f, " in all but {}% of runs", (share * 1e8).round() / 1e6))
    }
}
