//! The machines, the jobs and the rules of one point of a scenario.

use std::sync::Arc;

use crate::cloud::Site;
use crate::cluster::{Background, Cluster, Layout};
use crate::execution::{Described, Execution, Tracking};
use crate::manager::{AgentOrder, Policy, PredictorBox};
use crate::pool::{Commitment, Pool, RandomStart, Scaling};
use crate::sharing::{JobClass, Sharing};
use crate::units::{Need, Resources, Time};
use crate::workload::{Links, Users, Workload};

pub(crate) struct World {
    /// What time 0 is.
    pub(crate) start: Option<jiff::ZonedDateTime>,
    pub(crate) duration: Option<Time>,
    pub(crate) warmup: Time,
    pub(crate) layout: Arc<Layout>,
    pub(crate) pools: Arc<[Pool]>,
    pub(crate) scaling: Scaling,
    pub(crate) commitments: Arc<[Commitment]>,
    pub(crate) random_start: RandomStart,
    pub(crate) background: Option<Background>,
    pub(crate) workloads: Arc<[Workload]>,
    pub(crate) users: Arc<Users>,
    pub(crate) sharing: Arc<Sharing>,
    pub(crate) links: Links,
    pub(crate) policy: Policy,
    /// Of the batch queue, unless it plans by limits.
    pub(crate) predictor: Option<PredictorBox>,
    /// Every machine is there from start to end.
    pub(crate) fixed: bool,
    /// Provisioning depends on how the jobs stand.
    pub(crate) follows_jobs: bool,
}

impl World {
    pub(super) fn tracking(&self) -> Tracking {
        let scales = self.pools.iter().any(Pool::scales);
        let volatile = self.pools.iter().any(Pool::is_volatile);
        let (policy, tenancy, evicts) = (&self.policy, self.is_shared(), self.policy.preemption.is_some());
        Tracking {
            groups_by_job: volatile || self.pauses() || tenancy || policy.delegates() || policy.rule.is_some(),
            groups_by_machine: volatile || evicts,
            occupancy: self.layout.has_constraints() || policy.scores_fragmentation(),
            tenants: policy.orders_by(|order| matches!(order, AgentOrder::DominantShare)),
            service: policy.orders_by(|order| matches!(order, AgentOrder::LeastService)),
            touched_machines: evicts && policy.has_agents(),
            gangs_in_offers: policy.has_agents(),
            tenancy,
            departures: self.policy.delegates(),
            waiting_needs: scales || self.policy.makes_offers(),
            empty_machines: scales,
            inputs: self.reads_inputs(),
            ..Tracking::default()
        }
    }

    pub(crate) fn reads_inputs(&self) -> bool {
        self.workloads.iter().any(Workload::has_inputs) && self.pools.iter().any(|pool| pool.network.is_some())
    }

    fn pauses(&self) -> bool {
        self.workloads.iter().any(|workload| workload.defer.is_some_and(|defer| defer.pause))
    }

    pub(super) fn described(&self) -> Described<'_> {
        let Self { pools, workloads, users, sharing, .. } = self;
        Described { pools, workloads, users, sharing, max_cpus: self.scaling.max_cpus, warmup: self.warmup }
    }

    pub(super) fn site<'a>(&'a self, execution: &'a Execution) -> Site<'a> {
        Site {
            execution,
            pools: &self.pools,
            workloads: &self.workloads,
            links: &self.links,
            duration: self.duration,
            scaling: self.scaling,
        }
    }

    /// Whether anything but free amounts and the order of arrival has a say in what starts.
    fn is_shared(&self) -> bool {
        let (policy, sharing) = (&self.policy, &self.sharing);
        self.layout.has_constraints()
            || !(sharing.quotas.is_empty() && sharing.reservations.is_empty() && policy.own_rules.is_empty())
            || policy.preemption.is_some()
            || policy.scores_fragmentation()
            || policy.orders_by(|order| !matches!(order, AgentOrder::Submit))
            || (policy.has_agents() && self.workloads.iter().any(|workload| workload.gang))
    }

    /// The need of every task, if they are all alike and no machine can go.
    pub(super) fn common_need(&self) -> Option<Need> {
        let first = self.workloads.first().and_then(Workload::common_need);
        let has_speeds = self.sharing.classes.iter().any(JobClass::has_speeds);
        let tells_machines_apart = self.is_shared() || has_speeds || self.policy.batch.is_periodic();
        first.filter(|_| {
            self.fixed
                && !tells_machines_apart
                && !self.pauses()
                && !self.reads_inputs()
                && self.workloads.iter().skip(1).all(|workload| workload.common_need() == first)
        })
    }

    /// The size of every task, where it cannot matter on which machine of a pool one runs, as in most HPC logs.
    pub(super) fn size_if_machines_are_alike(&self, cluster: &Cluster) -> Option<Resources> {
        if self.policy.needs_real_machines() || cluster.speeds_vary() {
            return None;
        }
        self.common_need().map(|need| need.each)
    }
}
