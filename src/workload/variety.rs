//! What a workload's jobs can differ in, by which a setting is known to have no effect.

use super::checked::{Arrivals, Workload};
use crate::units::PoolSetId;

/// What a queue's order can tell a job by, and where it may run.
#[derive(Clone, Copy)]
pub(crate) struct JobTraits {
    pub(crate) priority: i64,
    pub(crate) user: Option<u32>,
    pub(crate) pools: PoolSetId,
}

impl Workload {
    pub(crate) fn is_drawn(&self) -> bool {
        matches!(self.arrivals, Arrivals::Drawn { .. })
    }

    /// Whether its own `spread` reaches any job, since that of a job in a log comes first.
    pub(crate) fn spreads_any_job(&self) -> bool {
        let Arrivals::Traced { trace, .. } = &self.arrivals else { return true };
        (0..trace.len()).any(|index| trace.job(index).spread.is_none())
    }

    /// Those of each job that is listed or traced, or of all that are drawn.
    pub(crate) fn job_traits(&self) -> Box<dyn Iterator<Item = JobTraits> + '_> {
        let Arrivals::Traced { trace, users, pools } = &self.arrivals else {
            let traits =
                self.templates().map(|job| JobTraits { priority: job.priority, user: job.user, pools: job.pools });
            return Box::new(traits);
        };
        Box::new((0..trace.len()).map(|index| JobTraits {
            priority: trace.job(index).priority.unwrap_or(self.template.priority),
            user: trace.row(index).user.map(|user| users[user as usize]).or(self.template.user),
            pools: trace.row(index).pools.map_or(self.template.pools, |list| pools[list as usize]),
        }))
    }
}
