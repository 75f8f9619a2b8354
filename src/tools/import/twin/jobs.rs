//! Fits a log's jobs to the site: what it does not know of gets a default, and is counted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::reservations::Met;
use crate::error::{Error, Result};
use crate::formats::JobLog;
use crate::formats::slurm::{Association, Site};
use crate::report::count;
use crate::tools::import::cluster::Pool;
use crate::tools::import::labels::slots;
use crate::tools::import::names::first_few;
use crate::tools::import::usage::tasks;
use crate::workload::trace::TraceJob;

pub(in crate::tools::import) fn refuse_another_cluster(site: &Site, log: &JobLog) -> Result<()> {
    let foreign = |own: &&String| log.clusters.iter().find(|name| !name.eq_ignore_ascii_case(own));
    if let Some((own, other)) = site.cluster.as_ref().and_then(|own| Some((own, foreign(&own)?))) {
        let error = Error::input(format!("it has jobs of the cluster `{other}`, but the site is `{own}`"));
        return Err(error.with_help(format!("export the jobs of one cluster, with `sacct --clusters={own}`")));
    }
    match log.host_names.iter().min().filter(|_| !log.host_names.iter().any(|host| site.nodes.contains_key(host))) {
        Some(host) => {
            let error =
                Error::input(format!("its jobs ran on hosts such as `{host}`, none of which is a node of the site"));
            Err(error.with_help("give --site the files of the cluster that the log is of"))
        }
        None => Ok(()),
    }
}

/// How many jobs had each unknown name.
#[derive(Default)]
struct Unknown(BTreeMap<Arc<str>, usize>);

impl Unknown {
    /// Says whether it is unknown.
    fn note(&mut self, name: Option<&Arc<str>>, is_known: impl Fn(&str) -> bool) -> bool {
        name.filter(|name| !is_known(name)).inspect(|name| *self.0.entry((*name).clone()).or_default() += 1).is_some()
    }

    fn warning(&self, kind: &str, default: &str) -> Option<String> {
        let (names, jobs) = (first_few(self.0.keys().map(AsRef::as_ref))?, count(self.0.values().sum(), "job"));
        Some(format!("{jobs} named {kind} that the site lacks ({names}): {default}"))
    }
}

/// As the site has its accounts and QOS.
fn in_lower_case(name: Arc<str>) -> Arc<str> {
    if name.contains(char::is_uppercase) { name.to_lowercase().into() } else { name }
}

pub(super) fn give_defaults(
    site: &Site,
    reservations: &IndexMap<String, Met>,
    log: &mut JobLog,
    warnings: &mut Vec<String>,
) {
    let has_nodes = |name: &str| site.has_nodes_in(name);
    let default = site.default_partition().map(Arc::<str>::from);
    let accounts = BTreeSet::from_iter(site.associations.iter().map(|association| association.account.as_str()));
    let mut by_user = BTreeMap::<&str, Vec<&Association>>::new();
    for association in &site.associations {
        if let Some(user) = &association.user {
            by_user.entry(user).or_default().push(association);
        }
    }
    let normal = site.qos.contains_key("normal").then_some("normal");
    let [mut partitions, mut users, mut unknown_accounts, mut qos, mut unmet] = <[Unknown; 5]>::default();
    for job in &mut log.jobs {
        // The site's own rules give a job its priority.
        job.priority = None;
        let own = job
            .partition
            .as_deref()
            .filter(|list| list.contains(','))
            .and_then(|list| list.split(',').find(|name| has_nodes(name)));
        job.partition = own.map(Arc::from).or(job.partition.take());
        if !site.partitions.is_empty()
            && (job.partition.is_none() || partitions.note(job.partition.as_ref(), has_nodes))
        {
            job.partition.clone_from(&default);
        }
        let mut terms = job.terms.take().map(|terms| *terms).unwrap_or_default();
        (terms.account, terms.qos) = (terms.account.map(in_lower_case), terms.qos.map(in_lower_case));
        unknown_accounts.note(terms.account.as_ref(), |name| accounts.is_empty() || accounts.contains(name));
        qos.note(terms.qos.as_ref(), |name| site.qos.is_empty() || site.qos.contains_key(name));
        if unmet.note(terms.reservation.as_ref(), |name| reservations.contains_key(name)) {
            terms.reservation = None;
        }
        let under_way = terms.reservation.as_deref().and_then(|name| reservations[name].under_way.as_ref());
        let started = job.submit + job.recorded_wait.unwrap_or_default();
        if let Some((name, _)) = under_way.filter(|(_, until)| started < *until) {
            terms.reservation = Some(name.as_str().into());
        }
        users.note(job.user.as_ref(), |name| by_user.is_empty() || by_user.contains_key(name));
        let mut of_user = job.user.as_deref().and_then(|user| by_user.get(user)).into_iter().flatten();
        let association = of_user.find(|own| terms.account.as_deref().is_none_or(|account| account == own.account));
        terms.account = terms.account.or_else(|| association.map(|own| own.account.as_str().into()));
        let default_qos = association.and_then(|own| own.default_qos.as_deref()).or(normal);
        terms.qos = terms.qos.or_else(|| default_qos.map(Arc::from));
        job.terms = terms.boxed();
    }
    let goes_to = default
        .map_or_else(|| "they may use every node".to_owned(), |name| format!("they are in the default one, `{name}`"));
    warnings.extend(partitions.warning("a partition", &goes_to));
    warnings.extend(users.warning("a user", "they have one share, and no limits of their own"));
    warnings.extend(unknown_accounts.warning("an account", "it has one share, at the top of the tree, and no limits"));
    warnings.extend(qos.warning("a QOS", "it has priority 0, no limits, and no part in preemption"));
    warnings.extend(unmet.warning("a reservation", "they queue like any other job"));
}

pub(super) fn count_misfits(
    pools: &[Pool],
    log: &JobLog,
    may_use: impl Fn(&TraceJob, &Pool) -> bool,
    warnings: &mut Vec<String>,
) {
    let is_misfit =
        |job: &&TraceJob| slots(pools.iter().filter(|pool| may_use(job, pool)), job, true) < tasks(job).into();
    let misfits = Vec::from_iter(log.jobs.iter().filter(is_misfit));
    if let Some(first) = misfits.first() {
        warnings.push(format!(
            "{} ran that their partitions cannot hold now, such as `{}`, so the replay rejects them: add the nodes that have gone",
            count(misfits.len(), "job"),
            first.id.as_deref().unwrap_or("1")
        ));
    }
}
