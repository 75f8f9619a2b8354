//! A site's partitions, QOS and accounts, as tables of a scenario.

use indexmap::IndexMap;

use super::manager::in_effect;
use super::pools::Pools;
use crate::formats::slurm::{Preempts, ROOT, Site, Unmodelled};
use crate::sharing::Mode;
use crate::tools::import::document::{Document, key, quoted, time};
use crate::units::Time;

pub(super) fn write(toml: &mut Document, site: &Site, pools: &Pools, unmodelled: &mut Unmodelled) {
    partitions(toml, site, pools);
    qos(toml, site, unmodelled);
    accounts(toml, site);
}

fn partitions(toml: &mut Document, site: &Site, pools: &Pools) {
    for (name, own_pools) in &pools.by_partition {
        let partition = &site.partitions[name];
        toml.table("partition", name);
        if own_pools.len() < pools.all.len() {
            toml.names("pools", own_pools);
        } else {
            toml.comment("It has every pool, and any that you add.");
        }
        toml.line(format!("tier = {}\npriority = {}", partition.tier, partition.priority));
        toml.line_if((site.default_partition() == Some(name)).then_some("default = true"));
        toml.line_if(partition.is_exclusive.then_some("exclusive = true"));
        treatment(toml, site, Preempts::Partition, partition.mode, partition.grace);
    }
}

/// How the jobs of a partition or a QOS are evicted, if the site preempts by such and that differs from its own way.
fn treatment(toml: &mut Document, site: &Site, kind: Preempts, mode: Option<Mode>, grace: Option<Time>) {
    let Some((_, usual)) = site.scheduling.preempts.filter(|(by, _)| *by == kind) else { return };
    let mode = mode
        .filter(|mode| *mode != usual)
        .map(|mode| format!("mode = \"{}\"", in_effect(&site.scheduling, mode).name()));
    let keys = Vec::from_iter(mode.into_iter().chain(grace.map(|grace| format!("grace = {}", time(grace)))));
    toml.line_if((!keys.is_empty()).then(|| format!("preemption = {{ {} }}", keys.join(", "))));
}

fn qos(toml: &mut Document, site: &Site, unmodelled: &mut Unmodelled) {
    let preempts_by_qos = site.scheduling.preempts_by(Preempts::Qos);
    for (name, qos) in &site.qos {
        toml.table("qos", name);
        toml.line(format!("priority = {}", qos.priority));
        if qos.preempts.contains(name) && preempts_by_qos {
            unmodelled.add("Preempt lists the QOS itself", &format!("QOS {name}"));
        }
        toml.names(
            "preempts",
            &Vec::from_iter(
                qos.preempts.iter().filter(|other| preempts_by_qos && *other != name && site.qos.contains_key(*other)),
            ),
        );
        treatment(toml, site, Preempts::Qos, qos.mode, qos.grace);
    }
}

fn accounts(toml: &mut Document, site: &Site) {
    let mut users = IndexMap::<&str, IndexMap<&str, u32>>::new();
    for association in &site.associations {
        let own = users.entry(&association.account).or_default();
        if let Some(user) =
            association.user.as_deref().filter(|user| (*user, association.account.as_str()) != (ROOT, ROOT))
        {
            own.entry(user).or_insert(association.shares);
        }
    }
    for (name, own_users) in users.iter().filter(|(name, own)| **name != ROOT || !own.is_empty()) {
        let own =
            site.associations.iter().find(|association| association.account == *name && association.user.is_none());
        let parent = own
            .and_then(|own| own.parent.as_deref())
            .filter(|parent| *parent != ROOT && parent != name && users.contains_key(parent));
        toml.table("account", name);
        toml.line_if(parent.map(|parent| format!("parent = {}", quoted(parent))));
        toml.line(format!("shares = {}", own.map_or(1, |own| own.shares)));
        let shares = Vec::from_iter(own_users.iter().map(|(user, shares)| format!("{} = {shares}", key(user))));
        toml.line_if((!shares.is_empty()).then(|| format!("users = {{ {} }}", shares.join(", "))));
    }
}
