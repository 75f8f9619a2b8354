//! The cluster of a Slurm site whose files are at hand, with the rules that it schedules by.

mod gaps;
mod jobs;
mod manager;
mod node_limits;
mod pools;
mod quotas;
mod reservations;
mod rules;

use self::pools::Pools;
use super::cluster::{Cluster, ONLY_WORKLOAD, Pool, Twin, Workload};
use super::document::Document;
use super::labels;
use crate::formats::JobLog;
use crate::formats::slurm::Site;
use crate::workload::trace::TraceJob;

pub(super) use jobs::refuse_another_cluster;

pub(super) fn cluster(site: &Site, log: &mut JobLog, warnings: &mut Vec<String>) -> Cluster {
    let mut unmodelled = site.unmodelled.clone();
    let mut met = reservations::met(site, log, &mut unmodelled);
    let mut pools = Pools::of(site, &met, &mut unmodelled);
    met.retain(|name, _| pools.by_reservation.contains_key(name));
    jobs::give_defaults(site, &met, log, warnings);
    let partitions = pools.by_partition.clone();
    let may_use = |job: &TraceJob, pool: &Pool| {
        job.partition.as_deref().and_then(|name| partitions.get(name)).is_none_or(|own| own.contains(&pool.name))
    };
    labels::reconcile(&mut pools.all, &mut log.jobs, may_use, true, warnings);
    jobs::count_misfits(&pools.all, log, may_use, warnings);
    let (mut manager, mut rules) = (Document::default(), Document::default());
    manager::write(&mut manager, site, &mut unmodelled);
    rules::write(&mut rules, site, &pools, &mut unmodelled);
    reservations::write(&mut rules, site, &met, &pools.by_reservation, log, &mut unmodelled);
    quotas::write(&mut rules, site, log, &mut unmodelled);
    warnings.extend(gaps::warnings(site, log));
    let twin = Twin { manager: manager.into_text(), rules: rules.into_text(), unmodelled: unmodelled.lines() };
    let workload = Workload { name: ONLY_WORKLOAD.to_owned(), partition: None, pools: Vec::new() };
    Cluster { pools: pools.all, workloads: vec![workload], is_batch: true, twin: Some(twin) }
}
