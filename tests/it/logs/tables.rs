//! Tables of jobs under names of their own, and columns that are not ours.

use super::{cells, import};
use crate::support::Sandbox;

const THEIRS: &str = "job_id,user,state,nodes,cpus,submit_time,start_time,end_time,Time limit\n\
                      7,ann,done,2,16,2025-01-01 00:00:00,2025-01-01 00:00:30,2025-01-01 00:02:00,120\n\
                      8,bob,waiting,1,1,2025-01-01 00:01:00,NaT,NaT,60\n";

#[test]
fn a_refused_table_is_shown_its_columns_and_a_map_that_works() {
    let sandbox = Sandbox::new();
    for delimiter in [",", "|", "\t"] {
        let table = THEIRS.replace(',', delimiter);
        let said = sandbox.write("log", &table).exits(2, "import log").stderr;
        assert!(said.contains("job_id, user, state") && !said.contains("sacct"), "{said}");
        let jobs = import(&sandbox, table, said.lines().last().unwrap());
        assert_eq!(cells(&jobs, "job submit_s runtime_s tasks cpus user recorded_wait_s"), ["7 0 90 2 8 ann 30"]);
    }
    sandbox.write("log", "a,b\n1,2\n").refuses("import log", &["a, b", "submit_s=COLUMN,runtime_s=COLUMN"]);
}

#[test]
fn a_map_gives_units_and_leaves_columns_out() {
    let table = "Title\n\nat,took,asked,ram,waited,user,runtime_s\n\
                 1735689600000,1500,2,1.5,0 days 00:01:00,ann,9\n1735689600250,PT2M,1,,1 day 00:00:01,bob,9\n";
    let map = "--map submit_s=at:ms,runtime_s=took:ms,limit_s=asked:min --map memory_mib=ram:GiB,recorded_wait_s=waited,user=";
    let jobs = import(&Sandbox::new(), table, map);
    let found = cells(&jobs, "submit_s runtime_s limit_s memory_mib recorded_wait_s user");
    assert_eq!(found, ["0 1.5 120 1536 60 ", "0.25 120 120  86401 "]);
}

#[test]
fn a_wrong_map_is_refused_with_its_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("log", THEIRS);
    for (flags, said) in [
        ("--map submit_time=submit_s", "our name comes first: submit_s=submit_time"),
        ("--map sumbit_s=submit_time", "did you mean `submit_s`"),
        ("--map submit_s=sumbit_time", "did you mean `submit_time`"),
        ("--map submit_s", "OURS=THEIRS"),
        ("--map job=user,job=state", "twice"),
        ("--map limit_s=nodes:GiB", "no unit of `limit_s`"),
        ("--map submit_s=submit_time", "--map 'submit_s=submit_time,job=job_id"),
        ("--map job=job_id --format swf", "cannot stand beside"),
    ] {
        sandbox.refuses(&format!("import log {flags}"), &[said]);
    }
}

#[test]
fn a_start_gives_the_recorded_wait_unless_a_run_simulated_it() {
    let sandbox = Sandbox::new();
    let waits = |table: &str| cells(&import(&sandbox, table, "--strict"), "recorded_wait_s");
    assert_eq!(waits("submit_s,runtime_s,start_s\n5,1,8\n5,1,\n5,1,0\n5,1,never\n"), ["3", "", "", ""]);
    assert!(sandbox.succeeds("import log --out out").stderr.contains("1 job started before"));
    assert_eq!(waits("submit_s,runtime_s,recorded_wait_s,start_s\n5,1,,8\n"), [""]);
}

#[test]
fn only_a_column_that_is_read_as_numbers_settles_the_decimal_mark() {
    let sandbox = Sandbox::new();
    let runtime = |other: &str| {
        import(&sandbox, format!("submit_s,runtime_s,{other}\n0,12.500,\"0,5\"\n"), "").number("runtime_s")
    };
    assert_eq!(["gpu_ids", "job", "cpus"].map(runtime), [12.5, 12.5, 12_500.0]);
}

#[test]
fn an_id_with_a_decimal_zero_is_the_job_of_that_number() {
    let sandbox = Sandbox::new();
    let after =
        |rows: &str| cells(&import(&sandbox, format!("job,submit_s,runtime_s,after\n{rows}"), ""), "after").pop();
    assert_eq!(after("1,0,5,\n2,0,5,1.0\n").unwrap(), "1");
    assert_eq!(after("1.0,0,5,\n2.0,0,5,1\n").unwrap(), "1.0");
    assert_eq!(after("1,0,5,\n1.0,0,5,\n1.1,0,5,1.0;1\n").unwrap(), "1.0;1");
    assert_eq!(after("a,0,5,\nb,0,5,\nc,0,5,\"['a', 'b']\"\n").unwrap(), "a;b");
}

#[test]
fn names_that_differ_only_in_case_are_remarked_on() {
    let sandbox = Sandbox::new();
    let said = sandbox.write("log", "submit_s,runtime_s,user\n0,1,Ann\n0,1,ann\n").succeeds("import log").stderr;
    assert!(said.contains("`Ann` and `ann` count as two users"), "{said}");
}

#[test]
fn a_workload_takes_a_map_as_a_table_or_as_text() {
    let sandbox = Sandbox::new();
    let scenario = |keys: &str| format!("pool.p = {{ machines = 1, cpus = 1 }}\n[workload.w]\n{keys}");
    sandbox.write("log", "at,took\n0,1\n30,2\n");
    for map in ["{ submit_s = 'at', runtime_s = 'took:min' }", "'submit_s=at,runtime_s=took:min'"] {
        sandbox.write("s.toml", scenario(&format!("trace = 'log'\nmap = {map}")));
        sandbox.succeeds("run s.toml --out run --overwrite");
        assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("end_s"), 180.0);
    }
    sandbox.write("s.toml", scenario("trace = 'log'")).refuses("run s.toml", &["at, took", "`map`"]);
    sandbox
        .write("s.toml", scenario("jobs = [{ runtime = 1 }]\nmap = 'job=a'"))
        .refuses("run s.toml", &["map", "does nothing"]);
}

#[test]
fn dates_that_a_spreadsheet_saved_as_numbers_are_remarked_on() {
    let sandbox = Sandbox::new();
    let said = |first: &str| {
        sandbox
            .write("log", format!("submit_s,runtime_s\n{first},1\n45731.5,1\n"))
            .succeeds("import log --overwrite")
            .stderr
    };
    assert!(said("45730.25").contains("spreadsheet"));
    assert_eq!(said("0"), "");
}

#[test]
fn a_column_of_ours_that_means_something_else_costs_no_row() {
    let sandbox = Sandbox::new();
    for (column, cell) in [("exclusive", "user"), ("within", "budget"), ("estimate_s", "soon"), ("submit_order", "b")] {
        sandbox.write("log", format!("submit_s,runtime_s,{column}\n0,1,{cell}\n1,1,{cell}\n"));
        let said = sandbox.succeeds("import log --out out --overwrite").stderr;
        assert!(
            said.contains("2 cells") && said.contains("line 2") && said.contains(&format!("`{column}=`")),
            "{said}"
        );
        assert_eq!(sandbox.json("out/import.json")["jobs"], 2);
        assert_eq!(sandbox.succeeds(&format!("import log --map {column}= --out out --overwrite")).stderr, "");
        sandbox.refuses("import log --strict", &["line 2", column]);
        sandbox.refuses(&format!("import log --map {column}={column}"), &["malformed", column]);
    }
}
