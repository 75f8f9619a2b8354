//! The jobs that a run lost. They wait little and cost less, so every ranking must first ask who lost more.

use crate::report::number;
use crate::results::Metrics;
use crate::scenario::Requirement;
use crate::stats::{Proportion, Summary, student_quantile};

/// Each way to lose a job: its metric, and its words. The last counts only in a run that could never finish.
const LOSSES: [(&str, &str); 5] = [
    ("jobs_killed", "killed"),
    ("jobs_failed", "failed"),
    ("jobs_rejected", "rejected"),
    ("jobs_abandoned", "abandoned"),
    (UNFINISHED, "unable ever to finish"),
];
pub(crate) const UNFINISHED: &str = "jobs_unfinished";
/// One-sided.
const CONFIDENCE: f64 = 0.95;

/// The jobs of one run whose fate is known. Those that the run's end merely cut off are not among them.
#[derive(Clone, Copy)]
pub(crate) struct WorkDone {
    /// With the losses that a requirement allows.
    finished: u64,
    allowed: u64,
    lost: [u64; LOSSES.len()],
}

impl WorkDone {
    /// A requirement in `allowing` with an upper bound on some loss is left to judge that loss alone.
    pub(crate) fn of(metrics: &Metrics, is_stuck: bool, allowing: &[Requirement]) -> Self {
        let jobs = |workload: &str, metric: &str| metrics.get(workload, metric).unwrap_or(0.0) as u64;
        let mut work = Self { finished: jobs("all", "jobs_finished"), allowed: 0, lost: [0; LOSSES.len()] };
        // A run that started nothing has shown no more than one that is stuck.
        let is_hopeless = is_stuck || jobs("all", "tasks_started") == 0;
        for (lost, (metric, _)) in work.lost.iter_mut().zip(LOSSES) {
            if metric == UNFINISHED && !is_hopeless {
                continue;
            }
            let allowed = metrics.workloads().filter(|workload| allows(allowing, workload, metric));
            let allowed = allowed.map(|workload| jobs(workload, metric)).sum::<u64>().min(jobs("all", metric));
            *lost = jobs("all", metric) - allowed;
            work.finished += allowed;
            work.allowed += allowed;
        }
        work
    }

    pub(crate) fn lost(self) -> u64 {
        self.lost.iter().sum()
    }

    fn ended(self) -> u64 {
        self.finished + self.lost()
    }

    /// The most that it would have lost of so many jobs. A run that got through fewer has not shown that it loses fewer.
    fn lost_of(self, jobs: u64) -> u64 {
        let share = || Proportion { hits: self.lost(), trials: self.ended() }.upper_bound(CONFIDENCE);
        match jobs.checked_sub(self.ended()) {
            Some(0) => self.lost(),
            Some(more) if self.lost() > 0 => self.lost() + more,
            Some(more) => (share() * more as f64).round() as u64,
            None => self.lost().min((share() * jobs as f64).ceil() as u64),
        }
    }
}

pub(crate) fn allows(requirements: &[Requirement], workload: &str, metric: &str) -> bool {
    let bounds = |wanted: &Requirement| wanted.at_most.is_some() && wanted.metric.metric().name == metric;
    requirements.iter().any(|wanted| wanted.workload == workload && bounds(wanted))
}

/// The work of each replication of one point or candidate, from the first.
#[derive(Clone, Default)]
pub(crate) struct WorkRecord {
    runs: Vec<WorkDone>,
    lost: u64,
    ended: u64,
}

impl WorkRecord {
    pub(crate) fn add(&mut self, run: WorkDone) {
        self.runs.push(run);
        self.lost += run.lost();
        self.ended += run.ended();
    }

    pub(crate) fn has_losses(&self) -> bool {
        self.lost > 0
    }

    pub(crate) fn loses_all(&self) -> bool {
        self.has_losses() && self.lost == self.ended
    }

    pub(crate) fn mean_lost(&self) -> f64 {
        self.lost as f64 / self.runs.len().max(1) as f64
    }

    /// Least for the one that best shows what can be done: the share that it loses, with one more lost in each run.
    pub(crate) fn doubtful_share(&self) -> f64 {
        let runs = self.runs.len().max(1) as u64;
        (self.lost + runs) as f64 / (self.ended + runs) as f64
    }

    /// How many more it loses than `other`, run by run.
    fn excess_over(&self, other: &Self) -> Option<Summary> {
        let excess = |(own, other): (&WorkDone, &WorkDone)| own.lost() as f64 - other.lost_of(own.ended()) as f64;
        Summary::of(&Vec::from_iter(self.runs.iter().zip(&other.runs).map(excess)))
    }

    /// Whether it loses jobs that `other` completes, given all the runs that there will be. Where both lose some,
    /// the difference must be more than chance.
    pub(crate) fn loses_more_than(&self, other: &Self) -> bool {
        if other.has_losses() && self.runs.len() > 1 {
            self.surely_loses_more_than(other, CONFIDENCE)
        } else {
            self.has_losses() && self.excess_over(other).is_some_and(|excess| excess.mean > 0.0)
        }
    }

    pub(crate) fn surely_loses_more_than(&self, other: &Self, confidence: f64) -> bool {
        if !self.has_losses() {
            return false;
        }
        let Some(Summary { n, mean, sd: Some(sd), .. }) = self.excess_over(other) else { return false };
        mean > student_quantile(confidence, n as f64 - 1.0) * sd / (n as f64).sqrt()
    }

    /// Each way in which it lost jobs, with their mean number.
    fn losses(&self) -> impl Iterator<Item = ((&'static str, &'static str), f64)> {
        let mean =
            move |way: usize| self.runs.iter().map(|run| run.lost[way]).sum::<u64>() as f64 / self.runs.len() as f64;
        LOSSES.into_iter().zip((0..LOSSES.len()).map(mean)).filter(|(_, jobs)| *jobs > 0.0)
    }

    /// As in "12 killed and 0.5 failed, of 100 jobs a run".
    pub(crate) fn describe(&self) -> String {
        let ways = Vec::from_iter(self.losses().map(|((_, words), jobs)| format!("{} {words}", number(jobs))));
        format!("{}, of {} jobs a run", ways.join(" and "), number(self.ended as f64 / self.runs.len() as f64))
    }

    /// As in "20 of 100 jobs a run", if a requirement excused any loss.
    pub(crate) fn describe_allowed(&self) -> Option<String> {
        let allowed: u64 = self.runs.iter().map(|run| run.allowed).sum();
        let mean = |jobs: u64| number(jobs as f64 / self.runs.len() as f64);
        (allowed > 0).then(|| format!("{} of {} jobs a run", mean(allowed), mean(self.ended)))
    }

    /// The fix, for one that is out.
    pub(crate) fn way_to_allow(&self) -> String {
        let metrics = Vec::from_iter(self.losses().map(|((metric, _), _)| format!("`{metric}`")));
        format!("a `require` on {} can allow so many", metrics.join(" and "))
    }
}

/// Those of `points` that lose jobs which another of them completes.
pub(super) fn points_that_lose_work(work: &[WorkRecord], points: &[usize]) -> Vec<usize> {
    let soundest =
        points.iter().map(|point| &work[*point]).min_by(|a, b| a.doubtful_share().total_cmp(&b.doubtful_share()));
    let is_out = |point: &usize| soundest.is_some_and(|soundest| work[*point].loses_more_than(soundest));
    points.iter().copied().filter(is_out).collect()
}
