//! Keeps what a log's jobs require from ruling out jobs that really ran.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::cluster::Pool;
use super::names::first_few;
use super::usage::{demand, tasks};
use crate::report::count;
use crate::workload::Requires;
use crate::workload::trace::TraceJob;

/// Gives every pool the labels that jobs require and no file gave to any, and frees the jobs that still fit nowhere.
///
/// `may_use` says whether a job's partition has a pool.
pub(super) fn reconcile(
    pools: &mut [Pool],
    jobs: &mut [TraceJob],
    may_use: impl Fn(&TraceJob, &Pool) -> bool,
    one_task_a_machine: bool,
    warnings: &mut Vec<String>,
) {
    let texts = BTreeSet::from_iter(jobs.iter().filter_map(|job| job.terms.as_ref()?.requires.clone()));
    let required = texts.iter().filter_map(|text| Requires::parse(text).ok());
    match_other_cases(pools, required.clone().flat_map(|requires| requires.labels()).collect());
    let mut unknown = BTreeSet::new();
    for requires in required.filter(|requires| !pools.iter().any(|pool| requires.holds_for(&pool.features.labels))) {
        let is_known = |label: &&str| pools.iter().flat_map(|pool| &pool.features.labels).any(|known| known == label);
        unknown.extend(requires.labels().into_iter().filter(|label| !is_known(label)));
    }
    if let Some(named) = first_few(unknown.iter().copied()) {
        pools.iter_mut().for_each(|pool| pool.features.labels.extend(unknown.iter().map(|label| (*label).to_owned())));
        warnings.push(format!(
            "jobs require {} ({named}) that no file gives to a node, so every pool has them: take them from the \
             `labels` of the pools that lack them",
            count(unknown.len(), "label")
        ));
    }
    let (mut verdicts, mut freed) = (FxHashMap::default(), 0);
    for job in jobs {
        let Some(text) = job.terms.as_ref().and_then(|terms| terms.requires.clone()) else { continue };
        let fits = *verdicts
            .entry((text.clone(), job.partition.clone(), job.pools.clone(), demand(job), tasks(job)))
            .or_insert_with(|| {
                let requires = Requires::parse(&text).ok();
                let own = pools.iter().filter(|pool| {
                    may_use(job, pool) && requires.as_ref().is_none_or(|own| own.holds_for(&pool.features.labels))
                });
                slots(own, job, one_task_a_machine) >= tasks(job).into()
            });
        if let Some(terms) = job.terms.as_mut().filter(|_| !fits) {
            (terms.requires, freed) = (None, freed + 1);
        }
    }
    if freed > 0 {
        warnings.push(format!(
            "{} ran although too few nodes have what they require, so they require nothing",
            count(freed, "job")
        ));
    }
}

/// Gives a label that no pool has to those that have it in another case, as `A100` and `a100` are one model.
fn match_other_cases(pools: &mut [Pool], required: BTreeSet<&str>) {
    let known = BTreeSet::from_iter(pools.iter().flat_map(|pool| pool.features.labels.clone()));
    for label in required.into_iter().filter(|label| !known.contains(*label)) {
        for labels in pools.iter_mut().map(|pool| &mut pool.features.labels) {
            if labels.iter().any(|own| own.eq_ignore_ascii_case(label)) {
                labels.push(label.to_owned());
            }
        }
    }
}

/// How many of a job's tasks these pools can run at once.
pub(super) fn slots<'a>(pools: impl Iterator<Item = &'a Pool>, job: &TraceJob, one_task_a_machine: bool) -> u64 {
    let each = |pool: &Pool| pool.size.slots(&demand(job)).min(if one_task_a_machine { 1 } else { u32::MAX });
    pools.map(|pool| pool.machines.saturating_mul(each(pool).into())).fold(0, u64::saturating_add)
}
