//! What is stored is checked before it is trusted.

use std::fs;

use super::{assert_as_if_run_plainly, with_sweep};
use crate::support::Sandbox;

/// Changes the first digit after `from`, which leaves the file as readable as it was.
pub(super) fn change_a_digit(sandbox: &Sandbox, file: &str, from: &str) {
    let mut text = sandbox.read(file);
    let start = text.rfind(from).unwrap() + from.len();
    let at = start + text[start..].find(|c: char| c.is_ascii_digit()).unwrap();
    text.replace_range(at..=at, if &text[at..=at] == "7" { "8" } else { "7" });
    sandbox.write(file, text);
}

#[test]
fn a_damaged_part_or_figure_is_a_run_to_do_again() {
    let sandbox = with_sweep();
    sandbox.succeeds("run sweep.toml --out out");
    let written = || sandbox.path("out/parts/2-1.jobs").metadata().unwrap().modified().unwrap();
    let before = written();
    change_a_digit(&sandbox, "out/parts/1-1.jobs", "finished");
    change_a_digit(&sandbox, "out/runs.jsonl", "[\"all\",");
    sandbox.refuses("report out", &["runs.jsonl", "damaged", "11 of its 12"]);
    assert!(sandbox.succeeds("run sweep.toml --out out").stderr.contains("2 runs damaged"));
    assert_as_if_run_plainly(&sandbox, "out", "");
    assert_eq!(written(), before);
    assert!(!sandbox.succeeds("run sweep.toml --out out").stderr.contains("damaged"));

    // A metric's name in the first line, and the name of the last line's checksum.
    for (from, runs) in [("\"wait_p9", "12 runs damaged"), (",\"sha", "1 run damaged")] {
        change_a_digit(&sandbox, "out/runs.jsonl", from);
        assert!(sandbox.succeeds("run sweep.toml --out out").stderr.contains(runs), "{from}");
        assert_as_if_run_plainly(&sandbox, "out", "");
    }
}

#[test]
fn a_folder_with_no_checksums_is_taken_on_trust_and_gets_them() {
    let sandbox = with_sweep();
    sandbox.succeeds("run sweep.toml --out out");
    let unsealed = |line: &str| format!("{}}}\n", line.rsplit_once(",\"sha256\"").unwrap().0);
    sandbox.write("out/runs.jsonl", String::from_iter(sandbox.read("out/runs.jsonl").lines().map(unsealed)));
    let files = fs::read_dir(sandbox.path("out/parts")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|end| end == "sha256")).try_for_each(fs::remove_file).unwrap();
    let written = || sandbox.path("out/parts/1-1.jobs").metadata().unwrap().modified().unwrap();
    let before = written();
    sandbox.succeeds("report out");
    assert!(!sandbox.succeeds("run sweep.toml --out out").stderr.contains("damaged"));
    assert_eq!(written(), before);
    sandbox.write("out/parts/1-1.jobs", "");
    assert!(sandbox.succeeds("run sweep.toml --out out").stderr.contains("1 run damaged"));
    assert_as_if_run_plainly(&sandbox, "out", "");
}

#[test]
fn a_damaged_shard_is_not_merged_until_it_has_run_again() {
    let sandbox = with_sweep();
    sandbox.succeeds("run sweep.toml --shard 1/2 --out one");
    sandbox.succeeds("run sweep.toml --shard 2/2 --out two");
    change_a_digit(&sandbox, "one/parts/1-1.jobs", "finished");
    sandbox.refuses("merge one two --out whole", &["1-1.jobs", "damaged", "again"]);
    sandbox.succeeds("run sweep.toml --shard 1/2 --out one");
    sandbox.succeeds("merge one two --out whole");
    assert_as_if_run_plainly(&sandbox, "whole", "");
}

#[test]
fn a_data_set_is_checked_in_the_same_way() {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/samples/dataset-1/scenario.toml", "s.toml");
    sandbox.succeeds("dataset s.toml --shard 1/1 --out out");
    let rows = sandbox.read("out/dataset.csv");
    change_a_digit(&sandbox, "out/parts/1-1.rows", ",");
    sandbox.refuses("merge out --out whole", &["1-1.rows", "damaged"]);
    assert!(sandbox.succeeds("dataset s.toml --shard 1/1 --out out").stderr.contains("1 run damaged"));
    assert_eq!(sandbox.read("out/dataset.csv"), rows);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure_but_a_closed_pipe_is_not() {
    let sandbox = with_sweep();
    for arguments in ["check --schema", "completions bash", "--help", "run sweep.toml --out out"] {
        let output = sandbox.command(arguments).stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
    }
    assert!(sandbox.path("out/runs.csv").exists());
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(sandbox.command("check --schema").stdout(writer).status().unwrap().success());
}
