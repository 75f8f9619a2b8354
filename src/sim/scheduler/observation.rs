//! What a scheduler sees.

use super::machine::MachineView;
use crate::execution::{Job, JobHandle, JobId, JobView, Waiting};
use crate::manager::{Delegate, Event};
use crate::sim::state::Sim;
use crate::units::{Integral, MachineId, Quantity, Time};

/// A run as it stands. It copies nothing, and tells nothing of the future but the jobs' estimates.
#[derive(Clone, Copy)]
pub struct Observation<'a>(pub(crate) &'a Sim);

impl<'a> Observation<'a> {
    /// The time in the run.
    #[inline]
    pub fn now(&self) -> Time {
        self.0.state.now
    }

    /// What happened between the last decision and this one, in order. What your actions cause comes with the next.
    ///
    /// There are none under a manager that takes its own decisions.
    #[inline]
    pub fn events(&self) -> &'a [Event] {
        self.delegate().map_or(&[], Delegate::events)
    }

    /// The jobs with a task that needs a place, in the order in which they first began to wait.
    #[inline]
    pub fn waiting(&self) -> impl Iterator<Item = JobView<'a>> + use<'a> {
        let mut of_delegate = self.delegate().map(Delegate::waiting);
        let mut of_queue = self.0.state.manager.batch().and_then(|batch| batch.waiting_for_pick());
        let is_listed = of_delegate.is_some() || of_queue.is_some();
        let next = move || of_delegate.as_mut().map_or_else(|| of_queue.as_mut()?.next(), Iterator::next);
        self.jobs(is_listed.then_some(std::iter::from_fn(next)), |job| job.unplaced > 0)
    }

    /// The jobs with a task that is running, in the same order. A job can be on both lists.
    pub fn running(&self) -> impl Iterator<Item = JobView<'a>> + use<'a> {
        self.jobs(self.delegate().map(Delegate::running), |job| job.running > 0)
    }

    /// The jobs of a list or, under a manager that keeps none, those that belong on it.
    #[inline]
    fn jobs<L: Iterator<Item = JobId>>(
        &self,
        mut list: Option<L>,
        belongs: fn(&Job) -> bool,
    ) -> impl Iterator<Item = JobView<'a>> + use<'a, L> {
        let (execution, now) = (&self.0.state.execution, self.now());
        let mut found = Vec::new();
        if list.is_none() {
            found.extend(execution.jobs.iter().filter(|(_, job)| belongs(job)).map(|(id, _)| id));
            found.sort_unstable_by_key(|id| std::cmp::Reverse(execution.jobs[*id].serial));
        }
        let ids = std::iter::from_fn(move || list.as_mut().map_or_else(|| found.pop(), Iterator::next));
        ids.map(move |id| execution.view(now, id))
    }

    /// A job, unless it is over.
    #[inline]
    pub fn job(&self, job: JobHandle) -> Option<JobView<'a>> {
        let execution = &self.0.state.execution;
        execution.jobs.find(job).map(|id| execution.view(self.now(), id))
    }

    /// Every machine that could exist, up or not, pool after pool.
    pub fn machines(&self) -> impl ExactSizeIterator<Item = MachineView<'a>> + use<'a> {
        let (execution, now) = (&self.0.state.execution, self.now());
        (0..execution.cluster.layout().machine_count() as u32)
            .map(move |index| MachineView::new(MachineId(index), execution, now))
    }

    /// One machine, unless the id is of another scenario.
    #[inline]
    pub fn machine(&self, id: MachineId) -> Option<MachineView<'a>> {
        let execution = &self.0.state.execution;
        (id.index() < execution.cluster.layout().machine_count()).then(|| MachineView::new(id, execution, self.now()))
    }

    /// The CPUs that are neither used nor held, on the machines that take tasks.
    pub fn free_cpus(&self) -> f64 {
        self.0.state.execution.cluster.free_cpus().to_f64()
    }

    /// What the run has added up to. Reading it takes the same time however many jobs and machines there are.
    pub fn totals(&self) -> Totals {
        let (state, now) = (&self.0.state, self.now());
        let seconds = |sense: fn(&Waiting) -> &Integral| {
            state.execution.jobs.waiting().iter().map(|waiting| sense(waiting).area(now)).sum::<u128>() as f64 / 1e9
        };
        Totals {
            wait_s: seconds(|waiting| &waiting.for_first_task),
            turnaround_s: seconds(|waiting| &waiting.to_end),
            cpu_s: state.execution.cpu_time(now) as f64 / 1e15,
            cost: if state.ended { self.0.cost().unwrap_or(0.0) } else { state.fleet.running_cost(now) },
        }
    }

    #[inline]
    fn delegate(&self) -> Option<&'a Delegate> {
        self.0.state.manager.delegate()
    }
}

impl Sim {
    /// When each job that is still to come will be submitted, workload by workload. Some of these have no end.
    pub(crate) fn submissions_to_come(&self) -> impl Iterator<Item = impl Iterator<Item = Time>> {
        self.state.feeds.iter().zip(self.world.workloads.iter()).map(|(feed, workload)| {
            let mut source = feed.source.clone();
            feed.next.into_iter().chain(std::iter::from_fn(move || source.next(workload))).map(|job| job.submit)
        })
    }

    pub(crate) fn has_live_jobs(&self) -> bool {
        self.state.execution.jobs.len() > 0
    }
}

/// Running totals from time 0, warm-up included. The difference of two is a reward, or the score of a look-ahead.
///
/// A job that was given up or has failed goes on counting, as in the metrics, so nothing is gained by dropping work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    wait_s: f64,
    turnaround_s: f64,
    cpu_s: f64,
    cost: f64,
}

impl Totals {
    /// The seconds that jobs have waited for their first task to start.
    pub fn wait_s(&self) -> f64 {
        self.wait_s
    }

    /// The seconds that jobs have spent between their submission and their end.
    pub fn turnaround_s(&self) -> f64 {
        self.turnaround_s
    }

    /// The CPU-seconds that the jobs' tasks have held.
    pub fn cpu_s(&self) -> f64 {
        self.cpu_s
    }

    /// The bill. A lease counts by the time used, at the price of the moment, until it ends, and from then on as it is billed.
    pub fn cost(&self) -> f64 {
        self.cost
    }
}
