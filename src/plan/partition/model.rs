//! A checked partition plan, and what its model of run times predicts.

use super::instances::Instances;
use super::shares::Data;
use crate::error::Result;
use crate::forecast::RuntimeFit;
use crate::plan::search::Judge;
use crate::report::count;
use crate::scenario::Scenario;
use crate::units::{Quantity, Time};

pub(super) const MOST_MACHINES: u32 = 100_000;

pub(super) struct Partition {
    pub(super) data: Data,
    pub(super) fit: RuntimeFit,
    pub(super) instances: Instances,
    pub(super) deadline: Time,
    pub(super) risk: f64,
    /// As it was given.
    pub(super) margin: Option<f64>,
    /// The most instances.
    pub(super) most: usize,
    pub(super) judge: Judge,
}

impl Partition {
    pub(super) fn margin(&self) -> f64 {
        // A large `miss_probability` with wide residuals could otherwise turn the deadline's sign.
        self.margin.unwrap_or_else(|| self.fit.margin(self.risk).max(-0.9))
    }

    /// The seconds that a share may be predicted to take.
    pub(super) fn adjusted_deadline(&self) -> f64 {
        (self.deadline.as_secs_f64() - self.instances.boot.mean()).max(0.0) / (1.0 + self.margin())
    }

    /// A share's seconds at the mean speed.
    pub(super) fn predicted(&self, bytes: u64) -> f64 {
        self.fit.curve.seconds(bytes as f64) / self.instances.speed.mean()
    }

    /// The coefficient of variation of a share's time.
    pub(super) fn variation(&self) -> f64 {
        (self.fit.spread / (1.0 + self.fit.bias)).min(100.0)
    }

    pub(super) fn meets_adjusted_deadline(&self, count: usize) -> bool {
        let in_time = |bytes| self.predicted(bytes) <= self.adjusted_deadline() * (1.0 + 1e-12);
        in_time(self.data.least_largest_share(count)) && self.data.shares(count).into_iter().all(in_time)
    }

    pub(super) fn keeps_margin(&self, count: usize) -> bool {
        self.margin.is_none() || self.meets_adjusted_deadline(count)
    }

    pub(super) fn scenario(&self, count: usize) -> Result<Scenario> {
        let seconds = self.data.shares(count).into_iter().map(|bytes| self.fit.expected(bytes as f64));
        self.instances.scenario(&Vec::from_iter(seconds), self.variation())
    }

    /// The least count whose even shares meet the adjusted deadline, whatever `max_machines` is.
    pub(super) fn fewest_by_model(&self) -> Option<usize> {
        let in_time = |count: &usize| self.predicted(self.data.least_largest_share(*count)) <= self.adjusted_deadline();
        (1..=self.data.pieces().min(MOST_MACHINES.into()) as usize).find(in_time)
    }

    /// What stands in the way when no count meets the goal.
    pub(super) fn obstacle(&self) -> String {
        let (boot, (piece, bytes)) = (Time::from_f64(self.instances.boot.mean()), self.data.largest_piece());
        let (alone, deadline) = (Time::from_f64(self.predicted(bytes)), self.deadline.rounded());
        if boot >= self.deadline {
            format!("An instance takes {} to boot, and the deadline is {deadline}: allow more time.", boot.rounded())
        } else if bytes > 1 && self.predicted(bytes) > self.adjusted_deadline() {
            format!("{piece} takes {} alone, too long for the deadline of {deadline}: split it.", alone.rounded())
        } else if self.predicted(bytes) > self.adjusted_deadline() {
            format!("Even the least share takes {}, and the deadline is {deadline}: allow more time.", alone.rounded())
        } else if let Some(needed) = self.fewest_by_model().filter(|needed| *needed > self.most) {
            let needed = count(needed, "instance");
            format!("By the model it takes at least {needed}: raise `max_machines`, or allow a later `deadline`.")
        } else {
            "Allow a later `deadline`, a larger `miss_probability` or `max_machines`, or smaller pieces.".to_owned()
        }
    }
}
