//! The cluster that a log ran on: as its files describe it, or guessed from its jobs. It fits every job.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::names::TableNames;
use super::usage::{demand, peak, tasks};
use crate::cluster::Features;
use crate::formats::{JobLog, LogFormat, MachineGroup, NOMINAL_MEMORY};
use crate::report::{count, number, percent};
use crate::units::{Bytes, Cpus, Gpus, Resources};
use crate::workload::trace::TraceJob;

/// The name of the pool and of the workload, where a log has no partitions.
const ONLY_POOL: &str = "nodes";
pub(super) const ONLY_WORKLOAD: &str = "log";

/// A load that neither rounding nor a node that has since been removed is likely to explain.
const SURELY_OVERCOMMITTED: f64 = 1.25;

pub(crate) struct Cluster {
    pub(crate) pools: Vec<Pool>,
    pub(super) workloads: Vec<Workload>,
    /// Whether a job's tasks start together, as in an HPC queue.
    pub(super) is_batch: bool,
    pub(crate) twin: Option<Twin>,
}

/// What a Slurm site's files add to its nodes.
pub(crate) struct Twin {
    /// The TOML of `[manager]`, and of the partitions, QOS, accounts, quotas and reservations.
    pub(super) manager: String,
    pub(super) rules: String,
    pub(crate) unmodelled: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Pool {
    pub(super) name: String,
    pub(super) machines: u64,
    pub(super) size: Resources,
    pub(super) features: Features,
    /// Where the figures come from.
    pub(super) basis: String,
}

pub(super) struct Workload {
    pub(super) name: String,
    pub(super) partition: Option<Arc<str>>,
    /// Empty if it may use them all.
    pub(super) pools: Vec<String>,
}

impl Workload {
    pub(super) fn jobs<'a>(&self, all: &'a [TraceJob]) -> Vec<&'a TraceJob> {
        all.iter().filter(|job| self.has(job)).collect()
    }

    pub(super) fn has(&self, job: &TraceJob) -> bool {
        self.partition.is_none() || job.partition == self.partition
    }
}

/// PBS's queues and SWF's partitions share their machines as a rule, so they are split only where their sizes are known.
fn is_partitioned(log: &JobLog) -> bool {
    if log.machines.iter().any(|group| !group.partitions.is_empty()) {
        return true;
    }
    matches!(log.format, LogFormat::Sacct | LogFormat::Csv)
        && log.jobs.iter().any(|job| job.partition.is_some())
        // Jobs that name pools or each other must stay in one workload.
        && log.jobs.iter().all(|job| job.pools.is_none() && job.after.is_empty())
}

/// A workload takes the jobs of its partition, so a job with none would be left out.
pub(super) fn name_missing_partitions(log: &mut JobLog) {
    if is_partitioned(log) {
        let unnamed: Arc<str> = "unnamed".into();
        log.jobs.iter_mut().filter(|job| job.partition.is_none()).for_each(|job| job.partition = Some(unnamed.clone()));
    }
}

impl Cluster {
    pub(super) fn of(log: &JobLog, listed: Option<&[MachineGroup]>, warnings: &mut Vec<String>) -> Self {
        let is_batch = !matches!(
            log.format,
            LogFormat::Google | LogFormat::Alibaba | LogFormat::Alibaba2018 | LogFormat::Wfcommons
        );
        let mut cluster = Self { pools: Vec::new(), workloads: Vec::new(), is_batch, twin: None };
        let mut by_partition: BTreeMap<Option<Arc<str>>, Vec<&TraceJob>> = BTreeMap::new();
        let is_split = is_partitioned(log);
        for job in &log.jobs {
            by_partition.entry(job.partition.clone().filter(|_| is_split)).or_default().push(job);
        }
        let groups = listed.unwrap_or(&log.machines);
        let basis = if listed.is_some() { "As sinfo lists them." } else { "As the log's files describe them." };
        let serves = |group: &MachineGroup, partition: Option<&str>| {
            partition.is_none_or(|name| group.partitions.is_empty() || group.partitions.iter().any(|own| own == name))
        };
        for group in groups {
            let served = by_partition.iter().filter(|(partition, _)| serves(group, partition.as_deref()));
            let largest = largest_task(served.flat_map(|(_, jobs)| jobs.iter().copied()));
            let name = if group.partitions.is_empty() { ONLY_POOL.to_owned() } else { group.partitions.join("_") };
            cluster.add(&name, Pool::described(group, largest, basis));
        }
        if matches!(log.format, LogFormat::Sacct | LogFormat::Pbs) {
            warnings.extend(cluster.unseen_gpus(log));
            for (partition, jobs) in &by_partition {
                let own = cluster.pools.iter_mut().zip(groups).filter(|(_, group)| serves(group, partition.as_deref()));
                warnings.extend(drop_unscheduled_memory(own.map(|(pool, _)| pool).collect(), jobs));
            }
        }
        for (partition, jobs) in &by_partition {
            let described = cluster.pools.iter().zip(groups).filter(|(_, group)| serves(group, partition.as_deref()));
            let mut pools: Vec<String> = described.map(|(pool, _)| pool.name.clone()).collect();
            if pools.is_empty() {
                let name = partition.as_deref().unwrap_or(ONLY_POOL);
                warnings.extend(listed.map(|_| format!("--nodes lists no node of `{name}`, so its pool is a guess")));
                let hosts = log.hosts.get(partition.as_deref().unwrap_or("")).copied();
                let anywhere: Vec<&TraceJob> = jobs.iter().copied().filter(|job| job.pools.is_none()).collect();
                let pool = || Pool::published(log.format, &anywhere).unwrap_or_else(|| Pool::guessed(&anywhere, hosts));
                pools.extend((!anywhere.is_empty()).then(|| cluster.add(name, pool())));
            } else {
                cluster.make_room(jobs, &mut pools, warnings);
            }
            let taken = cluster.workloads.iter().map(|workload| &workload.name);
            let name = TableNames::beside(taken).fresh(partition.as_deref().unwrap_or(ONLY_WORKLOAD));
            let pools = if is_split { pools } else { Vec::new() };
            cluster.workloads.push(Workload { name, partition: partition.clone(), pools });
        }
        cluster.add_pools_that_jobs_name(log);
        if log.format == LogFormat::Alibaba {
            cluster
                .pools
                .iter_mut()
                .for_each(|pool| pool.features.devices = (pool.size.gpus.0 / Gpus::whole(1).0).min(64) as u8);
        }
        warnings.extend(cluster.overcommitment(log));
        cluster
    }

    fn unseen_gpus(&self, log: &JobLog) -> Option<String> {
        let is_unseen = log.format == LogFormat::Sacct
            && self.pools.iter().any(|pool| pool.size.gpus.0 > 0)
            && log.jobs.iter().all(|job| demand(job).gpus.0 == 0);
        let why = "some nodes have GPUs, but no job of the log has one, so none waits for a GPU in the replay. Export \
                   `AllocTRES`; Slurm records GPUs there only if `AccountingStorageTRES` lists gres/gpu";
        is_unseen.then(|| why.to_owned())
    }

    /// A cell that runs more than its machines hold, as Google's does, has waits in a replay that it never had.
    fn overcommitment(&self, log: &JobLog) -> Option<String> {
        if self.is_batch || log.jobs.iter().all(|job| job.recorded_wait.is_none()) {
            return None;
        }
        let jobs = Vec::from_iter(&log.jobs);
        let load = |amount: fn(Resources) -> u64| {
            let capacity: f64 = self.pools.iter().map(|pool| pool.machines as f64 * amount(pool.size) as f64).sum();
            peak(&jobs, amount) as f64 / capacity
        };
        let loads = [("CPUs", load(|of| of.cpus.0)), ("memory", load(|of| of.memory.0))];
        let (resource, load) = loads.into_iter().filter(|(_, load)| *load > 1.0).max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(format!(
            "the cluster was overcommitted: at the busiest moment its running tasks had asked for {} of its {resource}. \
             A replay sets aside all that is asked for, so it waits far longer unless you enlarge the pools' `cpus` and `memory`",
            percent(load)
        ))
    }

    fn add(&mut self, name: &str, pool: Pool) -> String {
        let name = TableNames::beside(self.pools.iter().map(|pool| &pool.name)).fresh(name);
        self.pools.push(Pool { name: name.clone(), ..pool });
        name
    }

    fn add_pools_that_jobs_name(&mut self, log: &JobLog) {
        let mut named: BTreeMap<&str, Vec<&TraceJob>> = BTreeMap::new();
        for job in &log.jobs {
            job.pools.iter().flat_map(|pools| pools.iter()).for_each(|pool| named.entry(pool).or_default().push(job));
        }
        named.retain(|name, _| self.pools.iter().all(|pool| pool.name != *name));
        let guessed = |(name, jobs): (&str, Vec<_>)| Pool { name: name.to_owned(), ..Pool::guessed(&jobs, None) };
        self.pools.extend(named.into_iter().map(guessed));
    }

    /// Adds machines for the jobs that ran although the described ones could never hold them.
    fn make_room(&mut self, jobs: &[&TraceJob], pools: &mut Vec<String>, warnings: &mut Vec<String>) {
        let mut own: Vec<&mut Pool> = self.pools.iter_mut().filter(|pool| pools.contains(&pool.name)).collect();
        let fits = |job: &TraceJob| {
            let slots = own.iter().map(|pool| pool.machines.saturating_mul(pool.size.slots(&demand(job)).into()));
            slots.fold(0, u64::saturating_add) >= if self.is_batch { tasks(job).into() } else { 1 }
        };
        let unfit: Vec<&TraceJob> = jobs.iter().copied().filter(|job| !fits(job)).collect();
        if unfit.is_empty() {
            return;
        }
        let problem = format!("{} ran that the described machines cannot hold", count(unfit.len(), "job"));
        if let [only] = &mut own[..]
            && unfit.iter().all(|job| only.size.covers(&demand(job)))
        {
            let listed = std::mem::replace(&mut only.machines, machines_for_widest(&unfit, only.size));
            only.basis += &format!(" There were {listed}, but {problem}.");
            warnings.push(format!("{problem}, so the pool `{}` has {}, not {listed}", only.name, only.machines));
        } else {
            let size = largest_task(unfit.iter().copied());
            let basis = format!("Added, because {problem}.");
            let name = self
                .add("oversize", Pool { machines: machines_for_widest(&unfit, size), size, basis, ..Pool::default() });
            warnings.push(format!("{problem}, so the scenario has a pool `{name}` for them"));
            pools.push(name);
        }
    }
}

/// Jobs that together asked for more memory than their nodes have, but not for more CPUs, were not placed by memory.
fn drop_unscheduled_memory(mut pools: Vec<&mut Pool>, jobs: &[&TraceJob]) -> Option<String> {
    if pools.is_empty() || pools.iter().any(|pool| pool.memory().is_none()) {
        return None;
    }
    let recorded: Vec<&TraceJob> = jobs.iter().copied().filter(|job| job.recorded_wait.is_some()).collect();
    let load = |amount: fn(Resources) -> u64| {
        peak(&recorded, amount) as f64
            / pools.iter().map(|pool| pool.machines as f64 * amount(pool.size) as f64).sum::<f64>()
    };
    let memory_load = load(|of| of.memory.0);
    if memory_load <= SURELY_OVERCOMMITTED || load(|of| of.cpus.0) > 1.0 {
        return None;
    }
    for pool in &mut pools {
        pool.basis += &format!(" Their {} of memory is left out, because it was not scheduled.", pool.size.memory);
        pool.size.memory = Bytes::UNLIMITED;
    }
    let names: Vec<&str> = pools.iter().map(|pool| &*pool.name).collect();
    Some(format!(
        "jobs that ran together had asked for {} of the memory of `{}`, so memory was not scheduled, and the scenario \
         has no limit to it",
        percent(memory_load),
        names.join("`, `")
    ))
}

/// The smallest machine that holds any one task, in whole CPUs, GPUs and MiB.
fn largest_task<'a>(jobs: impl Iterator<Item = &'a TraceJob>) -> Resources {
    let most = jobs.map(demand).fold(Resources::NONE, Resources::most);
    Resources {
        cpus: Cpus(most.cpus.0.max(1).next_multiple_of(Cpus::whole(1).0)),
        gpus: Gpus(most.gpus.0.next_multiple_of(Gpus::whole(1).0)),
        memory: if most.memory.0 == 0 { Bytes::UNLIMITED } else { Bytes(most.memory.0.next_multiple_of(Bytes::MIB.0)) },
    }
}

fn machines_for_widest(jobs: &[&TraceJob], size: Resources) -> u64 {
    jobs.iter().map(|job| tasks(job).div_ceil(size.slots(&demand(job)).max(1))).max().unwrap_or(1).into()
}

impl Pool {
    pub(super) fn memory(&self) -> Option<Bytes> {
        Some(self.size.memory).filter(|memory| *memory != Bytes::UNLIMITED)
    }

    /// Its name, and its machines' count, CPUs, memory and GPUs, for people.
    pub(crate) fn cells(&self) -> Vec<String> {
        let in_gib = |memory: Bytes| format!("{} GiB", number(memory.as_mib() / 1024.0));
        let memory = self.memory().map_or_else(|| "no limit".to_owned(), in_gib);
        vec![
            self.name.clone(),
            self.machines.to_string(),
            self.size.cpus.to_string(),
            memory,
            self.size.gpus.to_string(),
        ]
    }

    fn described(group: &MachineGroup, largest: Resources, basis: &str) -> Self {
        let size = Resources {
            cpus: group.cpus.unwrap_or(largest.cpus),
            memory: group.memory.unwrap_or(Bytes::UNLIMITED),
            gpus: group.gpus.unwrap_or(largest.gpus),
        };
        let guess =
            if group.cpus.is_none() { " Their size is not given, so it is that of the largest task." } else { "" };
        let features = Features { labels: group.labels.clone(), ..Features::default() };
        Self { name: String::new(), machines: group.count, size, features, basis: format!("{basis}{guess}") }
    }

    /// Alibaba's `batch_task`, its one table with no waits, does not say when an instance ran. A guess from
    /// the busiest moment would run them all at once.
    fn published(format: LogFormat, jobs: &[&TraceJob]) -> Option<Self> {
        let (machines, cpus) = if format == LogFormat::Alibaba2018 { (4034, 96) } else { (1313, 64) };
        let machine = Resources { cpus: Cpus::whole(cpus), memory: NOMINAL_MEMORY, gpus: Gpus(0) };
        let basis = "The cluster that Alibaba published with the trace. Each instance runs here for its whole task's \
                     time, which overstates the load.";
        (matches!(format, LogFormat::Alibaba | LogFormat::Alibaba2018)
            && jobs.iter().all(|job| job.recorded_wait.is_none()))
        .then(|| Self {
            name: String::new(),
            features: Features::default(),
            machines,
            size: machine.most(largest_task(jobs.iter().copied())),
            basis: basis.to_owned(),
        })
    }

    fn guessed(jobs: &[&TraceJob], hosts: Option<u64>) -> Self {
        let size = largest_task(jobs.iter().copied());
        let resources: [fn(Resources) -> u64; 3] = [|of| of.cpus.0, |of| of.memory.0, |of| of.gpus.0];
        let at_peak = |amount: fn(Resources) -> u64| {
            u64::try_from(peak(jobs, amount).div_ceil(amount(size).max(1).into())).unwrap_or(u64::MAX)
        };
        let needed = resources.into_iter().map(at_peak).max().unwrap_or(0).max(machines_for_widest(jobs, size));
        let moment = if jobs.iter().any(|job| job.recorded_wait.is_some()) {
            "the busiest recorded moment"
        } else {
            "the busiest moment, had no job waited (the log records no waits)"
        };
        let mut basis =
            format!("A guess. Each machine holds the largest task, and it takes {needed} to hold {moment}.");
        basis
            .extend(hosts.map(|hosts| {
                format!(" The jobs ran on {}; the larger count is taken.", count(hosts as usize, "host"))
            }));
        Self { machines: needed.max(hosts.unwrap_or(0)), size, basis, ..Self::default() }
    }
}
