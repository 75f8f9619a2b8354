//! `import`: from a scheduler's log to a table of jobs, a scenario that replays it, and a report.

mod cluster;
mod fit;
mod imported;
mod jobs_table;
mod page;
mod scenario;
mod usage;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use self::cluster::Cluster;
use self::fit::FittedWorkload;
pub(crate) use self::imported::Imported;
use self::jobs_table::JOBS;
use crate::error::Result;
use crate::formats::{LogOptions, read_log, read_sinfo};
use crate::store::{Claim, Folder, hash_bytes, hash_file};
use crate::units::Quantity;

pub(crate) const REPLAY: &str = "scenario.toml";
pub(crate) const FITTED: &str = "fitted.toml";
const SUMMARY_VERSION: u32 = 1;

pub(crate) struct Request {
    pub(crate) logs: Vec<PathBuf>,
    pub(crate) options: LogOptions,
    /// The output of `sinfo -N`.
    pub(crate) nodes: Option<PathBuf>,
    pub(crate) fit: bool,
    pub(crate) out: PathBuf,
    pub(crate) overwrite: bool,
}

pub(crate) fn import(request: &Request) -> Result<Imported> {
    let nodes = request.nodes.as_deref().map(read_sinfo).transpose()?;
    let mut log = read_log(&request.logs, &request.options)?;
    let mut warnings: Vec<String> = log.warning().into_iter().collect();
    cluster::name_missing_partitions(&mut log);
    let cluster = Cluster::of(&log, nodes.as_deref(), &mut warnings);
    let fitted = if request.fit { fit::workloads(&log, &cluster, &mut warnings)? } else { Vec::new() };
    let mut imported = Imported {
        cpu_hours: log.jobs.iter().map(usage::cpu_hours).sum(),
        users: log.jobs.iter().filter_map(|job| job.user.as_deref()).collect::<BTreeSet<_>>().len(),
        span: usage::span(&log.jobs),
        log,
        cluster,
        fitted,
        warnings,
    };
    write(request, &mut imported)?;
    Ok(imported)
}

fn write(request: &Request, imported: &mut Imported) -> Result<()> {
    let summary = summary(imported);
    let folder = Folder::claim(&request.out, &claim(request, &summary)?, request.overwrite)?;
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

fn claim(request: &Request, summary: &Value) -> Result<Claim> {
    // A pipe cannot be read again, so there the summary alone tells one log from another.
    let hash = |path: &Path| path.is_file().then(|| hash_file(path)).transpose();
    let paths = || request.logs.iter().chain(&request.nodes);
    let hashes = paths().map(|path| hash(path)).collect::<Result<Vec<_>>>()?;
    let settings = json!([hashes, request.options.columns, summary["format"], summary["rows"], summary["cpu_hours"]]);
    let inputs = paths().zip(hashes).map(|(path, hash)| (path.display().to_string(), json!(hash)));
    let details = Map::from_iter([("inputs".to_owned(), Value::Object(inputs.collect()))]);
    Ok(Claim { command: "import", fingerprint: hash_bytes(settings.to_string()), details })
}

/// The content of `import.json`.
fn summary(imported: &Imported) -> Value {
    let Imported { log, cluster, .. } = imported;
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
    json!({
        "version": SUMMARY_VERSION,
        "format": log.format,
        "rows": log.tally.rows(),
        "jobs": log.jobs.len(),
        "cpu_hours": imported.cpu_hours,
        "skipped": skipped,
        "first_skipped_line": first_lines,
        "start": log.start.map(|start| start.to_string()),
        "span_s": imported.span.as_secs_f64(),
        "users": imported.users,
        "pools": pools.collect::<Vec<_>>(),
        "fits": imported.fitted.iter().map(FittedWorkload::summary).collect::<Vec<_>>(),
    })
}
