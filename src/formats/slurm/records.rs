//! What a site's files say, sorted by what it describes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::record::{Record, Setting};
use super::values::items;
use crate::error::Result;
use crate::table::folded;

const MOST_NODES: usize = 1_000_000;

/// What one file says, or several.
#[derive(Default)]
pub(super) struct Records {
    pub(super) settings: Record,
    /// By name, as are the next three. Like nodes share one record.
    pub(super) nodes: IndexMap<String, Arc<Record>>,
    pub(super) node_sets: IndexMap<String, Record>,
    pub(super) partitions: IndexMap<String, Record>,
    pub(super) reservations: IndexMap<String, Record>,
    /// The hosts that name each partition as theirs.
    pub(super) members: IndexMap<String, Vec<String>>,
    /// Lines for the list of what is not modelled.
    pub(super) unread: Vec<String>,
    pub(super) qos: Vec<Record>,
    pub(super) associations: Vec<Record>,
    /// The files that `Include` has brought in.
    pub(super) included: BTreeSet<PathBuf>,
    node_defaults: Record,
    partition_defaults: Record,
}

impl Records {
    /// What `other` says takes the place of what this does.
    pub(super) fn overlay(&mut self, other: Self) {
        self.settings.overlay(other.settings);
        for (name, node) in other.nodes {
            match self.nodes.get_mut(&name) {
                Some(known) => Arc::make_mut(known).overlay((*node).clone()),
                None => drop(self.nodes.insert(name, node)),
            }
        }
        for (own, other) in [
            (&mut self.node_sets, other.node_sets),
            (&mut self.partitions, other.partitions),
            (&mut self.reservations, other.reservations),
        ] {
            other.into_iter().for_each(|(name, record)| own.entry(name).or_default().overlay(record));
        }
        other.members.into_iter().for_each(|(name, hosts)| self.members.entry(name).or_default().extend(hosts));
        self.unread.extend(other.unread);
        self.qos.extend(other.qos);
        self.associations.extend(other.associations);
    }

    pub(super) fn cluster(&self) -> Option<&str> {
        self.settings.peek("clustername")
    }

    /// Those that only their nodes name.
    pub(super) fn undescribed_partitions(&self) -> impl Iterator<Item = &String> {
        self.members.keys().filter(|name| !self.partitions.contains_key(*name))
    }

    /// Files the settings of one thing, whose first names it.
    pub(super) fn add(&mut self, settings: Vec<Setting>) -> Result<()> {
        let Some(first) = settings.first().cloned() else { return Ok(()) };
        let with = |defaults: &Record, skipped: usize| {
            let mut record = defaults.clone();
            settings.iter().skip(skipped).for_each(|setting| record.set(setting.clone()));
            record
        };
        match (folded(&first.key).as_str(), first.value.eq_ignore_ascii_case("default")) {
            ("nodename", true) => self.node_defaults = with(&self.node_defaults, 1),
            ("nodename", false) => {
                let hosts = first.hosts()?;
                if self.nodes.len() + hosts.len() > MOST_NODES {
                    return Err(first
                        .error("within 1,000,000 nodes in all")
                        .with_help("give the nodes of one cluster"));
                }
                let mut node = with(&self.node_defaults, 1);
                // It says nothing, and must not hide the state that `sinfo` saw.
                if node.get("state").is_some_and(|state| state.value.eq_ignore_ascii_case("unknown")) {
                    node.take("state");
                }
                for partition in items(&node.text("partitions").unwrap_or_default()) {
                    self.members.entry(partition.to_owned()).or_default().extend(hosts.iter().cloned());
                }
                let node = Arc::new(node);
                self.nodes.extend(hosts.into_iter().map(|host| (host, node.clone())));
            }
            // `scontrol` shows a partition that is really named `default` with all its settings.
            ("partitionname", true) if !settings.iter().any(|setting| setting.key == "TotalNodes") => {
                self.partition_defaults = with(&self.partition_defaults, 1);
            }
            ("partitionname", _) => drop(self.partitions.insert(first.value, with(&self.partition_defaults, 1))),
            ("nodeset", _) => drop(self.node_sets.insert(first.value, with(&Record::default(), 1))),
            ("reservationname", _) => drop(self.reservations.insert(first.value, with(&Record::default(), 0))),
            ("downnodes", _) => self.unread.push(format!("DownNodes={}, counted as up throughout", first.value)),
            ("frontendname", _) => self.settings.set(first),
            _ => settings.into_iter().for_each(|setting| self.settings.set(setting)),
        }
        Ok(())
    }
}
