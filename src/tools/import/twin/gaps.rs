//! Warns of what a site's files leave unsaid, and names the export that says it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::formats::JobLog;
use crate::formats::slurm::{Preempts, ROOT, Site};
use crate::report::count;
use crate::tools::import::names::first_few;

pub(super) fn warnings(site: &Site, log: &JobLog) -> Vec<String> {
    let all = [
        settings(site),
        partitions(site, log),
        qos(site),
        associations(site),
        parents(site),
        time_zone(site, log),
        passed_over(&site.files.of_no_kind, "file", " of no kind that it reads"),
        passed_over(&site.files.backups, "backup", ""),
        passed_over(&site.files.not_included, "file", " that slurm.conf does not include"),
    ];
    all.into_iter().flatten().collect()
}

fn settings(site: &Site) -> Option<String> {
    let warning = "no file has the site's settings, so it has Slurm's defaults: add slurm.conf to --site";
    site.scheduling.enforces_limits.is_none().then(|| warning.to_owned())
}

fn partitions(site: &Site, log: &JobLog) -> Option<String> {
    const FIX: &str = "add the output of `scontrol show partition` to --site";
    if site.partitions.is_empty() {
        let names = first_few(log.jobs.iter().filter_map(|job| job.partition.as_deref()))?;
        return Some(format!("no file lists the partitions ({names}), so every job may use every node: {FIX}"));
    }
    let names = first_few(site.undescribed_partitions.iter().map(String::as_str))?;
    Some(format!("a partition that only its nodes name ({names}) has those nodes and Slurm's defaults: {FIX}"))
}

fn qos(site: &Site) -> Option<String> {
    const FIX: &str = "add the output of `sacctmgr -P show qos` to --site";
    let of_partitions = || site.partitions.values().filter_map(|partition| partition.qos.as_deref());
    let preempts_by_qos = site.scheduling.preempts_by(Preempts::Qos);
    if site.qos.is_empty() {
        let uses = [
            (site.scheduling.weighs("qos"), "a priority"),
            (of_partitions().next().is_some() || site.scheduling.enforces_limits == Some(true), "a limit"),
            (preempts_by_qos, "a victim"),
        ];
        let lost = Vec::from_iter(uses.into_iter().filter(|(is_used, _)| *is_used).map(|(_, what)| what));
        return (!lost.is_empty()).then(|| format!("no file lists the QOS, so none has {}: {FIX}", lost.join(" or ")));
    }
    let victims = site.qos.values().filter(|_| preempts_by_qos).flat_map(|qos| &qos.preempts).map(String::as_str);
    let absent = first_few(of_partitions().chain(victims).filter(|name| !site.qos.contains_key(*name)))?;
    Some(format!("a partition or a `Preempt` names a QOS that no file lists ({absent}), so it has no effect: {FIX}"))
}

fn associations(site: &Site) -> Option<String> {
    let uses = [
        (site.scheduling.weighs("fair_share"), "all have one share"),
        (site.scheduling.enforces_limits == Some(true), "none has a limit"),
    ];
    let lost = Vec::from_iter(uses.into_iter().filter(|(is_used, _)| *is_used).map(|(_, what)| what));
    let fix = "add the output of `sacctmgr -P show associations` to --site";
    (site.associations.is_empty() && !lost.is_empty())
        .then(|| format!("no file lists the associations, so {}: {fix}", lost.join(" and ")))
}

/// An account with no users has its shares and limits for the sake of those below it.
fn parents(site: &Site) -> Option<String> {
    if site.associations.iter().any(|one| one.parent.is_some()) {
        return None;
    }
    let with_users =
        BTreeSet::from_iter(site.associations.iter().filter(|one| one.user.is_some()).map(|one| &one.account));
    let empty = site.associations.iter().filter(|one| one.account != ROOT && !with_users.contains(&one.account));
    let matter =
        empty.filter(|one| !one.group_limits.is_empty() || one.shares != 1 || site.scheduling.weighs("fair_share"));
    Some(format!(
        "the associations name no parents, so an account with limits or shares but no users ({}) has none below it: export \
         them with `sacctmgr -P show associations tree`",
        first_few(matter.map(|one| one.account.as_str()))?
    ))
}

fn time_zone(site: &Site, log: &JobLog) -> Option<String> {
    let warning = "the log's times are in UTC, so the reservations' are taken to be too: export them with \
                   `TZ=UTC scontrol show reservation`";
    (log.is_in_utc && !site.reservations.is_empty()).then(|| warning.to_owned())
}

fn passed_over(files: &[PathBuf], noun: &str, why: &str) -> Option<String> {
    let names = Vec::from_iter(files.iter().map(|file| file.file_name().unwrap_or_default().to_string_lossy()));
    (!files.is_empty()).then(|| format!("--site passed over {}{why}: {}", count(files.len(), noun), names.join(", ")))
}
