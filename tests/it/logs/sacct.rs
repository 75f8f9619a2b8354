//! Slurm's exports.

use serde_json::json;

use super::{cells, import};
use crate::support::Sandbox;

const HEADER: &str = "JobID|JobName|Submit|Elapsed|NCPUS|State|Partition\n";

#[test]
fn a_task_is_a_node_with_its_share_of_the_job() {
    let log = "jobid|submit|eligible|start|elapsed|timelimit|state|nnodes|ncpus|reqmem|alloctres|\n\
        1|2025-01-01T00:00:00|2025-01-01T00:01:00|2025-01-01T00:03:00|1-00:00:26|1-00:00:00|TIMEOUT|2|8|4000Mc||\n\
        1.batch|2025-01-01T00:03:00|Unknown|2025-01-01T00:03:00|1-00:00:26||CANCELLED|1|4|||\n\
        2|2025-01-01T00:02:00|Unknown|2025-01-01T00:02:00|01:07.500|UNLIMITED|CANCELLED by 7|1|8|2147486648Mn||\n\
        3|2025-01-01T00:04:00|Unknown|None|00:00:00|Partition_Limit|PENDING|1|1|0?||\n\
        4|2025-01-01T00:05:00|Unknown|2025-01-01T00:05:00|00:00:09|30:00|FAILED|2|2|1T|mem=62.5G,gres/gpu:a=4,gres/gpu=4|\n";
    let sandbox = Sandbox::new();
    let jobs = import(&sandbox, log, "");
    assert_eq!(
        cells(&jobs, "job submit_s runtime_s limit_s tasks cpus memory_mib gpus recorded_wait_s"),
        ["1 0 86426 86426 2 4 16000  120", "2 60 67.5 31536000 1 8 24000  0", "4 240 9 1800 2 1 32000 2 0"]
    );
    assert_eq!(sandbox.json("out/import.json")["skipped"], json!({ "job step": 1, "no elapsed time": 1 }));
}

#[test]
fn pipes_and_line_ends_in_names_shift_no_column() {
    let rows = "1|a | b|2025-01-01T00:00:00|00:00:01|1|COMPLETED|p\n\
                2|first\nsecond|part\n\nthird|2025-01-01T00:00:00|00:00:02|2|COMPLETED|p\n\
                3|short|2025-01-01T00:00:00|00:00:03|3|COMPLETED\n\
                4|plain|2025-01-01T00:00:00|00:00:04|4|COMPLETED|p\n";
    let jobs = import(&Sandbox::new(), format!("{HEADER}{rows}"), "--strict");
    assert_eq!(cells(&jobs, "job runtime_s cpus partition"), ["1 1 1 p", "2 2 2 p", "3 3 3 unnamed", "4 4 4 p"]);
}

#[test]
fn of_two_names_that_could_hold_a_pipe_the_one_that_leaves_a_value_in_place_does() {
    let log = "Submit|Elapsed|Comment|NCPUS|Constraints|User\n2025-01-01T00:00:00|00:00:01||4||a|ann\n";
    assert_eq!(cells(&import(&Sandbox::new(), log, "--strict"), "cpus user"), ["4 ann"]);
}

#[test]
fn a_bad_row_is_counted_at_its_line_or_is_an_error_when_strict() {
    let good = "1|a|2025-01-01T00:00:00|00:00:01|1|COMPLETED|p\n";
    let log = format!("{HEADER}{good}2|b|2025-01-01T00:00:00|soon|1|COMPLETED|p\n{HEADER}{good}3|c|2025-01-");
    let sandbox = Sandbox::new();
    assert_eq!(import(&sandbox, log, "").texts("job"), ["1"]);
    let lines = &sandbox.json("out/import.json")["first_skipped_line"];
    assert_eq!(*lines, json!({ "malformed": 3, "repeated": 5, "cut off": 6 }));
    sandbox.refuses("import log --strict", &["log, line 3", "Elapsed", "soon"]);
}

#[test]
fn an_export_that_cannot_be_replayed_says_how_to_make_one() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "JobID|Submit|NCPUS\n1|2025-01-01T00:00:00|1\n");
    sandbox.refuses("import log", &["Elapsed", "--format="]);
    let bare = "1|2025-01-01T00:00:00|00:01:00|2\n";
    sandbox.write("log", bare).refuses("import log", &["--columns"]);
    assert_eq!(import(&sandbox, bare, "--columns JobID%20,Submit,Elapsed,NCPUS").number("cpus"), 2.0);
}

const NODE: &str = "NODELIST|PARTITION|CPUS|MEMORY|GRES\nn1|p|32|128000|gpu:2\n";

#[test]
fn memory_is_no_need_where_it_was_not_scheduled() {
    let sandbox = Sandbox::new();
    sandbox.write("nodes", NODE);
    // With no memory in AllocTRES, with no such column, and where the jobs really did take turns.
    for (tres, starts, wait) in [("cpu=8,node=1", [0, 0], 0.0), ("", [0, 0], 0.0), ("cpu=8,mem=125G", [0, 1], 30.0)] {
        let row = |minute: u8| format!("p|2025-01-01T00:00:00|2025-01-01T00:0{minute}:00|00:01:00|8|125G|{tres}\n");
        let header = "Partition|Submit|Start|Elapsed|NCPUS|ReqMem|AllocTRES\n";
        import(&sandbox, header.to_owned() + &starts.map(row).concat(), "--nodes nodes");
        sandbox.succeeds("run out/scenario.toml --out run --overwrite");
        assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("wait_mean_s"), wait, "{tres}");
    }
}

#[test]
fn gpu_nodes_with_no_gpu_job_are_remarked_on() {
    let sandbox = Sandbox::new();
    let said = |tres: &str| {
        sandbox.write("log", format!("Partition|Submit|Elapsed|AllocTRES\np|2025-01-01T00:00:00|00:01:00|{tres}\n"));
        sandbox.write("nodes", NODE).succeeds("import log --nodes nodes --overwrite").stderr
    };
    assert!(said("cpu=1").contains("AccountingStorageTRES"));
    assert_eq!(said("cpu=1,gres/gpu=1"), "");
}

#[test]
fn a_limit_that_is_not_a_time_never_gives_away_the_run_time() {
    let row =
        |id: u8, partition: char, limit: &str| format!("{id}|{partition}|2025-01-01T00:00:00|00:0{id}:00|1|{limit}\n");
    let rows = [row(1, 'a', "Partition_Limit"), row(2, 'a', "02:00:00"), row(3, 'b', "UNLIMITED"), row(4, 'b', "")];
    let jobs =
        import(&Sandbox::new(), format!("JobID|Partition|Submit|Elapsed|NCPUS|Timelimit\n{}", rows.concat()), "");
    assert_eq!(jobs.texts("limit_s"), ["7200", "7200", "31536000", ""]);
}

#[test]
fn a_jobs_peak_memory_is_the_highest_of_its_steps_wherever_they_stand() {
    let rows = [("2.0", "7M"), ("1_3", ""), ("1_3.batch", "4096K"), ("1_3.0", "1M"), ("2", ""), ("3", "")];
    let rows = rows.map(|(id, peak)| format!("{id}|2025-01-01T00:00:00|00:01:00|1|{peak}\n")).concat();
    let jobs = import(&Sandbox::new(), format!("JobID|Submit|Elapsed|NCPUS|MaxRSS\n{rows}"), "");
    assert_eq!(cells(&jobs, "job mem_mib"), ["1_3 4", "2 7", "3 "]);
}

#[test]
fn jobs_that_had_not_ended_are_counted_and_a_later_export_completes_them() {
    let header = "JobID|Submit|Start|Elapsed|NCPUS|State\n";
    let first = "1|2025-01-01T00:00:00|2025-01-01T00:00:00|00:01:00|1|RUNNING\n\
                 2|2025-01-01T00:00:00|Unknown|00:00:00|1|PENDING\n\
                 3_[1-9:2,20%4]|2025-01-01T00:00:00|Unknown|00:00:00|1|PENDING\n\
                 4|2025-01-01T00:00:00|None|00:00:00|1|CANCELLED by 7\n";
    let second = "1|2025-01-01T00:00:00|2025-01-01T00:00:00|00:05:00|1|COMPLETED\n\
                  2|2025-01-01T00:00:00|2025-01-01T00:05:00|00:02:00|1|COMPLETED\n";
    let sandbox = Sandbox::new();
    let unended = || ["still_running", "still_pending"].map(|key| sandbox.json("out/import.json")[key].clone());
    let said = sandbox.write("log", [header, first].concat()).succeeds("import log --out out").stderr;
    assert!(said.contains("1 job still running") && said.contains("7 jobs still pending"), "{said}");
    assert_eq!(unended(), [1, 7]);
    assert_eq!(import(&sandbox, [header, first, header, second].concat(), "").numbers("runtime_s"), [300.0, 120.0]);
    assert_eq!(unended(), [0, 6]);
}
