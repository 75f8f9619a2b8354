//! The stretch of a log that is replayed.

use serde_json::json;

use super::{cells, import};
use crate::support::Sandbox;

/// Exported from the first of March. The first job waits then, the second runs, and the last follows a holiday.
const EXPORT: &str = "JobID|Submit|Start|Elapsed|Timelimit|NCPUS\n\
                      1|2025-01-10T00:00:00|2025-03-01T02:00:00|01:00:00|02:00:00|4\n\
                      2|2025-02-20T00:00:00|2025-02-28T00:00:00|1-02:00:00|2-00:00:00|4\n\
                      3|2025-03-01T01:00:00|2025-03-01T03:00:00|01:00:00|02:00:00|4\n\
                      4|2025-03-20T00:00:00|2025-03-20T00:00:00|01:00:00|02:00:00|4\n";
const TIMES: &str = "job submit_s runtime_s limit_s recorded_wait_s";

#[test]
fn older_jobs_enter_at_time_0_and_the_replay_waits_as_the_log_did() {
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, EXPORT, "--from 2025-03-01");
    let expected = ["2 0 7200 86400 0", "1 0 3600 7200 7200", "3 3600 3600 7200 7200", "4 1641600 3600 7200 0"];
    assert_eq!(cells(&jobs, TIMES), expected);
    let summary = sandbox.json("out/import.json");
    let found = json!([summary["jobs"], summary["cpu_hours"], summary["window"]["cpu_hours"], summary["start"]]);
    assert_eq!(found, json!([4, 116.0, 20.0, "2025-03-01T00:00:00Z"]));
    assert!(!sandbox.read("out/scenario.toml").contains("duration"));
    sandbox.succeeds("run out/scenario.toml --out run");
    let all = sandbox.csv("run/runs.csv").with("workload", "all");
    assert_eq!([all.number("wait_mean_s"), all.number("recorded_wait_mean_s")], [3600.0; 2]);
}

#[test]
fn with_no_from_it_begins_after_the_last_long_gap_before_the_earliest_end() {
    let sandbox = Sandbox::new();
    assert_eq!(import(&sandbox, EXPORT, "").numbers("submit_s"), [0.0, 0.0, 0.0, 1_638_000.0]);
    let said = sandbox.succeeds("import log --out out").stderr;
    assert!(
        ["2025-03-01 01:00:00", "1 job running", "1 job waiting"].iter().all(|words| said.contains(words)),
        "{said}"
    );
    // Once an old job has ended, the gaps after it lie within the window.
    import(&sandbox, EXPORT.replace("2025-03-01T02:00:00", "2025-01-10T00:00:00"), "");
    let summary = sandbox.json("out/import.json");
    assert_eq!(json!([summary["start"], summary["window"]]), json!(["2025-01-10T00:00:00Z", null]));
}

#[test]
fn until_writes_a_duration_and_what_is_cut_is_counted() {
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, EXPORT, "--from 2025-03-01T02:00 --until 2025-03-01T03:30");
    assert_eq!(cells(&jobs, TIMES), ["1 0 3600 7200 0", "3 0 3600 7200 3600"]);
    let window = &sandbox.json("out/import.json")["window"];
    assert_eq!(json!([window["ended_before"], window["submitted_after"], window["duration_s"]]), json!([1, 1, 5400.0]));
    sandbox.succeeds("run out/scenario.toml --out run");
    assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("jobs_unfinished"), 1.0);
    sandbox.refuses("import log --out out --from 2025-03-01", &["--overwrite"]);
    assert_eq!(import(&sandbox, EXPORT, "--from 2025-01-09").numbers("submit_s")[0], 86_400.0);
}

#[test]
fn a_log_with_no_dates_is_cut_by_times_and_keeps_its_ids_and_live_links() {
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, "submit_s,runtime_s,after,deadline_s\n0,10,,\n50,20,,30\n70,5,1;2,\n", "--from 1m");
    assert_eq!(cells(&jobs, "job submit_s runtime_s after deadline_s"), ["2 0 10  20", "3 10 5 2 "]);
    sandbox.refuses("import log --from 2025-01-01", &["no dates", "7d"]);
    sandbox.refuses("import log --from 1h", &["no job", "70 s"]);
    sandbox.refuses("import log --from 60 --until 50", &["--until"]);
    sandbox.refuses("import log --from now-30days", &["2025-03-01"]);
}

#[test]
fn a_trace_begins_where_an_import_does() {
    let sandbox = Sandbox::new();
    sandbox.write("log", EXPORT).write("s.toml", "pool.p = { machines = 1, cpus = 4 }\nworkload.w.trace = 'log'");
    assert!(sandbox.succeeds("run s.toml --out run").stderr.contains("begins at 2025-03-01 01:00:00"));
    assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("end_s"), 1_638_000.0 + 3600.0);
}

#[test]
fn a_window_that_is_mostly_empty_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("log.txt", EXPORT);
    for (window, warns) in [("2024-03-01", true), ("2025-03-01 --until 2025-09-01", true), ("2025-03-01", false)] {
        let said = sandbox.succeeds(&format!("import log.txt --from {window} --out out --overwrite")).stderr;
        assert_eq!(said.contains("dilutes the figures"), warns, "{said}");
    }
}

#[test]
fn a_map_that_hides_the_window_or_says_one_thing_twice_is_named() {
    let sandbox = Sandbox::new();
    let said =
        sandbox.write("log.txt", EXPORT).succeeds("import log.txt --map submit_s=Submit,runtime_s=Elapsed --out out");
    assert!(said.stderr.contains("read as a plain table"), "{}", said.stderr);
    sandbox.refuses("import log.txt --map cpus=NCPUS,total_cpus=NCPUS --out both", &["both `cpus` and `total_cpus`"]);
}
