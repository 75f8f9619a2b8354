//! The scenarios that `import` writes, with comments for the person who will edit them.

use super::cluster::{Cluster, Workload};
use super::document::{Document, quoted};
use super::fit::{Fit, FittedWorkload};
use super::imported::Imported;
use super::jobs_table::JOBS;
use crate::formats::{LogFormat, NOMINAL_MEMORY};
use crate::report::count;
use crate::units::{Bytes, Quantity, Time};

impl Document {
    fn cluster(&mut self, cluster: &Cluster) {
        self.line(if let Some(twin) = &cluster.twin {
            twin.manager.trim_end()
        } else if cluster.is_batch {
            "\n[manager]\nkind = \"batch\"\n\n[manager.batch]\n\
             backfill = \"easy\"  # or \"none\", \"conservative\"\n\
             order = \"submit\"   # or \"shortest\", \"priority\", \"fair-share\""
        } else {
            "\n[manager]\nkind = \"monolithic\""
        });
        for pool in &cluster.pools {
            self.table("pool", &pool.name);
            self.comment(&pool.basis);
            self.line(format!("machines = {}\ncpus = {}", pool.machines, pool.size.cpus));
            self.line_if(pool.memory().map(|memory| format!("memory = \"{memory}\"")));
            self.line_if((pool.size.gpus.0 > 0).then(|| format!("gpus = {}", pool.size.gpus)));
            self.names("labels", &pool.features.labels);
            self.line_if((pool.features.devices > 0).then_some("gpu_sharing = \"device\""));
            self.line_if((pool.features.fill_order > 0).then(|| format!("fill_order = {}", pool.features.fill_order)));
            self.line_if(pool.features.exclusive.then_some("exclusive = true"));
        }
    }

    fn workload(&mut self, workload: &Workload) {
        self.table("workload", &workload.name);
        self.names("pools", &workload.pools);
    }

    fn fit(&mut self, key: &str, fit: &Fit) {
        self.line(format!("{key} = {}  # {}", fit.toml(), fit.quality()));
    }

    /// A constant, or the log's own values; nothing where they are all zero.
    fn values(&mut self, key: &str, values: &[f64], spelt: fn(f64) -> String) {
        match values {
            [.., 0.0] | [] => {}
            [first, .., last] if first != last => {
                let start = format!("{key} = {{ dist = \"empirical\", values = ");
                self.list(&start, values.iter().copied().map(spelt), " }");
            }
            [only, ..] => self.line(format!("{key} = {}", spelt(*only))),
        }
    }
}

pub(super) fn replay(imported: &Imported, source: &str) -> String {
    let Imported { log, cluster, .. } = imported;
    let mut toml = Document::default();
    let start =
        log.start.map(|start| format!(" Time 0 is {}.", start.strftime("%Y-%m-%d %H:%M:%S"))).unwrap_or_default();
    toml.comment(&format!("Replays the {} of {source} ({}).{start}", count(log.jobs.len(), "job"), log.format.title()));
    if matches!(log.format, LogFormat::Google | LogFormat::Alibaba2018)
        || log.format == LogFormat::Alibaba && log.machines.is_empty()
    {
        toml.comment(&format!(
            "Where the trace gives memory as a share of the largest machine's, 1 is {NOMINAL_MEMORY}."
        ));
    }
    toml.line("version = 1");
    if let Some(length) = imported.window.as_ref().and_then(|window| window.length) {
        toml.line(format!("duration = \"{length}s\"  # {}, up to --until", length.rounded()));
    }
    if let Some(twin) = &cluster.twin {
        toml.line("replications = 10  # a replay is one draw of the timers' phases and of the jobs' last second");
        toml.line("output.by = [\"user\", \"size\"]");
        if !twin.unmodelled.is_empty() {
            toml.line("\n# These settings of the site bear on scheduling, and are not modelled:");
            twin.unmodelled.iter().for_each(|line| toml.comment(&format!("  {line}")));
        }
    }
    toml.cluster(cluster);
    toml.line_if(cluster.twin.as_ref().map(|twin| twin.rules.trim_end()));
    for workload in &cluster.workloads {
        toml.workload(workload);
        toml.line(format!("trace = \"{JOBS}\""));
        toml.line_if(workload.partition.as_deref().map(|partition| format!("partition = {}", quoted(partition))));
        toml.line_if(cluster.twin.as_ref().map(|_| "apart = \"machine\"  # a job's tasks are its nodes"));
        toml.line("load = 1.0  # 1.2 brings the same jobs 20% faster");
    }
    if cluster.is_batch && cluster.twin.is_none() {
        toml.line("\n# To compare policies, and to see whose waits change:\n# [sweep]");
        toml.line(
            "# \"manager.batch.backfill\" = [\"none\", \"easy\", \"conservative\"]\n# [output]\n# by = [\"user\"]",
        );
    }
    toml.into_text()
}

pub(super) fn fitted(imported: &Imported, source: &str) -> String {
    let mut toml = Document::default();
    toml.comment(&format!(
        "Draws jobs like those of {source}. Each distribution keeps the log's mean; its distance is the largest \
         gap between its cumulative shares and the log's (Kolmogorov-Smirnov). Users, limits and bursts are not kept."
    ));
    let hours = (imported.replayed.span.max(Time::HOUR).to_f64() / 3600.0).ceil();
    toml.line(format!("version = 1\nduration = \"{hours}h\"\nreplications = 5"));
    toml.cluster(&imported.cluster);
    for fitted in &imported.fitted {
        let FittedWorkload { gap, runtime, profile, correlation, .. } = fitted;
        toml.workload(&imported.cluster.workloads[fitted.workload]);
        toml.fit("gap", &gap[0]);
        toml.fit("runtime", &runtime[0]);
        toml.line_if((*correlation > 0.0).then(|| format!("correlation = {correlation:.2}")));
        if let Some(profile) = profile {
            toml.list("profile = ", profile.iter().map(|factor| format!("{factor:.3}")), "");
        }
        toml.values("tasks", &fitted.tasks, |tasks| tasks.to_string());
        toml.values("cpus", &fitted.cpus, |cpus| cpus.to_string());
        toml.values("memory", &fitted.memory, |bytes| format!("\"{}\"", Bytes::from_f64(bytes)));
        toml.values("gpus", &fitted.gpus, |gpus| gpus.to_string());
    }
    toml.into_text()
}
