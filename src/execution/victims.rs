//! Choosing whom a job would evict. It changes nothing.
//!
//! Candidates are taken from the lowest rank, youngest first, until the job fits. Then those that were not needed are
//! put back, the highest first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::claims::holding_of;
use super::groups::Group;
use super::ids::{GroupId, JobId};
use super::quotas::QuotaSet;
use super::state::Execution;
use super::tenancy::Tenancy;
use crate::cluster::{Holding, Outlook};
use crate::sharing::{Cap, Mode};
use crate::units::{Allocation, MachineId, Need, Resources, Time};

/// What makes a job outrank another.
pub(crate) enum Ranks<'a> {
    /// Its level, which never changes.
    Fixed,
    /// Its tenant's dominant share.
    Shares,
    /// A number of the manager's; lower goes first.
    Moving(&'a mut dyn FnMut(&Execution, JobId) -> u64),
}

/// What leaves as one: a task, a gang, or a group that has been told to already.
#[derive(Clone)]
pub(super) struct Victim {
    pub(super) group: GroupId,
    pub(super) holdings: SmallVec<[Holding; 1]>,
}

/// Whom a job would evict, and the room that it would then have.
pub(crate) struct Eviction {
    pub(crate) job: JobId,
    pub(super) victims: Vec<Victim>,
    pub(super) holdings: Vec<Holding>,
    /// When the last of them will have left.
    pub(crate) starts_by: Time,
}

impl Eviction {
    pub(crate) fn victim_jobs(&self, execution: &Execution) -> Vec<JobId> {
        self.victims.iter().filter_map(|victim| execution.groups.get(victim.group)).map(|group| group.job).collect()
    }

    pub(crate) fn allocations(&self) -> Vec<Allocation> {
        self.holdings.iter().map(|holding| holding.allocation).collect()
    }
}

/// Why a group may be evicted.
#[derive(Clone, Copy, PartialEq)]
enum Ground {
    Leaving,
    Borrowing,
    Rank,
    Share,
}

/// One search.
struct Search {
    now: Time,
    job: JobId,
    outlook: Outlook,
    taken: Vec<Victim>,
    /// What the victims so far have of each counter, and of each tenant's share.
    from_counters: FxHashMap<u32, Cap>,
    from_tenants: FxHashMap<usize, Resources>,
    /// The tasks of each group that were taken because they borrow.
    borrowers: FxHashMap<GroupId, u32>,
    /// Whether the job would itself go over a quota, so that it may evict only within that quota.
    borrows: bool,
    /// When the first that was passed over for being too young will no longer be.
    protected_until: Time,
}

impl Execution {
    /// The lowest level of any task that could be evicted.
    #[inline]
    pub(crate) fn lowest_level(&mut self) -> Option<i64> {
        self.tenancy.as_mut()?.running.lowest(&self.groups)
    }

    pub(crate) fn any_job_borrows(&self) -> bool {
        self.tenancy.as_ref().is_some_and(|tenancy| tenancy.quotas.any_is_overdrawn())
    }

    /// Whether anything runs that a job of this level could have a ground to evict.
    #[inline]
    pub(crate) fn could_evict(&mut self, level: i64, ranks_move: bool) -> bool {
        self.lowest_level().is_some_and(|lowest| lowest < level || ranks_move || self.any_job_borrows())
    }

    /// Hands back what [`Self::take_touched`] gave, for a later look.
    pub(crate) fn touch_again(&mut self, touched: Option<Vec<MachineId>>) {
        match self.tenancy.as_mut().zip(touched) {
            Some((tenancy, machines)) => tenancy.running.touch(machines),
            None => self.touch_all(),
        }
    }

    /// The machines on which tasks have come or gone since this was last asked; `None` if anything may have changed.
    pub(crate) fn take_touched(&mut self) -> Option<Vec<MachineId>> {
        self.tenancy.as_mut()?.running.take_touched()
    }

    pub(crate) fn touch_all(&mut self) {
        if let Some(tenancy) = &mut self.tenancy {
            tenancy.running.touch_all();
        }
    }

    /// Whether a task of `need` could fit `machine` with all below `level` gone. It may be too hopeful.
    pub(crate) fn could_clear(&self, machine: MachineId, need: &Need, level: i64) -> bool {
        let layout = self.cluster.layout();
        if !layout.set(need.pools).allows(layout.pool_of(machine)) || !self.cluster.is_open(machine) {
            return false;
        }
        let mut room = self.cluster.unused_on(machine);
        for group in self.groups.on(machine) {
            let spec = self.jobs[group.job].spec();
            if self.sharing.level(spec) < level {
                let here = group.allocations.iter().filter(|allocation| allocation.machine == machine);
                room += self.cluster.size_on(machine, &spec.need) * here.map(|allocation| allocation.tasks).sum();
            }
        }
        room.covers(&need.each)
    }

    /// Whom a job would evict for up to `tasks` of its tasks, if that lets more of them start than could otherwise.
    pub(crate) fn choose_victims(
        &mut self,
        now: Time,
        id: JobId,
        tasks: u32,
        mut ranks: Ranks<'_>,
    ) -> Option<Eviction> {
        let (job, level) = (&self.jobs[id], self.sharing.level(self.jobs[id].spec()));
        let (borrows, gang) = (self.is_over_own_quota(id), job.gang);
        if job.record.outcome.is_some() || !self.could_evict(level, !matches!(ranks, Ranks::Fixed)) {
            return None;
        }
        let tasks = if borrows { tasks } else { tasks.min(self.own_quota_allows(id)) };
        let request = self.request_between(now, now + self.sharing.longest_grace, id, tasks);
        let wanted = request.tasks;
        if wanted == 0 {
            return None;
        }
        let outlook = Outlook::new(&mut self.cluster, request);
        let without = outlook.most(&self.cluster);
        if without == wanted {
            return None;
        }
        let (from_counters, from_tenants, borrowers) = Default::default();
        let protected_until = Time::NEVER;
        let mut search = Search {
            now,
            job: id,
            outlook,
            taken: Vec::new(),
            from_counters,
            from_tenants,
            borrowers,
            borrows,
            protected_until,
        };
        let listed = self.listed_candidates(&search, level, &mut ranks);
        let (mut running, mut seen) = (std::mem::take(&mut self.tenancy.as_mut()?.running), 0);
        let by_level = running.below(Some(level)).take_while(|_| matches!(ranks, Ranks::Fixed)).inspect(|_| seen += 1);
        for (group, ground) in listed.into_iter().chain(by_level.map(|group| (group, Ground::Rank))) {
            self.take_from(&mut search, group, ground);
            if search.outlook.has_room_for_all(&self.cluster) {
                break;
            }
        }
        running.forget_ended(seen, &self.groups);
        self.tenancy.as_mut()?.running = running;
        let most = search.outlook.most(&self.cluster);
        if most < wanted {
            self.recheck_at(search.protected_until);
        }
        if most <= without || (gang && most < wanted) {
            return None;
        }
        // Room that is split between offers can be enough by itself. It is the job's once they have been answered.
        Some(self.put_back(search, most)).filter(|eviction| !eviction.victims.is_empty())
    }

    /// The candidates that do not come in the order of their levels.
    fn listed_candidates(&mut self, search: &Search, level: i64, ranks: &mut Ranks<'_>) -> Vec<(GroupId, Ground)> {
        let Some(tenancy) = &mut self.tenancy else { return Vec::new() };
        tenancy.running.leaving.retain(|id| self.groups.get(*id).is_some());
        let Some(Tenancy { running, quotas, .. }) = self.tenancy.as_deref() else { return Vec::new() };
        let live = || running.below(None).filter_map(|id| Some((id, self.groups.get(id)?)));
        let reclaims = !search.borrows && self.jobs[search.job].quotas != QuotaSet::default();
        let by_when = search.now + self.sharing.longest_grace;
        let soon_free = running.leaving.iter().filter(|id| {
            let outranks = |group: &Group| self.sharing.level(self.jobs[group.job].spec()) < level;
            let has_ground = |group: &Group| reclaims || !matches!(ranks, Ranks::Fixed) || outranks(group);
            self.groups
                .get(**id)
                .is_some_and(|group| group.job != search.job && group.preempted_at() <= by_when && has_ground(group))
        });
        let mut listed = Vec::from_iter(soon_free.map(|id| (*id, Ground::Leaving)));
        if reclaims && quotas.any_is_overdrawn() {
            let borrowing = live().filter(|(_, group)| self.is_borrowing(search, group.job));
            listed.extend(borrowing.map(|(id, _)| (id, Ground::Borrowing)));
        }
        let (ground, mut rank_of): (_, Box<dyn FnMut(JobId) -> u64>) = match ranks {
            Ranks::Fixed => return listed,
            Ranks::Shares => (Ground::Share, Box::new(|job| self.dominant_share(self.tenant_of(job)).to_bits())),
            Ranks::Moving(rank) => (Ground::Rank, Box::new(|job| rank(self, job))),
        };
        let own = rank_of(search.job);
        let ranked = live()
            .filter(|(_, group)| self.gains_by_leaving(search.now, group))
            .map(|(id, group)| (rank_of(group.job), id));
        let mut lower = Vec::from_iter(ranked.filter(|(rank, _)| *rank > own));
        lower.sort_by_key(|(rank, _)| Reverse(*rank));
        listed.extend(lower.into_iter().map(|(_, id)| (id, ground)));
        listed
    }

    /// Ranks that move could have two jobs evict each other for ever. So a job that was evicted and has kept no work
    /// since then is left alone until it has some to keep.
    fn gains_by_leaving(&self, now: Time, group: &Group) -> bool {
        let job = &self.jobs[group.job];
        let checkpoint = &self.workloads[job.spec().workload()].checkpoint;
        let class = self.sharing.class_of(job.spec());
        let saves_on_notice = checkpoint.on_notice && checkpoint.cost <= self.sharing.grace_of(class) && !job.is_stage;
        let keeps_all = saves_on_notice || self.sharing.mode_of(class) == Mode::Suspend;
        let keeps_work = if keeps_all { now > group.since } else { group.if_stopped(now, checkpoint).0 < group.work };
        keeps_work || job.record.preemptions == 0 || job.fruitless_restarts() == 0
    }

    /// Whether a job counts against a quota that is overdrawn, even without the victims so far.
    fn is_borrowing(&self, search: &Search, id: JobId) -> bool {
        let (Some(tenancy), job) = (&self.tenancy, &self.jobs[id]) else { return false };
        tenancy.quotas.charges(job.quotas).iter().zip(job.charged()).any(|(charge, tasks)| {
            let (quota, used) = tenancy.quotas.counter(charge.counter);
            let gone = search.from_counters.get(&charge.counter).copied().unwrap_or_default();
            let left = Cap {
                jobs: used.jobs - gone.jobs,
                tasks: used.tasks - gone.tasks,
                resources: used.resources - gone.resources,
            };
            *tasks > 0 && quota.borrow && !quota.cap.covers(&left)
        })
    }

    /// Whether `other` counts against every quota that `job` may go over.
    fn shares_quotas(&self, job: JobId, other: JobId) -> bool {
        let Some(Tenancy { quotas, .. }) = self.tenancy.as_deref() else { return true };
        let mut lent =
            quotas.charges(self.jobs[job].quotas).iter().filter(|charge| quotas.counter(charge.counter).0.borrow);
        lent.all(|own| quotas.charges(self.jobs[other].quotas).iter().any(|charge| charge.counter == own.counter))
    }

    /// Takes as many of a group's tasks as the job needs and has a ground to.
    fn take_from(&mut self, search: &mut Search, id: GroupId, ground: Ground) {
        let Some(group) = self.groups.get(id) else { return };
        let (job, protect) = (&self.jobs[group.job], self.sharing.preemption.map_or(Time::ZERO, |rules| rules.protect));
        let is_of_use = |allocation: &Allocation| {
            let machine = allocation.machine;
            search.outlook.concerns(&self.cluster, machine)
                && self.cluster.is_open(machine)
                && !search.outlook.request().bars(machine)
        };
        if group.job == search.job || !group.allocations.iter().any(is_of_use) {
            return;
        }
        if ground != Ground::Leaving {
            let has_just_evicted = job.detail.as_ref().is_some_and(|detail| detail.last_eviction == Some(search.now));
            let is_outranked =
                ground == Ground::Borrowing || self.sharing.may_evict(self.jobs[search.job].spec(), job.spec());
            let is_out_of_reach = search.borrows && !self.shares_quotas(search.job, group.job);
            let outranks_for_good = self.sharing.level(job.spec()) < self.sharing.level(self.jobs[search.job].spec());
            if group.is_leaving() || !is_outranked || is_out_of_reach || (has_just_evicted && !outranks_for_good) {
                return;
            }
            if search.now < group.started + protect {
                search.protected_until = search.protected_until.min(group.started + protect);
                return;
            }
        }
        let victims = self.victims_in(id, group, job.gang || ground == Ground::Leaving, is_of_use);
        let (owner, taken_before) = (group.job, search.borrowers.get(&id).copied().unwrap_or(0));
        for victim in victims.into_iter().skip(taken_before as usize) {
            if search.outlook.has_room_for_all(&self.cluster) || !self.has_ground_for(search, &victim, owner, ground) {
                return;
            }
            victim.holdings.iter().for_each(|holding| search.outlook.give_back(&mut self.cluster, holding));
            search.taken.push(victim);
        }
    }

    /// A group as one victim, or task by task from its last.
    fn victims_in(
        &self,
        id: GroupId,
        group: &Group,
        goes_whole: bool,
        is_of_use: impl Fn(&Allocation) -> bool,
    ) -> SmallVec<[Victim; 1]> {
        if goes_whole {
            return smallvec![Victim { group: id, holdings: self.returns_of(group).collect() }];
        }
        let mut victims = SmallVec::new();
        for allocation in group.allocations.iter().rev().filter(|allocation| is_of_use(allocation)) {
            let Holding { need, seats, .. } = holding_of(&self.cluster, &self.jobs[group.job], group, *allocation);
            let (amount, one) =
                (self.cluster.size_on(allocation.machine, &need), Allocation { tasks: 1, ..*allocation });
            for task in (0..allocation.tasks as usize).rev() {
                let holding =
                    Holding { allocation: one, need, amount, seats: seats.get(task).copied().into_iter().collect() };
                victims.push(Victim { group: id, holdings: smallvec![holding] });
            }
        }
        victims
    }

    /// Whether the ground still holds for one more victim, which is then counted against it.
    fn has_ground_for(&self, search: &mut Search, victim: &Victim, owner: JobId, ground: Ground) -> bool {
        let (job, tasks): (_, u32) =
            (&self.jobs[owner], victim.holdings.iter().map(|holding| holding.allocation.tasks).sum());
        let amount = job.spec().demand() * tasks;
        match ground {
            Ground::Leaving | Ground::Rank => true,
            Ground::Borrowing if !self.is_borrowing(search, owner) => false,
            Ground::Borrowing => {
                let taken = search.borrowers.entry(victim.group).or_default();
                *taken += 1;
                let is_last = job.gang || *taken >= job.running;
                let charges = self.tenancy.iter().flat_map(|tenancy| tenancy.quotas.charges(job.quotas));
                for (charge, charged) in charges.zip(job.charged()).filter(|(_, charged)| **charged > 0) {
                    let (gone, used) =
                        (search.from_counters.entry(charge.counter).or_default(), self.counter_use(charge.counter));
                    gone.jobs = (gone.jobs + u64::from(is_last)).min(used.jobs);
                    gone.tasks = (gone.tasks + u64::from(tasks.min(*charged))).min(used.tasks);
                    gone.resources += amount;
                }
                true
            }
            // The two must not just change places.
            Ground::Share => {
                let (own, other) = (self.tenant_of(search.job), self.tenant_of(owner));
                let request = search.outlook.request();
                let gone = search.from_tenants.entry(other).or_default();
                let share_after =
                    self.share_of(own, self.held_by(own) + self.jobs[search.job].spec().demand() * request.tasks);
                let holds = self.share_of(other, self.held_by(other) - *gone - amount) >= share_after;
                *gone += if holds { amount } else { Resources::NONE };
                holds
            }
        }
    }

    fn counter_use(&self, counter: u32) -> Cap {
        self.tenancy.as_ref().map(|tenancy| tenancy.quotas.counter(counter).1).unwrap_or_default()
    }

    /// Spares every victim without which `tasks` tasks still fit.
    fn put_back(&mut self, Search { now, job, mut outlook, taken, .. }: Search, tasks: u32) -> Eviction {
        if tasks < outlook.request().tasks {
            let mut request = outlook.request().clone();
            request.tasks = tasks;
            outlook.ask_instead(&mut self.cluster, request);
        }
        let mut victims = Vec::new();
        for victim in taken.into_iter().rev() {
            // Most were on machines that never came to have room, and so are spared at once.
            if victim.holdings.iter().all(|holding| outlook.slots_on(holding.allocation.machine) == 0) {
                continue;
            }
            victim.holdings.iter().for_each(|holding| outlook.take(&mut self.cluster, holding));
            if !outlook.has_room_for_all(&self.cluster) {
                victim.holdings.iter().for_each(|holding| outlook.give_back(&mut self.cluster, holding));
                victims.push(victim);
            }
        }
        let leaves_at = |group: &Group| match group.is_leaving() {
            true => group.preempted_at(),
            false => now + self.sharing.grace_of(self.sharing.class_of(self.jobs[group.job].spec())),
        };
        let starts_by =
            victims.iter().filter_map(|victim| self.groups.get(victim.group)).map(leaves_at).fold(now, Time::max);
        Eviction { job, victims, holdings: outlook.holdings(&self.cluster), starts_by }
    }
}
