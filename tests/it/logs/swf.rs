//! The Standard Workload Format.

use serde_json::json;

use super::{cells, import};
use crate::support::Sandbox;

#[test]
fn swf_takes_the_requested_size_and_else_the_allocated_one() {
    let log = "; MaxProcs: 16 (at first)\n; MaxNodes: 4\n\
               2 50 -1 20.5 3 -1 2048 -1 -1 -1 1 7 -1 -1 -1 -1 -1 -1\n\
               1 10 5 100 4 -1 -1 8 160 -1 1 7 -1 -1 -1 -1 -1 -1\n\
               3 60 0 0 4 -1 -1 8 60 -1 1 7 -1 -1 -1 -1 -1 -1\n";
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, log, "");
    let found = cells(&jobs, "job submit_s runtime_s tasks limit_s memory_mib recorded_wait_s");
    assert_eq!(found, ["1 10 100 8 160  5", "2 50 20.5 3  2 "]);
    let pool = json!({ "name": "nodes", "machines": 4, "cpus": 4.0, "memory_mib": null, "gpus": 0.0 });
    assert_eq!(sandbox.json("out/import.json")["pools"], json!([pool]));
}

#[test]
fn a_job_that_ran_in_parts_counts_once_with_or_without_its_summary() {
    let line = |job: u8, submit: i8, runtime: u16, status: u8| {
        format!("{job} {submit} 0 {runtime} 2 -1 -1 2 -1 -1 {status} 1 1 -1 -1 -1 -1 -1\n")
    };
    let summary_first = [line(1, 0, 30, 1), line(1, 0, 10, 2), line(1, -1, 20, 3)];
    let parts_only = [line(2, 5, 40, 2), line(3, 6, 7, 1), line(2, -1, 50, 4)];
    let summary_last = [line(4, 8, 1, 2), line(4, -1, 2, 3), line(4, 8, 3, 1)];
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, [summary_first, parts_only, summary_last].concat().concat(), "--strict");
    assert_eq!(cells(&jobs, "job submit_s runtime_s"), ["1 0 30", "2 5 90", "3 6 7", "4 8 3"]);
    assert_eq!(sandbox.json("out/import.json")["skipped"], json!({ "partial execution": 5 }));
}

#[test]
fn an_import_kills_no_job_that_ran_past_its_limit_and_a_plain_trace_does() {
    let log =
        "; MaxProcs: 8\n1 0 0 90 4 -1 -1 4 60 -1 1 1 1 -1 -1 -1 -1 -1\n2 0 0 5 4 -1 -1 4 60 -1 1 1 1 -1 -1 -1 1 0\n";
    let sandbox = Sandbox::new();
    assert_eq!(cells(&import(&sandbox, log, ""), "limit_s after"), ["90 ", "60 1"]);
    sandbox.write("plain.toml", "pool.p = { machines = 8, cpus = 1 }\nworkload.w.trace = 'log'");
    for (scenario, killed) in [("out/scenario.toml", 0.0), ("plain.toml", 1.0)] {
        sandbox.succeeds(&format!("run {scenario} --out run --overwrite"));
        let all = sandbox.csv("run/runs.csv").with("workload", "all");
        assert_eq!([all.number("jobs_killed"), all.number("jobs_finished")], [killed, 2.0 - killed]);
    }
}

#[test]
fn queues_partitions_and_preceding_jobs_are_kept() {
    let rows = "1 0 0 10 4 8 1024 4 -1 -1 1 1 1 -1 7 1 -1 -1\n\
                2 20 0 10 2 -1 -1 2 -1 -1 0 1 1 -1 8 2 -1 -1\n\
                3 30 0 10 4 -1 -1 4 -1 -1 1 1 1 -1 7 1 1 20\n\
                4 40 0 10 4 -1 -1 4 -1 -1 1 1 1 -1 7 1 99 20\n";
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, format!("; MaxNodes: 5 (4 1)\n; MaxProcs: 10\n{rows}"), "");
    let found = cells(&jobs, "partition queue after recorded_state cput_s mem_mib");
    assert_eq!(found, ["1 7  1 32 4", "2 8  0  ", "1 7 1 1  ", "1 7  1  "]);
    let pools = &sandbox.json("out/import.json")["pools"];
    assert_eq!(json!([pools[0]["machines"], pools[1]["machines"], pools[1]["cpus"]]), json!([4, 1, 2.0]));
    sandbox.succeeds("run out/scenario.toml --out run");
    assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("jobs_finished"), 4.0);
    let only_a_queue = "1 0 0 10 4 -1 -1 4 -1 -1 1 1 1 -1 7 -1 -1 -1\n";
    assert_eq!(import(&sandbox, only_a_queue, "").texts("partition"), ["7"]);
}
