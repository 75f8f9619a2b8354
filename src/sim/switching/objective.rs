//! The waiting that a look-ahead keeps low.

use crate::error::{Error, Result, suggestion};
use crate::execution::Waiting;
use crate::sim::Sim;
use crate::units::{Integral, Time};

type Sense = fn(&Waiting) -> &Integral;

/// The metrics that are an integral of waiting jobs over a number of jobs, and so can be told for part of a run.
const SENSES: [(&str, Sense); 5] = [
    ("wait_mean_s", |waiting| &waiting.for_first_task),
    ("wait_all_mean_s", |waiting| &waiting.for_all_tasks),
    ("queue_first_mean_s", |waiting| &waiting.to_be_taken),
    ("queue_total_mean_s", |waiting| &waiting.in_queue),
    ("turnaround_mean_s", |waiting| &waiting.to_end),
];

#[derive(Clone)]
pub(crate) struct Objective {
    senses: Vec<Sense>,
    /// `None` counts them all.
    workload: Option<usize>,
}

impl Objective {
    pub(crate) fn new(metrics: &[String], workload: Option<usize>) -> Result<Self> {
        let sense = |metric: &String| {
            SENSES.iter().find(|(name, _)| name == metric).map(|(_, sense)| *sense).ok_or_else(|| {
                Error::input(format!("a look-ahead counts job-seconds of waiting, which `{metric}` is not made of"))
                    .with_help(suggestion("", SENSES.map(|(name, _)| name)))
            })
        };
        Ok(Self { senses: metrics.iter().map(sense).collect::<Result<_>>()?, workload })
    }

    /// The job-nanoseconds from the start until `time`, or until the `duration`. Nothing happens between now and then.
    pub(crate) fn waited_by(&self, sim: &Sim, time: Time) -> u128 {
        let (time, all) = (sim.world.duration.map_or(time, |end| end.min(time)), sim.state.execution.jobs.waiting());
        let counted = self.workload.map_or(all, |workload| &all[workload..=workload]);
        counted.iter().flat_map(|waiting| self.senses.iter().map(move |sense| sense(waiting).area(time))).sum()
    }
}
