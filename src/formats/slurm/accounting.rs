//! A site's QOS and associations.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::keys::{INERT_OF_ACCOUNTING, is_among};
use super::record::Record;
use super::unmodelled::Unmodelled;
use super::values::{count, items};
use crate::error::{Error, Result};
use crate::formats::logs::binary_size;
use crate::sharing::Mode;
use crate::units::{Bytes, Time};

/// The account at the top of every Slurm's tree, and its own user.
pub(crate) const ROOT: &str = "root";

/// The most that may run at once, by our keys for a quota, and `nodes`. Memory is in MiB.
pub(crate) type Limits = IndexMap<&'static str, u64>;

/// Whose jobs a limit counts together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Per {
    Group,
    User,
    Account,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Qos {
    pub(crate) priority: u32,
    pub(crate) preempts: Vec<String>,
    pub(crate) mode: Option<Mode>,
    pub(crate) grace: Option<Time>,
    pub(crate) limits: IndexMap<Per, Limits>,
    /// Whether its limits go before those of a partition's QOS.
    pub(crate) overrides_partitions: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Association {
    pub(crate) account: String,
    /// With none, it is the account's own.
    pub(crate) user: Option<String>,
    pub(crate) partition: Option<String>,
    pub(crate) parent: Option<String>,
    pub(crate) shares: u32,
    /// Of all the jobs in it and below it.
    pub(crate) group_limits: Limits,
    /// Of each user's.
    pub(crate) user_limits: Limits,
    /// That of the jobs that name none.
    pub(crate) default_qos: Option<String>,
}

fn limit_on_jobs(record: &mut Record, key: &str) -> Result<Limits> {
    Ok(Limits::from_iter(record.whole_number(key)?.map(|most| ("jobs", most.into()))))
}

fn limits(record: &mut Record, [jobs, tres]: [&str; 2], of: &str, unmodelled: &mut Unmodelled) -> Result<Limits> {
    let mut limits = limit_on_jobs(record, jobs)?;
    let Some(setting) = record.given(tres) else { return Ok(limits) };
    for item in items(&setting.value) {
        let bad = || setting.error("a list such as cpu=64,mem=500G,gres/gpu=4");
        let (resource, amount) = item.split_once('=').ok_or_else(bad)?;
        let (key, unit) = match resource {
            "cpu" => ("cpus", Bytes(1)),
            "mem" => ("memory", Bytes::MIB),
            "node" => ("nodes", Bytes(1)),
            "gres/gpu" => ("gpus", Bytes(1)),
            _ => {
                unmodelled.add(format!("{}={item}", setting.key), of);
                continue;
            }
        };
        if amount != "-1" {
            limits
                .insert(key, ((binary_size(amount, unit).ok_or_else(bad)? / unit.0 as f64) as u64).min(1_000_000_000));
        }
    }
    Ok(limits)
}

pub(super) fn qos(rows: Vec<Record>, unmodelled: &mut Unmodelled) -> Result<IndexMap<String, Qos>> {
    let mut all = IndexMap::new();
    for mut row in rows {
        let Some(name) = row.name("name") else { continue };
        let (of, flags) = (format!("QOS {name}"), row.text("flags").unwrap_or_default());
        for flag in items(&flags).filter(|flag| {
            !is_among(flag, "OverPartQOS DenyOnLimit PartitionMaxNodes PartitionMinNodes PartitionTimeLimit")
        }) {
            unmodelled.add(format!("Flags={flag}"), &of);
        }
        let qos = Qos {
            priority: row.whole_number("priority")?.unwrap_or(0),
            preempts: items(&row.name("preempt").unwrap_or_default()).map(str::to_owned).collect(),
            mode: row.eviction_mode(&of, unmodelled)?,
            grace: row.time("gracetime")?.filter(|grace| !grace.is_zero()),
            limits: IndexMap::from([
                (Per::Group, limits(&mut row, ["grpjobs", "grptres"], &of, unmodelled)?),
                (Per::User, limits(&mut row, ["maxjobspu", "maxtrespu"], &of, unmodelled)?),
                (Per::Account, limits(&mut row, ["maxjobspa", "maxtrespa"], &of, unmodelled)?),
            ]),
            overrides_partitions: flags.contains("OverPartQOS"),
        };
        row.leave(&of, unmodelled, |key, value| {
            is_among(key, INERT_OF_ACCOUNTING) || (key == "usagefactor" && value.replace(',', ".").parse() == Ok(1.0))
        });
        all.insert(name, qos);
    }
    Ok(all)
}

/// Those of `cluster`, since one database can serve several.
pub(super) fn associations(
    rows: Vec<Record>,
    cluster: Option<&str>,
    unmodelled: &mut Unmodelled,
) -> Result<Vec<Association>> {
    let (mut all, mut first_cluster, mut foreign) = (Vec::new(), None, None);
    for mut row in rows {
        if let Some(own) = row.given("cluster") {
            let wanted =
                cluster.map_or_else(|| first_cluster.get_or_insert_with(|| own.value.clone()).clone(), str::to_owned);
            if !own.value.eq_ignore_ascii_case(&wanted) {
                foreign.get_or_insert((own, wanted));
                continue;
            }
        }
        let Some(account) = row.name("account") else { continue };
        let user = row.text("user");
        let of = user.as_ref().map_or_else(|| format!("account {account}"), |user| format!("user {user}"));
        let shares = match row.given("share") {
            Some(shares) if shares.value.eq_ignore_ascii_case("parent") => {
                unmodelled.add("Share=parent, taken as 1", &of);
                1
            }
            Some(shares) => count(&shares.value).ok_or_else(|| shares.error("a whole number"))?,
            None => 1,
        };
        // With `+` or `-` it only changes its parent's list.
        let only_qos = row.name("qos").filter(|list| !list.contains(',') && !list.starts_with(['+', '-']));
        let association = Association {
            shares,
            default_qos: row.name("defqos").or(only_qos),
            partition: row.text("partition"),
            parent: row.name("parentname"),
            group_limits: limits(&mut row, ["grpjobs", "grptres"], &of, unmodelled)?,
            user_limits: limit_on_jobs(&mut row, "maxjobs")?,
            account,
            user,
        };
        row.leave(&of, unmodelled, |key, value| {
            is_among(key, INERT_OF_ACCOUNTING) || (key == "priority" && value == "0")
        });
        all.push(association);
    }
    inherit(&mut all);
    match foreign.filter(|_| all.is_empty() || cluster.is_none()) {
        None => Ok(all),
        Some((own, wanted)) => {
            let error = Error::input(format!("it is of the cluster `{}`, but the site is `{wanted}`", own.value));
            Err(error
                .in_file(&own.file)
                .at_line(own.line)
                .with_help("export one cluster's: sacctmgr -P show associations cluster=NAME"))
        }
    }
}

/// Gives each user what the accounts above set for all their users, which an export with `WOPLimits` leaves out.
fn inherit(all: &mut [Association]) {
    let of_accounts = all.iter().filter(|one| one.user.is_none());
    let accounts = BTreeMap::from_iter(of_accounts.map(|one| (one.account.clone(), one.clone())));
    for own in all.iter_mut().filter(|one| one.user.is_some()) {
        let parents = std::iter::successors(accounts.get(&own.account), |one| accounts.get(one.parent.as_ref()?));
        for above in parents.take(accounts.len()).chain(accounts.get(ROOT)) {
            if own.user_limits.is_empty() {
                own.user_limits.clone_from(&above.user_limits);
            }
            own.default_qos = own.default_qos.take().or_else(|| above.default_qos.clone());
        }
    }
}
