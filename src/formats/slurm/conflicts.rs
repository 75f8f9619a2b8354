//! Files that contradict each other. Nothing says which is right, so they may add to each other but not disagree.

use std::path::Path;

use indexmap::IndexMap;

use super::keys::is_among;
use super::kinds::{Kind, SiteFile};
use super::record::{Record, Setting};
use super::records::Records;
use super::sinfo;
use super::values::is_none;
use crate::error::{Error, Result};

/// What two exports of one site differ in, since they were made at different moments.
const OF_THE_MOMENT: &str = "state reason comment cpualloc cpuload freemem allocmem alloctres gresused lastbusytime currentwatts \
    avewatts lowestjoules consumedjoules boottime slurmdstarttime nextjobid";

/// `files` are in the order of their kinds.
pub(super) fn refuse_any(files: &[SiteFile]) -> Result<()> {
    refuse_two_clusters(files)?;
    let names = files.iter().filter_map(|file| file.records.cluster());
    let of_rows = files.iter().filter_map(|file| file.records.associations.first()?.peek("cluster"));
    let cluster = names.chain(of_rows).next().unwrap_or_default();
    files.chunk_by(|a, b| a.kind == b.kind).try_for_each(|alike| refuse_disagreement(alike, cluster))?;
    refuse_unsized_nodes(files)
}

fn refuse_two_clusters(files: &[SiteFile]) -> Result<()> {
    let name = |file: &SiteFile| file.records.cluster().map(str::to_lowercase);
    for (at, file) in files.iter().enumerate() {
        for other in &files[..at] {
            // Several files of one kind may each have a part of the nodes.
            let both_have_nodes =
                file.kind != other.kind && !file.records.nodes.is_empty() && !other.records.nodes.is_empty();
            let shares_a_node = || {
                let mut like_other = files.iter().filter(|any| any.kind == other.kind);
                like_other.any(|any| file.records.nodes.keys().any(|host| any.records.nodes.contains_key(host)))
            };
            let why = match name(file).zip(name(other)) {
                Some((own, theirs)) if own != theirs => {
                    format!("it is of the cluster `{own}`, but {} is of `{theirs}`", other.path.display())
                }
                _ if both_have_nodes && !shares_a_node() => {
                    format!("it has no node in common with {}, so it is of another cluster", other.path.display())
                }
                _ => continue,
            };
            return Err(Error::input(why).in_file(&file.path).with_help("give --site the files of one cluster"));
        }
    }
    Ok(())
}

fn refuse_unsized_nodes(files: &[SiteFile]) -> Result<()> {
    let is_sized = |host: &str| {
        let sizes = |file: &SiteFile| {
            file.records.nodes.get(host).is_some_and(|node| file.kind != Kind::Sinfo || node.has("cpus"))
        };
        files.iter().any(sizes)
    };
    let mut listings = files.iter().filter(|file| file.kind == Kind::Sinfo);
    listings.try_for_each(|file| sinfo::refuse_missing_cpus(&file.path, &file.records, is_sized))
}

/// How much of a thing a kind of file says.
#[derive(Clone, Copy, PartialEq)]
enum Says {
    /// What it leaves out has its default, so leaving out is disagreeing.
    All,
    /// Some columns, as they were at one moment.
    Some,
}

/// By the words that name each in a message. An export without `Partition` has several rows for one association.
type Things<'a> = IndexMap<String, Vec<&'a Record>>;

fn things<'a>(records: &'a Records, cluster: &str) -> Things<'a> {
    let mut things = Things::new();
    let mut add = |name: String, record: &'a Record| things.entry(name).or_default().push(record);
    records.nodes.iter().for_each(|(name, record)| add(format!("node {name}"), record));
    let named =
        [("node set", &records.node_sets), ("partition", &records.partitions), ("reservation", &records.reservations)];
    for (what, all) in named {
        all.iter().for_each(|(name, record)| add(format!("{what} {name}"), record));
    }
    let cell =
        |row: &Record, key: &str| row.get(key).map(|cell| cell.value.to_lowercase()).filter(|cell| !cell.is_empty());
    records.qos.iter().for_each(|row| add(format!("QOS {}", cell(row, "name").unwrap_or_default()), row));
    for row in &records.associations {
        let own_cluster = cell(row, "cluster").filter(|own| !own.eq_ignore_ascii_case(cluster));
        let parts =
            own_cluster.into_iter().chain(["account", "user", "partition"].iter().filter_map(|key| cell(row, key)));
        add(format!("association {}", Vec::from_iter(parts).join("/")), row);
    }
    things
}

/// `files` are all of one kind, and of `cluster`.
fn refuse_disagreement(files: &[SiteFile], cluster: &str) -> Result<()> {
    if files.len() < 2 {
        return Ok(());
    }
    let says =
        if matches!(files[0].kind, Kind::Conf | Kind::Qos | Kind::Associations) { Says::All } else { Says::Some };
    let all = Vec::from_iter(files.iter().map(|file| things(&file.records, cluster)));
    for (at, SiteFile { path, records, .. }) in files.iter().enumerate() {
        for (before, SiteFile { path: other_path, records: other, .. }) in files[..at].iter().enumerate() {
            let both = [path.as_path(), other_path];
            // A file that names the cluster is a whole configuration, not a part of one.
            let are_whole = records.settings.has("clustername") && other.settings.has("clustername");
            compare("the site", [&records.settings, &other.settings], both, if are_whole { says } else { Says::Some })?;
            for (name, own) in &all[at] {
                for (own, theirs) in own.iter().zip(all[before].get(name).into_iter().flatten()) {
                    compare(name, [own, theirs], both, says)?;
                }
            }
            for (has, lacks) in [(at, before), (before, at)].into_iter().filter(|_| are_whole) {
                if let Some((name, own)) = all[has].iter().find(|(name, _)| !all[lacks].contains_key(*name)) {
                    let first = own[0].keys().next().and_then(|(key, _)| own[0].get(key));
                    let why = format!("it has {name}, which {} lacks", files[lacks].path.display());
                    return Err(refusal(why, &files[has].path, first));
                }
            }
        }
    }
    Ok(())
}

/// The message has no values, since one could be a secret.
fn compare(name: &str, records: [&Record; 2], files: [&Path; 2], says: Says) -> Result<()> {
    let counts = |key: &&str| *key != "cluster" && (says == Says::All || !is_among(key, OF_THE_MOMENT));
    for (own, other) in [(0, 1), (1, 0)] {
        for key in records[own].keys().map(|(key, _)| key).filter(counts) {
            let Some(setting) = records[own].get(key) else { continue };
            let how = match records[other].get(key) {
                Some(theirs) if !theirs.value.trim().eq_ignore_ascii_case(setting.value.trim()) => {
                    format!("differs from that in {}, line {}", theirs.file.display(), theirs.line)
                }
                None if says == Says::All && !is_none(setting.value.trim()) => {
                    format!("is not in {}", files[other].display())
                }
                _ => continue,
            };
            return Err(refusal(format!("`{}` of {name} {how}", setting.key), files[own], Some(setting)));
        }
    }
    Ok(())
}

fn refusal(why: String, file: &Path, place: Option<&Setting>) -> Error {
    let error =
        Error::input(why).with_help("give --site only the one of the two files that was in force during the log");
    match place {
        Some(setting) => error.in_file(&setting.file).at_line(setting.line),
        None => error.in_file(file),
    }
}
