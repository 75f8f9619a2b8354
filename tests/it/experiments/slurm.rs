//! The Slurm executor against stand-ins for Slurm's commands. CI also runs it against the real ones.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{assert_as_if_run_plainly, with_sweep};
use crate::support::Sandbox;

/// Runs each task at once, but for one that the file `lose` names, which vanishes as on a node that died.
const SBATCH: &str = r#"
echo "$*" >> submissions
for word; do case $word in --array=0-*) last=${word#--array=0-} ;; esac; done
for task in $(seq 0 "$last"); do
    if [ "$task" = "$(cat lose)" ]; then : > lose; else SLURM_ARRAY_TASK_ID=$task sh "$word"; fi
done
echo "Welcome to the cluster"; echo 41
"#;

fn with_cluster() -> Sandbox {
    let sandbox = with_sweep();
    let gone = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1";
    for (name, body) in [("sbatch", SBATCH), ("squeue", gone), ("scontrol", "echo 'MaxArraySize = 3'")] {
        let name = format!("bin/{name}");
        sandbox.write(&name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(sandbox.path(&name), Permissions::from_mode(0o755)).unwrap();
    }
    sandbox.write("lose", "");
    sandbox
}

/// What it said on standard error.
#[track_caller]
fn submit(sandbox: &Sandbox, status: i32, arguments: &str) -> String {
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let output = sandbox.command(&format!("{arguments} --executor slurm")).env("PATH", path).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{said}");
    said
}

#[test]
fn only_the_shards_that_failed_are_submitted_again_and_the_bytes_are_the_same() {
    let sandbox = with_cluster();
    sandbox.write("lose", "1");
    let said = submit(&sandbox, 0, "run sweep.toml --shards 5 --out '$(touch x) y' --sbatch '-p short --time=5'");
    assert!(said.contains("Submitted 5 shards") && said.contains("2 shards failed"), "{said}");
    let submissions = sandbox.read("submissions");
    let [first, second] = Vec::from_iter(submissions.lines())[..] else { panic!("{submissions}") };
    assert!(first.contains("-p short --time=5") && first.contains("--array=0-2") && second.contains("--array=0-1"));
    assert_as_if_run_plainly(&sandbox, "$(touch x) y", "");
    assert!(!sandbox.path("x").exists());

    submit(&sandbox, 0, "run sweep.toml --out '$(touch x) y'");
    assert_eq!(sandbox.read("submissions"), submissions);
}

#[test]
fn what_would_be_refused_at_the_end_is_refused_before_anything_is_submitted() {
    let sandbox = with_cluster();
    sandbox.succeeds("run sweep.toml --seed 2 --out out");
    assert!(submit(&sandbox, 2, "run sweep.toml --out out").contains("--overwrite"));
    assert!(submit(&sandbox, 2, "run sweep.toml --sbatch=--array=1-9").contains("--shards"));
    assert!(submit(&sandbox, 2, "run sweep.toml --shard 1/2").contains("--shards"));
    sandbox.refuses("run sweep.toml --sbatch=--time=5", &["--executor slurm"]);
    assert!(!sandbox.path("submissions").exists());
}

#[test]
fn a_shard_that_was_damaged_after_it_ended_is_submitted_again() {
    let sandbox = with_cluster();
    submit(&sandbox, 0, "run sweep.toml --shards 2 --out out");
    super::damage::change_a_digit(&sandbox, "out/slurm/shard-1-of-2/parts/1-1.jobs", "finished");
    assert!(submit(&sandbox, 0, "run sweep.toml --out out").contains("Submitted 1 shard "));
    assert_as_if_run_plainly(&sandbox, "out", "");
}

/// Puts `lines` at the start of a stand-in.
fn begin_with(sandbox: &Sandbox, command: &str, lines: &str) {
    let name = format!("bin/{command}");
    sandbox.write(&name, sandbox.read(&name).replacen('\n', &format!("\n{lines}\n"), 1));
}

const TIME_OUT: &str = "echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1";

#[test]
fn a_passing_failure_of_sbatch_is_tried_again_but_a_refusal_is_not() {
    let sandbox = with_cluster();
    begin_with(&sandbox, "sbatch", &format!("[ -e tried ] || {{ : > tried; {TIME_OUT}; }}"));
    assert!(submit(&sandbox, 0, "run sweep.toml --shards 2 --out out").contains("asked again"));
    assert_as_if_run_plainly(&sandbox, "out", "");
    begin_with(&sandbox, "sbatch", "echo x >> refusals; echo 'sbatch: error: invalid partition specified' >&2; exit 1");
    assert!(submit(&sandbox, 2, "run sweep.toml --out other").contains("invalid partition"));
    assert_eq!(sandbox.read("refusals"), "x\n");
}

#[test]
fn a_job_that_was_taken_although_sbatch_timed_out_is_not_submitted_twice() {
    let sandbox = with_cluster();
    sandbox.write(
        "bin/sbatch",
        sandbox.read("bin/sbatch").replace("echo 41", &format!("echo $word > script; {TIME_OUT}")),
    );
    begin_with(
        &sandbox,
        "squeue",
        r#"case $* in *--me*) echo "7|/other/job.sh"; echo "41|$(cat script)"; exit ;; esac"#,
    );
    assert!(submit(&sandbox, 0, "run sweep.toml --shards 2 --out out").contains("as job 41"));
    assert_eq!(sandbox.read("submissions").lines().count(), 1);
}

#[test]
fn options_that_would_hide_the_job_s_number_never_reach_sbatch() {
    let sandbox = with_cluster();
    assert!(submit(&sandbox, 2, "run sweep.toml --sbatch=--test-only").contains("no job is submitted"));
    submit(&sandbox, 0, "run sweep.toml --shards 2 --sbatch='--quiet --time=5 -W'");
    assert!(sandbox.read("submissions").contains("/ --time=5 --parsable"));
}
