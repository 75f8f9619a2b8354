//! One job at a time: the monolithic agent, which places after thinking, and shared-state ones, which plan before.
//!
//! A shared-state agent needs no copy of the cluster. It plans at the moment it looks, and keeps only the plan.

use super::agents::{Agents, Attempt};
use super::context::{ManagerContext, Timer};
use super::settings::{Commit, Conflict, ManagerKind};
use crate::cluster::{Plan, Stamp};
use crate::execution::{JobId, JobState};
use crate::units::{Allocation, Time};

impl Agents {
    /// Has an idle agent take jobs until it must think, or has none that it can take.
    #[inline]
    pub(super) fn work_through_jobs(&mut self, context: &mut ManagerContext<'_>, index: u32) {
        while self.agents[index as usize].attempt.is_none()
            && let Some(id) = self.take_job(context, index)
        {
            context.execution.jobs.move_to(context.now, id, JobState::Considered);
            let job = &context.execution.jobs[id];
            let (workload, agent) = (job.spec().workload(), &mut self.agents[index as usize]);
            let thought =
                if job.unplaced == 0 { Time::ZERO } else { context.workloads[workload].think.time(job.unplaced) };
            let mut attempt = Attempt { job: id, looked: None, ends: context.now + thought };
            if thought.is_zero() {
                self.commit(context, index, attempt);
                continue;
            }
            if self.in_force == ManagerKind::SharedState {
                context.execution.plan(context.now, id, None, job.unplaced, &mut agent.plan);
                attempt.looked = Some(context.execution.cluster.stamp());
            }
            agent.attempt = Some(attempt);
            self.begin_thought(context.now, index, workload);
            context.set_timer(thought, Timer::Thought(index));
        }
    }

    /// The oldest parked job of which a task fits now, and failing that the head of the queue.
    #[inline]
    fn take_job(&mut self, context: &mut ManagerContext<'_>, index: u32) -> Option<JobId> {
        let agent = &mut self.agents[index as usize];
        if agent.parked_may_fit {
            if let Some(id) = agent.parked.oldest_fitting(&mut context.execution.cluster, None) {
                self.unpark(context, id);
                return Some(id);
            }
            agent.parked_may_fit = false;
        }
        agent.queue.pop_front()
    }

    pub(super) fn end_attempt(&mut self, context: &mut ManagerContext<'_>, index: u32) {
        if let Some(attempt) = self.agents[index as usize].attempt.take() {
            self.end_thought(context.now, index, context.execution.jobs[attempt.job].spec().workload());
            self.commit(context, index, attempt);
            // After a switch, a job that was just parked needs an offer.
            self.ask_for_round(context);
        }
    }

    #[inline]
    fn commit(&mut self, context: &mut ManagerContext<'_>, index: u32, Attempt { job: id, looked, .. }: Attempt) {
        let mut plan = std::mem::take(&mut self.agents[index as usize].plan);
        let job = &context.execution.jobs[id];
        let (workload, wanted) = (job.spec().workload(), job.unplaced);
        // A job can shrink while its agent thinks.
        if looked.is_none() || wanted < plan.tasks() {
            context.execution.plan(context.now, id, None, wanted, &mut plan);
        }
        let mut conflicts = 0;
        if plan.tasks() == 0 {
            self.count_up(context.now, workload, |counters| counters.no_fit_attempts += u64::from(wanted > 0));
        } else if let Some(looked) = looked {
            context.execution.jobs[id].record.first_placed.get_or_insert(context.now);
            conflicts = drop_conflicts(context, id, looked, &mut plan);
            self.count_up(context.now, workload, |counters| {
                counters.job_conflicts += u64::from(conflicts > 0);
                counters.task_conflicts += u64::from(conflicts);
            });
        }
        if plan.tasks() > 0 {
            context.start(id, plan.allocations());
            self.started(context, id, plan.tasks());
        }
        self.agents[index as usize].plan = plan;
        self.dispose(context, id, conflicts > 0);
    }
}

/// Leaves in `plan` the claims that go through, and returns the number of task conflicts.
fn drop_conflicts(context: &mut ManagerContext<'_>, id: JobId, looked: Stamp, plan: &mut Plan) -> u32 {
    let (each, rules, cluster) =
        (context.execution.jobs[id].spec().need.each, context.policy.shared_state, &mut context.execution.cluster);
    let allowed = |allocation: Allocation| {
        let touched = rules.conflict == Conflict::Sequence && cluster.claimed_since(allocation.machine, looked);
        if touched || !cluster.open_since(allocation.machine, looked) {
            return 0;
        }
        let free = cluster.free_on(allocation.machine);
        if free.covers(&(each * allocation.tasks)) { allocation.tasks } else { free.slots(&each) }
    };
    match rules.commit {
        Commit::Incremental => plan.trim(allowed),
        Commit::AllOrNothing => plan.claims_before_conflict(allowed).map_or(0, |undone| {
            plan.clear();
            undone + 1
        }),
    }
}
