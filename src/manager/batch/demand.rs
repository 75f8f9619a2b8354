//! Which waiting jobs more machines would let start soon.

use smallvec::SmallVec;

use super::easy::Promise;
use super::entry::QueueEntry;
use super::queue::PartitionQueue;
use super::settings::Backfill;
use super::starter::Starter;
use super::walk::InOrder;
use crate::execution::{Demand, QuotaDraft};
use crate::manager::context::{ManagerContext, Supply};
use crate::units::{PoolSetId, Time};

/// Machines are launched for no job that stands behind more blocked ones than this.
const MOST_PASSED_OVER: usize = 1000;

/// A job that cannot start even with all the machines that could be launched.
struct Blocked {
    pools: PoolSetId,
    /// A job behind it must end by then, or keep within the CPUs that it leaves spare.
    time: Time,
    spare_cpus: u64,
}

/// What the jobs that have been put to the supply leave to those behind them.
#[derive(Default)]
struct Asked {
    draft: QuotaDraft,
    blocked: SmallVec<[Blocked; 2]>,
    passed_over: usize,
}

/// What else in a job's queue need not be asked for.
enum Rest {
    Nothing,
    OverQuota,
    All,
}

/// Puts the jobs to `supply` in the order in which the queue would start them, leaving out those that it would hold back.
pub(super) fn ask(context: &mut ManagerContext<'_>, queues: &[PartitionQueue], starter: &Starter, supply: Supply<'_>) {
    let (mut walk, mut asked, mut borrowers) = (InOrder::new(queues), Asked::default(), Vec::new());
    while let Some((_, entry)) = walk.next().filter(|_| asked.passed_over < MOST_PASSED_OVER) {
        let execution = &*context.execution;
        if execution.is_over_own_quota(entry.id) && !execution.is_over_quota(entry.id) {
            borrowers.push(entry);
            walk.skip_over_quota(execution, borrowers.len() < MOST_PASSED_OVER);
            continue;
        }
        match asked.add(context, starter, entry, &mut *supply) {
            Rest::Nothing => {}
            Rest::OverQuota => walk.skip_over_quota(context.execution, true),
            Rest::All => walk.leave_queue(),
        }
    }
    // They come last. Otherwise they would be given the room that the head, which blocks them, is waiting for.
    for entry in borrowers {
        if asked.passed_over < MOST_PASSED_OVER {
            asked.add(context, starter, entry, &mut *supply);
        }
    }
}

impl Asked {
    fn add(
        &mut self,
        context: &mut ManagerContext<'_>,
        starter: &Starter,
        entry: &QueueEntry,
        supply: Supply<'_>,
    ) -> Rest {
        let Self { draft, blocked, passed_over } = self;
        let request = context.execution.request_after(draft, context.now, entry.id);
        if request.tasks == 0 {
            return Rest::OverQuota;
        }
        let layout = context.execution.cluster.layout();
        let is_ahead = |head: &Blocked| layout.set(head.pools).overlaps(layout.set(entry.need.pools));
        let ahead = SmallVec::<[usize; 2]>::from_iter((0..blocked.len()).filter(|head| is_ahead(&blocked[*head])));
        if !ahead.is_empty() && context.policy.batch.backfill == Backfill::None {
            if blocked.iter().all(|head| head.pools != entry.need.pools) {
                blocked.push(Blocked { pools: entry.need.pools, time: Time::ZERO, spare_cpus: 0 });
            }
            return Rest::All;
        }
        let cpus = entry.cpus;
        let would_delay = ahead.iter().map(|head| &blocked[*head]).filter(|head| cpus > head.spare_cpus);
        let end_by = would_delay.map(|head| head.time).min().unwrap_or(Time::NEVER);
        let request = context.execution.jobs[entry.id].is_constrained.then_some(&request);
        if context.now + entry.estimate <= end_by
            && supply(&mut context.execution.cluster, demand(entry, end_by), request)
        {
            context.execution.add_to_draft(draft, entry.id, entry.tasks);
            for head in ahead {
                if context.now + entry.estimate > blocked[head].time {
                    blocked[head].spare_cpus = blocked[head].spare_cpus.saturating_sub(cpus);
                }
            }
        } else if ahead.is_empty() {
            let promise = Promise::make(starter, context, entry);
            blocked.push(Blocked { pools: entry.need.pools, time: promise.time, spare_cpus: promise.spare_cpus });
        } else {
            *passed_over += 1;
        }
        Rest::Nothing
    }
}

fn demand(entry: &QueueEntry, end_by: Time) -> Demand {
    Demand { need: entry.need, tasks: entry.tasks.into(), job: Some(entry.id), start_by: end_by - entry.estimate }
}
