//! An experiment as its results describe it.

use serde::{Deserialize, Serialize};

use super::record::RunKey;
use super::shard::Shard;
use crate::metrics::By;
use crate::scenario::{Log, Requirement, RequirementSettings, Scenario};
use crate::table::{Cell, Column, Format, Kind};

/// What a results folder's manifest says of its experiment: all that is needed to read it without the scenario.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Outline {
    /// The stem of the scenario's file.
    pub(crate) name: String,
    pub(crate) seed: u64,
    pub(crate) replications: u64,
    pub(crate) shard: Option<Shard>,
    pub(crate) logs: Vec<Log>,
    pub(crate) format: Format,
    pub(crate) by: Vec<By>,
    pub(crate) warnings: Vec<String>,
    /// With `extends` and the overrides worked in.
    pub(crate) scenario: serde_json::Value,
    pub(crate) axes: Vec<String>,
    /// Each point's labels.
    pub(crate) points: Vec<Vec<String>>,
    /// The points that replay a log on the cluster that made it. The first release does not say.
    #[serde(default)]
    pub(crate) as_recorded: Option<Vec<usize>>,
}

impl Outline {
    pub(crate) fn of(scenario: &Scenario, shard: Option<Shard>) -> Self {
        let resolved = serde_json::to_value(scenario.resolved()).unwrap_or_default();
        Self {
            name: scenario.file().file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            seed: resolved["seed"].as_u64().unwrap_or(1),
            replications: scenario.replications(),
            shard,
            logs: Log::ALL.into_iter().filter(|log| scenario.output.logs(*log)).collect(),
            format: scenario.output.format(),
            by: scenario.output.by(),
            warnings: scenario.warnings(),
            scenario: resolved,
            as_recorded: Some(scenario.points_as_recorded()),
            axes: scenario.axes(),
            points: (0..scenario.point_count()).map(|point| scenario.labels(point)).collect(),
        }
    }

    pub(crate) fn requirements(&self) -> Vec<Requirement> {
        let settings = Vec::<RequirementSettings>::deserialize(&self.scenario["require"]).unwrap_or_default();
        RequirementSettings::check_all(&settings).unwrap_or_default()
    }

    /// Whether a run belongs to these results; a folder keeps the runs of an earlier, higher `--replications` too.
    pub(crate) fn holds(&self, key: RunKey) -> bool {
        let in_shard = self.shard.is_none_or(|shard| shard.holds(self.points.len(), key.point, key.replication));
        key.point < self.points.len() && (1..=self.replications).contains(&key.replication) && in_shard
    }

    pub(crate) fn run_count(&self) -> u64 {
        let all = self.points.len() as u64 * self.replications;
        self.shard.map_or(all, |shard| (all + shard.count - shard.index) / shard.count)
    }

    /// The heading of one of our columns. An axis of the same name keeps it, and ours gets an underscore after it.
    pub(crate) fn column_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.axes.contains(&name) {
            name.push('_');
        }
        name
    }

    /// A column for each axis, typed by its labels.
    pub(crate) fn axis_columns(&self) -> Vec<Column> {
        let kind = |axis: usize| {
            let labels = || self.points.iter().map(|labels| &labels[axis]);
            if labels().all(|label| label.parse::<i64>().is_ok()) {
                Kind::Integer
            } else if labels().all(|label| label.parse::<f64>().is_ok_and(f64::is_finite)) {
                Kind::Number
            } else {
                Kind::Text
            }
        };
        self.axes.iter().enumerate().map(|(axis, name)| Column::new(name, kind(axis))).collect()
    }

    pub(crate) fn axis_cells(&self, point: usize) -> impl Iterator<Item = Cell<'_>> {
        self.points[point].iter().map(|label| Cell::Text(label))
    }
}
