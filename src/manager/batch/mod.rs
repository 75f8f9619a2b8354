//! The HPC queue: all of a job's tasks start together, and the scheduler knows its limit but never its run time.

mod conservative;
mod demand;
mod easy;
mod entry;
mod index;
mod order;
mod profile;
mod queue;
mod ranker;
mod running;
mod settings;
mod starter;

pub(crate) use order::OrderBox;
pub use order::{QueueOrder, QueuedJob};
pub(super) use settings::{BatchPolicy, BatchSettings};

use self::conservative::Promises;
use self::entry::QueueEntry;
use self::queue::PartitionQueue;
use self::ranker::Ranker;
use self::running::RunningJobs;
use self::settings::Backfill;
use self::starter::{Starter, estimate};
use super::attribution::WaitAttribution;
use super::context::{ManagerContext, Supply};
use super::settings::Policy;
use crate::cluster::Plan;
use crate::engine::Seed;
use crate::execution::{Job, JobId, JobRecord, JobState, WaitCause};
use crate::units::{Need, Time};

#[derive(Clone)]
pub(crate) struct Batch {
    /// One for each set of pools that a job has named.
    queues: Vec<PartitionQueue>,
    starter: Starter,
    promises: Promises,
}

impl Batch {
    pub(super) fn new(policy: &Policy, common_need: Option<Need>, explain_waits: bool, seed: Seed) -> Self {
        let rule = if policy.batch.backfill == Backfill::None { WaitCause::Queue } else { WaitCause::Promise };
        Self {
            queues: Vec::new(),
            starter: Starter {
                running: RunningJobs::new(common_need.is_none()),
                ranker: Ranker::new(policy.batch.order.clone(), seed),
                plan: Plan::default(),
                counted: None,
                attribution: explain_waits.then(|| WaitAttribution::new(rule)),
            },
            promises: Promises::new(common_need),
        }
    }

    /// A job that was stopped goes back to its old place, since its serial is the same.
    pub(super) fn enqueue(&mut self, context: &mut ManagerContext<'_>, id: JobId) {
        context.execution.jobs.move_to(context.now, id, JobState::Queued);
        let (job, estimate) = (&context.execution.jobs[id], estimate(context, id, 1.0));
        let (need, policy) = (job.spec().need, &context.policy.batch);
        let entry = QueueEntry {
            rank: (self.starter.ranker.fixed_rank(job, estimate), job.serial),
            need,
            tasks: job.unplaced,
            estimate,
            by_limit: job.spec().limit.is_some(),
            id,
        };
        if let Some(attribution) = &mut self.starter.attribution {
            attribution.enter(context.now, id, job);
        }
        let queue = self.queues.iter().position(|queue| queue.pools == need.pools).unwrap_or_else(|| {
            let indexable = self.starter.ranker.is_fixed() && policy.backfill != Backfill::Conservative;
            self.queues.push(PartitionQueue::new(need.pools, indexable, policy.backfill_order));
            self.queues.len() - 1
        });
        self.queues[queue].insert(entry);
    }

    pub(super) fn stopped(&mut self, context: &mut ManagerContext<'_>, id: JobId) {
        let Some((expected, run)) = self.starter.running.remove(id, &context.execution.jobs[id]) else { return };
        let open = run.open_allocations(&context.execution.cluster);
        let returned = open.map_or(run.tasks, |allocations| allocations.map(|allocation| allocation.tasks).sum());
        let counted = self.starter.counted.filter(|(need, _)| *need == run.need);
        self.starter.counted = counted.map(|(need, slots)| (need, slots + u64::from(returned)));
        self.starter.ranker.job_stopped(context, id);
        if context.policy.batch.backfill == Backfill::Conservative && expected > context.now {
            self.promises.ended_early(context, expected, &run);
        }
    }

    pub(super) fn capacity_changed(&mut self) {
        self.starter.counted = None;
        self.promises.forget();
    }

    pub(super) fn ask_for_room(&mut self, context: &mut ManagerContext<'_>, supply: Supply<'_>) {
        demand::ask(context, &self.queues, &mut self.starter, supply);
    }

    pub(super) fn reorders(&self) -> bool {
        !self.starter.ranker.is_fixed()
    }

    pub(super) fn pass(&mut self, context: &mut ManagerContext<'_>) {
        let Self { queues, starter, promises } = self;
        if queues.iter().all(PartitionQueue::is_empty) {
            return;
        }
        if !starter.ranker.is_fixed() {
            for queue in queues.iter_mut() {
                queue.rerank(|entry| starter.ranker.moving_rank(context, entry));
            }
        }
        match context.policy.batch.backfill {
            Backfill::Conservative => promises.keep_all(context, queues, starter),
            Backfill::None => drop(easy::start_heads(context, queues, starter)),
            Backfill::Easy => {
                let heads = easy::start_heads(context, queues, starter);
                easy::backfill(context, queues, starter, &heads);
            }
        }
        if let Some(attribution) = &mut starter.attribution {
            attribution.look(context.now, &mut context.execution.cluster);
        }
    }

    pub(super) fn explain_wait_so_far(&self, now: Time, id: JobId, job: &Job, record: &mut JobRecord) {
        if let Some(attribution) = &self.starter.attribution {
            attribution.explain_so_far(now, id, job, record);
        }
    }
}
