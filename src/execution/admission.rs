//! Jobs enter, become eligible once those before them have finished, and are retired.

use super::dependencies::Admission;
use super::ids::JobId;
use super::job::Outcome;
use super::state::{Change, Execution};
use crate::cluster::Misfit;
use crate::units::{Cpus, Time};
use crate::workload::{JobKey, JobSpec, Links};

impl Execution {
    #[inline]
    pub(crate) fn submit(&mut self, now: Time, spec: JobSpec, links: &Links) -> JobId {
        let gang = self.workloads[spec.workload()].gang;
        let id = self.jobs.submit(spec, gang);
        let rejection = match self.cluster.misfit(&spec.need, if gang { spec.tasks } else { 1 }) {
            Some(_) if self.cluster.layout().set(spec.need.pools).pools.is_empty() => Some(Outcome::NoSuchMachine),
            Some(Misfit::Task) => Some(Outcome::TaskTooLarge),
            Some(Misfit::Job) => Some(Outcome::JobTooLarge),
            None if gang && self.max_cpus.is_some_and(|cap| self.is_over_the_cap(&spec, cap)) => {
                Some(Outcome::JobTooLarge)
            }
            None if self.tenancy.is_some() => self.take_terms(now, id),
            None => None,
        };
        match rejection {
            Some(outcome) => self.jobs.turn_away(now, id, outcome),
            None => {
                if let Some(admission) = self.dependencies.admit(links, spec.key, id) {
                    self.admit(now, id, admission);
                }
            }
        }
        id
    }

    /// Whether a gang needs more CPUs than its pools could have under the cap on scaling.
    fn is_over_the_cap(&self, job: &JobSpec, Cpus(cap): Cpus) -> bool {
        let (mut fixed, mut kept) = (0u64, 0u64);
        for (_, pool) in self.pools_for(job) {
            let cpus = |machines: u32| pool.capacity.cpus.0.saturating_mul(machines.into());
            match pool.scale {
                // The cap counts the machine that a stand-in replaces, which may be the smaller.
                _ if pool.fallback.is_some() => return false,
                Some(scale) => kept = kept.saturating_add(cpus(scale.min.max(pool.machines))),
                None => fixed = fixed.saturating_add(cpus(pool.most)),
            }
        }
        (job.need.each * job.tasks).cpus.0 > fixed.saturating_add(kept.max(cap))
    }

    /// Some jobs, among which are all the live ones that come directly after this one.
    pub(crate) fn held_behind(&self, job: JobKey) -> &[JobKey] {
        self.dependencies.behind(job)
    }

    #[inline]
    fn admit(&mut self, now: Time, id: JobId, admission: Admission) {
        if admission == Admission::Doomed {
            return self.jobs.turn_away(now, id, Outcome::PredecessorUnfinished);
        }
        let job = &mut self.jobs[id];
        let spec = *job.spec();
        let state = &self.by_workload[spec.workload()];
        job.is_stage = state.workflow.is_some();
        if let Some(times) = self.workloads[spec.workload()].task_times(&spec, &state.spread) {
            job.detail_mut().task_times = times;
        }
        self.jobs.make_eligible(now, id);
        if self.jobs[id].is_stage {
            self.begin_stage(id);
        }
        self.changes.push_back(Change::Eligible(id));
    }

    /// Removes a job that is over, if there is one, and settles what becomes of those behind it.
    ///
    /// Every change must have been passed on first. The job stays readable until the next one is submitted.
    #[inline]
    pub(crate) fn retire(&mut self, now: Time, links: &Links) -> Option<JobId> {
        let id = self.jobs.pop_over()?;
        self.time_quota_wait(now, id);
        let record = &self.jobs[id].record;
        let (key, finished) = (record.spec.key, record.outcome == Some(Outcome::Finished));
        if let Some(workflow) = &mut self.by_workload[key.workload as usize].workflow {
            // A later stage can be rejected while an earlier one runs.
            workflow.job.take_if(|current| *current == id);
        }
        if links.is_watched(key) {
            for (behind, admission) in self.dependencies.ended(key, finished) {
                self.admit(now, behind, admission);
            }
        }
        Some(id)
    }
}
