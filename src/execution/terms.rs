//! What a job's constraints, its quotas and the reservations let it start, taken together.

use super::ids::JobId;
use super::job::Outcome;
use super::quotas::QuotaSet;
use super::refusal::Refusal;
use super::state::Execution;
use crate::cluster::{LockId, Placement, Request, SlotCount};
use crate::sharing::{Cap, Reservation};
use crate::units::{Allocation, MachineId, Need, Time};

/// Jobs of one need and one likeness can start just when each other can.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Likeness {
    pub(crate) quotas: QuotaSet,
    /// The fewest tasks that are of use.
    pub(crate) tasks: u32,
    /// The serial of a job that is like no other.
    own: u64,
    /// Under preemption, what it could evict.
    pub(crate) level: i64,
    qos: Option<u32>,
}

impl Likeness {
    /// Whether all that its quotas say of a job with no task yet goes for it too.
    pub(crate) fn is_new_to_quotas(&self) -> bool {
        self.own == 0
    }
}

impl Execution {
    /// Sets up a job that has just been submitted, and says why it can never run, if so.
    pub(super) fn take_terms(&mut self, now: Time, id: JobId) -> Option<Outcome> {
        let (placement, layout) = (self.placement_of(id), self.cluster.layout());
        let (tenancy, job) = (self.tenancy.as_mut()?, &mut self.jobs[id]);
        let (need, each) = (job.spec().need, job.spec().demand());
        job.quotas = tenancy.quotas.set_of(job.spec(), layout, &self.users);
        job.is_constrained = layout.constrains(&need)
            || placement == Placement::LeastFragmentation
            || self.own_rules.get(job.spec().workload()).is_some_and(Option::is_some)
            || (job.gang && self.tracking.gangs_in_offers)
            || tenancy.quotas.is_partial(job.quotas)
            || !self.sharing.reservations.is_empty();
        let allowance = tenancy.quotas.allowance(job.quotas, &each, &[], |_, _| Cap::default());
        let mut request = Request::new(layout, need, job.least_tasks(), true);
        if allowance.tasks < request.tasks {
            return Some(Outcome::OverQuota);
        }
        if layout.constrains(&need) && !self.cluster.could_ever_hold(&request) {
            return Some(match request.constraints.within.or(request.constraints.apart) {
                _ if request.tasks == 1 => Outcome::TaskTooLarge,
                Some(_) => Outcome::Unplaceable,
                None => Outcome::JobTooLarge,
            });
        }
        request.caps = allowance.caps;
        if !request.caps.is_empty() && !self.cluster.could_ever_hold(&request) {
            return Some(Outcome::OverQuota);
        }
        let spec = self.jobs[id].spec();
        if let Some(index) = self.sharing.class_of(spec).reservation {
            let own = &self.sharing.reservations[index as usize];
            let is_closed_to_it = own.names_anyone() && !self.sharing.may_use(own, spec, &self.users);
            request.confine(&own.machines);
            // One that ends for good lets the job go elsewhere then.
            let never_fits = own.gap() < Time::NEVER && !self.cluster.could_ever_hold(&request);
            return (is_closed_to_it || never_fits).then_some(Outcome::NotInReservation);
        }
        let leaves_no_time = |reservation: &&Reservation| {
            let stay = self.longest_stay(id);
            let is_too_late = reservation.window_after(now).is_some_and(|window| window.start < now + stay);
            reservation.gap() < stay && is_too_late && !self.sharing.may_use(reservation, spec, &self.users)
        };
        let mut is_barred = false;
        for reservation in self.sharing.reservations.values().filter(leaves_no_time) {
            reservation.machines.iter().for_each(|machines| request.bar(machines.clone()));
            is_barred = true;
        }
        (is_barred && !self.cluster.could_ever_hold(&request)).then_some(Outcome::AlwaysReserved)
    }

    pub(crate) fn likeness(&self, id: JobId) -> Likeness {
        let job = &self.jobs[id];
        if self.tenancy.is_none() {
            return Likeness { tasks: 1, ..Likeness::default() };
        }
        let may_have_begun = !job.gang && job.record.first_placed.is_some();
        let is_unlike = !self.sharing.reservations.is_empty()
            || (may_have_begun && (job.quotas != QuotaSet::default() || job.has_footprint(self.cluster.layout())));
        Likeness {
            quotas: job.quotas,
            tasks: job.least_tasks(),
            own: if is_unlike { job.serial } else { 0 },
            level: self.sharing.level(job.spec()),
            qos: self.sharing.class_of(job.spec()).qos.filter(|_| self.sharing.preemption.is_some()),
        }
    }

    /// For up to `tasks` tasks of a job that start at some time from `from` to `by`.
    pub(crate) fn request_between(&self, from: Time, by: Time, id: JobId, tasks: u32) -> Request {
        let mut request = self.request_unreserved(id, tasks);
        if !self.sharing.reservations.is_empty() {
            self.bar_reserved(from, by, id, &mut request);
        }
        request
    }

    pub(crate) fn request(&self, now: Time, id: JobId, tasks: u32) -> Request {
        self.request_between(now, now, id, tasks)
    }

    /// The same, as if there were no reservations.
    pub(crate) fn request_unreserved(&self, id: JobId, tasks: u32) -> Request {
        let (job, allowance) = (&self.jobs[id], self.allowance(&self.jobs[id]));
        let tasks = if job.gang && allowance.tasks < tasks { 0 } else { tasks.min(allowance.tasks) };
        let mut request = Request::new(self.cluster.layout(), job.spec().need, tasks, job.gang);
        request.caps = allowance.caps;
        if let Some(detail) = &job.detail {
            detail.footprint.narrow(&self.cluster, &mut request);
        }
        request
    }

    /// Whether the books of a shared cluster are kept.
    #[inline]
    pub(crate) fn is_shared(&self) -> bool {
        self.tenancy.is_some()
    }

    /// Whether its need and its number of tasks alone say where a gang that is within its quotas can start.
    pub(crate) fn fits_by_its_size_alone(&self, id: JobId) -> bool {
        let quotas = self.jobs[id].quotas;
        !self.has_reservations()
            && (quotas == QuotaSet::default()
                || !(self.is_over_quota(id) || self.tenancy.as_ref().is_some_and(|all| all.quotas.is_partial(quotas))))
    }

    /// Whether a job could start anything within `lock`, or within what is free.
    #[inline]
    pub(crate) fn may_start(&mut self, now: Time, id: JobId, lock: Option<LockId>) -> bool {
        let job = &self.jobs[id];
        if job.is_constrained {
            let request = self.request(now, id, job.least_tasks());
            request.tasks > 0 && self.cluster.room_for(lock, &request) == request.tasks
        } else {
            !self.is_over_quota(id) && self.cluster.fits(lock, &job.spec().need)
        }
    }

    /// Whether the free amounts could be enough for so many tasks.
    #[inline]
    pub(crate) fn may_fit(&mut self, need: &Need, tasks: u32, lock: Option<LockId>) -> bool {
        let cpus = lock.map_or(self.cluster.free_cpus(), |lock| self.cluster.cpus_in(lock));
        (tasks == 1 || cpus >= (need.each * tasks).cpus) && self.cluster.fits(lock, need)
    }

    /// How many of a job's tasks its terms allow on one machine, whose free amounts are not looked at.
    pub(crate) fn slots_on(&self, now: Time, id: JobId, machine: MachineId) -> u32 {
        let (layout, request) = (self.cluster.layout(), self.request(now, id, self.jobs[id].spec().tasks));
        let most = request.cap_on(layout, layout.pool_of(machine)).min(if request.constraints.apart.is_some() {
            1
        } else {
            u32::MAX
        });
        let most = most.min(self.quota_allows(id));
        if request.bars(machine) {
            0
        } else {
            self.cluster.seats_for(Allocation { machine, tasks: most }, &request.need)
        }
    }

    /// Whether a job's terms let it start on these places, whose free amounts are not looked at.
    #[inline]
    pub(crate) fn check_terms(&self, now: Time, id: JobId, allocations: &[Allocation]) -> Result<(), Refusal> {
        if self.tenancy.is_some() { self.check_shared_terms(now, id, allocations) } else { Ok(()) }
    }

    fn check_shared_terms(&self, now: Time, id: JobId, allocations: &[Allocation]) -> Result<(), Refusal> {
        let tasks = Allocation::total(allocations);
        if self.quota_allows(id) < tasks {
            return Err(Refusal::OverQuota);
        }
        if !self.jobs[id].is_constrained {
            return Ok(());
        }
        let (layout, mut request) = (self.cluster.layout(), self.request(now, id, tasks));
        for allocation in allocations {
            let (machine, pool) = (allocation.machine, layout.pool_of(allocation.machine));
            if !self.cluster.is_open(machine) {
                return Err(Refusal::MachineNotUp(machine));
            } else if request.bars(machine) {
                return Err(Refusal::MachineRuledOut(machine));
            } else if self.cluster.seats_for(*allocation, &request.need) < allocation.tasks {
                return Err(Refusal::MachineTooFull(machine));
            } else if request.cap_on(layout, pool) < allocation.tasks {
                return Err(Refusal::OverQuota);
            }
            request.spend_caps(layout, pool, allocation.tasks);
        }
        request.caps.clear();
        let mut count = SlotCount::default();
        allocations.iter().for_each(|part| count.change(layout, &request, part.machine, 0, part.tasks));
        if count.has_room_for(layout, &request, tasks) { Ok(()) } else { Err(Refusal::NotTogetherOrApart) }
    }
}
