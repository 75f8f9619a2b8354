//! All of a scenario's rules of sharing, checked, and what they say of one job.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::accounts::{self, Account, AccountSettings};
use super::classes::{Classifier, JobClass};
use super::partition::{self, Partition, PartitionSettings};
use super::preemption::{Basis, Mode, Preemption};
use super::qos::{self, Qos, QosSettings};
use super::quota::{Quota, QuotaSettings};
use super::reservation::{Reservation, ReservationSettings};
use crate::cluster::Layout;
use crate::error::{AtKey, Result};
use crate::units::{PoolSetId, Time};
use crate::workload::{Classify, JobSpec, Terms, Users, Workload};

/// The tables at the top of a scenario, from which errors are keyed.
#[derive(Clone, Copy)]
pub(crate) struct SharingSettings<'a> {
    pub(crate) quota: &'a IndexMap<String, QuotaSettings>,
    pub(crate) account: &'a IndexMap<String, AccountSettings>,
    pub(crate) qos: &'a IndexMap<String, QosSettings>,
    pub(crate) partition: &'a IndexMap<String, PartitionSettings>,
    pub(crate) reservation: &'a IndexMap<String, ReservationSettings>,
}

pub(crate) struct Sharing {
    /// The first is that of a job with no terms.
    pub(crate) classes: Vec<JobClass>,
    /// Those that are declared, and then those that only jobs name. So for `qos`.
    pub(crate) accounts: IndexMap<String, Account>,
    pub(crate) qos: IndexMap<String, Qos>,
    pub(crate) partitions: IndexMap<String, Partition>,
    pub(crate) quotas: Vec<Quota>,
    pub(crate) reservations: IndexMap<String, Reservation>,
    pub(crate) preemption: Option<Preemption>,
    /// The most that a victim can take to leave.
    pub(crate) longest_grace: Time,
    pub(crate) unknown_labels: BTreeSet<String>,
    /// Whether a log's jobs require labels, where no pool has any.
    pub(crate) ignores_logged_labels: bool,
}

impl SharingSettings<'_> {
    /// What the workloads are checked with.
    pub(crate) fn classifier<'l>(&self, layout: &'l mut Layout) -> Result<Classifier<'l>> {
        let mut classifier = Classifier {
            accounts: accounts::check(self.account).at_key("account")?,
            qos: qos::check(self.qos).at_key("qos")?,
            partitions: partition::check(self.partition, layout).at_key("partition")?,
            reservations: self.reservation.keys().cloned().collect(),
            classes: Vec::new(),
            known: Default::default(),
            unknown_labels: BTreeSet::new(),
            ignores_logged_labels: false,
            layout,
        };
        classifier.classify(PoolSetId::ALL, &Terms::default());
        Ok(classifier)
    }

    pub(crate) fn check(
        &self,
        classifier: Classifier<'_>,
        workloads: &[Workload],
        preemption: Option<Preemption>,
    ) -> Result<Sharing> {
        let Classifier { layout, accounts, qos, partitions, classes, unknown_labels, ignores_logged_labels, .. } =
            classifier;
        let quotas = self.quota.iter().map(|(name, quota)| quota.check(name, layout, workloads).at_key(name));
        let quotas = quotas.collect::<Result<_>>().at_key("quota")?;
        let reservations =
            self.reservation.iter().map(|(name, one)| Ok((name.clone(), one.check(layout).at_key(name)?)));
        let reservations = reservations.collect::<Result<_>>().at_key("reservation")?;
        let graces =
            classes.iter().filter_map(|class| class.treatment.grace).chain(preemption.map(|rules| rules.grace));
        let longest_grace = graces.max().unwrap_or_default();
        Ok(Sharing {
            classes,
            accounts,
            qos,
            partitions,
            quotas,
            reservations,
            preemption,
            longest_grace,
            unknown_labels,
            ignores_logged_labels,
        })
    }
}

impl Sharing {
    #[inline]
    pub(crate) fn class_of(&self, job: &JobSpec) -> &JobClass {
        &self.classes[job.class.0 as usize]
    }

    /// The name of the partition that a class is in, which may be the default.
    pub(crate) fn partition_name(&self, class: &JobClass) -> Option<&str> {
        Some(self.partitions.get_index(class.partition? as usize)?.0)
    }

    pub(crate) fn depth_of(&self, account: u32) -> usize {
        accounts::lineage(&self.accounts, Some(account)).count()
    }

    fn is_of_accounts(&self, class: &JobClass, names: &[String]) -> bool {
        let mut lineage = accounts::lineage(&self.accounts, class.account);
        lineage.any(|account| self.accounts.get_index(account as usize).is_some_and(|(name, _)| names.contains(name)))
    }

    /// Whether a job's tasks count against a quota, if they run on its pools.
    pub(crate) fn counts_against(&self, quota: &Quota, job: &JobSpec, users: &Users) -> bool {
        let class = self.class_of(job);
        let among =
            |names: &Option<Vec<String>>, name: Option<&str>| names.as_ref().is_none_or(|names| is_listed(names, name));
        among(&quota.users, job.user.map(|user| users.name(user)))
            && among(&quota.qos, class.terms.qos.as_deref())
            && among(&quota.partitions, self.partition_name(class))
            && quota.accounts.as_ref().is_none_or(|names| self.is_of_accounts(class, names))
            && quota.workloads.as_ref().is_none_or(|workloads| workloads.contains(&job.workload()))
    }

    /// Whether a quota that counts a job lets it start all the same.
    pub(crate) fn is_exempt(&self, quota: &Quota, job: &JobSpec) -> bool {
        let class = self.class_of(job);
        is_listed(&quota.exempt_qos, class.terms.qos.as_deref())
            || is_listed(&quota.exempt_partitions, self.partition_name(class))
    }

    pub(crate) fn may_use(&self, reservation: &Reservation, job: &JobSpec, users: &Users) -> bool {
        job.user.is_some_and(|user| reservation.users.iter().any(|listed| listed == users.name(user)))
            || self.is_of_accounts(self.class_of(job), &reservation.accounts)
    }

    /// The first time after `time` at which a reservation begins or ends.
    pub(crate) fn next_edge(&self, time: Time) -> Option<Time> {
        self.reservations.values().filter_map(|reservation| reservation.next_edge(time)).min()
    }

    /// A job can evict only those of a lower level, unless the ranks move.
    #[inline]
    pub(crate) fn level(&self, job: &JobSpec) -> i64 {
        match self.preemption.map(|preemption| preemption.by) {
            Some(Basis::Priority) => job.priority,
            Some(Basis::Partition) => self.class_of(job).tier.into(),
            Some(Basis::Qos) => self.class_of(job).qos.map_or(0, |qos| self.qos[qos as usize].level.into()),
            Some(Basis::Order) | None => 0,
        }
    }

    /// Whether a job may evict another that is of a lower level.
    pub(crate) fn may_evict(&self, job: &JobSpec, victim: &JobSpec) -> bool {
        let both = self.class_of(job).qos.zip(self.class_of(victim).qos);
        self.preemption.is_some_and(|preemption| preemption.by != Basis::Qos)
            || both.is_some_and(|(own, other)| self.qos[own as usize].preempts.contains(&other))
    }

    /// What becomes of a class's tasks when they are evicted.
    pub(crate) fn mode_of(&self, class: &JobClass) -> Mode {
        class.treatment.mode.or(self.preemption.map(|preemption| preemption.mode)).unwrap_or_default()
    }

    pub(crate) fn grace_of(&self, class: &JobClass) -> Time {
        class.treatment.grace.or(self.preemption.map(|preemption| preemption.grace)).unwrap_or_default()
    }
}

fn is_listed(names: &[String], name: Option<&str>) -> bool {
    names.iter().any(|listed| Some(listed.as_str()) == name)
}
