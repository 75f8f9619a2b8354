//! Searches the counts, and explains the one that is found.

use serde_json::json;

use super::model::Partition;
use super::{charts, counts};
use crate::error::Result;
use crate::forecast::RuntimeFit;
use crate::plan::Answer;
use crate::plan::common::Progress;
use crate::plan::problem::Problem;
use crate::report::{count, number, percent};
use crate::store::Folder;

/// A share so many times the largest measured volume draws a warning.
const FAR_BEYOND: f64 = 10.0;

impl Partition {
    fn explain(&self, answer: &mut Answer, machines: usize) {
        let by_paper = (1..=self.most).find(|count| self.meets_adjusted_deadline(*count));
        let RuntimeFit { curve, bias, spread, runs, .. } = &self.fit;
        let mut model = json!({ "kind": curve.family, "bias": bias, "spread": spread });
        for (name, value) in curve.family.coefficient_names().into_iter().zip(curve.coefficients) {
            model[name] = value.into();
        }
        answer.set("machines", machines);
        answer.set("paper_machines", by_paper);
        answer.set("adjusted_deadline_s", self.adjusted_deadline());
        answer.set("margin", self.margin());
        answer.set("model", model);
        answer.sentences.extend(by_paper.map(|least| {
            format!(
                "By the {} model with a margin of {}, {} would each be in time.",
                curve.family.name(),
                percent(self.margin()),
                count(least, "instance")
            )
        }));
        let share = self.data.least_largest_share(machines) as f64;
        let beyond = runs.iter().map(|run| share / run.0).reduce(f64::min).filter(|times| *times > FAR_BEYOND);
        answer.warnings.extend(beyond.map(|times| {
            format!(
                "a share is {} times the largest volume that was measured: probe larger ones",
                number(times.round())
            )
        }));
        let whose = if answer.feasible { "The plan" } else { "The nearest" };
        let mut charts = vec![charts::fit(&self.fit, share), charts::instance_times(self, machines, whose)];
        let other = by_paper.filter(|least| *least != machines);
        charts.extend(other.map(|least| charts::instance_times(self, least, "By the adjusted deadline")));
        // Before the long table of candidates.
        answer.add_charts("The model and the shares", charts);
        answer.sections.rotate_right(1);
    }
}

impl Problem for Partition {
    fn describe(&self) -> String {
        let each = count(self.judge.replications() as usize, "replication");
        format!("at most {} x {each}", count(self.most, "candidate"))
    }

    fn solve(&self, folder: &Folder, progress: Progress<'_>) -> Result<Answer> {
        let finding = counts::search(self, progress)?;
        let machines = counts::count_of(finding.chosen());
        let mut answer = Answer::of_search("Partition plan", &finding, folder, |_| {
            format!("Launch {}", count(machines, "instance"))
        })?;
        if answer.feasible && !self.keeps_margin(machines) {
            answer.feasible = false;
            answer.sentences[0] =
                format!("No count leaves the `margin`. The nearest is {}.", count(machines, "instance"));
            folder.remove("scenario.toml")?;
        }
        if answer.feasible {
            self.data.write_assignment(machines, folder)?;
        } else {
            answer.sentences[0] = format!("{} {}", answer.sentences[0], self.obstacle());
        }
        self.explain(&mut answer, machines);
        Ok(answer)
    }
}
