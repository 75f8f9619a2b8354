//! A paper that has been run and judged.

use super::outputs::Outputs;
use super::paper::Paper;
use super::reading::{Filter, Reading};
use super::runs::Run;
use super::settings::{Correction, Group};
use super::verdict::{Figure, Verdict};
use crate::error::{AtKey, Result};

pub(crate) struct Reproduction {
    pub(super) paper: Paper,
    pub(super) runs: Vec<Run>,
    /// One for each of the paper's groups.
    pub(super) groups: Vec<JudgedGroup>,
    /// For each of its corrections, the values that show it.
    pub(super) evidence: Vec<Vec<Option<f64>>>,
}

pub(super) struct JudgedGroup {
    pub(super) note: String,
    /// For each `figure`, one a row.
    pub(super) columns: Vec<Vec<Figure>>,
}

impl Reproduction {
    pub(super) fn judge(paper: Paper, runs: Vec<Run>, mut outputs: Outputs) -> Result<Self> {
        let (mut groups, mut evidence) = (Vec::new(), Vec::new());
        for (group, position) in paper.settings.group.iter().zip(1..) {
            let columns = group.figure.iter().map(|(name, reading)| {
                column(group, name, reading, &mut outputs).at_key(name).at_key("figure").at_key(position)
            });
            let columns = columns.collect::<Result<_>>().at_key("group").map_err(|error| paper.locate(error))?;
            groups.push(JudgedGroup { note: group.note(&paper.settings.data)?, columns });
        }
        for (correction, position) in paper.settings.correction.iter().zip(1..) {
            let values = values_that_show(correction, &mut outputs).at_key(position).at_key("correction");
            evidence.push(values.map_err(|error| paper.locate(error))?);
        }
        Ok(Self { paper, runs, groups, evidence })
    }

    pub(crate) fn name(&self) -> &str {
        &self.paper.name
    }

    pub(crate) fn is_bundled(&self) -> bool {
        self.paper.bundled
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        self.runs.iter().flat_map(Run::warnings)
    }

    pub(super) fn figures(&self, verdict: Verdict) -> impl Iterator<Item = &Figure> {
        self.groups.iter().flat_map(|group| &group.columns).flatten().filter(move |one| one.verdict() == verdict)
    }

    /// Its name, and how many figures have each verdict.
    pub(crate) fn tally(&self) -> Vec<String> {
        let counts = Verdict::ALL.map(|verdict| self.figures(verdict).count().to_string());
        [self.name().to_owned()].into_iter().chain(counts).collect()
    }
}

fn column(group: &Group, name: &str, reading: &Reading, outputs: &mut Outputs) -> Result<Vec<Figure>> {
    let figure = |(index, &published): (usize, &f64)| {
        let row = group.rows.get(index);
        let ours = outputs.read(reading, row.unwrap_or(&Filter::default()))?;
        let tolerance = group.tolerance.as_ref().map(|rule| rule.around(published, ours) + reading.rounding);
        let at = row.map(|row| format!(" at {}", row.label())).unwrap_or_default();
        let name = format!("{}: {name}{at}", group.name);
        let mut figure = Figure { name, published, ours, tolerance, runs_to_decide: None };
        if let (Verdict::Inconclusive, Some(rule), Some(ours)) = (figure.verdict(), &group.tolerance, ours) {
            figure.runs_to_decide = rule.runs_to_decide(published, reading.rounding, ours);
        }
        Ok(figure)
    };
    reading.published().iter().enumerate().map(figure).collect()
}

fn values_that_show(correction: &Correction, outputs: &mut Outputs) -> Result<Vec<Option<f64>>> {
    let values = correction.shown_by.iter().map(|(label, reading)| {
        let found = outputs.read(reading, &Filter::default()).at_key(label).at_key("shown_by")?;
        Ok(found.map(|summary| summary.mean))
    });
    values.collect()
}

pub(crate) fn differing(reproductions: &[Reproduction]) -> impl Iterator<Item = &Figure> {
    reproductions.iter().flat_map(|one| one.figures(Verdict::Differs))
}

/// A sentence for each inconclusive figure.
pub(crate) fn undecided(reproductions: &[Reproduction]) -> Vec<String> {
    let figures = reproductions.iter().flat_map(|one| one.figures(Verdict::Inconclusive));
    figures.filter_map(|figure| Some(format!("{} is inconclusive. {}", figure.name, figure.way_to_decide()?))).collect()
}

/// The totals, in a sentence.
pub(crate) fn headline(reproductions: &[Reproduction]) -> String {
    let [matching, differing, other, inconclusive] =
        Verdict::ALL.map(|verdict| reproductions.iter().flat_map(|one| one.figures(verdict)).count());
    let inconclusive = if inconclusive > 0 { format!(" {inconclusive} inconclusive,") } else { String::new() };
    format!(
        "Published figures: {matching} matching, {differing} differing,{inconclusive} and {other} not judged for want of the data."
    )
}
