//! Finding places for a job's tasks by the scenario's placement rule. A plan takes nothing.

use super::ids::JobId;
use super::rule::RuleBox;
use super::state::Execution;
use super::view::{JobView, PolicyContext};
use crate::cluster::{LockId, Plan};
use crate::engine::{Random, Seed};
use crate::units::Time;

impl Execution {
    /// Places tasks by a rule of the user's from now on.
    pub(crate) fn use_rule(&mut self, rule: &RuleBox, seed: Seed) {
        self.rule = Some(Box::new((rule.clone(), Random::new(seed.stream("manager", "rule")))));
    }

    #[inline]
    pub(crate) fn view(&self, now: Time, id: JobId) -> JobView<'_> {
        let job = &self.jobs[id];
        let workload = &self.workloads[job.spec().workload()];
        JobView { id, job, workload, users: &self.users, groups: &self.groups, now, estimate: None }
    }

    /// One attempt at places for up to `tasks` tasks, within `lock` or within what is free.
    #[inline]
    pub(crate) fn plan(&mut self, now: Time, id: JobId, lock: Option<LockId>, tasks: u32, plan: &mut Plan) {
        if self.rule.is_some() {
            self.plan_by_rule(now, id, lock, tasks, plan);
        } else {
            self.cluster.plan(lock, &self.jobs[id].spec().need, tasks, plan);
        }
    }

    /// Places for `tasks` tasks within what is free, or for as many as fit.
    #[inline]
    pub(crate) fn plan_all(&mut self, now: Time, id: JobId, tasks: u32, plan: &mut Plan) {
        if self.rule.is_some() {
            self.plan_by_rule(now, id, None, tasks, plan);
        } else {
            self.cluster.plan_all(&self.jobs[id].spec().need, tasks, plan);
        }
    }

    /// How many of `tasks` tasks of a job fit on what is free.
    #[inline]
    pub(crate) fn room_for(&mut self, id: JobId, tasks: u32) -> u32 {
        let need = &self.jobs[id].spec().need;
        if tasks == 0 || self.cluster.free_cpus() < need.each.cpus {
            return 0;
        }
        self.cluster.slots(need, tasks.into()).min(tasks.into()) as u32
    }

    fn plan_by_rule(&mut self, now: Time, id: JobId, lock: Option<LockId>, tasks: u32, plan: &mut Plan) {
        let Some((rule, random)) = self.rule.as_deref_mut() else { return };
        let job = &self.jobs[id];
        let workload = &self.workloads[job.spec().workload()];
        let view = JobView { id, job, workload, users: &self.users, groups: &self.groups, now, estimate: None };
        let mut context = PolicyContext { now, random };
        let need = &job.spec().need;
        self.cluster.plan_by(lock, need, tasks, plan, &mut |_, machines| rule.for_job(&view, &mut context, machines));
    }
}
