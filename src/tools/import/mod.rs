//! `import`: from a scheduler's log to a table of jobs, a scenario that replays it, and a report.

mod cluster;
mod document;
mod fit;
mod imported;
mod jobs_table;
mod labels;
mod names;
mod page;
mod scenario;
mod twin;
mod usage;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use self::cluster::{Cluster, Pool};
use self::fit::FittedWorkload;
pub(crate) use self::imported::Imported;
use self::imported::Totals;
use self::jobs_table::JOBS;
use crate::error::Result;
use crate::formats::slurm::read_site;
use crate::formats::{Bound, JobLog, LogOptions, MachineGroup, Window, read_log, read_sinfo};
use crate::store::{Claim, Folder, hash_bytes};
use crate::table::{Reader, hash_input};
use crate::units::{Quantity, Time};
use crate::workload::trace::TraceJob;

pub(crate) const REPLAY: &str = "scenario.toml";
pub(crate) const FITTED: &str = "fitted.toml";
const SUMMARY_VERSION: u32 = 1;

pub(crate) struct Request {
    pub(crate) logs: Vec<PathBuf>,
    pub(crate) options: LogOptions,
    pub(crate) from: Option<Bound>,
    pub(crate) until: Option<Bound>,
    /// The output of `sinfo -N`.
    pub(crate) nodes: Option<PathBuf>,
    /// The files of a Slurm site, or folders of them.
    pub(crate) site: Vec<PathBuf>,
    pub(crate) fit: bool,
    pub(crate) out: PathBuf,
    pub(crate) overwrite: bool,
}

pub(crate) fn import(request: &Request) -> Result<Imported> {
    let nodes = request.nodes.as_deref().map(read_sinfo).transpose()?;
    let mut site = (!request.site.is_empty()).then(|| read_site(&request.site)).transpose()?;
    let mut log = read_log(&request.logs, &request.options)?;
    if let Some(site) = &mut site {
        twin::refuse_another_cluster(site, &log).map_err(|error| error.in_file(&request.logs[0]))?;
        log.join_runs();
        site.files.of_no_kind.retain(|file| !request.logs.contains(file));
        site.spell_users_as(&log.jobs.iter().filter_map(|job| job.user.as_deref()).collect());
    }
    if let Some(largest) = nodes.iter().flatten().filter_map(|group| group.cpus).max() {
        log.widen_exclusive_jobs(largest);
    }
    let whole = Totals::of(&log.jobs);
    let window = log.cut(request.from, request.until).map_err(|error| error.in_file(&request.logs[0]))?;
    let mut warnings: Vec<String> =
        log.warning().into_iter().chain(window.as_ref().and_then(Window::warning)).collect();
    let cluster = match &site {
        Some(site) => twin::cluster(site, &mut log, &mut warnings),
        None => described(&mut log, nodes.as_deref(), &mut warnings),
    };
    // The jobs that are older than the window have neither their own gaps nor their own lengths.
    let older = window.as_ref().map_or(0, |window| window.running_at_start + window.waiting_at_start);
    let fitted = if request.fit { fit::workloads(&log, older, &cluster, &mut warnings)? } else { Vec::new() };
    let replayed = if window.is_some() { Totals::of(&log.jobs) } else { whole };
    let mut imported = Imported { log, window, cluster, fitted, whole, replayed, warnings };
    write(request, &site.map(|site| site.files.read).unwrap_or_default(), &mut imported)?;
    Ok(imported)
}

/// The cluster as far as the log and the list of nodes tell it.
fn described(log: &mut JobLog, nodes: Option<&[MachineGroup]>, warnings: &mut Vec<String>) -> Cluster {
    cluster::name_missing_partitions(log);
    let mut cluster = Cluster::of(log, nodes, warnings);
    let may_use = |job: &TraceJob, pool: &Pool| match &job.pools {
        Some(own) => own.iter().any(|name| **name == pool.name),
        None => cluster
            .workloads
            .iter()
            .any(|workload| workload.has(job) && (workload.pools.is_empty() || workload.pools.contains(&pool.name))),
    };
    labels::reconcile(&mut cluster.pools, &mut log.jobs, may_use, false, warnings);
    cluster
}

fn write(request: &Request, site_files: &[PathBuf], imported: &mut Imported) -> Result<()> {
    let summary = summary(imported);
    let folder = Folder::claim(&request.out, &claim(request, site_files, &summary)?, request.overwrite)?;
    let names: Vec<_> = request.logs.iter().map(|log| log.file_name().unwrap_or_default().to_string_lossy()).collect();
    let source = match &names[..] {
        [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more files", rest.len()),
        _ => names.join(", "),
    };
    jobs_table::write(&imported.log, folder.create(JOBS)?)?;
    folder.write_json("import.json", &summary)?;
    page::page(imported, &source).write(&folder)?;
    let fitted = request.fit.then(|| (FITTED, scenario::fitted(imported, &source)));
    for (name, text) in [(REPLAY, scenario::replay(imported, &source))].into_iter().chain(fitted) {
        let path = folder.reserve(name)?;
        // Scenarios are there to be edited, and importing again must not undo that.
        if fs::read(&path).is_ok_and(|old| old != text.as_bytes()) {
            imported.warnings.push(format!("{} was edited, so it is kept; --overwrite replaces it", path.display()));
        } else {
            folder.write(name, text)?;
        }
    }
    Ok(())
}

fn claim(request: &Request, site_files: &[PathBuf], summary: &Value) -> Result<Claim> {
    // A pipe cannot be read again, so there the summary alone tells one log from another.
    let hash = |path: &Path| (path.is_file() || Reader::is_parquet(path)).then(|| hash_input(path)).transpose();
    let paths = || request.logs.iter().chain(&request.nodes).chain(site_files);
    let hashes = paths().map(|path| hash(path)).collect::<Result<Vec<_>>>()?;
    let mut settings = vec![json!(hashes), json!(request.options.columns)];
    settings.extend(["format", "rows", "cpu_hours"].map(|key| summary[key].clone()));
    if !request.options.map.is_empty() || !summary["window"].is_null() {
        settings.push(json!([request.options.map, summary["start"], summary["window"]]));
    }
    let inputs = paths().zip(hashes).map(|(path, hash)| (path.display().to_string(), json!(hash)));
    let details = Map::from_iter([("inputs".to_owned(), Value::Object(inputs.collect()))]);
    Ok(Claim { command: "import", fingerprint: hash_bytes(json!(settings).to_string()), details })
}

/// The content of `import.json`.
fn summary(imported: &Imported) -> Value {
    let Imported { log, cluster, whole, replayed, .. } = imported;
    let (mut skipped, mut first_lines) = (Map::new(), Map::new());
    for rows in &log.tally.skipped {
        skipped.insert(rows.reason.to_owned(), rows.count.into());
        first_lines.insert(rows.reason.to_owned(), rows.first_line.into());
    }
    let pools = cluster.pools.iter().map(|pool| {
        json!({
            "name": pool.name,
            "machines": pool.machines,
            "cpus": pool.size.cpus.to_f64(),
            "memory_mib": pool.memory().map(|memory| memory.as_mib()),
            "gpus": pool.size.gpus.to_f64(),
        })
    });
    let window = imported.window.as_ref().map(|window| {
        json!({
            "jobs": replayed.jobs,
            "cpu_hours": replayed.cpu_hours,
            "duration_s": window.length.map(Time::as_secs_f64),
            "running_at_start": window.running_at_start,
            "waiting_at_start": window.waiting_at_start,
            "ended_before": window.ended_before,
            "submitted_after": window.submitted_after,
        })
    });
    json!({
        "version": SUMMARY_VERSION,
        "format": log.format,
        "rows": log.tally.rows(),
        "jobs": whole.jobs,
        "cpu_hours": whole.cpu_hours,
        "joined_runs": log.tally.joined,
        "skipped": skipped,
        "first_skipped_line": first_lines,
        "start": log.start.map(|start| start.to_string()),
        "span_s": whole.span.as_secs_f64(),
        "users": whole.users,
        "pools": pools.collect::<Vec<_>>(),
        "fits": imported.fitted.iter().map(FittedWorkload::summary).collect::<Vec<_>>(),
        "still_running": log.still_running,
        "still_pending": log.still_pending,
        "window": window,
        "not_modelled": cluster.twin.as_ref().map(|twin| &twin.unmodelled),
    })
}
