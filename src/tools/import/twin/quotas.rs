//! A site's limits on what runs at once, as quotas.
//!
//! Of one kind of limit, Slurm heeds only the first that it finds: in the partition's QOS, in the job's, or in its
//! association. A later one still counts the job, but exempts it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::node_limits::{NodeLimit, Rooms};
use crate::formats::JobLog;
use crate::formats::slurm::{Limits, Per, Qos, ROOT, Site, Unmodelled};
use crate::tools::import::document::Document;
use crate::tools::import::names::TableNames;

/// Whose jobs a quota counts. `None` is all.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Scope<'a> {
    name: String,
    each: Option<&'static str>,
    account: Option<&'a str>,
    qos: Option<Vec<&'a str>>,
    partitions: Option<Vec<&'a str>>,
    exempt_qos: Vec<&'a str>,
    exempt_partitions: Vec<&'a str>,
    /// Where it is for some users: the limit that they all have.
    shared_limit: Option<(&'static str, u64)>,
}

/// The names that the log's jobs have.
struct Names<'a> {
    partitions: BTreeSet<&'a str>,
    qos: BTreeSet<&'a str>,
    /// Each user with an account.
    associations: BTreeSet<(&'a str, &'a str)>,
}

/// Each with its limits, and its users if it has only some.
type Quotas<'a> = IndexMap<Scope<'a>, (Limits, Vec<&'a str>)>;

pub(super) fn write(toml: &mut Document, site: &Site, log: &JobLog, unmodelled: &mut Unmodelled) {
    let terms = || log.jobs.iter().filter_map(|job| Some((job, job.terms.as_deref()?)));
    let names = Names {
        partitions: log
            .jobs
            .iter()
            .filter_map(|job| job.partition.as_deref())
            .filter(|name| site.partitions.contains_key(*name))
            .collect(),
        qos: terms().filter_map(|(_, terms)| terms.qos.as_deref()).collect(),
        associations: terms().filter_map(|(job, terms)| job.user.as_deref().zip(terms.account.as_deref())).collect(),
    };
    let mut quotas = Quotas::new();
    of_qos(&mut quotas, site, &names);
    of_associations(&mut quotas, site, &names);
    if site.scheduling.enforces_limits == Some(false) && !quotas.is_empty() {
        return unmodelled.add("the limits of the QOS and accounts, since AccountingStorageEnforce lacks `limits`", "");
    }
    list_nested_users(site, &names, unmodelled);
    list_qos_with_two_uses(site, log, unmodelled);
    let (rooms, mut table_names) = (Rooms::of(site, log), TableNames::default());
    for (scope, (limits, users)) in quotas {
        for (scope, limits) in without_nodes(scope, limits, &rooms, unmodelled) {
            toml.table("quota", &table_names.fresh(&scope.name));
            toml.names("users", &users);
            toml.names("accounts", scope.account.as_slice());
            toml.names("qos", &scope.qos.unwrap_or_default());
            toml.names("partitions", &scope.partitions.unwrap_or_default());
            toml.names("exempt.qos", &scope.exempt_qos);
            toml.names("exempt.partitions", &scope.exempt_partitions);
            toml.line_if(scope.each.map(|each| format!("each = \"{each}\"")));
            for (key, most) in limits {
                toml.line(if key == "memory" { format!("memory = \"{most}MiB\"") } else { format!("{key} = {most}") });
            }
        }
    }
}

/// The quota with other keys in place of `nodes`, which may take a second one.
fn without_nodes<'a>(
    scope: Scope<'a>,
    mut limits: Limits,
    rooms: &Rooms<'a>,
    unmodelled: &mut Unmodelled,
) -> Vec<(Scope<'a>, Limits)> {
    let Some(nodes) = limits.shift_remove("nodes") else { return vec![(scope, limits)] };
    let NodeLimit::Worth { limits: worth, unshared } = rooms.limit(scope.partitions.as_deref(), nodes) else {
        limits.insert("tasks", nodes);
        return vec![(scope, limits)];
    };
    let setting = format!("node={nodes} where jobs share nodes, approximated by what so many nodes hold");
    unmodelled.add(setting, &format!("quota {}", scope.name));
    for (key, most) in worth {
        limits.entry(key).and_modify(|own| *own = most.min(*own)).or_insert(most);
    }
    let of_whole_nodes = (!unshared.is_empty()).then(|| {
        let name = format!("{}-whole-nodes", scope.name);
        (Scope { name, partitions: Some(unshared), ..scope.clone() }, Limits::from([("tasks", nodes)]))
    });
    [(scope, limits)].into_iter().chain(of_whole_nodes).collect()
}

/// A quota's account includes those below it, where a user's association is for the one account alone.
fn list_nested_users(site: &Site, names: &Names, unmodelled: &mut Unmodelled) {
    let of_accounts = site.associations.iter().filter(|one| one.user.is_none());
    let parents =
        BTreeMap::from_iter(of_accounts.filter_map(|one| Some((one.account.as_str(), one.parent.as_deref()?))));
    let with_limits =
        site.associations.iter().filter(|one| !one.group_limits.is_empty() || !one.user_limits.is_empty());
    let limited = BTreeSet::from_iter(with_limits.filter_map(|one| Some((one.user.as_deref()?, one.account.as_str()))));
    for (user, account) in &names.associations {
        let above = std::iter::successors(parents.get(account), |child| parents.get(*child)).take(parents.len());
        for parent in above.filter(|parent| **parent != ROOT) {
            if limited.contains(&(user, parent)) && names.associations.contains(&(user, parent)) {
                let setting =
                    format!("a user's limits in `{parent}`, which also count their jobs in `{account}` below it");
                unmodelled.add(setting, &format!("user {user}"));
            }
        }
    }
}

/// Slurm has one count for a QOS, whether a job has it as its own or through its partition.
fn list_qos_with_two_uses(site: &Site, log: &JobLog, unmodelled: &mut Unmodelled) {
    let (mut of_partitions, mut of_jobs) = (BTreeSet::new(), BTreeSet::new());
    for job in &log.jobs {
        let through_partition = job.partition.as_deref().and_then(|name| site.partitions.get(name)?.qos.as_deref());
        let own = job.terms.as_ref().and_then(|terms| terms.qos.as_deref());
        of_partitions.extend(through_partition);
        of_jobs.extend(own.filter(|own| Some(*own) != through_partition));
    }
    for name in of_partitions.intersection(&of_jobs) {
        if site.qos.get(*name).is_some_and(|qos| qos.limits.values().any(|limits| !limits.is_empty())) {
            unmodelled.add("limits that count its partitions' jobs and its other jobs apart", &format!("QOS {name}"));
        }
    }
}

fn those<'a>(all: impl IntoIterator<Item = &'a str>, keeps: impl Fn(&str) -> bool) -> Vec<&'a str> {
    all.into_iter().filter(|name| keeps(name)).collect()
}

/// Whether some of `all` are not among the `exempt`. Where the log names none, no job is exempt.
fn leaves_some(exempt: &[&str], all: usize) -> bool {
    exempt.len() < all.max(1)
}

fn qos_of_partition<'a>(site: &'a Site, partition: &str) -> Option<&'a Qos> {
    site.qos.get(site.partitions.get(partition)?.qos.as_ref()?)
}

fn has(qos: Option<&Qos>, per: Per, key: &str) -> bool {
    qos.is_some_and(|qos| qos.limits[&per].contains_key(key))
}

fn of_qos<'a>(quotas: &mut Quotas<'a>, site: &'a Site, names: &Names<'a>) {
    for (name, qos) in &site.qos {
        let (own, others): (Vec<&str>, Vec<&str>) =
            names.partitions.iter().partition(|one| site.partitions[**one].qos.as_ref() == Some(name));
        for (&per, limits) in &qos.limits {
            let (each, suffix) = match per {
                Per::Group => (None, ""),
                Per::User => (Some("user"), "-per-user"),
                Per::Account => (Some("account"), "-per-account"),
            };
            let scope = || Scope { name: format!("{name}{suffix}"), each, ..Scope::default() };
            for (key, most) in limits {
                let goes_first = |other: &str| {
                    other != name && has(site.qos.get(other).filter(|other| other.overrides_partitions), per, key)
                };
                let exempt_qos = those(names.qos.iter().copied(), goes_first);
                if !own.is_empty() && leaves_some(&exempt_qos, names.qos.len()) {
                    let scope = Scope { partitions: Some(own.clone()), exempt_qos, ..scope() };
                    quotas.entry(scope).or_default().0.insert(key, *most);
                }
                let goes_first =
                    |other: &str| !qos.overrides_partitions && has(qos_of_partition(site, other), per, key);
                let exempt_partitions = those(others.iter().copied(), goes_first);
                let holds_some = names.partitions.is_empty() || exempt_partitions.len() < others.len();
                if names.qos.contains(name.as_str()) && holds_some {
                    let partitions = (!own.is_empty()).then(|| others.clone());
                    let scope = Scope { qos: Some(vec![name]), partitions, exempt_partitions, ..scope() };
                    quotas.entry(scope).or_default().0.insert(key, *most);
                }
            }
        }
    }
}

fn of_associations<'a>(quotas: &mut Quotas<'a>, site: &'a Site, names: &Names<'a>) {
    let by_partition =
        BTreeSet::from_iter(site.associations.iter().filter_map(|one| {
            Some((one.user.as_deref()?, one.account.as_str(), one.partition.as_ref()?.to_lowercase()))
        }));
    for association in &site.associations {
        let (account, user) = (association.account.as_str(), association.user.as_deref());
        if user.is_some_and(|user| !names.associations.contains(&(user, account))) {
            continue;
        }
        // A job has one association: its user's for its partition, or else their general one.
        let covers = |partition: &str| match &association.partition {
            Some(own) => own.eq_ignore_ascii_case(partition),
            None => user.is_none_or(|user| !by_partition.contains(&(user, account, partition.to_lowercase()))),
        };
        let covered = those(names.partitions.iter().copied(), covers);
        if covered.is_empty() && (association.partition.is_some() || !names.partitions.is_empty()) {
            continue;
        }
        let of_user = association.user_limits.iter().filter(|_| user.is_some()).map(|limit| (Per::User, limit));
        for (per, (key, most)) in association.group_limits.iter().map(|limit| (Per::Group, limit)).chain(of_user) {
            let exempt_qos = those(names.qos.iter().copied(), |name| has(site.qos.get(name), per, key));
            let exempt_partitions = those(covered.iter().copied(), |name| has(qos_of_partition(site, name), per, key));
            if !leaves_some(&exempt_qos, names.qos.len()) || !leaves_some(&exempt_partitions, covered.len()) {
                continue;
            }
            let scope = Scope {
                name: if user.is_some() { format!("{account}-per-user") } else { account.to_owned() },
                each: user.map(|_| "user"),
                account: Some(account).filter(|account| *account != ROOT || user.is_some()),
                qos: None,
                partitions: (covered.len() < names.partitions.len()).then(|| covered.clone()),
                exempt_qos,
                exempt_partitions,
                shared_limit: user.map(|_| (*key, *most)),
            };
            let (limits, users) = quotas.entry(scope).or_default();
            limits.insert(key, *most);
            users.extend(user.filter(|user| !users.contains(user)));
        }
    }
}
