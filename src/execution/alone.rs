//! What a job could expect if it had some pools to itself. Deferring and a deadline's fallback plan by that.

use super::ids::JobId;
use super::state::Execution;
use crate::cluster::Request;
use crate::pool::Pool;
use crate::sharing::Cap;
use crate::units::Time;
use crate::workload::JobSpec;

impl Execution {
    /// Those that a task of the job may use and fits, with their places.
    pub(crate) fn pools_for(&self, job: &JobSpec) -> impl Iterator<Item = (usize, &Pool)> + Clone {
        let allowed = self.cluster.layout().set(job.need.pools).pools.iter().map(|pool| usize::from(*pool));
        let each = job.need.each;
        allowed
            .map(|pool| (pool, &self.pools[pool]))
            .filter(move |(_, pool)| pool.most > 0 && pool.capacity.covers(&each))
    }

    /// On the slowest of `pools`, and across racks.
    pub(crate) fn least_speed(&self, job: &JobSpec, pools: impl Iterator<Item = usize>) -> f64 {
        let class = self.sharing.class_of(job);
        let speeds = pools.map(|pool| self.pools[pool].speed.mean() * class.speeds.get(pool).unwrap_or(&1.0));
        speeds.reduce(f64::min).unwrap_or(1.0) / class.across_racks
    }

    /// From when there is room on `pools` until its tasks begin their work: its agent thinks, and they read their input.
    pub(crate) fn time_to_begin(&self, job: &JobSpec, pools: impl Iterator<Item = usize>) -> Time {
        let workload = &self.workloads[job.workload()];
        let rates = pools.filter_map(|pool| self.pools[pool].network);
        workload.think.time(job.tasks) + workload.time_to_read(job.key.index, rates)
    }

    /// How many of `tasks` its constraints and quotas let run together, on so many machines of each pool.
    pub(crate) fn most_at_once(&self, job: &JobSpec, tasks: u32, machines: &[(usize, u32)]) -> u32 {
        let mut request = Request::new(self.cluster.layout(), job.need, tasks, false);
        let binds =
            |quota: &&_| self.sharing.counts_against(quota, job, &self.users) && !self.sharing.is_exempt(quota, job);
        for quota in self.sharing.quotas.iter().filter(binds).filter(|quota| !quota.borrow) {
            request.caps.push((quota.pools, quota.cap.allows(&Cap::default(), &job.demand(), true)));
        }
        self.cluster.most_when_empty(&request, machines)
    }

    /// A fallback that could hold a waiting job, where the other pools together could not.
    pub(crate) fn only_fallback_for(&self, id: JobId) -> Option<&Pool> {
        let (job, least) = (self.jobs[id].spec(), self.jobs[id].least_tasks());
        let only_stands_in = |pool: &Pool| pool.fallback.is_some() && pool.machines == 0 && !pool.scales();
        let (fallbacks, own): (Vec<_>, Vec<_>) = self.pools_for(job).partition(|(_, pool)| only_stands_in(pool));
        let own = Vec::from_iter(own.into_iter().map(|(index, pool)| (index, pool.most)));
        fallbacks.first().filter(|_| self.most_at_once(job, least, &own) < least).map(|(_, pool)| *pool)
    }
}
