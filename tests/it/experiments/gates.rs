//! `[[require]]` at some points, and between two.

use crate::support::Sandbox;

/// Three jobs of a minute wait 60 s on average on one machine, 20 s on two, and not at all on three.
const QUEUE: &str = "replications = 2
pool.p.cpus = 1
workload.w = { runtime = 60, jobs = [{}, {}, {}] }
sweep.pool.p.machines = [1, 2, 3]
sweep.workload.w.runtime = ['1m', '2m']
";

fn requiring(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("{QUEUE}[[require]]\nmetric = 'wait_mean_s'\n{keys}"));
    sandbox
}

#[test]
fn a_bound_holds_only_where_it_is_asked_to() {
    requiring("at_most = 20\nwhere = { pool.p.machines = [2, 3], 'workload.w.runtime' = '1m' }").succeeds("run s.toml");
    let said = requiring("at_most = 20\nwhere = { 'pool.p.machines' = [2, 3] }").exits(3, "run s.toml").stderr;
    let failures = Vec::from_iter(said.lines().filter(|line| line.starts_with("failed:")));
    let place = "pool.p.machines = 2, workload.w.runtime = 120";
    assert_eq!(failures, [format!("failed: wait_mean_s at most 20 does not hold at {place}: the mean is 40")]);
}

#[test]
fn a_claim_is_tested_at_each_setting_of_the_other_axes_and_is_judged_again_without_running() {
    let sandbox = requiring("lower_than = { pool.p.machines = 1 }");
    sandbox.succeeds("run s.toml --out out");
    assert!(sandbox.read("out/report.html").contains("Every requirement holds"));
    sandbox.write("s.toml", sandbox.read("s.toml").replace("machines = 1", "machines = 2"));
    let said = sandbox.exits(3, "run s.toml --out out").stderr;
    assert_eq!(said.matches("failed:").count(), 2, "{said}");
    assert!(said.contains("significantly lower than with pool.p.machines = 2 does not hold at pool.p.machines = 1"));
    assert!(said.contains("its mean is higher, with a difference of 80 s (95% interval 80 s to 80 s)"), "{said}");

    let higher = requiring("where = { pool.p.machines = 1 }\nhigher_than = { pool.p.machines = 2 }");
    higher.succeeds("run s.toml --out out");
    assert!(higher.exits(3, "run s.toml --replications 1 --out out").stderr.contains("two replications"));
    let equal = requiring("where = { pool.p.machines = 3 }\nlower_than = { workload.w.runtime = 120 }");
    assert!(equal.exits(3, "run s.toml").stderr.contains("their means are equal"));
}

#[test]
fn a_claim_agrees_with_compare_and_only_a_merge_judges_it() {
    let sandbox = Sandbox::new();
    let scenario = "replications = 2
        pool.p = { machines = 1, cpus = 1 }
        workload.w = { count = 30, gap = 10, runtime = { dist = 'exponential', mean = 8 } }
        sweep.pool.p.machines = [2, 1]
        require = [{ metric = 'wait_mean_s', lower_than = { pool.p.machines = 1 } }]";
    sandbox.write("s.toml", scenario);
    for (replications, status, verdict) in [(2, 3, "tie"), (20, 0, "lower")] {
        for shard in ["1/2 --out one", "2/2 --out two"] {
            sandbox.succeeds(&format!("run s.toml --replications {replications} --shard {shard} --overwrite"));
        }
        let said = sandbox.exits(status, "merge one two --out out --overwrite").stderr;
        assert_eq!(said.contains("replications would decide"), status == 3, "{said}");
        sandbox.succeeds("compare out --by pool.p.machines --out test --overwrite");
        assert_eq!(sandbox.csv("test/comparison.csv").texts("verdict"), [verdict]);
    }
}

#[test]
fn a_point_cannot_win_a_claim_by_losing_jobs() {
    let sandbox = Sandbox::new();
    let scenario = "replications = 2
        pool.p = { machines = 1, cpus = 1 }
        workload.w = { runtime = 60, jobs = [{}, {}, {}] }
        sweep.rule = { patient = {}, killing = { 'workload.w.limit' = 1 } }
        [[require]]\nmetric = 'wait_mean_s'\nlower_than = { rule = 'patient' }\n";
    assert!(sandbox.write("s.toml", scenario).exits(3, "run s.toml").stderr.contains("it loses jobs"));
    let allowing = |rule| format!("{scenario}[[require]]\nmetric = 'jobs_killed'\nat_most = 3\nwhere.rule = '{rule}'");
    sandbox.write("s.toml", allowing("patient")).exits(3, "run s.toml");
    sandbox.write("s.toml", allowing("killing")).succeeds("run s.toml");
    let mirrored = scenario.replace("lower_than = { rule = 'patient' }", "higher_than = { rule = 'killing' }");
    assert!(sandbox.write("s.toml", mirrored).exits(3, "run s.toml").stderr.contains("the other loses jobs"));
}

#[test]
fn labels_that_are_equal_as_numbers_are_told_apart() {
    let claim = |own: &str, other: &str| {
        format!(
            "replications = 2
            pool.p = {{ machines = 1, cpus = 1 }}
            workload.w = {{ runtime = 60, jobs = [{{}}, {{}}] }}
            sweep.release = {{ '1.1' = {{ 'pool.p.machines' = 2 }}, '1.10' = {{}} }}
            require = [{{ metric = 'wait_mean_s', where.release = '{own}', lower_than.release = '{other}' }}]"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", claim("1.1", "1.10")).succeeds("run s.toml");
    sandbox.write("s.toml", claim("1.10", "1.1")).exits(3, "run s.toml");
}

#[test]
fn a_run_lists_the_requirements_that_hold_and_doubts_a_share_in_percent() {
    let sandbox = requiring("at_most = '1h'\n[[require]]\nmetric = 'cpu_utilization'\nat_most = 30");
    let said = sandbox.succeeds("run s.toml");
    assert!(said.stdout.contains("at most 3600; cpu_utilization at most 30."), "{}", said.stdout);
    assert!(said.stderr.contains("for 30%, write 0.3"), "{}", said.stderr);
}

#[test]
fn a_workload_need_exist_only_where_it_is_required() {
    let extra = "workload = 'extra'\nat_most = '1h'\nwhere.mix = 'both'
        [sweep.mix]\none = {}\nboth = { 'workload.extra.jobs' = [{ runtime = 1 }] }";
    requiring(extra).succeeds("run s.toml");
    for scope in ["'one'", "['both', 'one']"] {
        requiring(&extra.replace("'both'", scope)).refuses("check s.toml", &["no workload `extra`"]);
    }
}

#[test]
fn a_requirement_that_could_never_be_judged_is_refused_before_any_run() {
    let slips = [
        ("where = { pool.p.machine = 1 }\nat_most = 1", "did you mean `pool.p.machines`"),
        ("where = { pool.p.machines = 4 }\nat_most = 1", "no value `4`"),
        ("where = { pool.p.machines = [] }\nat_most = 1", "no point"),
        ("lower_than = { pool.p.machines = [1, 2] }", "one value"),
        ("lower_than = {}", "one value"),
        ("lower_than = 3", "a bound is `at_most`"),
        ("where = { workload = 'w' }\nat_most = 1", "a `workload` of its own"),
        ("lower_than = { pool.p.machines = 1 }\nwhere = { pool.p.machines = 1 }", "no other point"),
        ("lower_than = { pool.p.machines = 1 }\nat_most = 1", "of their own"),
        (
            "lower_than = { sample = 1 }\n[sample]\ncount = 2\npool.p.speed = { dist = 'uniform', min = 1, max = 2 }",
            "sampled",
        ),
    ];
    for (keys, words) in slips {
        requiring(keys).refuses("check s.toml", &["s.toml, line 8", words]);
    }
    let sandbox = requiring("lower_than = { pool.p.machines = 1 }");
    sandbox.refuses("run s.toml --set pool.p.machines=2", &["--unset require"]);
    sandbox.succeeds("run s.toml --set pool.p.machines=2 --unset require");
    sandbox.write("plan.toml", "kind = 'fleet'\nscenario = 's.toml'\nminimize = 'machine_hours'");
    sandbox.refuses("check plan.toml", &["not for a plan"]);
}
