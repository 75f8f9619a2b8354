//! Whether a run's queue grows for as long as jobs arrive, told from the records of its jobs.

use crate::execution::JobRecord;
use crate::results::Metrics;
use crate::sim::Setup;
use crate::units::Time;
use crate::workload::Workload;

const SLICES: usize = 64;
/// Fewer arrivals are a batch to get through, and no stream.
const FEWEST_JOBS: u64 = 100;
/// So is a stream that stops within this share of the run.
const LEAST_SHARE_OF_RUN: f64 = 0.25;
/// At a load of exactly 1, chance alone leaves a queue of about the root of the number of jobs.
const BEYOND_CHANCE: f64 = 2.0;

/// How many jobs joined and left the queue in each slice of time. The slices double in length as the run goes on.
pub(super) struct Backlog {
    joined: [u64; SLICES],
    left: [u64; SLICES],
    /// A slice is 2 to this power of nanoseconds.
    shift: u32,
}

impl Default for Backlog {
    fn default() -> Self {
        Self { joined: [0; SLICES], left: [0; SLICES], shift: 0 }
    }
}

impl Backlog {
    #[inline]
    pub(super) fn add(&mut self, job: &JobRecord) {
        let Some(eligible) = job.eligible else { return };
        let slice = self.slice_of(eligible);
        self.joined[slice] += 1;
        if let Some(left) = job.all_started.or(job.ended) {
            let slice = self.slice_of(left);
            self.left[slice] += 1;
        }
    }

    #[inline]
    fn slice_of(&mut self, time: Time) -> usize {
        while time.nanos() >> self.shift >= SLICES as u64 {
            for counts in [&mut self.joined, &mut self.left] {
                *counts = std::array::from_fn(|slice| counts.iter().skip(2 * slice).take(2).sum());
            }
            self.shift += 1;
        }
        (time.nanos() >> self.shift) as usize
    }

    /// Whether the queue rose through the time in which jobs came, to more than chance explains. `end` is the run's.
    pub(super) fn never_settles(mut self, setup: &Setup, end: Time, metrics: &Metrics) -> bool {
        let (slices, jobs) = (self.slice_of(end) + 1, self.joined.iter().sum::<u64>());
        let has_arrivals = |count: &u64| *count > 0;
        let first = self.joined.iter().position(has_arrivals).unwrap_or(0);
        let last = self.joined.iter().rposition(has_arrivals).unwrap_or(0);
        if jobs < FEWEST_JOBS || ((last - first) as f64) < LEAST_SHARE_OF_RUN * slices as f64 {
            return false;
        }
        let mut waiting = 0.0;
        let mut lengths = Vec::new();
        for slice in first..last {
            waiting += self.joined[slice] as f64 - self.left[slice] as f64;
            lengths.push(waiting);
        }
        let quarter = |index: usize| {
            let part = &lengths[index * lengths.len() / 4..(index + 1) * lengths.len() / 4];
            part.iter().sum::<f64>() / part.len() as f64
        };
        let [a, b, c, d] = std::array::from_fn(quarter);
        if waiting <= BEYOND_CHANCE * (jobs as f64).sqrt() {
            return false;
        }
        if setup.workloads.iter().any(Workload::is_drawn) {
            // Steady growth makes the last quarter 7/3 of the second, and a queue that has filled up makes them equal.
            return a < b && b < c && c < d && d > 1.5 * b;
        }
        // Jobs that are given are one real stretch of time, with its own ups and downs, and their waits mean something
        // even if it ends in a busy spell. They count only if they ask for more than the machines could give.
        let used = ["cpu_utilization", "memory_utilization", "gpu_utilization"].map(|name| metrics.get("all", name));
        let served = self.left.iter().sum::<u64>() as f64 / jobs as f64;
        let arriving = (last + 1 - first) as f64 / slices as f64;
        a + b < c + d && used.into_iter().flatten().any(|used| used > served * arriving)
    }
}
