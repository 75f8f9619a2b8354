//! A limit of `node=N`, in the keys of a quota.
//!
//! Slurm counts distinct nodes, which no quota does. Where no two tasks share a node, that is a count of tasks. Elsewhere
//! the jobs get what N of the largest nodes hold, which never keeps back a job that Slurm would start.

use std::collections::BTreeMap;

use crate::formats::JobLog;
use crate::formats::slurm::{Limits, Site};
use crate::tools::import::usage::demand;
use crate::units::{Bytes, Cpus, Quantity, Resources};

/// The nodes of a partition, as the log's jobs use them.
struct Room {
    /// The most that any has of each resource.
    largest: Resources,
    is_shared: bool,
}

/// By partition. `None` is for the jobs that may use every node.
pub(super) struct Rooms<'a>(BTreeMap<Option<&'a str>, Room>);

pub(super) enum NodeLimit<'a> {
    Tasks,
    Worth {
        limits: Limits,
        /// Those of the partitions in which a count of tasks holds too.
        unshared: Vec<&'a str>,
    },
}

fn larger(a: Resources, b: Resources) -> Resources {
    Resources { cpus: a.cpus.max(b.cpus), memory: a.memory.max(b.memory), gpus: a.gpus.max(b.gpus) }
}

impl<'a> Rooms<'a> {
    pub(super) fn of(site: &Site, log: &'a JobLog) -> Self {
        let mut smallest_tasks = BTreeMap::<Option<&str>, Cpus>::new();
        for job in &log.jobs {
            let partition = job.partition.as_deref().filter(|name| site.partitions.contains_key(*name));
            let cpus = demand(job).cpus;
            smallest_tasks.entry(partition).and_modify(|least| *least = cpus.min(*least)).or_insert(cpus);
        }
        let room = |name: Option<&str>, smallest_task: Cpus| {
            let partition = name.map(|name| &site.partitions[name]);
            let is_own = |place: &usize| partition.is_none_or(|partition| partition.nodes.contains(place));
            let sizes = (0..site.nodes.len()).filter(is_own).map(|place| site.nodes[place].size);
            let largest = sizes.fold(Resources::default(), larger);
            let is_exclusive = site.scheduling.gives_whole_nodes || partition.is_some_and(|own| own.is_exclusive);
            Room { largest, is_shared: !is_exclusive && smallest_task.0 <= largest.cpus.0 / 2 }
        };
        Self(smallest_tasks.into_iter().map(|(name, cpus)| (name, room(name, cpus))).collect())
    }

    /// For the jobs of these partitions, or of all.
    pub(super) fn limit(&self, partitions: Option<&[&str]>, nodes: u64) -> NodeLimit<'a> {
        let is_own = |name: Option<&str>| partitions.is_none_or(|own| name.is_some_and(|name| own.contains(&name)));
        let rooms = || self.0.iter().filter(|(name, _)| is_own(**name));
        if rooms().all(|(_, room)| !room.is_shared) {
            return NodeLimit::Tasks;
        }
        let Resources { cpus, memory, gpus } = rooms().map(|(_, room)| room.largest).fold(Resources::default(), larger);
        let memory = if memory == Bytes::UNLIMITED { 0.0 } else { memory.to_f64() / Bytes::MIB.to_f64() };
        let each = [("cpus", cpus.to_f64()), ("memory", memory), ("gpus", gpus.to_f64())];
        let limits = each.into_iter().filter(|(_, amount)| *amount > 0.0);
        NodeLimit::Worth {
            limits: limits.map(|(key, amount)| (key, (amount * nodes as f64).ceil().min(1e9) as u64)).collect(),
            unshared: rooms().filter(|(_, room)| !room.is_shared).filter_map(|(name, _)| *name).collect(),
        }
    }
}
