//! The fleet planner and the search.

use crate::support::{Sandbox, assert_near};

/// Twelve tasks of ten minutes, billed by the hour, on 1 to 12 machines.
const SCENARIO: &str = "pool.vm = { machines = 1, cpus = 1, price = 1, billing = 'hour' }
    workload.w.jobs = [{ tasks = 12, runtime = '10m' }]
    sweep.pool.vm.machines = { from = 1, to = 12, step = 1 }\n";

fn planned(scenario: &str, plan: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("in/s.toml", scenario)
        .write("in/p.toml", format!("version = 1\nkind = 'fleet'\nscenario = 's.toml'\n{plan}"));
    sandbox
}

#[test]
fn the_cheapest_point_that_meets_the_goal_is_chosen_and_the_rest_stop_early() {
    let sandbox = planned(SCENARIO, "require = [{ metric = 'end_s', at_most = 1800 }]");
    assert!(sandbox.succeeds("plan in/p.toml --out out").stdout.contains("Choose pool.vm.machines = 4: it costs 4"));
    assert_eq!(sandbox.json("out/plan.json")["choice"]["pool.vm.machines"], 4);
    let candidates = sandbox.csv("out/candidates.csv");
    assert_eq!(candidates.with("verdict", "fails").texts("pool.vm.machines"), ["1", "2", "3"]);
    assert_eq!(candidates.with("verdict", "dearer").number("replications"), 6.0);
    assert_eq!(candidates.with("verdict", "chosen").number("replications"), 200.0);
}

#[test]
fn a_risk_limit_is_met_by_its_bound_and_the_written_scenario_gives_the_same_cost() {
    // The task is late if the speed is under 1: with chance 0.2, 0.02 or 0 as the least speed goes up.
    let scenario = "pool.vm = { machines = 1, cpus = 1, speed = { dist = 'uniform', min = 0, max = 2 } }
        workload.w.jobs = [{ runtime = '1h', deadline = '1h' }]
        [sweep.grade]
        cheap = { pool.vm = { price = 1, speed.min = 0.75 } }
        fair = { pool.vm = { price = 2, speed.min = 0.98 } }
        sure = { pool.vm = { price = 3, speed.min = 1 } }";
    let sandbox = planned(
        scenario,
        "replications = 1000\nrequire = [{ metric = 'deadline_misses', at_most = 0, miss_probability = 0.05 }]",
    );
    sandbox.succeeds("plan in/p.toml --out out");
    let plan = sandbox.json("out/plan.json");
    assert_eq!(plan["choice"]["grade"], "fair");
    let [low, high] = ["low", "high"].map(|end| plan[format!("miss_probability_ci_{end}")].as_f64().unwrap());
    assert!(low < 0.02 / 1.02 && 0.02 / 1.02 < high && high < 0.05, "{plan}");
    sandbox.succeeds("run out/scenario.toml --out again");
    let cost = sandbox.csv("again/summary.csv").with("workload", "all").with("metric", "cost").number("mean");
    assert_near(cost, plan["cost"].as_f64().unwrap(), 1e-12);
    sandbox.refuses("plan in/p.toml --replications 20 --out few", &["needs 59"]);
}

#[test]
fn a_goal_that_nothing_meets_names_the_nearest() {
    let sandbox = planned(SCENARIO, "require = [{ metric = 'end_s', at_most = 500 }]");
    let said = sandbox.exits(3, "plan in/p.toml --out out").stderr;
    assert!(said.contains("pool.vm.machines = 12") && said.contains("600"), "{said}");
    assert_eq!(sandbox.json("out/plan.json")["feasible"], false);
    assert!(!sandbox.path("out/scenario.toml").exists());
}

#[test]
fn machines_that_cannot_run_the_jobs_do_not_win_by_being_cheap() {
    let scenario = "pool.vm = { machines = 1, cpus = 4, price = 1, market.bid = 2 }\nworkload.w.jobs = [{ runtime = 60 }, { runtime = '1h', cpus = 4 }]
        sweep.kind-of-vm = { small = { pool.vm.cpus = 2 }, outbid = { pool.vm.market.bid = 0.5 }, right = {} }";
    let sandbox = planned(scenario, "");
    sandbox.succeeds("plan in/p.toml --out out");
    assert_eq!(sandbox.json("out/plan.json")["choice"]["kind-of-vm"], "right");
}

#[test]
fn a_grid_past_the_budget_is_searched_by_neighbours() {
    let scenario = "pool.a = { machines = 1, cpus = 1, price = 1 }\npool.b = { machines = 1, cpus = 3, price = 2 }\nduration = '1h'
        workload.w.jobs = [{ tasks = 100, runtime = '2h' }]
        sweep = { pool.a.machines = { from = 0, to = 199, step = 1 }, pool.b.machines = { from = 0, to = 199, step = 1 } }";
    let sandbox =
        planned(scenario, "budget = 400\nreplications = 2\nrequire = [{ metric = 'tasks_started', at_least = 100 }]");
    assert!(sandbox.succeeds("plan in/p.toml --out out").stdout.contains("neighbours"));
    assert_eq!(sandbox.json("out/plan.json")["cost"], 67.0);
    assert_eq!(sandbox.csv("out/candidates.csv").0.len(), 400);
}

#[test]
fn a_bad_plan_is_refused_at_its_line() {
    planned(SCENARIO, "minimise = 'cost'").refuses("check in/p.toml", &["p.toml, line 4", "`minimize`"]);
    planned(SCENARIO, "minimize = 'costs'").refuses("check in/p.toml", &["p.toml, line 4", "`cost`"]);
    planned(&SCENARIO.replace("price = 1, ", ""), "").refuses("check in/p.toml", &["no cost"]);
    planned(SCENARIO, "").refuses("check in/p.toml --set pool.vm.cpu=2", &["`cpus`"]);
    planned(SCENARIO, "").refuses("run in/p.toml", &["stratosim plan"]);
}

#[test]
fn a_bound_on_a_time_may_have_a_unit() {
    let sandbox = planned(SCENARIO, "replications = 2\nrequire = [{ metric = 'end_s', at_most = '20m' }]");
    sandbox.succeeds("plan in/p.toml --out out");
    assert_eq!(sandbox.json("out/plan.json")["choice"]["pool.vm.machines"], 6);
    sandbox.refuses("check in/p.toml --set require.1.metric=cost", &["`cost` is not in seconds"]);
}

#[test]
fn a_plan_that_requires_nothing_is_warned_of() {
    assert!(planned(SCENARIO, "").succeeds("check in/p.toml").stderr.contains("nothing is required"));
}

/// Four jobs of ten hours on four machines, which cost 40 on demand.
const LONG_JOBS: &str = "pool.m = { machines = 4, cpus = 1, price = 1 }
    workload.w = { runtime = '10h', jobs = [{}, {}, {}, {}] }
    [sweep.buy]
    on-demand = {}\n";

fn choice(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.succeeds(&format!("plan in/p.toml --out out --overwrite {flags}"));
    sandbox.json("out/plan.json")["choice"]["buy"].as_str().unwrap().to_owned()
}

#[test]
fn a_candidate_that_loses_jobs_is_out_unless_a_requirement_allows_so_many() {
    let one_fails = "workload.w.restarts = 0, pool.m.market.availability = [[0, 4], ['2h', 3]]";
    let one_is_killed = "pool.m.price = 0.9, workload.w.jobs = [{ limit = '1h' }, {}, {}, {}]";
    let one_is_rejected = "pool.m.price = 0.9, workload.w.jobs = [{ cpus = 2 }, {}, {}, {}]";
    let none_can_finish = "pool.m.market.availability = [[0, 4], ['2h', 0]]";
    for (cheat, metric, jobs) in [
        (one_fails, "jobs_failed", 1),
        (one_is_killed, "jobs_killed", 1),
        (one_is_rejected, "jobs_rejected", 1),
        (none_can_finish, "jobs_unfinished", 4),
    ] {
        let sandbox = planned(&format!("{LONG_JOBS}cheat = {{ {cheat} }}"), "replications = 8");
        assert_eq!(choice(&sandbox, ""), "on-demand", "{metric}");
        assert!(sandbox.csv("out/candidates.csv").with("verdict", "fails").texts("reason")[0].contains(metric));
        let allowing = |most: i32| format!("--set 'require=[{{ metric = \"{metric}\", at_most = {most} }}]'");
        assert_eq!(choice(&sandbox, &allowing(jobs)), "cheat", "{metric}");
        assert_eq!(choice(&sandbox, &allowing(jobs - 1)), "on-demand", "{metric}");
    }
}

#[test]
fn a_loss_that_is_too_rare_for_the_first_runs_to_show_still_counts() {
    let spot = "spot = { workload.w.restarts = 0, pool.m.price = 0.3, pool.m.market.lifetime = { dist = 'exponential', mean = '1000h' } }";
    assert_eq!(choice(&planned(&format!("{LONG_JOBS}{spot}"), ""), ""), "on-demand");
}

#[test]
fn a_goal_that_only_losing_jobs_can_meet_is_not_met() {
    let goal = "replications = 2\nrequire = [{ metric = 'end_s', at_most = '5h' }]";
    let sandbox = planned(&format!("{LONG_JOBS}cheat = {{ workload.w.limit = '1h' }}"), goal);
    assert!(sandbox.exits(3, "plan in/p.toml --out out").stderr.contains("The nearest is buy = on-demand"));
    assert!(sandbox.exits(3, "plan in/p.toml --set workload.w.limit=1h --out all").stderr.contains("no job finishes"));
}

#[test]
fn jobs_that_the_end_cuts_off_count_neither_for_a_candidate_nor_against_it() {
    // Every job after the second overruns its limit. One machine does not get so far, and a bid too low starts nothing.
    let scenario = "duration = '2h'\npool.m = { machines = 4, cpus = 1, price = 1 }
        workload.w = { runtime = '50m', jobs = [{}, {}, { limit = '40m' }, { limit = '40m' }] }
        sweep.buy = { four = {}, one = { pool.m.machines = 1 }, outbid = { pool.m.market.bid = 0.5 } }";
    let sandbox = planned(scenario, "replications = 2");
    assert_eq!(choice(&sandbox, ""), "one");
    assert_eq!(sandbox.csv("out/candidates.csv").texts("verdict"), ["dearer", "chosen", "fails"]);
}

#[test]
fn a_run_that_outlasts_its_history_is_a_miss_unless_every_run_does() {
    let scenario = "pool.m = { machines = 1, cpus = 1, market = { prices = 'prices.csv', bid = 9 } }
        workload.w.jobs = [{ runtime = '10h', deadline = '12h' }]
        sweep.buy = { quick = { pool.m.speed = 1 }, slow = { pool.m.speed = 0.1 } }";
    let sandbox = planned(scenario, "require = [{ metric = 'deadline_misses', at_most = 0, miss_probability = 0.5 }]");
    sandbox.write("in/prices.csv", "time,price\n2025-01-01T00:00:00Z,1\n2025-01-02T00:00:00Z,1\n");
    assert_eq!(choice(&sandbox, "--replications 8"), "quick");
    assert_eq!(sandbox.csv("out/candidates.csv").with("buy", "slow").number("miss_probability"), 1.0);
    let too_long = "--set 'workload.w.jobs=[{ runtime = \"30h\" }]'";
    sandbox.refuses(&format!("plan in/p.toml {too_long} --out long"), &["prices.csv ends", "longer history"]);
}

#[test]
fn jobs_whose_machines_are_gone_for_good_are_not_merely_cut_off() {
    let spot = |steps: &str| {
        let scenario = format!("duration = '12h'\n{LONG_JOBS}spot = {{ pool.m.market.availability = {steps} }}");
        choice(&planned(&scenario, "replications = 2"), "")
    };
    assert_eq!(spot("[[0, 4], ['2h', 0]]"), "on-demand");
    assert_eq!(spot("[[0, 4], ['2h', 0], ['13h', 4]]"), "spot");
}
