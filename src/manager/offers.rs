//! The two-level manager: rounds lock everything free for one agent, which places all its jobs within the offer.

use super::agents::Agents;
use super::allocator::Round;
use super::context::{ManagerContext, Timer};
use super::settings::{Abandon, Offers};
use crate::execution::{JobId, Outcome, WaitCause};
use crate::units::{Allocation, Cpus, Time};

impl Agents {
    pub(super) fn run_rounds(&mut self, context: &mut ManagerContext<'_>) {
        let least = context.policy.two_level.min_offer;
        while self.allocator.round == Round::Due {
            self.allocator.round = Round::NotAsked;
            let free = context.execution.cluster.free_cpus();
            if free >= least
                && (free > Cpus(0) || a_task_fits_without_cpus(context))
                && let Some(agent) = self.poorest_wanting(context)
            {
                self.make_offer(context, agent);
            }
        }
        context
            .execution
            .jobs
            .set_starved(context.now, context.execution.cluster.totals().unused_cpus < least.0.max(1));
    }

    /// Of the agents that want an offer, the one with the lowest dominant share.
    fn poorest_wanting(&mut self, context: &mut ManagerContext<'_>) -> Option<u32> {
        let (options, jobs, cluster) =
            (context.policy.two_level, &context.execution.jobs, &mut context.execution.cluster);
        // Jobs that poll can keep thin slices in transit for ever, each sent out again at the instant it comes back.
        // So while another is on its way, a slice that no queued job fits stays, and the two are joined.
        let must_fit = context.policy.retry.is_some()
            && !options.think_on_no_fit
            && self.allocator.open().any(|offer| !offer.has_arrived);
        let mut poorest = None::<(f64, u32)>;
        for (index, agent) in (0..).zip(&mut self.agents) {
            let is_busy = options.offers == Offers::One && agent.offers_held > 0;
            if is_busy || (agent.queue.is_empty() && (agent.parked.is_empty() || !agent.parked_may_fit)) {
                continue;
            }
            let share = agent.holding.dominant_share(&cluster.totals().capacity);
            if poorest.is_none_or(|(lowest, _)| share < lowest) {
                let has_queued = agent.queue.iter().any(|id| !must_fit || cluster.fits(None, &jobs[*id].spec().need));
                if has_queued || agent.parked.oldest_fitting(cluster, None).is_some() {
                    poorest = Some((share, index));
                } else {
                    agent.parked_may_fit = false;
                }
            }
        }
        poorest.map(|(_, index)| index)
    }

    /// Machines have come or gone. What was locked on one that has gone no longer counts.
    pub(super) fn capacity_changed(&mut self, context: &mut ManagerContext<'_>) {
        let (jobs, cluster) = (&context.execution.jobs, &context.execution.cluster);
        let mut lost = Vec::new();
        for offer in self.allocator.offers.values_mut() {
            let (mut cpus, mut allocations) = (cluster.cpus_in(offer.lock).0, offer.allocations.iter());
            for (job, count) in &offer.claims {
                let own = allocations.by_ref().take(*count);
                let standing = own.filter(|allocation| cluster.open_since(allocation.machine, offer.planned));
                cpus += standing.map(|allocation| u64::from(allocation.tasks)).sum::<u64>()
                    * jobs[*job].spec().need.each.cpus.0;
            }
            lost.push((offer.agent, std::mem::replace(&mut offer.cpus.0, cpus) - cpus));
        }
        for (agent, cpus) in lost {
            let workload = self.workload_of(agent);
            self.counters[workload].locked_cpus.lower(context.now, cpus);
        }
        self.capacity_freed(context);
    }

    fn make_offer(&mut self, context: &mut ManagerContext<'_>, agent: u32) {
        let (cpus, delay) = (context.execution.cluster.free_cpus(), context.policy.two_level.allocator_think);
        let id = self.allocator.offers.recycle();
        let offer = &mut self.allocator.offers[id];
        (offer.agent, offer.lock, offer.cpus) = (agent, context.execution.cluster.lock(), cpus);
        (offer.thought, offer.ends, offer.has_arrived) = (Time::ZERO, context.now + delay, false);
        self.agents[agent as usize].offers_held += 1;
        let workload = self.workload_of(agent);
        self.counters[workload].locked_cpus.raise(context.now, cpus.0);
        if delay.is_zero() {
            self.consider_offer(context, id)
        } else {
            context.set_timer(delay, Timer::OfferArrives(id))
        }
    }

    /// The offer arrives, and its agent takes every job that it has.
    pub(super) fn consider_offer(&mut self, context: &mut ManagerContext<'_>, id: u32) {
        let offer = &mut self.allocator.offers[id];
        offer.has_arrived = true;
        offer.planned = context.execution.cluster.stamp();
        let (index, lock) = (offer.agent, offer.lock);
        let (workload, agent) = (self.workload_of(index), &self.agents[index as usize]);
        let (jobs, mut placed) = (agent.parked.len() + agent.queue.len(), 0);
        // A parked job that does not fit changes nothing but its count of attempts, unless that costs or is limited.
        let try_all = context.policy.two_level.think_on_no_fit || context.policy.abandon != Abandon::default();
        let mut all = if try_all { Vec::from_iter(agent.parked.jobs()) } else { Vec::new() };
        all.sort_unstable_by(|a, b| b.cmp(a));
        while let Some(job) = all
            .pop()
            .map(|(_, job)| job)
            .or_else(|| self.agents[index as usize].parked.oldest_fitting(&mut context.execution.cluster, Some(lock)))
        {
            self.unpark(context, job);
            placed += usize::from(self.allocator.try_job(context, id, job));
        }
        for job in self.agents[index as usize].queue.drain(..) {
            placed += usize::from(self.allocator.try_job(context, id, job));
        }
        self.count_up(context.now, workload, |counters| counters.no_fit_attempts += (jobs - placed) as u64);
        self.dispose_of_tried(context, index);
        let offer = &mut self.allocator.offers[id];
        offer.ends = context.now + offer.thought;
        if offer.thought.is_zero() {
            self.answer_offer(context, id);
        } else {
            context.set_timer(offer.thought, Timer::OfferAnswered(id));
            self.begin_thought(context.now, index, workload);
        }
    }

    fn dispose_of_tried(&mut self, context: &mut ManagerContext<'_>, agent: u32) {
        let mut tried = std::mem::take(&mut self.allocator.tried);
        self.agents[agent as usize].offers_seen += 1;
        for job in tried.drain(..) {
            self.dispose(context, job, false);
        }
        self.allocator.tried = tried;
    }

    pub(super) fn end_offer_thought(&mut self, context: &mut ManagerContext<'_>, id: u32) {
        let agent = self.allocator.offers[id].agent;
        self.end_thought(context.now, agent, self.workload_of(agent));
        self.answer_offer(context, id);
    }

    /// The lock lifts, and the tasks start.
    fn answer_offer(&mut self, context: &mut ManagerContext<'_>, id: u32) {
        let mut offer = std::mem::take(&mut self.allocator.offers[id]);
        context.execution.cluster.unlock(offer.lock);
        let workload = self.workload_of(offer.agent);
        self.counters[workload].locked_cpus.lower(context.now, offer.cpus.0);
        let agent = &mut self.agents[offer.agent as usize];
        agent.offers_held -= 1;
        agent.thought_on_offers += offer.thought;
        let mut rest = offer.allocations.as_slice();
        for (job, count) in offer.claims.drain(..) {
            let (allocations, later) = rest.split_at(count);
            rest = later;
            context.execution.jobs[job].record.add_wait(WaitCause::Agent, offer.thought);
            let stands =
                |allocation: &Allocation| context.execution.cluster.open_since(allocation.machine, offer.planned);
            if context.execution.jobs[job].record.outcome != Some(Outcome::LostMachine)
                && allocations.iter().all(stands)
            {
                context.execution.start_reserved(context.now, job, allocations);
                self.started(context, job, Allocation::total(allocations));
            } else {
                let standing: Vec<Allocation> = allocations.iter().copied().filter(stands).collect();
                self.salvage(context, job, &standing, Allocation::total(allocations));
            }
        }
        offer.allocations.clear();
        self.allocator.offers[id] = offer;
        self.allocator.offers.remove(id);
        self.capacity_freed(context);
    }

    /// Makes what it can of `claimed` tasks whose job has failed, or some of whose machines have gone.
    fn salvage(&mut self, context: &mut ManagerContext<'_>, id: JobId, standing: &[Allocation], claimed: u32) {
        let (outcome, kept) = (context.execution.jobs[id].record.outcome, Allocation::total(standing));
        if outcome == Some(Outcome::LostMachine) {
            return context.execution.cancel_reserved(context.now, id, standing, claimed);
        }
        if kept > 0 {
            context.execution.start_reserved(context.now, id, standing);
            self.started(context, id, kept);
        }
        context.execution.cancel_reserved(context.now, id, &[], claimed - kept);
        if outcome.is_none() {
            self.take_back(context, id);
        }
    }
}

fn a_task_fits_without_cpus(context: &mut ManagerContext<'_>) -> bool {
    let (jobs, cluster) = (&context.execution.jobs, &mut context.execution.cluster);
    jobs.counts().waiting_without_cpus > 0
        && jobs.waiting_needs().any(|(need, _)| need.each.cpus == Cpus(0) && cluster.fits(None, &need))
}
