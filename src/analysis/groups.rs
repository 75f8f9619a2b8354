//! The waits of the busiest users, or of each size of job, over the replications of some points.

use indexmap::IndexMap;

use crate::metrics::{By, GroupWaits};
use crate::results::Results;
use crate::stats::mean;

const WAIT: usize = 0;
const RECORDED_WAIT: usize = GroupWaits::METRICS.len() - 1;

pub(crate) struct GroupTable {
    pub(crate) by: By,
    /// What each column of mean waits is: a point, or what the log recorded.
    pub(crate) columns: Vec<String>,
    pub(crate) rows: Vec<GroupRow>,
    /// The groups with too few jobs to be among the rows.
    pub(crate) left_out: usize,
}

pub(crate) struct GroupRow {
    pub(crate) name: String,
    /// The fewest and the most that a point has on average.
    jobs: [f64; 2],
    pub(crate) waits: Vec<Option<f64>>,
}

impl Results {
    /// A table for each `output.by`, with a column for each of `points`.
    pub(crate) fn group_tables(&self, points: &[usize], most_rows: usize) -> Vec<GroupTable> {
        self.outline.by.iter().map(|by| self.group_table(*by, points, most_rows)).collect()
    }

    /// The same for the groups that only the sketches of first replications have.
    pub(crate) fn sketched_group_tables(&self, points: &[usize], most_rows: usize) -> Vec<GroupTable> {
        let others = By::ALL.into_iter().filter(|by| !self.outline.by.contains(by));
        others.map(|by| self.group_table(by, points, most_rows)).collect()
    }

    fn group_table(&self, by: By, points: &[usize], most_rows: usize) -> GroupTable {
        let mut groups: IndexMap<&str, Vec<Vec<&GroupWaits>>> = IndexMap::new();
        for (column, point) in points.iter().enumerate() {
            let runs = self.at(*point).iter();
            let sketched = runs.clone().filter_map(|run| run.sketch.as_deref()).flat_map(|sketch| &sketch.groups);
            for group in runs.flat_map(|run| &run.groups).chain(sketched).filter(|group| group.by == by) {
                groups.entry(&group.group).or_insert_with(|| vec![Vec::new(); points.len()])[column].push(group);
            }
        }
        let average =
            |runs: &[&GroupWaits], place: usize| mean(&Vec::from_iter(runs.iter().filter_map(|run| run.values[place])));
        let has_record = groups.values().any(|columns| average(&columns[0], RECORDED_WAIT).is_some());
        let jobs =
            |runs: &[&GroupWaits]| mean(&Vec::from_iter(runs.iter().map(|run| run.jobs as f64))).unwrap_or_default();
        let nameless = if by == By::Pool { "(never started)" } else { "(none)" };
        let row = |(name, columns): (&&str, &Vec<Vec<&GroupWaits>>)| GroupRow {
            name: if name.is_empty() { nameless } else { name }.to_string(),
            jobs: [f64::min, f64::max]
                .map(|pick| columns.iter().map(|runs| jobs(runs)).reduce(pick).unwrap_or_default()),
            waits: (columns.iter().map(|runs| average(runs, WAIT)))
                .chain(has_record.then(|| average(&columns[0], RECORDED_WAIT)))
                .collect(),
        };
        let mut rows = Vec::from_iter(groups.iter().map(row));
        if by == By::User || groups.len() > most_rows && by == By::Account {
            rows.sort_by(|a, b| b.jobs[1].total_cmp(&a.jobs[1]));
        }
        rows.truncate(most_rows);
        let columns = self.point_names(points).into_iter().chain(has_record.then(|| "recorded".to_owned())).collect();
        GroupTable { by, columns, left_out: groups.len() - rows.len(), rows }
    }

    /// For a legend or a heading.
    pub(super) fn point_names(&self, points: &[usize]) -> Vec<String> {
        let axes = self.varied_axes();
        points
            .iter()
            .map(|point| if axes.is_empty() { "simulated".to_owned() } else { self.caption(*point, &axes) })
            .collect()
    }
}

impl GroupTable {
    pub(crate) fn header(&self) -> Vec<String> {
        [self.by.name().to_owned(), "jobs".to_owned()].into_iter().chain(self.columns.iter().cloned()).collect()
    }

    pub(crate) fn cells(&self) -> impl Iterator<Item = Vec<String>> {
        self.rows.iter().map(|row| {
            let waits = row.waits.iter().map(|wait| wait.map(super::measure::seconds).unwrap_or_default());
            let [fewest, most] = row.jobs.map(crate::report::number);
            [row.name.clone(), if fewest == most { most } else { format!("{fewest} to {most}") }]
                .into_iter()
                .chain(waits)
                .collect()
        })
    }
}
