//! One scenario that a planner proposes.

use std::sync::Arc;

use crate::scenario::Scenario;

/// One point of a scenario, with labels that tell it from the other candidates.
#[derive(Clone)]
pub struct Candidate {
    pub(super) labels: Vec<(String, String)>,
    /// Like labels, but for the last columns of candidates.csv alone.
    pub(super) remarks: Vec<(&'static str, &'static str)>,
    /// The scenario and the point, or why the planner's own estimate ruled it out.
    pub(super) source: Result<(Arc<Scenario>, usize), String>,
}

impl Candidate {
    /// The point of this number, from 0, labelled with its values on the sweep's axes.
    pub fn new(scenario: &Scenario, point: usize) -> Self {
        Self::shared(Arc::new(scenario.clone()), point)
    }

    pub(in crate::plan) fn shared(scenario: Arc<Scenario>, point: usize) -> Self {
        Self {
            labels: scenario.axes().into_iter().zip(scenario.labels(point)).collect(),
            remarks: Vec::new(),
            source: Ok((scenario, point)),
        }
    }

    /// One that is not worth simulating, which candidates.csv lists all the same.
    pub(in crate::plan) fn screened_out(why: impl Into<String>) -> Self {
        Self { labels: Vec::new(), remarks: Vec::new(), source: Err(why.into()) }
    }

    /// Every candidate of a search must get the same names, in the same order.
    pub(in crate::plan) fn remark(mut self, name: &'static str, value: &'static str) -> Self {
        self.remarks.push((name, value));
        self
    }

    /// Adds a label.
    #[must_use]
    pub fn label(mut self, name: &str, value: impl ToString) -> Self {
        self.labels.push((name.to_owned(), value.to_string()));
        self
    }
}
