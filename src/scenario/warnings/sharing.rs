//! The warnings of a shared cluster: labels, quotas, orders and preemption that cannot do what they seem to.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{MOST_NAMED, Point};
use crate::error::{nearest, suggestion};
use crate::manager::{AgentOrder, ManagerKind};
use crate::sharing::{Basis, JobClass};
use crate::units::{Domain, Time};
use crate::workload::Workload;

impl Point<'_> {
    pub(super) fn sharing(&self) {
        self.unknown_labels();
        self.idle_agent_order();
        self.idle_preemption();
        self.idle_batch_tables();
        self.idle_racks();
        self.idle_keys_of_workloads();
        self.unknown_partitions();
        self.misspelt_tables();
        self.late_reservations();
        if !self.setup.sharing.quotas.is_empty() {
            self.idle_quotas();
        }
    }

    /// Those that some job is of.
    fn classes(&self) -> impl Iterator<Item = &JobClass> {
        let has_terms = self.setup.sharing.classes.len() > 1;
        let used = self.setup.workloads.iter().filter(|_| has_terms).flat_map(Workload::classes);
        BTreeSet::from_iter(used.map(|class| class.0 as usize)).into_iter().map(|at| &self.setup.sharing.classes[at])
    }

    fn unknown_labels(&self) {
        let (sharing, pools) = (&self.setup.sharing, self.setup.layout.pools.iter());
        let known = BTreeSet::from_iter(pools.flat_map(|pool| &pool.features.labels).map(String::as_str));
        for label in sharing.unknown_labels.iter().take(MOST_NAMED) {
            let fix = match known.is_empty() {
                true => "give a pool `labels`".to_owned(),
                false => suggestion(label, known.iter().copied()),
            };
            self.inputs.warn(format!("no pool has the label `{label}`, so it matches nothing: {fix}"));
        }
        if let Some(more) = sharing.unknown_labels.len().checked_sub(MOST_NAMED).filter(|more| *more > 0) {
            self.inputs.warn(format!("jobs name {more} more labels that no pool has"));
        }
        if sharing.ignores_logged_labels {
            let warning = "a log's jobs require labels such as GPU models, which count for nothing while no pool has any: \
                           give the pools `labels`, or `import` the log";
            self.inputs.warn(warning.to_owned());
        }
    }

    fn idle_agent_order(&self) {
        let policy = &self.setup.policy;
        if matches!(policy.order, AgentOrder::Submit) {
            return;
        }
        let warning = "`manager.order` ranks the jobs of agents, and this manager has none: remove it, or under batch \
                       write `manager.batch.order`";
        self.inputs.note_effect(policy.has_agents(), warning.to_owned());
        if policy.has_agents() && matches!(policy.order, AgentOrder::Priority) {
            let warning = "`order = \"priority\"` has no effect, since no two jobs differ in their `priority`: give them \
                           one each, or choose another order";
            self.inputs.note_effect(self.jobs_differ_in(|job| job.priority), warning.to_owned());
        }
    }

    fn idle_preemption(&self) {
        let (policy, sharing) = (&self.setup.policy, &self.setup.sharing);
        let borrows = sharing.quotas.iter().any(|quota| quota.borrow);
        if borrows {
            let warning =
                "nobody takes back what a quota has borrowed, since nothing is evicted: add `[manager.preemption]`";
            self.inputs.note_effect(policy.preemption.is_some(), warning.to_owned());
        }
        if sharing.qos.values().any(|qos| !qos.preempts.is_empty()) {
            let warning =
                "a QOS's `preempts` has no effect without `manager.preemption.by = \"qos\"`: remove it, or set that";
            self.inputs.note_effect(policy.preemption.is_some_and(|rules| rules.by == Basis::Qos), warning.to_owned());
        }
        // A scheduler of the user's evicts by rules of its own.
        let Some(rules) = policy.preemption.filter(|_| !policy.delegates() || policy.kind == ManagerKind::Sampling)
        else {
            return;
        };
        let (outranks, fix) = match rules.by {
            Basis::Order => return,
            Basis::Priority => (self.jobs_differ_in(|job| job.priority), "give some a higher `priority`, or set `by`"),
            Basis::Qos => (sharing.qos.values().any(|qos| qos.level > 0), "give a QOS `preempts`"),
            Basis::Partition => (
                sharing.classes.iter().any(|class| class.tier != sharing.classes[0].tier),
                "give a partition a higher `tier`",
            ),
        };
        let order: &[&str] = if policy.has_agents() { &["manager", "order"] } else { &["manager", "batch", "order"] };
        if rules.by == Basis::Priority && outranks && !policy.delegates() && self.written(order).is_none() {
            self.inputs.warn(format!(
                "jobs start by submission but are evicted by priority, so one may start only to be evicted: set `{} = \"priority\"`",
                order.join(".")
            ));
        }
        let warning = format!("`[manager.preemption]` has no effect, since no job outranks another: {fix}");
        self.inputs.note_effect(outranks || borrows, warning);
    }

    fn idle_batch_tables(&self) {
        let policy = &self.setup.policy;
        if policy.kind != ManagerKind::Batch {
            return;
        }
        for (key, word) in [("order", "multifactor"), ("backfill", "periodic")] {
            if self.written(&["manager", "batch", word]).is_some() {
                let warning = format!(
                    "`[manager.batch.{word}]` has no effect without `{key} = \"{word}\"`: remove it, or set that"
                );
                self.inputs.note_effect(self.batch_word(key) == Some(word), warning);
            }
        }
        if self.batch_word("order") == Some("multifactor")
            && self.written(&["manager", "batch", "multifactor"]).is_none()
        {
            let warning = "`order = \"multifactor\"` weighs nothing, so jobs go by submission: give \
                           `[manager.batch.multifactor]` an `age`, `size`, `qos`, `partition` or `fair_share`";
            self.inputs.warn(warning.to_owned());
        }
    }

    fn idle_racks(&self) {
        let goes_by_racks = |class: &JobClass| {
            [class.terms.within, class.terms.apart].contains(&Some(Domain::Rack)) || class.across_racks > 1.0
        };
        if self.setup.sharing.classes.iter().any(goes_by_racks) {
            let warning =
                "jobs go by racks, but no pool has a `rack`, so each pool is one: say how many machines a rack has";
            self.inputs.note_effect(self.pools().any(|pool| pool.features.rack.is_some()), warning.to_owned());
        }
    }

    fn idle_keys_of_workloads(&self) {
        let (policy, workloads) = (&self.setup.policy, &self.setup.workloads);
        if workloads.iter().any(|workload| workload.commit.is_some()) {
            let warning =
                "a workload's `commit` counts only under shared-state: remove it, or choose that `manager.kind`";
            let commits = matches!(policy.kind, ManagerKind::SharedState | ManagerKind::Switching);
            self.inputs.note_effect(commits, warning.to_owned());
        }
        if workloads.iter().any(|workload| self.written(&["workload", &workload.name, "weight"]).is_some()) {
            let warning =
                "a workload's `weight` counts only under `manager.order = \"dominant-share\"`: remove it, or set that";
            self.inputs
                .note_effect(policy.orders_by(|order| matches!(order, AgentOrder::DominantShare)), warning.to_owned());
        }
    }

    /// Only a log can name one, and a scenario with no partitions takes no notice of a log's.
    fn unknown_partitions(&self) {
        let sharing = &self.setup.sharing;
        if sharing.partitions.is_empty() {
            return;
        }
        let is_unknown = |class: &&JobClass| {
            class.terms.partition.as_deref().is_some_and(|name| !sharing.partitions.contains_key(name))
        };
        if let Some(class) = self.classes().find(is_unknown) {
            let name = class.terms.partition.as_deref().unwrap_or_default();
            let instead =
                sharing.partition_name(class).map_or("are in none".to_owned(), |default| format!("go to `{default}`"));
            self.inputs.warn(format!("there is no `[partition.{name}]`, so the log's jobs of it {instead}: add one"));
        }
    }

    /// A table that no job is of may be meant for the future, unless its name is a slip from one that jobs have.
    fn misspelt_tables(&self) {
        let sharing = &self.setup.sharing;
        let classes = Vec::from_iter(self.classes());
        let names =
            |name: fn(&JobClass) -> Option<&str>| BTreeSet::from_iter(classes.iter().filter_map(|class| name(class)));
        let kinds = [
            ("account", Vec::from_iter(sharing.accounts.keys()), names(|class| class.terms.account.as_deref())),
            ("qos", Vec::from_iter(sharing.qos.keys()), names(|class| class.terms.qos.as_deref())),
            ("partition", Vec::from_iter(sharing.partitions.keys()), names(|class| class.terms.partition.as_deref())),
        ];
        for (kind, known, used) in kinds {
            let Some(tables) = self.written(&[kind]) else { continue };
            for name in known.into_iter().filter(|name| !used.contains(name.as_str())) {
                // Two names of one file, such as a site's `gpu1` and `gpu2`, are both meant.
                let is_apart = |other: &&str| {
                    tables
                        .get(name)
                        .zip(tables.get(other))
                        .is_none_or(|(own, other)| !Arc::ptr_eq(&own.origin.source, &other.origin.source))
                };
                if let Some(meant) = nearest(name, used.iter().copied().filter(is_apart)) {
                    self.inputs
                        .warn(format!("no job is of `[{kind}.{name}]`, but some are of `{meant}`: spell them alike"));
                }
            }
        }
    }

    fn late_reservations(&self) {
        let Some(duration) = self.setup.duration else { return };
        for (name, reservation) in &self.setup.sharing.reservations {
            let warning = format!(
                "the run is over before the reservation `{name}` begins: lower its `from`, or raise `duration`"
            );
            self.inputs.note_effect(
                reservation.window_after(Time::ZERO).is_some_and(|window| window.start < duration),
                warning,
            );
        }
    }

    fn idle_quotas(&self) {
        let sharing = &self.setup.sharing;
        let users = BTreeSet::from_iter(self.setup.users.names());
        let accounts = BTreeSet::from_iter(sharing.accounts.keys().map(String::as_str));
        let qos = BTreeSet::from_iter(sharing.qos.keys().map(String::as_str));
        let partitions = BTreeSet::from_iter(sharing.partitions.keys().map(String::as_str));
        for quota in &sharing.quotas {
            let lists = [
                ("user", &quota.users, &users),
                ("account", &quota.accounts, &accounts),
                ("QOS", &quota.qos, &qos),
                ("partition", &quota.partitions, &partitions),
            ];
            for (kind, names, known) in lists {
                let Some(names) = names else { continue };
                let warning = format!(
                    "the quota `{}` caps nobody, since there is no {kind} `{}`: {}",
                    quota.name,
                    names[0],
                    suggestion(&names[0], known.iter().copied())
                );
                self.inputs.note_effect(names.iter().any(|name| known.contains(name.as_str())), warning);
            }
            for (kind, names, known) in
                [("QOS", &quota.exempt_qos, &qos), ("partition", &quota.exempt_partitions, &partitions)]
            {
                for name in names {
                    let help = suggestion(name, known.iter().copied());
                    let warning =
                        format!("the quota `{}` exempts the {kind} `{name}`, which there is not: {help}", quota.name);
                    self.inputs.note_effect(known.contains(name.as_str()), warning);
                }
            }
        }
    }
}
