//! Taking keys away: in a file that extends another, on the command line, in a label and in a plan.

use crate::support::Sandbox;

/// Three jobs of a minute on one machine, of which the `duration` and the `limit` each let none finish.
const BASE: &str = "duration = 30
pool.p = { machines = 1, cpus = 1 }
workload.w = { runtime = 60, limit = 40, jobs = [{}, {}, { cpus = 1 }] }
";

fn base() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("base.toml", BASE);
    sandbox
}

fn finished(sandbox: &Sandbox, arguments: &str) -> Vec<f64> {
    sandbox.succeeds(&format!("run {arguments} --out out --overwrite"));
    sandbox.csv("out/runs.csv").with("workload", "all").numbers("jobs_finished")
}

#[test]
fn a_file_a_flag_and_a_set_unset_alike() {
    let sandbox = base();
    sandbox.write("open.toml", "extends = 'base.toml'\nunset = ['duration', 'workload.w.limit']");
    assert_eq!(finished(&sandbox, "base.toml --unset duration"), [0.0]);
    for way in [
        "open.toml",
        "base.toml --unset duration --unset workload.w.limit --unset workload.w.jobs.3.cpus",
        "base.toml --set unset=duration --set unset=workload.w.limit",
        "base.toml --set 'unset=[\"duration\", \"workload.w.limit\"]'",
    ] {
        assert_eq!(finished(&sandbox, way), [3.0], "{way}");
        let manifest = sandbox.read("out/manifest.json");
        assert!(!manifest.contains("\"duration\"") && !manifest.contains("\"unset\""), "{way}");
    }
}

#[test]
fn a_table_is_unset_before_the_files_own_keys_and_sets_go_in_order() {
    let sandbox = base();
    let own = "extends = 'base.toml'\nunset = 'workload.w'\nworkload.w.jobs = [{ runtime = 1 }]";
    assert_eq!(finished(sandbox.write("own.toml", own), "own.toml"), [1.0]);
    let open = "base.toml --unset workload.w.limit";
    assert_eq!(finished(&sandbox, &format!("{open} --set duration=130 --unset duration")), [2.0]);
    assert_eq!(finished(&sandbox, &format!("{open} --set duration=130 --set unset=duration")), [3.0]);
    let table = "--set 'workload.w={ count = 1 }' --set unset=workload.w.count";
    assert_eq!(finished(&sandbox, &format!("{open} --unset duration {table}")), [3.0]);
}

#[test]
fn a_label_unsets_at_its_own_points_and_the_command_line_wins() {
    let sandbox = base();
    let sweep = "[sweep.quota]\nkept = {}\nlifted = { duration = '1h', unset = ['duration', 'workload.w.limit'] }";
    sandbox.write("s.toml", format!("{BASE}{sweep}"));
    assert_eq!(finished(&sandbox, "s.toml"), [0.0, 3.0]);
    assert_eq!(finished(&sandbox, "s.toml --set workload.w.limit=50"), [0.0, 0.0]);
    assert!(!sandbox.read("out/manifest.json").contains("workload.w.limit"));
    assert_eq!(finished(&sandbox, "s.toml --unset duration --unset workload.w.limit"), [3.0, 3.0]);
    for shard in ["1/2 --out one", "2/2 --out two"] {
        sandbox.succeeds(&format!("run s.toml --unset sweep.quota.kept --replications 2 --shard {shard}"));
    }
    sandbox.succeeds("merge one two --out whole");
    assert_eq!(sandbox.csv("whole/runs.csv").with("workload", "all").texts("quota"), ["lifted", "lifted"]);
}

#[test]
fn unsetting_a_swept_path_drops_its_axis_and_an_axis_may_be_called_unset() {
    let sandbox = base();
    let sweep = "[sweep]\nworkload.w.limit = [10, 20]\nunset = { a = { duration = 70 }, b = { duration = 130 } }";
    sandbox.write("s.toml", format!("{BASE}{sweep}"));
    assert_eq!(finished(&sandbox, "s.toml --unset workload.w.limit"), [1.0, 2.0]);
    assert_eq!(sandbox.csv("out/runs.csv").with("workload", "all").texts("unset"), ["a", "b"]);
    assert_eq!(finished(&sandbox, "s.toml --unset workload.w.limit --set unset=b"), [2.0]);
    assert_eq!(finished(&sandbox, "s.toml --unset sweep.workload.w.limit"), [0.0, 0.0]);
}

#[test]
fn a_key_that_an_extended_file_sweeps_draws_a_warning_until_it_is_unset() {
    let sandbox = base();
    sandbox.write("swept.toml", format!("{BASE}sweep.pool.p.machines = [1, 2]"));
    let said = |more: &str| {
        let own = format!("extends = 'swept.toml'\n{more}");
        sandbox.write("s.toml", own).succeeds("check s.toml").stderr
    };
    assert!(said("pool.p.machines = 3").contains("add `unset = \"pool.p.machines\"`"));
    assert_eq!([said(""), said("unset = 'pool.p.machines'\npool.p.machines = 3")], ["", ""]);
}

#[test]
fn a_plan_unsets_its_own_keys_and_its_scenarios() {
    let sandbox = base();
    sandbox.write("s.toml", format!("{BASE}sweep.pool.p.machines = [1, 2, 3]"));
    let plan = "kind = 'fleet'\nscenario = 's.toml'\nminimize = 'machine_hours'\nbudget = 1\nreplications = 2
        require = [{ metric = 'wait_max_s', at_most = 0 }, { metric = 'jobs_finished', at_least = 3 }]";
    sandbox.write("plan.toml", plan).write("whole.toml", "extends = 'plan.toml'\nunset = 'budget'");
    sandbox.exits(3, "plan whole.toml --out cut");
    sandbox.succeeds("plan plan.toml --set 'unset=[\"budget\", \"duration\"]' --unset workload.w.limit --out open");
    let answer = sandbox.json("open/plan.json");
    assert!(answer["choice"]["pool.p.machines"] == 3 && answer["exhaustive"] == true, "{answer}");
}

#[test]
fn what_cannot_be_unset_is_refused_with_its_line() {
    let sandbox = base();
    let slips = [
        ("unset = ['workload.w.limt']", "did you mean `limit`"),
        ("unset = 'workload.w.jobs.2'", "item of a list"),
        ("unset = 'a..b'", "is no path"),
        ("unset = [1]", "text"),
        ("sweep.way.one = { unset = 'warmup' }", "no `warmup` to unset"),
        ("sweep.way.one = { unset = 'replications' }", "cannot differ"),
    ];
    for (line, words) in slips {
        sandbox.write("s.toml", format!("extends = 'base.toml'\n{line}")).refuses("check s.toml", &["line 2", words]);
    }
    sandbox.write("s.toml", format!("unset = 'duration'\n{BASE}")).refuses("check s.toml", &["line 1", "extends none"]);
    sandbox.refuses("check base.toml --unset durations", &["--unset durations", "did you mean `duration`"]);
    sandbox.refuses("check base.toml --unset pool.p.machines", &["machines"]);
}
