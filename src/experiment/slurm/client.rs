//! Slurm's own commands: `scontrol`, `sbatch` and `squeue`.

use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::error::{Error, Result};

/// Slurm's default, for a site that does not show its own.
const DEFAULT_MAX_ARRAY_SIZE: usize = 1001;
/// A controller that is busy or restarting is asked again after 1, 2, 4, ... seconds.
const RETRIES: u32 = 8;
/// Fewer, since the user is still watching and nothing has been done yet.
const SUBMISSION_RETRIES: u32 = 5;
/// What `sbatch` says, in lower case, when the fault is the controller's or the network's and not the job's.
const PASSING_FAILURES: [&str; 9] = [
    "timed out",
    "unable to contact slurm controller",
    "temporarily",
    "try again",
    "zero bytes were transmitted",
    "connection",
    "communication",
    "transport endpoint",
    "standby mode",
];

pub(super) struct SlurmJob {
    pub(super) number: String,
    cluster: Option<String>,
}

impl SlurmJob {
    /// Reads what `sbatch --parsable` prints, after any banner of the site's.
    pub(super) fn parse(text: &str) -> Option<Self> {
        text.lines().rev().map(str::trim).find_map(|line| {
            let (number, cluster) = line.split_once(';').map_or((line, None), |(number, name)| (number, Some(name)));
            number.parse::<u64>().ok().map(|_| Self { number: number.to_owned(), cluster: cluster.map(str::to_owned) })
        })
    }
}

impl fmt::Display for SlurmJob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.number)?;
        self.cluster.iter().try_for_each(|cluster| write!(f, ";{cluster}"))
    }
}

/// What a command printed if it succeeded, and else its complaint.
fn ask(command: &mut Command) -> Result<Result<String, String>> {
    let output = command.stdin(Stdio::null()).output().map_err(|cause| {
        Error::input(format!("cannot run `{}`: {cause}", command.get_program().display()))
            .with_help("`--executor slurm` needs a login node, with Slurm's commands on the PATH")
    })?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

/// 0 where arrays are turned off.
pub(super) fn most_array_tasks() -> Result<usize> {
    Ok(array_limit(&ask(Command::new("scontrol").args(["show", "config"]))?.unwrap_or_default()))
}

fn array_limit(config: &str) -> usize {
    let number_after = |key: &str| {
        let rest = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let size = number_after("MaxArraySize").unwrap_or(DEFAULT_MAX_ARRAY_SIZE);
    number_after("max_array_tasks").map_or(size, |tasks| tasks.min(size))
}

/// The user's options come after our defaults, which they may change, and before what must stay.
/// `retrying` hears of each passing failure.
pub(super) fn submit(script: &Path, tasks: usize, options: &[String], retrying: &dyn Fn(&str)) -> Result<SlurmJob> {
    let mut sbatch = Command::new("sbatch");
    sbatch.arg("--job-name=stratosim").arg("--chdir").arg(script.with_file_name(""));
    sbatch.args(options).arg("--parsable");
    sbatch.args(tasks.checked_sub(1).map(|last| format!("--array=0-{last}"))).arg(script);
    let mut retries = 0;
    loop {
        let complaint = match ask(&mut sbatch)? {
            Ok(printed) => {
                let job = SlurmJob::parse(&printed).or_else(|| queued_with(script));
                return job.ok_or_else(|| Error::system(format!("`sbatch` gave no job number, but: {printed}")));
            }
            Err(complaint) => complaint,
        };
        if !PASSING_FAILURES.iter().any(|words| complaint.to_lowercase().contains(words)) {
            return Err(Error::input(format!("Slurm refused the job: {complaint}"))
                .with_help("check --sbatch; where the number of jobs is limited, lower --shards"));
        }
        if retries < SUBMISSION_RETRIES {
            retrying(&complaint);
            std::thread::sleep(Duration::from_secs(1 << retries));
        }
        // A controller that was too slow to answer may have taken the job all the same.
        if let Some(job) = queued_with(script) {
            return Ok(job);
        }
        if retries == SUBMISSION_RETRIES {
            return Err(Error::system(format!("`sbatch` keeps failing: {complaint}"))
                .with_help("give the same command again when Slurm's controller answers"));
        }
        retries += 1;
    }
}

fn squeue(format: &str) -> Command {
    let mut squeue = Command::new("squeue");
    squeue.arg("--noheader").arg(format!("--format={format}"));
    // A user's standing filters would hide the job, which would then be taken for ended.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("SQUEUE_")) {
        squeue.env_remove(name);
    }
    squeue
}

/// The user's job that runs `script`, if the queue shows one.
fn queued_with(script: &Path) -> Option<SlurmJob> {
    let listing = ask(squeue("%F|%o").arg("--me")).ok()?.ok()?;
    let mut jobs = listing.lines().filter_map(|line| line.split_once('|'));
    SlurmJob::parse(jobs.find(|(_, command)| Path::new(command.trim()) == script)?.0)
}

/// The tasks of an array that have not ended.
#[derive(Default)]
pub(super) struct Queued {
    pub(super) running: usize,
    /// Slurm's reason, if any task is pending.
    pub(super) pending_for: Option<String>,
}

pub(super) fn queued(job: &SlurmJob) -> Result<Queued> {
    let mut squeue = squeue("%T|%r");
    squeue.arg(format!("--jobs={}", job.number));
    squeue.args(job.cluster.iter().map(|cluster| format!("--clusters={cluster}")));
    let mut retries = 0;
    let listing = loop {
        match ask(&mut squeue)? {
            Ok(listing) => break listing,
            Err(complaint) if complaint.contains("Invalid job id") => return Ok(Queued::default()),
            Err(complaint) if retries == RETRIES => {
                return Err(Error::system(format!("`squeue` keeps failing: {complaint}"))
                    .with_help(format!("job {} goes on; the same command waits for it again", job.number)));
            }
            Err(_) => std::thread::sleep(Duration::from_secs(1 << retries)),
        }
        retries += 1;
    };
    let mut queued = Queued::default();
    for (state, reason) in listing.lines().filter_map(|line| line.split_once('|')) {
        match state.trim() {
            "PENDING" => queued.pending_for = Some(reason.to_owned()),
            _ => queued.running += 1,
        }
    }
    Ok(queued)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_two_limits_on_an_array_holds() {
        assert_eq!(array_limit("MaxArraySize            = 40\nMaxJobCount = 9"), 40);
        assert_eq!(array_limit("MaxArraySize = 4000\nSchedulerParameters = defer,max_array_tasks=30,bf_continue"), 30);
        assert_eq!(array_limit(""), 1001);
    }
}
