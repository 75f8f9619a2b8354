//! `[quota.NAME]`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::cluster::Layout;
use crate::error::{AtKey, Error, Result, require, suggestion};
use crate::units::{Bytes, Cpus, Gpus, Name, OneOrMore, PoolSetId, Resources};
use crate::workload::Workload;

/// A cap on what runs at once. A job over it waits aside, and blocks nobody.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct QuotaSettings {
    /// The most jobs with a task running.
    jobs: Option<u32>,
    /// The most running tasks.
    tasks: Option<u32>,
    /// The most that the running tasks may ask for together, as are the next two.
    cpus: Option<Cpus>,
    memory: Option<Bytes>,
    gpus: Option<Gpus>,
    /// Whose jobs count; default all, as for the next five.
    users: Option<OneOrMore<Name>>,
    /// With the accounts below them.
    accounts: Option<OneOrMore<Name>>,
    qos: Option<OneOrMore<Name>>,
    partitions: Option<OneOrMore<Name>>,
    workloads: Option<OneOrMore<String>>,
    /// Only the tasks on these count.
    pools: Option<OneOrMore<String>>,
    each: Option<Each>,
    /// Jobs may go over it on idle room, and are then the first victims of jobs within their own quota.
    borrow: Option<bool>,
    exempt: Option<ExemptSettings>,
}

/// The jobs of these count against it, but it never holds them back.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExemptSettings {
    qos: Option<OneOrMore<Name>>,
    partitions: Option<OneOrMore<Name>>,
}

/// Who has a cap of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "QuotaEach")]
pub(crate) enum Each {
    User,
    Account,
}

/// What runs at once, or the most that may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cap {
    pub(crate) jobs: u64,
    pub(crate) tasks: u64,
    pub(crate) resources: Resources,
}

impl Cap {
    /// No cap, for each part.
    pub(crate) const NONE: u64 = u64::MAX;

    /// How many more tasks of `each` it allows beside `used`, for a job that `is_new` to it or not.
    pub(crate) fn allows(&self, used: &Self, each: &Resources, is_new: bool) -> u32 {
        if is_new && used.jobs >= self.jobs {
            return 0;
        }
        (self.resources - used.resources)
            .slots(each)
            .min(self.tasks.saturating_sub(used.tasks).min(u32::MAX.into()) as u32)
    }

    pub(crate) fn covers(&self, used: &Self) -> bool {
        self.jobs >= used.jobs && self.tasks >= used.tasks && self.resources.covers(&used.resources)
    }
}

pub(crate) struct Quota {
    pub(crate) name: String,
    pub(crate) cap: Cap,
    pub(crate) users: Option<Vec<String>>,
    pub(crate) accounts: Option<Vec<String>>,
    pub(crate) qos: Option<Vec<String>>,
    pub(crate) partitions: Option<Vec<String>>,
    pub(super) workloads: Option<Vec<usize>>,
    pub(crate) pools: PoolSetId,
    pub(crate) each: Option<Each>,
    pub(crate) borrow: bool,
    pub(crate) exempt_qos: Vec<String>,
    pub(crate) exempt_partitions: Vec<String>,
}

/// A list of names that picks some jobs out, and so cannot be empty.
pub(super) fn names(given: &Option<OneOrMore<Name>>, key: &str) -> Result<Option<Vec<String>>> {
    match given.as_ref().map(OneOrMore::all) {
        Some([]) => Err(Error::input("names nobody").with_help("name some, or leave it out").at_key(key)),
        names => Ok(names.map(|names| names.iter().map(|name| name.0.clone()).collect())),
    }
}

impl QuotaSettings {
    pub(super) fn check(&self, name: &str, layout: &mut Layout, workloads: &[Workload]) -> Result<Quota> {
        let count = |count: Option<u32>| count.map_or(Cap::NONE, u64::from);
        let resources = Resources {
            cpus: self.cpus.unwrap_or(Cpus(Cap::NONE)),
            memory: self.memory.unwrap_or(Bytes::UNLIMITED),
            gpus: self.gpus.unwrap_or(Gpus(Cap::NONE)),
        };
        if self.jobs.or(self.tasks).is_none() && (self.cpus, self.memory, self.gpus) == (None, None, None) {
            return Err(Error::input("caps nothing").with_help("give `jobs`, `tasks`, `cpus`, `memory` or `gpus`"));
        }
        let known = || workloads.iter().map(|workload| workload.name.as_str());
        let find = |name: &String| {
            let unknown =
                || Error::input(format!("there is no workload `{name}`")).with_help(suggestion(name, known()));
            known().position(|known| known == name).ok_or_else(unknown)
        };
        let own = self.workloads.as_ref().map(|names| names.all().iter().map(find).collect());
        let why = "cannot stand beside `borrow`, which lets every job go over the quota: remove one of them";
        require(self.exempt.is_none() || self.borrow != Some(true), "exempt", why)?;
        let exempt = self.exempt.clone().unwrap_or_default();
        Ok(Quota {
            name: name.to_owned(),
            cap: Cap { jobs: count(self.jobs), tasks: count(self.tasks), resources },
            users: names(&self.users, "users")?,
            accounts: names(&self.accounts, "accounts")?,
            qos: names(&self.qos, "qos")?,
            partitions: names(&self.partitions, "partitions")?,
            workloads: own.transpose().at_key("workloads")?,
            pools: layout.named_set(self.pools.as_ref().map(OneOrMore::all)).at_key("pools")?,
            each: self.each,
            borrow: self.borrow == Some(true),
            exempt_qos: names(&exempt.qos, "qos").at_key("exempt")?.unwrap_or_default(),
            exempt_partitions: names(&exempt.partitions, "partitions").at_key("exempt")?.unwrap_or_default(),
        })
    }
}
