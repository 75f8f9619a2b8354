//! Weighs every offer for a job, and writes down the choice.

use serde_json::{Map, Value};

use super::{FEWEST_RUNS, Job, Jobs, Minimize, Offer, Predictor, Scaling};
use crate::error::Result;
use crate::store::AtomicFile;
use crate::table::{Cell, Column, Format, Kind, TableWriter};
use crate::units::{Quantity, Time};

const COLUMNS: [&str; 10] = [
    "provider",
    "instance",
    "machines",
    "predicted_runtime_s",
    "predicted_runtime_low_s",
    "predicted_runtime_high_s",
    "predicted_cost",
    "predicted_cpu_utilization",
    "under_used",
    "note",
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    pub(crate) runtime_s: f64,
    /// Of 90%.
    pub(crate) interval: Option<(f64, f64)>,
    pub(crate) cost: f64,
    cpu_utilization: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OfferVerdict {
    Chosen,
    Dearer,
    Slower,
    Late,
    OverBudget,
    Unpredictable,
}

impl OfferVerdict {
    /// Its name, and the reason for it.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Chosen => ("chosen", ""),
            Self::Dearer => ("dearer", "another offer costs no more"),
            Self::Slower => ("slower", "another offer takes no longer"),
            Self::Late => ("fails", "it would miss the deadline"),
            Self::OverBudget => ("fails", "it would exceed the budget"),
            Self::Unpredictable => ("unpredictable", "no run or score tells how fast it is"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Assessment {
    pub(crate) offer: usize,
    pub(crate) estimate: Option<Prediction>,
    pub(crate) verdict: OfferVerdict,
}

pub(crate) struct Choice {
    /// Each offer on sale that the job allows.
    pub(crate) assessments: Vec<Assessment>,
    pub(crate) chosen: Option<(usize, Prediction)>,
    pub(crate) under_used: Option<bool>,
    /// Why there is no choice comes first.
    pub(crate) notes: Vec<String>,
}

impl Predictor {
    fn estimate(&self, job: &Job, offer: usize) -> Option<Prediction> {
        let (project, stages) = self.project(&job.project);
        let (runtime_s, measured) = stages?.predict(&job.known, offer)?;
        let busy_cpus = self.measured.iter().zip(measured).filter_map(|(name, value)| match Scaling::of(name) {
            Scaling::CpuSeconds => Some(value / runtime_s),
            Scaling::Cpus => Some(value),
            Scaling::Seconds | Scaling::Fixed => None,
        });
        let busy_cpus = busy_cpus.filter(|cpus| !cpus.is_nan()).reduce(f64::min);
        let (offer, runtime_s) = (&self.offers[offer], runtime_s * project.level);
        Some(Prediction {
            runtime_s,
            interval: stages?.spread.map(|spread| (runtime_s / spread, runtime_s * spread)),
            cost: offer.cost(runtime_s)?,
            cpu_utilization: busy_cpus.zip(offer.total_cpus()).map(|(busy, all)| (busy / all).clamp(0.0, 1.0)),
        })
    }

    pub(crate) fn choose(&self, job: &Job) -> Choice {
        let (deadline_s, budget) = (job.deadline_s.or(self.goal.deadline_s), job.budget.or(self.goal.budget));
        let excess = |value: f64, limit: Option<f64>| limit.filter(|limit| value > *limit).map(|limit| value / limit);
        let assess = |offer: usize| {
            let estimate = self.estimate(job, offer);
            let verdict = match estimate {
                None => OfferVerdict::Unpredictable,
                Some(estimate) if excess(estimate.runtime_s, deadline_s).is_some() => OfferVerdict::Late,
                Some(estimate) if excess(estimate.cost, budget).is_some() => OfferVerdict::OverBudget,
                Some(_) if self.goal.minimize == Minimize::Cost => OfferVerdict::Dearer,
                Some(_) => OfferVerdict::Slower,
            };
            Assessment { offer, estimate, verdict }
        };
        let mut assessments =
            Vec::from_iter((0..self.offers.len()).filter(|&at| allows(job, &self.offers[at])).map(assess));
        // By how far it is beyond a limit, then by the goal, and on a tie by the other of time and cost.
        let rank = |Prediction { runtime_s, cost, .. }: Prediction| {
            let beyond = excess(runtime_s, deadline_s).unwrap_or(0.0).max(excess(cost, budget).unwrap_or(0.0));
            if self.goal.minimize == Minimize::Cost { [beyond, cost, runtime_s] } else { [beyond, runtime_s, cost] }
        };
        let allows_none = assessments.is_empty();
        let predicted = assessments.iter_mut().filter_map(|assessment| Some((assessment.estimate?, assessment)));
        let (mut chosen, mut notes) = (None, Vec::new());
        match predicted.reduce(|best, next| if rank(next.0) < rank(best.0) { next } else { best }) {
            Some((estimate, best)) if matches!(best.verdict, OfferVerdict::Dearer | OfferVerdict::Slower) => {
                (best.verdict, chosen) = (OfferVerdict::Chosen, Some((best.offer, estimate)));
            }
            Some((estimate, nearest)) => notes.push(format!(
                "no offer can finish it within its {}: the nearest, {}, would take {} and cost {:.4}",
                match (deadline_s, budget) {
                    (Some(_), Some(_)) => "deadline and budget",
                    (Some(_), None) => "deadline",
                    (None, _) => "budget",
                },
                self.offers[nearest.offer].name(),
                Time::from_f64(estimate.runtime_s).rounded(),
                estimate.cost
            )),
            None if allows_none => notes.push("no offer has its provider, instance and machines".into()),
            None => notes.push("nothing can be predicted for any offer that it allows".into()),
        }
        let longest = chosen.and_then(|(_, estimate)| estimate.interval).map(|(_, high)| high);
        notes.extend(
            longest.and_then(|high| excess(high, deadline_s)).map(|_| "its interval reaches past the deadline".into()),
        );
        notes.extend(self.doubts(job));
        notes.extend(self.beyond_the_history(job));
        let under_used =
            chosen.and_then(|(_, estimate)| estimate.cpu_utilization).map(|share| share < self.goal.under_used);
        Choice { assessments, chosen, under_used, notes }
    }

    fn doubts(&self, job: &Job) -> impl Iterator<Item = String> {
        let runs = Some(self.project(&job.project).0.runs).filter(|runs| *runs < FEWEST_RUNS);
        let borrowed =
            runs.map(|runs| format!("its project has too few runs ({runs}), so it borrows the model of all projects"));
        let missing = self.known.iter().zip(&job.known).filter(|(_, value)| value.is_nan());
        borrowed.into_iter().chain(missing.map(|(feature, _)| format!("its `{}` is missing or new", feature.name)))
    }
}

fn allows(job: &Job, offer: &Offer) -> bool {
    offer.price.is_some()
        && job.provider.as_ref().is_none_or(|provider| *provider == offer.provider)
        && job.instance.as_ref().is_none_or(|instance| *instance == offer.instance)
        && job.machines.is_none_or(|machines| machines == f64::from(offer.machines))
}

impl Choice {
    fn cells<'a>(&self, offers: &'a [Offer], note: &'a str) -> [Cell<'a>; COLUMNS.len()] {
        let (offer, estimate) = self.chosen.map(|(offer, estimate)| (&offers[offer], estimate)).unzip();
        let (low, high) = estimate.and_then(|estimate| estimate.interval).unzip();
        [
            offer.map(|offer| offer.provider.as_str()).into(),
            offer.map(|offer| offer.instance.as_str()).into(),
            offer.map(|offer| i64::from(offer.machines)).into(),
            estimate.map(|estimate| estimate.runtime_s).into(),
            low.into(),
            high.into(),
            estimate.map(|estimate| estimate.cost).into(),
            estimate.and_then(|estimate| estimate.cpu_utilization).into(),
            self.under_used.map(i64::from).into(),
            note.into(),
        ]
    }

    /// With the columns of choices.csv as its keys.
    pub(crate) fn to_json(&self, offers: &[Offer]) -> Map<String, Value> {
        let value = |cell| match cell {
            Cell::Text(text) => Value::from(text),
            Cell::Integer(integer) => integer.into(),
            Cell::Number(number) => number.into(),
            Cell::Time(_) | Cell::Empty => Value::Null,
        };
        COLUMNS.map(String::from).into_iter().zip(self.cells(offers, &self.notes.join("; ")).map(value)).collect()
    }
}

/// Each job's own columns, and then its choice.
pub(crate) fn write_choices(file: AtomicFile, jobs: &Jobs, choices: &[Choice], offers: &[Offer]) -> Result<()> {
    let table = &jobs.table;
    let replaced = COLUMNS.map(|name| table.find(name));
    let kept = Vec::from_iter((0..table.header().len()).filter(|column| !replaced.contains(&Some(*column))));
    let names = kept.iter().map(|&column| table.header()[column].as_str()).chain(COLUMNS);
    let mut writer =
        TableWriter::new(file, Format::Csv, &Vec::from_iter(names.map(|name| Column::new(name, Kind::Text))))?;
    for (row, choice) in choices.iter().enumerate() {
        let own = kept.iter().map(|&index| crate::learn::TableColumn { table, index }.copied(row));
        writer.row(own.chain(choice.cells(offers, &choice.notes.join("; "))))?;
    }
    writer.commit()
}
