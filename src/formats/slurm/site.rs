//! All that is known of a site.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use indexmap::IndexMap;

use super::accounting::{self, Association, Qos};
use super::files::{Files, read_all};
use super::nodes::{self, Node, Partition};
use super::reservations::{self, Reservation};
use super::scheduling::{self, Scheduling};
use super::unmodelled::Unmodelled;
use crate::error::{Error, Result};
use crate::units::Bytes;

pub(crate) struct Site {
    pub(crate) cluster: Option<String>,
    pub(crate) scheduling: Scheduling,
    /// Their memory is no limit, unless Slurm schedules it.
    pub(crate) nodes: IndexMap<String, Node>,
    pub(crate) partitions: IndexMap<String, Partition>,
    /// Those of which only the nodes are known.
    pub(crate) undescribed_partitions: Vec<String>,
    pub(crate) qos: IndexMap<String, Qos>,
    pub(crate) associations: Vec<Association>,
    pub(crate) reservations: IndexMap<String, Reservation>,
    pub(crate) unmodelled: Unmodelled,
    pub(crate) files: Files,
}

impl Site {
    pub(crate) fn has_nodes_in(&self, partition: &str) -> bool {
        self.partitions.get(partition).is_some_and(|partition| !partition.nodes.is_empty())
    }

    pub(crate) fn default_partition(&self) -> Option<&str> {
        let is_it = |name: &&String| self.partitions[*name].is_default && self.has_nodes_in(name);
        self.partitions.keys().rfind(is_it).map(String::as_str)
    }

    /// The accounting keeps users' names in lower case, where a log has them as the system does.
    pub(crate) fn spell_users_as(&mut self, users: &BTreeSet<&str>) {
        let by_lower_case = BTreeMap::from_iter(users.iter().map(|user| (user.to_lowercase(), *user)));
        let own = self.associations.iter_mut().filter_map(|association| association.user.as_mut());
        for user in own.filter(|user| !users.contains(user.as_str())) {
            if let Some(spelt) = by_lower_case.get(&user.to_lowercase()) {
                (*spelt).clone_into(user);
            }
        }
    }
}

/// Each path is a file, or a folder of them.
pub(crate) fn read_site(paths: &[PathBuf]) -> Result<Site> {
    let (mut records, files) = read_all(paths)?;
    let (mut unmodelled, cluster) = (Unmodelled::default(), records.cluster().map(str::to_owned));
    let scheduling = scheduling::scheduling(std::mem::take(&mut records.settings), &mut unmodelled)?;
    let mut nodes = nodes::nodes(&records, &mut unmodelled)?;
    if !scheduling.schedules_memory {
        nodes.values_mut().for_each(|node| node.size.memory = Bytes::UNLIMITED);
    }
    records.unread.iter().for_each(|line| unmodelled.add(line, ""));
    if nodes.is_empty() {
        let error = Error::input("none of the files of --site lists a node").in_file(&paths[0]);
        return Err(error.with_help("add slurm.conf, or the output of `scontrol show node` or `sinfo -N`"));
    }
    let partitions = nodes::partitions(&records, &nodes, &mut unmodelled)?;
    if !partitions.is_empty() && partitions.values().all(|partition| partition.nodes.is_empty()) {
        let error = Error::input("no partition has a node, so no job could run").in_file(&paths[0]);
        return Err(error.with_help("give one of them `Nodes=`, or add the output of `scontrol show partition`"));
    }
    Ok(Site {
        undescribed_partitions: records.undescribed_partitions().cloned().collect(),
        reservations: reservations::reservations(&records, &nodes, &mut unmodelled)?,
        qos: accounting::qos(records.qos, &mut unmodelled)?,
        associations: accounting::associations(records.associations, cluster.as_deref(), &mut unmodelled)?,
        cluster,
        scheduling,
        nodes,
        partitions,
        unmodelled,
        files,
    })
}
