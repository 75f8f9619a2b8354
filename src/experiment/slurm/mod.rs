//! Runs the shards of any command as a Slurm job array, and submits again those that fail.

mod client;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use self::client::SlurmJob;
use crate::error::{Error, Result};
use crate::results::shard::{self, Shard};
use crate::store::{Claim, Folder, hash_bytes, write_whole};

/// The subfolder of the shards, their logs and the batch script.
pub(super) const FOLDER: &str = "slurm";
const SCRIPT: &str = "job.sh";
/// Names the array while it is in the queue, so that a command which is started again waits for it.
const SUBMITTED: &str = "submitted";
const SHARD_COUNT: &str = "shard-count";
const DEFAULT_SHARDS: u64 = 100;
const SUBMISSIONS: u32 = 3;
const BAD_INPUT: i32 = 2;

/// What a waiting user is told.
pub(crate) enum News<'a> {
    Submitted { job: &'a str, shards: usize, again: bool },
    Retrying { complaint: &'a str },
    Rejoined { job: &'a str },
    Progress { done: u64, shards: u64, running: usize, pending_for: Option<&'a str> },
}

pub(crate) struct JobArray {
    /// The program and its arguments up to the place of a shard's `I/N`, and those after it.
    pub(crate) command: (Vec<OsString>, Vec<OsString>),
    /// `None` keeps the count of an earlier submission, or else chooses one.
    pub(crate) shards: Option<u64>,
    /// More shards than this would have nothing to do.
    pub(crate) runs: u64,
    pub(crate) sbatch_options: Vec<String>,
    /// Whether the folder of a shard that once ended well can still be merged.
    pub(crate) is_sound: fn(&Path) -> bool,
}

/// Where the command must write a shard of the results in `out`.
pub(crate) fn shard_folder(out: &Path, shard: Shard) -> PathBuf {
    out.join(FOLDER).join(format!("shard-{}-of-{}", shard.index, shard.count))
}

impl JobArray {
    /// Holds `out` until every shard has ended well, and gives their folders, to be merged into it.
    pub(crate) fn run(&self, out: &Path, claim: &Claim, overwrite: bool, tell: &dyn Fn(News)) -> Result<Vec<PathBuf>> {
        let most_tasks = client::most_array_tasks()?;
        let folder = Folder::claim(out, claim, overwrite)?;
        let home = folder.subfolder(FOLDER)?;
        let home = std::path::absolute(&home).map_err(|cause| Error::writing(&home, &cause))?;
        let earlier = fs::read_to_string(home.join(SHARD_COUNT)).ok().and_then(|text| text.parse().ok());
        let count = self.shards.or(earlier).unwrap_or(DEFAULT_SHARDS).clamp(1, self.runs.max(1));
        write_whole(&home.join(SHARD_COUNT), count.to_string())?;
        let shards = Shards { stamp: hash_bytes(json!(claim.details).to_string()), home, count };
        if let Some(job) = fs::read_to_string(shards.home.join(SUBMITTED)).ok().and_then(|text| SlurmJob::parse(&text))
        {
            tell(News::Rejoined { job: &job.number });
            shards.wait_for(&job, tell)?;
        }
        for index in 1..=count {
            if shards.status(index) == Some(0) && !(self.is_sound)(&shard_folder(out, Shard { index, count })) {
                let file = shards.status_file(index);
                fs::remove_file(&file).map_err(|cause| Error::writing(&file, &cause))?;
            }
        }
        for submission in 0..SUBMISSIONS {
            let left = shards.left();
            if left.is_empty() || (submission > 0 && left.iter().any(|shard| shards.status(*shard) == Some(BAD_INPUT)))
            {
                break;
            }
            let tasks = left.len().min(most_tasks);
            write_whole(&shards.home.join(SCRIPT), self.script(&shards, &left, tasks.max(1))?)?;
            let retrying = |complaint: &str| tell(News::Retrying { complaint });
            let job = client::submit(&shards.home.join(SCRIPT), tasks, &self.sbatch_options, &retrying)?;
            write_whole(&shards.home.join(SUBMITTED), job.to_string())?;
            tell(News::Submitted { job: &job.number, shards: left.len(), again: submission > 0 });
            shards.wait_for(&job, tell)?;
        }
        shards.refuse_failures()?;
        Ok((1..=count).map(|index| shard_folder(out, Shard { index, count })).collect())
    }

    /// Where there are more shards than an array may have tasks, each task runs several in turn.
    fn script(&self, shards: &Shards, left: &[u64], tasks: usize) -> Result<String> {
        let here = std::env::current_dir().map_err(|cause| Error::reading(Path::new("."), &cause))?;
        let [here, home] = [here, shards.home.clone()].map(|path| quoted(&[path.into()]));
        let (here, home, before, after) = (here?, home?, quoted(&self.command.0)?, quoted(&self.command.1)?);
        let Shards { stamp, count, .. } = shards;
        let shares = (0..tasks).map(|task| {
            let share = Vec::from_iter(left[task..].iter().step_by(tasks).map(u64::to_string));
            format!("{task}) shards='{}' ;;\n", share.join(" "))
        });
        let shares = String::from_iter(shares);
        Ok(format!(
            r#"#!/bin/sh
case "${{SLURM_ARRAY_TASK_ID:-0}}" in
{shares}esac
cd {here} || exit 1
export RAYON_NUM_THREADS="${{SLURM_CPUS_PER_TASK:-${{SLURM_CPUS_ON_NODE:-1}}}}"
failed=0
for shard in $shards; do
    {before} "$shard/{count}" {after} > {home}/"$shard.log" 2>&1
    status=$?
    echo "{stamp} $status" > {home}/"$shard-of-{count}.status"
    [ "$status" = 0 ] || failed=1
done
exit "$failed"
"#
        ))
    }
}

fn quoted(words: &[OsString]) -> Result<String> {
    let texts: Option<Vec<&str>> = words.iter().map(|word| word.to_str()).collect();
    let line = texts.and_then(|texts| shlex::try_join(texts).ok());
    line.ok_or_else(|| Error::input("a path or an argument is not UTF-8, so no batch script can hold it"))
}

/// The shards, as seen through the files that the script leaves. No accounting database is asked.
struct Shards {
    home: PathBuf,
    count: u64,
    /// Tells this work's statuses from those of, say, fewer replications.
    stamp: String,
}

impl Shards {
    fn status_file(&self, shard: u64) -> PathBuf {
        self.home.join(format!("{shard}-of-{}.status", self.count))
    }

    fn status(&self, shard: u64) -> Option<i32> {
        let text = fs::read_to_string(self.status_file(shard)).ok()?;
        text.strip_prefix(&self.stamp)?.trim().parse().ok()
    }

    fn left(&self) -> Vec<u64> {
        (1..=self.count).filter(|shard| self.status(*shard) != Some(0)).collect()
    }

    /// Asks less and less often, to spare the controller.
    fn wait_for(&self, job: &SlurmJob, tell: &dyn Fn(News)) -> Result<()> {
        let mut pause = Duration::from_millis(100);
        loop {
            let queued = client::queued(job)?;
            let (done, pending_for) = (self.count - self.left().len() as u64, queued.pending_for.as_deref());
            tell(News::Progress { done, shards: self.count, running: queued.running, pending_for });
            if queued.running == 0 && pending_for.is_none() {
                let file = self.home.join(SUBMITTED);
                return fs::remove_file(&file).map_err(|cause| Error::writing(&file, &cause));
            }
            std::thread::sleep(pause);
            pause = pause.mul_f64(1.2).min(Duration::from_secs(20));
        }
    }

    fn refuse_failures(&self) -> Result<()> {
        let left = self.left();
        let refused = left.iter().find(|shard| self.status(**shard) == Some(BAD_INPUT));
        let Some(example) = refused.or(left.first()) else { return Ok(()) };
        let log = fs::read_to_string(self.home.join(format!("{example}.log"))).unwrap_or_default();
        let why = match log.find("error: ") {
            Some(start) => format!("shard {example} said: {}", log[start..].trim_end()),
            None => format!("shard {example} was killed or never started, perhaps for its time or memory limit"),
        };
        let message = format!("{} failed", shard::named(left.iter().copied(), left.len() as u64, self.count));
        let error = if refused.is_some() { Error::input(message) } else { Error::system(message) };
        Err(error.noting(why).with_help(format!(
            "the logs are in {}; the same command submits only these shards again, and --sbatch can ask for more",
            self.home.display()
        )))
    }
}
