//! What every planner gives back, and the files that they all write.

use serde_json::{Map, Value, json};

use super::charts;
use super::search::{Finding, Trial};
use crate::error::Result;
use crate::report::{Chart, Page, Table, count, number, percent};
use crate::stats::{Interval, mean, quantile, sorted};
use crate::store::Folder;
use crate::table::{Cell, Column, Format, Kind, TableWriter};
use crate::units::{Quantity, Time};

/// The version of plan.json.
const VERSION: u64 = 1;
const ROWS_PRINTED: usize = 8;

/// A table for the terminal and the report, whose first `text_columns` are aligned left.
#[derive(Clone)]
pub(crate) struct Listing {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
    pub(crate) text_columns: usize,
}

/// The figures that every plan.json has. They are over seeds that the search never saw.
#[derive(Clone, Copy, Default)]
pub(super) struct Figures {
    pub(super) cost: Option<f64>,
    pub(super) cost_p90: Option<f64>,
    pub(super) time_s: Option<f64>,
    pub(super) miss_probability: Option<f64>,
    pub(super) miss_interval: Option<Interval>,
    pub(super) replications: Option<u64>,
}

/// Adds a planner's own sections to the report, under its findings.
pub(super) type Sections = Box<dyn Fn(&mut Page) + Send>;

pub(crate) struct Answer {
    pub(crate) feasible: bool,
    /// What to do, or why nothing will do. The first is the headline.
    pub(crate) sentences: Vec<String>,
    pub(crate) warnings: Vec<String>,
    /// Printed before the sentences.
    pub(crate) table: Option<Listing>,
    pub(super) title: String,
    pub(super) figures: Figures,
    /// The kind's own keys of plan.json.
    pub(super) keys: Map<String, Value>,
    pub(super) sections: Vec<Sections>,
}

impl Answer {
    pub(super) fn new(title: impl Into<String>, feasible: bool, headline: impl Into<String>) -> Self {
        Self {
            feasible,
            sentences: vec![headline.into()],
            warnings: Vec::new(),
            table: None,
            title: title.into(),
            figures: Figures::default(),
            keys: Map::new(),
            sections: Vec::new(),
        }
    }

    /// Writes candidates.csv and scenario.toml, and says what a search found. `what` puts a candidate into words.
    pub(super) fn of_search(
        title: &str,
        finding: &Finding,
        folder: &Folder,
        what: impl Fn(&Trial) -> String,
    ) -> Result<Self> {
        write_candidates(folder, finding)?;
        let (chosen, figures) = (finding.chosen(), figures(finding.chosen()));
        let headline = if finding.is_feasible() {
            folder.write("scenario.toml", finding.scenario_toml()?)?;
            format!("{}: {}.", what(chosen), prospects(finding, &figures))
        } else {
            folder.remove("scenario.toml")?;
            format!(
                "No candidate meets the goal. The nearest is {}, where {}.",
                chosen.describe(),
                finding.what_must_give()
            )
        };
        let mut answer = Self::new(title, finding.is_feasible(), headline);
        let (tried, runs) = (count(finding.trials().len(), "candidate"), count(finding.runs() as usize, "run"));
        let fresh = count(chosen.replications() as usize, "run");
        answer.sentences.push(format!(
            "The search judged {tried} in {runs}. The figures are from {fresh} on seeds that it never saw."
        ));
        answer.warnings.extend(chosen.warnings());
        let all = listing(finding, usize::MAX);
        answer.table = Some(listing(finding, ROWS_PRINTED));
        answer.figures = figures;
        answer.add_charts("Candidates", charts::of_search(finding));
        answer.sections.push(Box::new(move |page| {
            page.table(&Table::new(all.header.clone(), all.rows.clone(), all.text_columns).marking(0));
        }));
        Ok(answer)
    }

    /// Adds a section of charts at the end of the report.
    pub(super) fn add_charts(&mut self, heading: &'static str, charts: Vec<Chart>) {
        self.sections.push(Box::new(move |page| {
            charts.iter().fold(page.section(heading), |page, chart| page.chart(chart));
        }));
    }

    pub(super) fn set(&mut self, key: &str, value: impl serde::Serialize) {
        self.keys.insert(key.to_owned(), json!(value));
    }

    pub(super) fn write(&self, folder: &Folder, kind: &str, plan: &toml::Value) -> Result<()> {
        let Figures { cost, cost_p90, time_s, miss_probability, miss_interval, replications } = self.figures;
        let mut page = Page::new(&self.title);
        self.sentences.iter().fold(&mut page, Page::finding);
        self.warnings.iter().fold(&mut page, Page::warning);
        let tiles = [
            ("Mean cost", cost.map(number)),
            ("Cost in 9 runs of 10, at most", cost_p90.map(number)),
            ("Mean time", time_s.map(|time| Time::from_f64(time).rounded())),
            ("Chance of missing", miss_probability.map(percent)),
        ];
        tiles
            .into_iter()
            .filter_map(|(label, value)| Some((label, value?)))
            .fold(&mut page, |page, (label, value)| page.key_figure(label, value));
        self.sections.iter().for_each(|section| section(&mut page));
        page.section("The plan").code("As it was read", toml::to_string(plan).unwrap_or_default()).write(folder)?;
        let mut keys = json!({
            "version": VERSION,
            "kind": kind,
            "feasible": self.feasible,
            "summary": self.sentences[0],
            "cost": cost,
            "cost_p90": cost_p90,
            "time_s": time_s,
            "miss_probability": miss_probability,
            "miss_probability_ci_low": miss_interval.map(|interval| interval.low),
            "miss_probability_ci_high": miss_interval.map(|interval| interval.high),
            "replications": replications,
        });
        self.keys.iter().for_each(|(key, value)| keys[key] = value.clone());
        folder.write_json("plan.json", &keys)
    }
}

fn figures(chosen: &Trial) -> Figures {
    let (costs, misses) = (sorted(chosen.values("cost")), chosen.misses());
    Figures {
        cost: mean(&costs),
        cost_p90: quantile(&costs, 0.9),
        time_s: chosen.mean("end_s"),
        miss_probability: Some(chosen.miss_probability()),
        miss_interval: Some(misses.interval(0.95)),
        replications: Some(misses.trials),
    }
}

/// What the winner costs, how long it takes, and how likely it is to miss.
fn prospects(finding: &Finding, figures: &Figures) -> String {
    let objective = finding.goal().minimize.metric();
    let own = finding.chosen().mean(objective.name).filter(|_| !["cost", "end_s"].contains(&objective.name));
    let mut parts = Vec::from_iter(own.map(|value| format!("its {} is {}", objective.name, number(value))));
    parts.extend(figures.cost.zip(figures.cost_p90).map(|(cost, p90)| match (number(cost), number(p90)) {
        (cost, p90) if cost == p90 => format!("it costs {cost}"),
        (cost, p90) => format!("it costs {cost} on average (at most {p90} in 9 runs of 10)"),
    }));
    parts.extend(figures.time_s.map(|time| format!("it ends after {}", Time::from_f64(time).rounded())));
    if let Some((share, interval)) =
        figures.miss_probability.zip(figures.miss_interval).filter(|_| !finding.goal().requirements.is_empty())
    {
        let range = format!("{} to {}", percent(interval.low), percent(interval.high));
        parts.push(format!("and a run misses the goal with a chance of {} (95% interval {range})", percent(share)));
    }
    parts.join(", ")
}

/// The best `most` candidates, with the search's own figures.
fn listing(finding: &Finding, most: usize) -> Listing {
    let (names, objective) = (finding.label_names(), finding.goal().minimize.metric().name);
    let row = |trial: &Trial| {
        let labels = names.iter().map(|name| trial.label(name).unwrap_or_default().to_owned());
        let figures = [
            trial.objective().map(number),
            Some(percent(trial.miss_probability())),
            Some(trial.replications().to_string()),
        ];
        labels.chain([trial.verdict().to_owned()]).chain(figures.map(Option::unwrap_or_default)).collect()
    };
    Listing {
        header: names.iter().copied().chain(["verdict", objective, "missed", "runs"]).map(str::to_owned).collect(),
        rows: finding.ranked().into_iter().filter(|trial| trial.replications() > 0).take(most).map(row).collect(),
        text_columns: names.len() + 1,
    }
}

fn write_candidates(folder: &Folder, finding: &Finding) -> Result<()> {
    let (names, goal) = (finding.label_names(), finding.goal());
    let mut metrics = Vec::from_iter(
        goal.watched()
            .into_iter()
            .filter(|(_, metric)| !["cost", "end_s", "jobs_rejected"].contains(&metric.metric().name)),
    );
    metrics.dedup();
    let own = metrics.iter().map(|(workload, metric)| match workload.as_str() {
        "all" => metric.metric().name.to_owned(),
        workload => format!("{workload}.{}", metric.metric().name),
    });
    let fixed = ["verdict", "reason", "replications", "cost", "time_s", "miss_probability"];
    let remarks = finding.chosen().remarks().iter().map(|(name, _)| (*name).to_owned());
    let columns = names
        .iter()
        .chain(&fixed)
        .map(ToString::to_string)
        .chain(own)
        .chain(remarks)
        .map(|name| Column::new(name, Kind::Text));
    let mut table = TableWriter::new(folder.create("candidates.csv")?, Format::Csv, &Vec::from_iter(columns))?;
    for trial in finding.trials() {
        let reason = trial.reason();
        let labels = names.iter().map(|name| Cell::from(trial.label(name)));
        let missed = (trial.replications() > 0).then(|| trial.miss_probability());
        let figures = [trial.mean("cost"), trial.mean("end_s"), missed]
            .into_iter()
            .chain(metrics.iter().map(|(workload, metric)| trial.mean_of(workload, *metric)));
        let words = [trial.verdict().into(), reason.as_str().into(), Cell::Integer(trial.replications() as i64)];
        let remarks = trial.remarks().iter().map(|(_, value)| Cell::Text(value));
        table.row(labels.chain(words).chain(figures.map(Cell::from)).chain(remarks))?;
    }
    table.commit()
}
