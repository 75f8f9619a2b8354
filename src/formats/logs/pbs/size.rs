//! The size of a job: what it was allocated, or where the record does not say, what it asked for.

use indexmap::IndexMap;

use super::super::fields::amount;
use super::super::skip::Skip;
use super::attributes::{Attributes, size};

/// A job's resources in all, and in how many chunks or nodes.
#[derive(Default)]
pub(super) struct Size {
    pub(super) chunks: f64,
    pub(super) cpus: Option<f64>,
    pub(super) gpus: Option<f64>,
    pub(super) memory: Option<f64>,
    /// The most CPUs that it had on one host.
    pub(super) most_on_a_host: f64,
    pub(super) is_exclusive: bool,
}

/// `n1/0*8` of PBS, or `n1/0-3,6` of Torque.
fn host_and_cpus(entry: &str) -> Option<(&str, f64)> {
    let (host, slots) = entry.split_once('/')?;
    if let Some((_, cpus)) = slots.split_once('*') {
        return Some((host, amount(cpus)?));
    }
    let count = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(f64::from(last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?) + 1.0)
    };
    Some((host, slots.split(',').map(count).sum::<Option<f64>>()?))
}

fn is_exclusive(job: &Attributes<'_>) -> bool {
    let mut place = job.text("Resource_List.place").unwrap_or_default().split(':');
    let access = job.text("Resource_List.naccesspolicy").unwrap_or_default();
    place.any(|word| word == "excl" || word == "exclhost") || access.eq_ignore_ascii_case("singlejob")
}

impl Size {
    pub(super) fn of(job: &Attributes<'_>) -> Result<Self, Skip> {
        let mut own = Self { is_exclusive: is_exclusive(job), ..Self::requested(job)? };
        own.take_hosts(job);
        if let Some(vnodes) = job.text("exec_vnode") {
            own.take_vnodes(vnodes);
        }
        if let Some(gpus) = job.text("exec_gpus").filter(|gpus| gpus.contains('/')) {
            own.gpus = gpus.split('+').map(|entry| Some(host_and_cpus(entry)?.1)).sum::<Option<f64>>().or(own.gpus);
        }
        let cpus = own.cpus.unwrap_or(own.chunks);
        own.memory = own.memory.or(job.text("Resource_List.pmem").and_then(size).map(|each| each * cpus));
        own.most_on_a_host = own.most_on_a_host.max((cpus / own.chunks).ceil());
        Ok(own)
    }

    /// `exec_host` has an entry for each chunk under PBS, and for each processor or run of them under Torque.
    fn take_hosts(&mut self, job: &Attributes<'_>) {
        let entries =
            job.text("exec_host").and_then(|list| list.split('+').map(host_and_cpus).collect::<Option<Vec<_>>>());
        let Some(entries) = entries else { return };
        let mut hosts: IndexMap<&str, f64> = IndexMap::new();
        for (host, cpus) in &entries {
            *hosts.entry(host).or_default() += cpus;
        }
        let has_chunks = job.text("Resource_List.select").is_some();
        self.chunks = if has_chunks && !self.is_exclusive { entries.len() } else { hosts.len() } as f64;
        self.most_on_a_host = hosts.values().copied().fold(0.0, f64::max);
        // A job that asks for `ncpus` may have one slot for them all.
        let asked = if has_chunks { self.cpus } else { job.text("Resource_List.ncpus").and_then(amount) };
        self.cpus = Some(hosts.values().sum::<f64>().max(asked.unwrap_or(0.0)).max(self.chunks));
    }

    /// `(n1:ncpus=8:mem=4gb)+(n2[0]:ncpus=4+n2[1]:ncpus=4)`.
    fn take_vnodes(&mut self, vnodes: &str) {
        let total = |wanted: &str, read: fn(&str) -> Option<f64>| {
            let pairs = vnodes.split(['(', ')', '+', ':']).filter_map(|part| part.split_once('='));
            pairs.filter(|(key, _)| *key == wanted).filter_map(|(_, value)| read(value)).reduce(|a, b| a + b)
        };
        self.cpus = total("ncpus", amount).map(|cpus| cpus.max(self.chunks)).or(self.cpus);
        self.gpus = total("ngpus", amount).or(self.gpus);
        self.memory = total("mem", size).or(self.memory);
    }

    /// `2:ncpus=8:mem=4gb+1:ncpus=2`, `4:ppn=8:gpus=1` or `node1:ppn=2+node2`.
    fn parse(text: &str) -> Option<Self> {
        let mut request = Self::default();
        let mut plain_chunks = 0.0;
        for chunk in text.split('#').next()?.split('+') {
            let count = amount(chunk.split(':').next()?).unwrap_or(1.0);
            let mut has_cpus = false;
            for (key, value) in chunk.split(':').filter_map(|part| part.split_once('=')) {
                let (total, each) = match key {
                    "ncpus" | "ppn" => (&mut request.cpus, amount(value)?),
                    "ngpus" | "gpus" | "gpu" => (&mut request.gpus, amount(value)?),
                    "mem" => (&mut request.memory, size(value)?),
                    _ => continue,
                };
                *total.get_or_insert(0.0) += count * each;
                has_cpus |= matches!(key, "ncpus" | "ppn");
            }
            request.chunks += count;
            plain_chunks += if has_cpus { 0.0 } else { count };
        }
        request.cpus = request.cpus.map(|cpus| cpus + plain_chunks);
        Some(request)
    }

    fn requested(job: &Attributes<'_>) -> Result<Self, Skip> {
        let lists = ["Resource_List.select", "Resource_List.nodes", "Resource_List.nodect"];
        let list = lists.into_iter().find(|key| job.text(key).is_some());
        let mut request = list.map_or(Ok(None), |key| job.value(key, Self::parse))?.unwrap_or_default();
        let first = |keys: &[&str]| keys.iter().find_map(|key| amount(job.text(key)?).filter(|count| *count > 0.0));
        request.chunks = request.chunks.max(1.0);
        if request.cpus.is_none() && job.text("Resource_List.ncpus").is_none() {
            // Torque's `procs` may land on any nodes, and it adds `nodes=1` to such a request.
            request.chunks = request.chunks.max(first(&["Resource_List.procs"]).unwrap_or(1.0));
        }
        let cpus = request.cpus.or_else(|| first(&["Resource_List.ncpus", "resources_used.ncpus"]));
        let cpus = cpus.unwrap_or(request.chunks).max(request.chunks);
        request.cpus = Some(cpus);
        request.gpus =
            request.gpus.or_else(|| first(&["Resource_List.ngpus", "Resource_List.gpus", "Resource_List.gpu"]));
        request.memory = job.text("Resource_List.mem").and_then(size).or(request.memory);
        Ok(request)
    }
}
