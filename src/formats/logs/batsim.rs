//! Batsim's JSON workloads, as far as their profiles are plain delays.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::MachineGroup;
use super::builder::LogBuilder;
use super::fields::{amount, present, seconds, task_count};
use super::skip::Skip;
use crate::error::{Error, Result};
use crate::table::Text;
use crate::units::Cpus;
use crate::workload::trace::TraceJob;

#[derive(Deserialize)]
struct Workload {
    #[serde(default)]
    nb_res: Value,
    jobs: Vec<Job>,
    profiles: BTreeMap<String, Profile>,
}

/// Loosely typed, so that one bad job is counted rather than failing the file.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Job {
    id: Value,
    subtime: Value,
    walltime: Value,
    res: Value,
    profile: Value,
    user: Value,
}

#[derive(Deserialize)]
struct Profile {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    delay: Value,
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| amount(value.as_str()?))
}

fn name(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

/// JSON has no rows, so a job's place in the list stands for its line.
pub(super) fn read(text: Text, log: &mut LogBuilder) -> Result<()> {
    let workload: Workload = text.json("a Batsim workload")?;
    for (job, place) in workload.jobs.iter().zip(1..) {
        let profile = name(&job.profile).and_then(|name| workload.profiles.get_key_value(&name));
        if let Some((name, Profile { kind, .. })) =
            profile.filter(|(_, p)| !matches!(&*p.kind, "delay" | "DelayProfile"))
        {
            return Err(Error::input(format!(
                "the profile `{name}` has the type `{kind}`, whose time depends on a platform"
            ))
            .with_help("only `delay` and `DelayProfile` profiles can be replayed"));
        }
        match convert(job, profile.map(|(_, profile)| profile), log) {
            Ok(job) => log.keep(job),
            Err(Skip::Malformed(fault)) => {
                log.skip(place, Skip::Malformed(format!("job {place} of the list: {fault}")))?
            }
            Err(why) => log.skip(place, why)?,
        }
    }
    if let Some(count) = number(&workload.nb_res).filter(|count| *count >= 1.0) {
        log.set_machines([MachineGroup { count: count as u64, cpus: Some(Cpus::whole(1)), ..Default::default() }]);
    }
    Ok(())
}

fn convert(job: &Job, profile: Option<&Profile>, log: &mut LogBuilder) -> Result<TraceJob, Skip> {
    let time = |value| number(value).and_then(seconds);
    Ok(TraceJob {
        id: name(&job.id).map(Into::into),
        submit: present(time(&job.subtime), "valid `subtime`")?,
        runtime: present(time(&present(profile, "known `profile`")?.delay), "valid `delay`")?,
        tasks: Some(task_count(present(number(&job.res), "`res`")?)?),
        cpus: Some(Cpus::whole(1)),
        limit: time(&job.walltime).filter(|limit| !limit.is_zero()),
        user: name(&job.user).and_then(|user| log.name(&user)),
        ..TraceJob::default()
    })
}
