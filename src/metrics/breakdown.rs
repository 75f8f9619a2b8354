//! Waits by user or by size of job, which shows who pays for a better mean.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::counts::{Mean, slowdown};
use super::sample::Spans;
use crate::execution::JobRecord;
use crate::units::{Cpus, Time};
use crate::workload::Users;

/// What to group jobs by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum By {
    User,
    /// The CPUs of all a job's tasks, in classes that double.
    Size,
}

impl By {
    pub(crate) fn name(self) -> &'static str {
        ["user", "size"][self as usize]
    }
}

#[derive(Default)]
struct Group {
    wait: Spans,
    slowdown: Mean,
    recorded_wait: Mean,
}

/// One group's figures in one run.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct GroupWaits {
    pub(crate) by: By,
    pub(crate) group: String,
    pub(crate) jobs: u64,
    /// One for each of [`GroupWaits::METRICS`].
    pub(crate) values: [Option<f64>; 5],
}

impl GroupWaits {
    pub(crate) const METRICS: [&str; 5] =
        ["wait_mean_s", "wait_p90_s", "wait_max_s", "slowdown_mean", "recorded_wait_mean_s"];
}

pub(crate) struct Breakdown {
    by: Vec<By>,
    warmup: Time,
    horizon: Option<Time>,
    groups: BTreeMap<(By, Option<u32>), Group>,
}

impl Breakdown {
    pub(crate) fn new(by: &[By], warmup: Time, horizon: Option<Time>) -> Self {
        Self { by: by.to_vec(), warmup, horizon, groups: BTreeMap::new() }
    }

    #[inline]
    pub(crate) fn add(&mut self, job: &JobRecord) {
        let Some(eligible) = job.eligible.filter(|_| job.spec.submit >= self.warmup) else { return };
        for &by in &self.by {
            let cpus = (job.spec.need.each * job.spec.tasks).cpus.0.div_ceil(Cpus::whole(1).0);
            let key = if by == By::User { job.spec.user } else { Some(cpus.max(1).next_power_of_two().ilog2()) };
            let group = self.groups.entry((by, key)).or_default();
            group.wait.add(eligible, job.started, self.horizon);
            group.slowdown.add(slowdown(job));
            group.recorded_wait.add(job.spec.recorded_wait.map(Time::as_secs_f64));
        }
    }

    pub(crate) fn close(self, end: Time, users: &Users) -> Vec<GroupWaits> {
        let row = |((by, key), mut group): ((By, Option<u32>), Group)| {
            group.wait.close(end);
            let wait = &mut group.wait.closed;
            wait.sort();
            let name = match (by, key) {
                (_, None) => String::new(),
                (By::User, Some(user)) => users.name(user).to_owned(),
                (By::Size, Some(0)) => "up to 1 CPU".to_owned(),
                (By::Size, Some(1)) => "2 CPUs".to_owned(),
                (By::Size, Some(class)) => format!("{} to {} CPUs", (1u64 << (class - 1)) + 1, 1u64 << class),
            };
            let values =
                [wait.mean(), wait.percentile(90.0), wait.max(), group.slowdown.get(), group.recorded_wait.get()];
            GroupWaits { by, group: name, jobs: wait.count(), values }
        };
        self.groups.into_iter().map(row).collect()
    }
}
