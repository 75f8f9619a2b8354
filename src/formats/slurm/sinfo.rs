//! The rows of `sinfo -N`, spelled as `slurm.conf` would.

use std::path::Path;
use std::sync::Arc;

use super::keys::is_among;
use super::record::{Record, Setting};
use super::records::Records;
use super::values::is_none;
use crate::error::{Error, Result};
use crate::formats::logs::sinfo_nodes;
use crate::table::{Text, folded};

const EXPORT: &str = "list the nodes with: sinfo -N -o \"%N|%P|%c|%m|%G|%f|%w|%T\" > nodes.txt";
/// Folded columns, with their keys.
const OF_NODES: [(&str, &str); 5] = [
    ("gres", "Gres"),
    ("availfeatures", "Features"),
    ("features", "Features"),
    ("weight", "Weight"),
    ("state", "State"),
];
const OF_PARTITIONS: [(&str, &str); 6] = [
    ("priotier", "PriorityTier"),
    ("priojobfactor", "PriorityJobFactor"),
    ("oversubs", "OverSubscribe"),
    ("oversubscribe", "OverSubscribe"),
    ("preemptmode", "PreemptMode"),
    ("avail", "State"),
];
/// Those that the listing has read, and those with no bearing on where or when a job starts.
const SETTLED: &str = "nodelist hostnames partition cpus memory nodes sct sockets cores threads tmpdisk reason user timestamp \
    cpuload freemem allocmem gresused cpusaiot nodesai nodesaiot nodeaddr version cluster timelimit defaulttime jobsize root \
    groups allocnodes activefeatures comment extra port";

pub(super) fn read(text: Text, records: &mut Records) -> Result<()> {
    let file = Arc::<Path>::from(text.path());
    let listing = sinfo_nodes(text)?;
    let columns = Vec::from_iter(listing.columns.iter().map(|name| folded(name)));
    for row in &listing.rows {
        let setting =
            |key: &str, value: String| Setting { key: key.to_owned(), value, file: file.clone(), line: row.line };
        let record = |keys: &[(&str, &str)]| {
            let mut record = Record::default();
            for (column, cell) in columns.iter().zip(&row.cells) {
                keys.iter()
                    .filter(|(name, _)| name == column)
                    .for_each(|(_, key)| record.set(setting(key, cell.clone())));
            }
            record
        };
        let mut node = record(&OF_NODES);
        let amounts = [
            ("CPUs", row.machine.cpus.map(|cpus| cpus.to_string())),
            ("RealMemory", row.machine.memory.map(|memory| memory.as_mib().to_string())),
        ];
        amounts.into_iter().filter_map(|(key, value)| Some(setting(key, value?))).for_each(|setting| node.set(setting));
        let node = Arc::new(node);
        for host in &row.hosts {
            records.nodes.entry(host.clone()).or_insert_with(|| node.clone());
        }
        for name in row.machine.partitions.iter().filter(|name| !is_none(name)) {
            let mut partition = record(&OF_PARTITIONS);
            partition.set(setting("Default", row.is_of_default_partition.to_string()));
            records.partitions.entry(name.clone()).or_insert(partition);
            records.members.entry(name.clone()).or_default().extend(row.hosts.iter().cloned());
        }
    }
    for (at, column) in columns.iter().enumerate() {
        let is_read =
            OF_NODES.iter().chain(&OF_PARTITIONS).any(|(name, _)| name == column) || is_among(column, SETTLED);
        if !is_read && listing.rows.iter().any(|row| row.cells.get(at).is_some_and(|cell| !is_none(cell))) {
            let why = if column == "availfe" { "is cut short: `%f` gives the features in full" } else { "is not read" };
            records.unread.push(format!("sinfo's column {}, which {why}", listing.columns[at]));
        }
    }
    Ok(())
}

/// `slurm.conf` may leave a node's CPUs to their default, but a listing without them only lacks a column.
pub(super) fn refuse_missing_cpus(file: &Path, own: &Records, is_sized_elsewhere: impl Fn(&str) -> bool) -> Result<()> {
    match own.nodes.iter().find(|(host, node)| !node.has("cpus") && !is_sized_elsewhere(host)) {
        Some((host, _)) => {
            let error = Error::input(format!("it has no CPUS column, and no other file gives the size of `{host}`"));
            Err(error.in_file(file).with_help(EXPORT))
        }
        None => Ok(()),
    }
}
