//! A site's nodes and partitions.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::keys::{INERT_OF_NODES, INERT_OF_PARTITIONS, is_among};
use super::record::{Record, Setting};
use super::records::Records;
use super::unmodelled::Unmodelled;
use super::values::{flag, is_none, is_unlimited, items};
use crate::error::Result;
use crate::formats::logs::{expand_hosts, gres_gpus, gres_models};
use crate::sharing::Mode;
use crate::units::{Bytes, Cpus, Gpus, Quantity, Resources, Time};
use crate::workload::{as_label, is_label};

/// How the words of a state begin, in `scontrol` and in both forms of `sinfo`, with the name that is listed.
const OUT_OF_USE: [(&str, &str); 6] =
    [("DOWN", "DOWN"), ("DRAIN", "DRAIN"), ("DRNG", "DRAIN"), ("FAIL", "FAIL"), ("INVAL", "INVAL"), ("CLOUD", "CLOUD")];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub(crate) size: Resources,
    /// Its features, and the models of its GPUs.
    pub(crate) labels: Vec<String>,
    pub(crate) weight: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Partition {
    /// Places among the site's nodes.
    pub(crate) nodes: BTreeSet<usize>,
    pub(crate) tier: u32,
    pub(crate) priority: u32,
    pub(crate) is_default: bool,
    pub(crate) is_exclusive: bool,
    /// The QOS whose limits it has.
    pub(crate) qos: Option<String>,
    pub(crate) mode: Option<Mode>,
    pub(crate) grace: Option<Time>,
}

/// All but those that are yet to be bought.
pub(super) fn nodes(records: &Records, unmodelled: &mut Unmodelled) -> Result<IndexMap<String, Node>> {
    let (mut nodes, mut last) = (IndexMap::new(), None::<(&Arc<Record>, Option<Node>)>);
    for (host, record) in &records.nodes {
        let node = match last.filter(|(known, _)| Arc::ptr_eq(known, record)) {
            Some((_, node)) => node,
            None => node((**record).clone(), host, unmodelled)?,
        };
        nodes.extend(node.clone().map(|node| (host.clone(), node)));
        last = Some((record, node));
    }
    Ok(nodes)
}

fn node(mut record: Record, host: &str, unmodelled: &mut Unmodelled) -> Result<Option<Node>> {
    let (of, state) = (format!("node {host}"), record.text("state").unwrap_or_default().to_uppercase());
    // `scontrol` shows the sockets of the whole node, where `slurm.conf` gives those of a board.
    let is_shown = record.get("cpus").is_some_and(|cpus| cpus.key == "CPUTot");
    let is_filled_last = record.get("weight").is_some_and(|weight| is_unlimited(weight.value.trim()));
    let mut number = |key: &str| record.whole_number(key).map(|number| number.map(u64::from));
    let (threads, cores) = (number("threadspercore")?.unwrap_or(1), number("corespersocket")?.unwrap_or(1));
    let (boards, on_each_board) = (number("boards")?.unwrap_or(1), number("socketsperboard")?.unwrap_or(1));
    let sockets = match number("sockets")? {
        Some(sockets) if is_shown => sockets,
        sockets => boards * sockets.unwrap_or(on_each_board),
    };
    let all_cpus = number("cpus")?.unwrap_or(sockets.saturating_mul(cores).saturating_mul(threads));
    let (kept_cores, effective_cpus) = (number("corespeccount")?.unwrap_or(0), number("cpuefctv")?);
    // Slurm says 1 MiB where memory is not configured.
    let memory = number("realmemory")?.filter(|mib| *mib > 1);
    let kept_memory = number("memspeclimit")?.unwrap_or(0);
    let weight = number("weight")?.map_or(if is_filled_last { u32::MAX } else { 1 }, |weight| weight as u32);
    // A site may count a core as one CPU, whatever its threads.
    let cpus_per_core = if all_cpus == sockets.saturating_mul(cores) { 1 } else { threads.max(1) };
    let set_aside = kept_cores.max(listed_cores(&mut record, all_cpus, cpus_per_core)?) * cpus_per_core;
    let cpus = effective_cpus.unwrap_or(all_cpus.saturating_sub(set_aside));
    let gres = record.text("gres").unwrap_or_default();
    let labels = labels(&record.text("features").unwrap_or_default(), &gres, &of, unmodelled);
    list_other_gres(&gres, &of, unmodelled);
    let is = |start: &str| state.split(['+', ',']).any(|word| word.starts_with(start));
    if let Some((_, state)) = OUT_OF_USE.into_iter().find(|(start, _)| is(start)) {
        unmodelled.add(format!("State={state}, counted as up throughout"), &of);
    }
    record.leave(&of, unmodelled, |key, _| is_among(key, INERT_OF_NODES));
    let size = Resources {
        cpus: Cpus::whole(cpus.min(1_000_000_000)),
        memory: memory.map_or(Bytes::UNLIMITED, |mib| Bytes(mib.saturating_sub(kept_memory).max(1) * Bytes::MIB.0)),
        gpus: Gpus::from_f64(gres_gpus(&gres).unwrap_or(0.0)),
    };
    Ok((!is("FUTURE") && !is("FUTR") && cpus > 0).then_some(Node { size, labels, weight }))
}

/// The cores that have a CPU in `CpuSpecList`, since Slurm sets each aside whole.
fn listed_cores(record: &mut Record, cpus: u64, cpus_per_core: u64) -> Result<u64> {
    let cores = |list: &str| {
        let ids = expand_hosts(&format!("[{list}]"))?;
        let core = |id: &String| Some(id.parse::<u64>().ok().filter(|id| *id < cpus)? / cpus_per_core);
        Some(ids.iter().map(core).collect::<Option<BTreeSet<_>>>()?.len() as u64)
    };
    let expected = format!("a list such as 0-1,4 of the node's {cpus} CPUs, which count from 0");
    Ok(record.read("cpuspeclist", cores, &expected)?.unwrap_or(0))
}

fn labels(features: &str, gres: &str, of: &str, unmodelled: &mut Unmodelled) -> Vec<String> {
    // The accounting has the models in lower case.
    let mut labels = BTreeSet::from_iter(gres_models(gres).map(str::to_lowercase));
    if labels.len() > 1 {
        let models = Vec::from_iter(labels.iter().map(String::as_str)).join(", ");
        unmodelled.add(format!("GPUs of several models, each taken to be of all: {models}"), of);
    }
    for feature in items(features) {
        match as_label(feature) {
            label if is_label(&label) => drop(labels.insert(label)),
            _ => unmodelled.add(format!("Features={feature}, which cannot be a label"), of),
        }
    }
    labels.into_iter().collect()
}

fn list_other_gres(gres: &str, of: &str, unmodelled: &mut Unmodelled) {
    // The sockets in brackets have commas too.
    for entry in items(gres).filter(|entry| entry.starts_with(char::is_alphabetic)) {
        if gres_gpus(entry).is_none() {
            unmodelled.add(format!("Gres={}", entry.split(':').next().unwrap_or(entry)), of);
        } else if entry.contains(":no_consume") {
            unmodelled.add("Gres=gpu:no_consume, taken to be consumed", of);
        }
    }
}

/// The places of the nodes that a list names, by their own names or those of node sets.
pub(super) fn members(list: &Setting, records: &Records, nodes: &IndexMap<String, Node>) -> Result<BTreeSet<usize>> {
    if list.value.trim().eq_ignore_ascii_case("all") {
        return Ok((0..nodes.len()).collect());
    }
    let mut members = BTreeSet::new();
    for name in list.hosts()? {
        if let Some(set) = records.node_sets.get(&name) {
            members.extend(members_of_set(set, records, nodes)?);
        } else if records.nodes.contains_key(&name) {
            members.extend(nodes.get_index_of(&name));
        } else {
            let help = "give --site every file of one cluster. `scontrol show node` hides nodes that are FUTURE or powered \
                        down, which slurm.conf has";
            return Err(list.error(&format!("all nodes of the site: no file describes `{name}`")).with_help(help));
        }
    }
    Ok(members)
}

fn members_of_set(set: &Record, records: &Records, nodes: &IndexMap<String, Node>) -> Result<Vec<usize>> {
    let mut members = match set.get("nodes").filter(|list| !is_none(list.value.trim())) {
        Some(list) if list.value.trim().eq_ignore_ascii_case("all") => Vec::from_iter(0..nodes.len()),
        Some(list) => list.hosts()?.iter().filter_map(|host| nodes.get_index_of(host)).collect(),
        None => Vec::new(),
    };
    if let Some(feature) = set.peek("features") {
        let has_it =
            |host: &str| items(records.nodes[host].peek("features").unwrap_or_default()).any(|own| own == feature);
        members.extend(nodes.keys().enumerate().filter(|(_, host)| has_it(host)).map(|(place, _)| place));
    }
    Ok(members)
}

pub(super) fn partitions(
    records: &Records,
    nodes: &IndexMap<String, Node>,
    unmodelled: &mut Unmodelled,
) -> Result<IndexMap<String, Partition>> {
    let mut partitions = IndexMap::new();
    for name in records.partitions.keys().chain(records.undescribed_partitions()) {
        let (mut record, of) = (records.partitions.get(name).cloned().unwrap_or_default(), format!("partition {name}"));
        let own_nodes = match record.take("nodes") {
            Some(list) if is_none(list.value.trim()) => BTreeSet::new(),
            Some(list) => members(&list, records, nodes)?,
            None => {
                records.members.get(name).into_iter().flatten().filter_map(|host| nodes.get_index_of(host)).collect()
            }
        };
        // The old `Priority` is both.
        let both = record.whole_number("priority")?.unwrap_or(1);
        let sharing = record.text("oversubscribe").unwrap_or_default().to_uppercase();
        // `sinfo` cuts it to eight letters.
        let is_exclusive = sharing.starts_with("EXCLUSIV");
        if !is_exclusive && !["", "NO", "FORCE:1"].contains(&sharing.as_str()) {
            unmodelled.add(format!("OverSubscribe={sharing}"), &of);
        }
        let partition = Partition {
            nodes: own_nodes,
            tier: record.whole_number("prioritytier")?.unwrap_or(both).min(u16::MAX.into()),
            priority: record.whole_number("priorityjobfactor")?.unwrap_or(both),
            is_default: record.read("default", flag, "YES or NO")? == Some(true),
            is_exclusive,
            qos: record.name("qos"),
            mode: record.eviction_mode(&of, unmodelled)?,
            grace: record
                .whole_number("gracetime")?
                .filter(|seconds| *seconds > 0)
                .map(|seconds| Time::from_secs(seconds.into())),
        };
        record.leave(&of, unmodelled, |key, value| {
            is_among(key, INERT_OF_PARTITIONS) || ["no", "up", "0"].contains(&value)
        });
        partitions.insert(name.clone(), partition);
    }
    Ok(partitions)
}
