//! Machines that come and go, on runs worked by hand.

use super::*;
use crate::support::assert_near;

#[test]
fn each_billing_rule_prices_a_lease_across_a_change_of_price() {
    // Ready at 600, for 90 minutes; the price goes from 1 to 3 half an hour in.
    let ran = run("workload.w.jobs = [{ runtime = '90m' }]
        pool.p = { machines = 1, cpus = 1, boot = 600, market.prices = [[0, 1], [2400, 3]] }
        sweep.pool.p.billing = ['exact', 'hour', { increment = '40m' }, { minimum = '2h' }, { boot = true }]");
    let expected = [0.5 + 3.0, 1.0 + 3.0, 2.0 / 3.0 + 4.0, 0.5 + 4.5, 2.0 / 3.0 + 3.0];
    ran.all().numbers("cost").into_iter().zip(expected).for_each(|(cost, expected)| assert_near(cost, expected, 1e-12));
    assert_eq!(ran.machines().numbers("billed_s"), [5400.0, 7200.0, 7200.0, 7200.0, 6000.0]);
}

#[test]
fn aws_charges_nothing_for_a_machine_revoked_in_its_first_hour() {
    let ran = run("duration = '4h'\nworkload.w.jobs = [{ runtime = 1 }]
        pool.p = { machines = 1, cpus = 1, price = 1, billing = 'aws', market.availability = [[0, 1], ['59m', 0], ['1h', 1], ['3h', 0]] }");
    assert_eq!(ran.machines().numbers("cost"), [0.0, 2.0]);
    assert_eq!(ran.all().number("revocations"), 2.0);
}

#[test]
fn a_batch_job_runs_at_its_slowest_machine_and_restarts_whole() {
    let pools = "pool.fast = { machines = 1, cpus = 1, speed = 2 }\npool.slow = { machines = 1, cpus = 1, speed = 0.5, outages = [{ machine = 1, at = 30, repair = 10 }] }";
    let ran = run(&format!(
        "{pools}\nworkload.w.jobs = [{{ tasks = 2, runtime = 20 }}]\nsweep.manager.kind = ['monolithic', 'batch']"
    ));
    // Apart, the lost task moves to the fast machine. Together, both wait for the repair.
    assert_eq!(ran.job("1").numbers("end_s"), [40.0, 80.0]);
    assert_eq!(ran.all().numbers("lost_work_cpu_s"), [30.0, 60.0]);
}

#[test]
fn checkpoints_cost_time_and_save_work() {
    let ran = run("pool.p = { machines = 1, cpus = 1, market = { availability = [[0, 1], [50, 0], [100, 1]], notice = 5 } }
        workload.w.jobs = [{ runtime = 100 }]
        sweep.workload.w.checkpoint = [{ every = 20, cost = 2 }, { on_notice = true, cost = 3 }, { on_notice = true, cost = 6 }]");
    // Two saves by 44, and 60 s left with two more. Saved at 50, with 50 s left. No time to save.
    assert_eq!(ran.job("1").numbers("end_s"), [164.0, 150.0, 200.0]);
    assert_eq!(ran.all().numbers("lost_work_cpu_s"), [11.0, 2.0, 55.0]);
}

#[test]
fn the_newest_machines_go_first_and_stay_gone_without_relaunch() {
    let ran = run("duration = 100\nworkload.w.jobs = [{ runtime = 1 }]
        pool.p = { machines = 3, cpus = 1, market = { availability = [[0, 3], [10, 1], [20, 3]], relaunch = false } }");
    assert_eq!(ran.machines().with("ended_by", "revoked").numbers("machine"), [3.0, 2.0]);
    assert_eq!(ran.machines().0.len(), 3);
}

#[test]
fn scaling_launches_just_enough_and_uses_up_the_paid_hour() {
    let ran = run(&format!(
        "{ALL_KINDS}duration = '3h'\npool.p = {{ cpus = 4, boot = 60, price = 1, billing = 'hour', scale = {{ max = 9, idle = 10 }} }}
        workload.w.jobs = [{{ tasks = 3, cpus = 3, runtime = 99 }}, {{ submit = 30, tasks = 4, runtime = 99 }}]"
    ));
    // The three CPUs left over on the first three machines take all but one of the small tasks.
    assert_eq!(ran.all().number("cost"), 4.0);
    assert_eq!(ran.machines().with("machine", "1").number("end_s"), 3660.0);
}

#[test]
fn a_pool_can_follow_jobs() {
    let ran = run("pool.small = { machines = 1, cpus = 1, until = 'prepare' }\npool.large = { machines = 1, cpus = 8, from = 'prepare', boot = 5 }
        workload.w.jobs = [{ id = 'prepare', runtime = 10 }, { id = 'crunch', tasks = 8, runtime = 10, after = 'prepare' }]");
    assert_eq!(ran.job("crunch").number("end_s"), 25.0);
    assert_eq!(ran.machines().numbers("end_s"), [10.0, 25.0]);
}

#[test]
fn power_counts_booting_busy_and_off_machines() {
    let ran = run(
        "duration = 100\nworkload.w.jobs = [{ runtime = 20 }]
        pool.p = { cpus = 2, boot = 10, scale = { max = 2, idle = 10 }, power = { idle = 100, busy = 200, off = 10 } }",
    );
    assert_near(ran.all().number("energy_kwh"), (20.0 * 100.0 + 20.0 * 150.0 + 160.0 * 10.0) / 3.6e6, 1e-12);
}

#[test]
fn the_deadline_policies_move_when_they_must() {
    let ran = run("workload.w = { checkpoint.on_notice = true, jobs = [{ runtime = '4h', deadline = '8h' }] }
        pool.spot = { machines = 1, cpus = 1, price = 1, market.availability = [[0, 1], ['1h', 0]] }
        pool.sure = { cpus = 1, price = 3, boot = '15m', fallback.for = 'spot' }
        sweep.pool.sure.fallback.when = ['deadline', 'uniform']");
    let launches = |when| ran.machines().with("pool", "sure").with("pool.sure.fallback.when", when).numbers("launch_s");
    // With three hours left the slack is half an hour at 4.5 h. Even progress passes the hour that was done at 2 h.
    assert_eq!(launches("deadline"), [4.5 * 3600.0]);
    assert_near(launches("uniform")[0], 7200.0, 1e-3);
    assert_eq!(ran.all().number("deadline_misses"), 0.0);
}

#[test]
fn a_run_that_can_never_finish_ends_and_says_why() {
    for (market, why) in [("prices = [[0, 2], [50, 3]], bid = 1", "bid"), ("lifetime = 10", "checkpoint")] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "s.toml",
            format!(
                "workload.w.jobs = [{{ runtime = 60 }}]\npool.p = {{ machines = 1, cpus = 1, market = {{ {market} }} }}"
            ),
        );
        let said = sandbox.succeeds("run s.toml --out out").stderr;
        assert!(said.contains("never finish") && said.contains(why), "{said}");
        assert_eq!(sandbox.csv("out/runs.csv").number("jobs_unfinished"), 1.0);
    }
}

#[test]
fn a_job_that_only_stand_ins_could_hold_is_named_if_none_come() {
    let scenario = |market: &str, job: &str| {
        format!(
            "pool.spot = {{ machines = 2, cpus = 2{market} }}\npool.big = {{ cpus = 8, fallback.for = 'spot' }}
            workload.w.jobs = [{{ id = 'small', runtime = 10 }}, {{ id = 'large', runtime = 10, {job} }}]
            manager.kind = 'batch'"
        )
    };
    for job in ["cpus = 8", "cpus = 2, tasks = 3"] {
        let said = Sandbox::new().write("s.toml", scenario("", job)).succeeds("run s.toml --out out").stderr;
        assert!(said.contains("job `large` of `w` needs machines of `big`"), "{said}");
        let revoked = scenario(", market.availability = [[0, 2], [50, 0]]", job);
        let said = Sandbox::new().write("s.toml", revoked).succeeds("run s.toml --out out").stderr;
        assert!(!said.contains("never finish"), "{said}");
    }
}

fn with_prices(pool: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("traces/synthetic-spot-prices.csv", "prices.csv").copy("traces/synthetic-catalog.csv", "catalog.csv");
    sandbox.write("s.toml", format!("{rest}\noutput.logs = ['machines']\n[pool.a]\n{pool}\n[pool.b]\n{pool}"));
    sandbox
}

#[test]
fn pools_of_one_market_are_lost_together_on_a_stretch_of_each_replications_own() {
    for prices in ["prices = 'prices.csv', start = 'random'", "prices.fit = 'prices.csv'"] {
        let pool = format!(
            "machines = 1\ninstance = 'general.large'\ncatalog = 'catalog.csv'\nmarket = {{ {prices}, bid = 0.4 }}"
        );
        let sandbox = with_prices(&pool, "duration = '20d'\nreplications = 2\nworkload.w.jobs = [{ runtime = 1 }]");
        sandbox.succeeds("run s.toml --out out");
        let ends = |pool, replication| {
            sandbox.csv("out/machines.csv").with("pool", pool).with("replication", replication).numbers("end_s")
        };
        assert_eq!(ends("a", "1"), ends("b", "1"));
        assert_ne!(ends("a", "1"), ends("a", "2"));
    }
}

#[test]
fn a_history_that_is_ambiguous_or_too_short_is_refused() {
    let pool = "machines = 1\ncpus = 1\nmarket.prices = 'prices.csv'";
    with_prices(pool, "workload.w.jobs = [{ runtime = 1 }]")
        .refuses("check s.toml", &["general.large", "compute.large"]);
    let chosen = format!("{pool}\ninstance = 'general.large'");
    with_prices(&chosen, "duration = '100d'\nworkload.w.jobs = [{ runtime = 1 }]")
        .refuses("check s.toml", &["2030-04-06", "2030-04-17"]);
    with_prices(&chosen, "workload.w.jobs = [{ runtime = '100d' }]").refuses("run s.toml", &["ends at 2030-04-06"]);
    let misspelt = "machines = 1\ninstance = 'general.lage'\ncatalog = 'catalog.csv'";
    with_prices(misspelt, "workload.w.jobs = [{ runtime = 1 }]").refuses("check s.toml", &["general.large"]);
}

#[test]
fn a_run_that_is_left_without_machines_ends_when_the_last_one_goes() {
    for goes in ["until = '1h'", "market = { availability = [[0, 1], ['1h', 0]], relaunch = false }"] {
        let pool = format!("pool.p = {{ machines = 1, cpus = 1, {goes} }}");
        let all = run(&format!("{ALL_KINDS}{pool}\nworkload.w.jobs = [{{ runtime = '2h' }}]")).all();
        assert_eq!((all.number("end_s"), all.number("jobs_unfinished")), (3600.0, 1.0), "{goes}");
    }
}

#[test]
fn a_stand_in_is_not_launched_and_released_for_ever_beside_an_empty_machine_that_a_quota_bars() {
    let ran = run("manager = { kind = 'batch', batch.backfill = 'none' }
        pool.a = { cpus = 1, scale.max = 4, market.availability = [[0, 2]] }
        pool.spare = { cpus = 1, fallback.for = 'a' }
        quota.q = { tasks = 1, pools = 'a' }
        workload.w = { runtime = 100, jobs = [{}, { submit = 1 }, { submit = 2 }, { submit = 3, pools = 'a' }] }");
    assert_eq!(ran.all().number("jobs_finished"), 4.0);
    assert_eq!(ran.starts(3), [0.0, 1.0, 2.0]);
}

#[test]
fn a_busy_machine_of_a_deadlines_fallback_stays_when_the_spot_one_beside_it_goes() {
    let ran = run("manager = { kind = 'batch', placement = 'best-fit' }
        pool.spot = { cpus = 6, scale.max = 3 }
        pool.safe = { cpus = 2, fallback = { for = 'spot', when = 'deadline' } }
        workload.w.jobs = [{ runtime = 100, deadline = 100 }, { runtime = 100, cpus = 5 }, { submit = 1, runtime = 10, tasks = 3 }]");
    assert_eq!(ran.starts(3), [0.0, 0.0, 1.0]);
    assert_eq!(ran.jobs().numbers("restarts"), [0.0; 3]);
}
