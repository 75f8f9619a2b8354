//! A site's nodes as pools: those that are alike, and in the same partitions and reservations.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::reservations::Met;
use crate::cluster::{Features, MAX_POOLS};
use crate::formats::slurm::{Node, Site, Unmodelled};
use crate::tools::import::cluster::Pool;
use crate::tools::import::names::TableNames;

pub(super) struct Pools {
    pub(super) all: Vec<Pool>,
    /// The names of each one's pools. So for the reservations.
    pub(super) by_partition: IndexMap<String, Vec<String>>,
    pub(super) by_reservation: IndexMap<String, Vec<String>>,
}

impl Pools {
    pub(super) fn of(site: &Site, reservations: &IndexMap<String, Met>, unmodelled: &mut Unmodelled) -> Self {
        let reserved = || site.reservations.iter().filter(|(name, _)| reservations.contains_key(*name));
        let reserved_nodes = Vec::from_iter(reserved().map(|(_, one)| &one.nodes));
        let mut alike = like_nodes(site, &reserved_nodes, |node| node.weight);
        if alike.len() > MAX_POOLS {
            unmodelled.add("Weight, which would divide the nodes into over 10,000 pools", "");
            alike = like_nodes(site, &reserved_nodes, |_| 0);
        }
        let weights_differ = BTreeSet::from_iter(alike.keys().map(|(node, _)| node.weight)).len() > 1;
        let (mut all, mut table_names) = (Vec::new(), TableNames::default());
        for ((node, _), places) in &alike {
            let hosts = Vec::from_iter(
                places.iter().filter_map(|place| site.nodes.get_index(*place)).map(|(host, _)| host.as_str()),
            );
            let features = Features {
                labels: node.labels.clone(),
                fill_order: if weights_differ { node.weight } else { 0 },
                exclusive: site.scheduling.gives_whole_nodes,
                ..Features::default()
            };
            let basis = match hosts[..] {
                [only] => format!("The node {only}."),
                [first, .., last] => format!("The nodes like {first} and {last}."),
                [] => String::new(),
            };
            let name = table_names.fresh(stem(&hosts));
            all.push(Pool { name, machines: hosts.len() as u64, size: node.size, features, basis });
        }
        let names = |members: &BTreeSet<usize>| {
            let own = all.iter().zip(alike.values()).filter(|(_, places)| members.contains(&places[0]));
            Vec::from_iter(own.map(|(pool, _)| pool.name.clone()))
        };
        let with_pools = |(_, pools): &(String, Vec<String>)| !pools.is_empty();
        Self {
            by_partition: site
                .partitions
                .iter()
                .map(|(name, one)| (name.clone(), names(&one.nodes)))
                .filter(with_pools)
                .collect(),
            by_reservation: reserved()
                .map(|(name, one)| (name.clone(), names(&one.nodes)))
                .filter(with_pools)
                .collect(),
            all,
        }
    }
}

/// The places of the nodes, by what they are and by which partitions and `reserved` sets have them.
fn like_nodes(
    site: &Site,
    reserved: &[&BTreeSet<usize>],
    weight: fn(&Node) -> u32,
) -> IndexMap<(Node, Vec<bool>), Vec<usize>> {
    let mut alike = IndexMap::<_, Vec<_>>::new();
    for (place, node) in site.nodes.values().enumerate() {
        let mut memberships =
            Vec::from_iter(site.partitions.values().map(|partition| partition.nodes.contains(&place)));
        // No job can run on a node that is in no partition.
        if memberships.is_empty() || memberships.contains(&true) {
            memberships.extend(reserved.iter().map(|nodes| nodes.contains(&place)));
            alike.entry((Node { weight: weight(node), ..node.clone() }, memberships)).or_default().push(place);
        }
    }
    alike
}

/// What the names of some hosts begin with, without their numbers.
fn stem<'a>(hosts: &[&'a str]) -> &'a str {
    let mut ends = hosts[0].char_indices().map(|(at, _)| at);
    let differs_at = ends.find(|at| {
        hosts.iter().any(|host| host.get(*at..).and_then(|rest| rest.chars().next()) != hosts[0][*at..].chars().next())
    });
    let stem = hosts[0][..differs_at.unwrap_or(hosts[0].len())]
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .trim_end_matches(['-', '_', '.']);
    if stem.is_empty() { "nodes" } else { stem }
}
