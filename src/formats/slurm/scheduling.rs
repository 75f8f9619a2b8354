//! The settings of the whole site. Their meanings and defaults are those of the manual of `slurm.conf`.

use super::keys::{BEARING, INERT, INERT_PARAMETERS, is_among};
use super::record::{Record, Setting};
use super::unmodelled::Unmodelled;
use super::values::{count, flag, items};
use crate::error::Result;
use crate::sharing::Mode;
use crate::units::Time;

const KNOWN_SELECTIONS: &str = "cr_cpu cr_core cr_socket cr_cpu_memory cr_core_memory cr_socket_memory \
    cr_core_default_dist_block cr_one_task_per_core";

/// What makes one job evict another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Preempts {
    Qos,
    Partition,
}

#[derive(Clone, Debug)]
pub(crate) struct Scheduling {
    /// Unless it schedules strictly in order.
    pub(crate) backfill_every: Option<Time>,
    pub(crate) backfill_depth: u32,
    pub(crate) backfill_depth_per_user: Option<u32>,
    pub(crate) backfill_window: Time,
    /// By our keys for them. All are 0 under `priority/basic`.
    pub(crate) weights: [(&'static str, u32); 5],
    pub(crate) max_age: Time,
    pub(crate) half_life: Time,
    pub(crate) priority_every: Time,
    pub(crate) favors_small: bool,
    pub(crate) preempts: Option<(Preempts, Mode)>,
    pub(crate) protect: Time,
    /// If not, a job that would be requeued is cancelled.
    pub(crate) requeues: bool,
    pub(crate) requeue_delay: Time,
    pub(super) schedules_memory: bool,
    pub(crate) gives_whole_nodes: bool,
    /// `None` if no file has the site's settings.
    pub(crate) enforces_limits: Option<bool>,
}

impl Scheduling {
    /// Whether a factor, by our key for it, counts in a job's priority.
    pub(crate) fn weighs(&self, factor: &str) -> bool {
        self.weights.iter().any(|(key, weight)| *key == factor && *weight > 0)
    }

    pub(crate) fn preempts_by(&self, kind: Preempts) -> bool {
        self.preempts.is_some_and(|(by, _)| by == kind)
    }
}

/// `SchedulerParameters`, as settings of their own.
fn parameters(record: &mut Record) -> Record {
    let mut parameters = Record::default();
    let Some(list) = record.given("schedulerparameters") else { return parameters };
    for item in items(list.value.trim_start_matches('=')) {
        let (key, value) = item.split_once('=').unwrap_or((item, "yes"));
        parameters.set(Setting { key: key.to_owned(), value: value.to_owned(), ..list.clone() });
    }
    parameters
}

/// A requeued job waits until its credential has expired, and a second more. The rest of `AuthInfo` may be secret.
fn requeue_delay(record: &mut Record, parameters: &mut Record) -> Result<Time> {
    let options = record.text("authinfo").unwrap_or_default();
    let expires = items(&options).find_map(|option| count(option.strip_prefix("cred_expire=")?));
    let seconds = parameters.whole_number("requeuedelay")?.or(expires).unwrap_or(120);
    Ok(Time::from_secs(seconds.into()) + Time::SECOND)
}

pub(super) fn scheduling(mut record: Record, unmodelled: &mut Unmodelled) -> Result<Scheduling> {
    let has_settings = !record.is_empty();
    record.take("clustername");
    let mut parameters = parameters(&mut record);
    let mut word = |key: &str| record.text(key).unwrap_or_default().to_lowercase();
    let (scheduler, priority, preempt_type) = (word("schedulertype"), word("prioritytype"), word("preempttype"));
    let (select, selected, flags, enforced) =
        (word("selecttype"), word("selecttypeparameters"), word("priorityflags"), word("accountingstorageenforce"));
    let is_multifactor = !priority.ends_with("basic");
    let mut weight = |key: &str| record.whole_number(key).map(|weight| weight.filter(|_| is_multifactor).unwrap_or(0));
    let weights = [
        ("age", weight("priorityweightage")?),
        ("size", weight("priorityweightjobsize")?),
        ("qos", weight("priorityweightqos")?),
        ("partition", weight("priorityweightpartition")?),
        ("fair_share", weight("priorityweightfairshare")?),
    ];
    if priority.is_empty() && weights.iter().any(|(_, weight)| *weight > 0) {
        unmodelled.add("PriorityType is not set: the weights are taken to count, as they do since Slurm 23.11", "");
    }
    if has_settings && select.is_empty() {
        unmodelled.add("SelectType is not set: jobs are taken to share nodes, as they do under cons_tres", "");
    }
    let gives_whole_nodes = select.ends_with("linear");
    for flag in items(&flags).filter(|flag| *flag != "fair_tree" && is_multifactor) {
        unmodelled.add(format!("PriorityFlags={}", flag.to_uppercase()), "");
    }
    for option in items(&selected).filter(|option| {
        // Where nodes are shared, counting only memory oversubscribes the CPUs.
        !(is_among(option, KNOWN_SELECTIONS) || (*option == "cr_memory" && gives_whole_nodes))
    }) {
        unmodelled.add(format!("SelectTypeParameters={}", option.to_uppercase()), "");
    }
    let preempts = match preempt_type.trim_start_matches("preempt/") {
        "qos" => Some(Preempts::Qos),
        "partition_prio" => Some(Preempts::Partition),
        "" | "none" => None,
        other => {
            unmodelled.add(format!("PreemptType={other}"), "");
            None
        }
    };
    let mode = record.eviction_mode("", unmodelled)?.filter(|mode| *mode != Mode::Off);
    let half_life = record.time("prioritydecayhalflife")?.unwrap_or(Time::DAY * 7);
    // -1 switches the backfill loop off.
    let is_off = parameters.has("bfinterval") && parameters.peek("bfinterval").is_none();
    let backfill_every = Time::from_secs(parameters.whole_number("bfinterval")?.unwrap_or(30).into());
    let scheduling = Scheduling {
        backfill_every: Some(backfill_every.max(Time::SECOND)).filter(|_| !is_off && !scheduler.ends_with("builtin")),
        backfill_depth: parameters.whole_number("bfmaxjobtest")?.unwrap_or(500).clamp(1, 1_000_000),
        backfill_depth_per_user: parameters.whole_number("bfmaxjobuser")?.filter(|most| *most > 0),
        backfill_window: parameters.time("bfwindow")?.unwrap_or(Time::DAY),
        max_age: record.time("prioritymaxage")?.unwrap_or(Time::DAY * 7).max(Time::SECOND),
        // With 0, use never fades.
        half_life: if half_life.is_zero() { Time::DAY * 36_500 } else { half_life },
        priority_every: record.time("prioritycalcperiod")?.unwrap_or(Time::MINUTE * 5).max(Time::SECOND),
        favors_small: record.read("priorityfavorsmall", flag, "YES or NO")? == Some(true),
        preempts: preempts.zip(mode),
        protect: record.time("preemptexempttime")?.unwrap_or_default(),
        requeues: record.read("jobrequeue", flag, "0 or 1")? != Some(false),
        requeue_delay: requeue_delay(&mut record, &mut parameters)?,
        // The default for shared nodes is CR_Core_Memory.
        schedules_memory: selected.contains("memory") || (selected.is_empty() && !gives_whole_nodes),
        gives_whole_nodes,
        enforces_limits: has_settings.then(|| items(&enforced).any(|word| ["limits", "safe", "all"].contains(&word))),
        weights,
    };
    parameters.leave("SchedulerParameters", unmodelled, |key, value| is_among(key, INERT_PARAMETERS) || value == "0");
    leave_the_rest(record, unmodelled);
    Ok(scheduling)
}

fn leave_the_rest(record: Record, unmodelled: &mut Unmodelled) {
    let is_off = |value: &str| {
        ["0", "0 sec", "0 min", "no"].contains(&value) || value.ends_with("/none") || value.ends_with("/default")
    };
    record.clone().leave("", unmodelled, |key, value| !is_among(key, BEARING) || is_off(value));
    // The value of a setting that is not known could be a secret.
    for key in
        record.keys().filter(|(key, _)| !is_among(key, INERT) && !is_among(key, BEARING)).map(|(_, written)| written)
    {
        unmodelled.add(format!("{key}, which is not a setting that Stratosim knows"), "");
    }
}
