//! Where two features meet, on runs worked by hand.

use super::*;
use crate::support::assert_near;

#[test]
fn scaling_and_a_deadline_fallback_do_not_undo_each_other() {
    for when in ["deadline", "uniform"] {
        let ran = run(&format!(
            "{ALL_KINDS}pool.spot = {{ cpus = 2, price = 0.1, scale = {{ max = 3, idle = 60 }} }}
            pool.steady = {{ cpus = 2, price = 1, fallback = {{ for = 'spot', when = '{when}' }} }}
            workload.w = {{ count = 12, gap = 30, runtime = 80, tasks = 3, cpus = 2, deadline = 150 }}"
        ));
        assert_eq!(ran.all().number("jobs_finished"), 12.0);
        assert!(ran.machines().0.len() < 4 * 40, "machines come and go for no reason");
    }
}

#[test]
fn an_instant_without_end_is_an_error_that_names_the_pools() {
    let lives = format!("[{}1e6]", "0, ".repeat(100_000));
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        format!(
            "output.logs = 'machines'
            pool.brief = {{ machines = 1, cpus = 1, market.lifetime = {{ dist = 'empirical', values = {lives} }} }}
            workload.w.jobs = [{{ runtime = 10 }}]"
        ),
    );
    sandbox.refuses("run s.toml --out out", &["no progress at 0 s", "`brief`", "`boot`"]);
}

#[test]
fn a_gang_that_fits_one_machine_in_a_hundred_is_packed_at_once() {
    let ran = run("manager = { kind = 'batch', placement = 'packed' }
        pool.few = { machines = 1, cpus = 40, gpus = 40 }
        pool.many = { machines = 99, cpus = 40 }
        workload.w.jobs = [{ tasks = 40, gpus = 1, runtime = 5 }]");
    assert_eq!(ran.all().number("end_s"), 5.0);
}

/// One machine of four is busy for 1,000 s, and the head needs all four.
fn blocked(backfill: &str, third: &str) -> Ran {
    run(&format!(
        "manager = {{ kind = 'batch', batch.backfill = '{backfill}' }}
        pool.p = {{ cpus = 2, boot = 10, scale.max = 4 }}
        workload.w = {{ cpus = 2, jobs = [{{ runtime = 1000 }}, {{ submit = 50, tasks = 4, runtime = 100 }}, {third}] }}"
    ))
}

#[test]
fn behind_a_blocked_head_machines_are_rented_only_for_what_may_pass_it() {
    for (backfill, runtime, start) in [
        ("none", 100, 1120.0),
        ("easy", 100, 70.0),
        ("easy", 945, 1120.0),
        ("conservative", 100, 70.0),
        ("conservative", 945, 1120.0),
    ] {
        let ran = blocked(backfill, &format!("{{ submit = 60, runtime = {runtime} }}"));
        assert_eq!(ran.starts(3), [10.0, 1020.0, start], "{backfill}");
        // Only the first machine stands idle, while the head's other three boot.
        assert_near(ran.all().number("machine_hours") * 3600.0, 1000.0 + 10.0 + 400.0 + f64::from(runtime), 1e-9);
    }
}

#[test]
fn a_head_that_waits_for_machines_to_be_launched_is_not_starved() {
    for backfill in ["easy", "conservative"] {
        let ran = run(&format!(
            "manager = {{ kind = 'batch', batch.backfill = '{backfill}' }}
            pool.p = {{ cpus = 4, scale.max = 2 }}
            workload.small = {{ count = 50, gap = 10, runtime = 25 }}
            workload.wide.jobs = [{{ id = 'wide', submit = 35, tasks = 2, cpus = 4, runtime = 10 }}]"
        ));
        assert_eq!(ran.job("wide").number("start_s"), 55.0, "{backfill}");
    }
}

#[test]
fn no_stand_in_is_launched_that_cannot_hold_the_task() {
    // At first the market is closed; later it takes back a machine that runs the task.
    for prices in ["[[0, 9], [500, 1]]", "[[0, 1], [20, 9], [500, 1]]"] {
        let ran = run(&format!(
            "pool.spot = {{ cpus = 8, scale.max = 2, market = {{ prices = {prices}, bid = 2, notice = 5 }} }}
            pool.small = {{ cpus = 4, price = 5, fallback.for = 'spot' }}
            workload.w.jobs = [{{ runtime = 60, cpus = 8 }}]"
        ));
        assert!(ran.machines().texts("pool").iter().all(|pool| *pool == "spot"));
        assert_eq!(ran.all().number("end_s"), 560.0);
    }
}

#[test]
fn a_job_does_not_move_to_a_fallback_that_cannot_hold_it() {
    let ran = run("pool.spot = { machines = 1, cpus = 8 }
        pool.small = { cpus = 4, fallback = { for = 'spot', when = 'deadline' } }
        workload.w.jobs = [{ runtime = 60, cpus = 8, deadline = 10 }]");
    assert_eq!((ran.all().number("end_s"), ran.machines().0.len()), (60.0, 1));
}

#[test]
fn tasks_are_packed_by_size_whatever_pools_they_name() {
    let ran = run("pool.cloud = { cpus = 10, boot = 5, scale.max = 9 }
        pool.other = { machines = 1, cpus = 1 }
        workload.w = { runtime = 50, jobs = [{ tasks = 3, cpus = 6 }, { tasks = 3, cpus = 4, pools = 'cloud' }] }");
    assert_eq!(ran.machines().with("pool", "cloud").0.len(), 3);
}

#[test]
fn a_machine_that_is_launched_under_sampling_gets_the_tasks_that_it_was_launched_for() {
    let ran = run("manager.kind = 'sampling'
        pool.p = { cpus = 1, boot = 5, scale = { min = 1, max = 3 } }
        workload.w.jobs = [{ submit = 10, tasks = 3, runtime = 100 }]");
    assert_eq!(ran.all().number("end_s"), 115.0);
}

#[test]
fn a_save_counts_only_once_it_has_ended() {
    let outcome = |fails_at: u32| {
        let all = run(&format!(
            "workload.w = {{ checkpoint = {{ on_notice = true, every = 30, cost = 10 }}, jobs = [{{ runtime = 60 }}] }}
            [pool.p]
            machines = 1
            cpus = 1
            market = {{ availability = [[0, 1], [50, 0], [100, 1]], notice = 15 }}
            outages = [{{ machine = 1, at = {fails_at}, repair = 1 }}]"
        ))
        .all();
        (all.number("end_s"), all.number("lost_work_cpu_s"))
    };
    // At the notice 30 s of work are saved and 10 s more are done. Saving those takes until 60 s.
    assert_eq!((outcome(59), outcome(60)), ((130.0, 19.0), (120.0, 0.0)));
}

#[test]
fn a_workflow_is_submitted_once() {
    let ran = run("pool.p = { machines = 1, cpus = 1 }
        workload.w = { submit = { dist = 'uniform', min = 5, max = 500 }, stages = [{ runtime = 1 }, { runtime = 1 }, { runtime = 1 }] }");
    assert_near(ran.all().number("end_s"), ran.jobs().number("submit_s") + 3.0, 1e-12);
}

#[test]
fn a_rejected_later_stage_does_not_stop_lost_tiles_being_made_again() {
    let ran = run("pool.big = { machines = 1, cpus = 2, outages = [{ machine = 1, at = 15, repair = 5 }] }
        pool.small = { machines = 1, cpus = 1 }
        workload.w = { cpus = 2, stages = [{ id = 'a', runtime = 10, tasks = 2, output = '1MB' }, { runtime = 1, pools = 'small' }] }");
    assert_eq!(ran.job("a").number("end_s"), 40.0);
}

#[test]
fn a_task_that_needs_no_cpu_gets_an_offer_when_none_is_free() {
    let ran = run(&format!(
        "{ALL_KINDS}pool.p = {{ machines = 1, cpus = 2, gpus = 1 }}
        workload.w.jobs = [{{ runtime = 99, cpus = 2 }}, {{ submit = 3, runtime = 1 }}, {{ submit = 4, cpus = 0, gpus = 1, runtime = 1 }}]"
    ));
    assert_eq!(ran.starts(3), [0.0, 99.0, 4.0]);
}

#[test]
fn a_lock_on_a_lost_machine_stops_counting() {
    let ran = run("duration = 50
        manager = { kind = 'two-level', think.job = 40 }
        pool.p = { machines = 2, cpus = 1, outages = [{ machine = 1, at = 10 }] }
        workload.w.jobs = [{ runtime = 1 }]");
    // The offer is answered at 40 s with its claim void, and the next one locks the other machine again.
    assert_eq!(ran.0.csv("out/runs.csv").numbers("cpu_locked"), [1.0, 1.0]);
}

#[test]
fn an_abandoned_job_ends_with_the_last_task_that_it_got() {
    let ran = run("manager = { kind = 'two-level', think.job = 5, abandon.attempts = 0 }
        pool.p = { machines = 1, cpus = 1 }
        workload.w.jobs = [{ tasks = 2, runtime = 10 }]");
    assert_eq!(
        (ran.job("1").texts("state"), ran.job("1").number("start_s"), ran.job("1").number("end_s")),
        (vec!["abandoned"], 5.0, 15.0)
    );
}

#[test]
fn jobs_that_poll_in_step_with_the_allocator_are_not_starved_on_an_empty_machine() {
    let ran = run("duration = 1000
        manager = { kind = 'two-level', retry = 1, two-level.allocator_think = 1 }
        pool.p = { machines = 1, cpus = 2 }
        workload.first.jobs = [{ runtime = 10.5 }, { runtime = 20 }]
        workload.whole = { agents = 4, cpus = 2, runtime = 5, jobs = [{ submit = 2 }, { submit = 3 }, { submit = 12.5 }, { submit = 13.5 }] }");
    assert_eq!(ran.all().number("jobs_finished"), 6.0);
}

#[test]
fn with_one_offer_at_a_time_an_agent_thinks_no_faster_than_the_clock() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        "duration = 4000
        manager = { kind = 'two-level', think.job = 20 }
        pool.p = { machines = 30, cpus = 1 }
        workload.w = { gap = { dist = 'exponential', mean = 8 }, runtime = { dist = 'exponential', mean = 30 } }",
    );
    let started = |out: &str| sandbox.csv(&format!("{out}/runs.csv")).number("tasks_started");
    assert!(sandbox.succeeds("run s.toml --out many").stderr.contains("offers = \"one\""));
    assert!(
        !sandbox.succeeds("run s.toml --out one --set manager.two-level.offers=one").stderr.contains("hours a day")
    );
    assert!(started("many") > 200.0 && (160.0..=200.0).contains(&started("one")));
}

#[test]
fn aws_holds_a_spot_price_for_each_hour_of_the_lease() {
    let ran = run("pool.p = { machines = 1, cpus = 1, from = '30m', billing = 'aws', market.prices = [[0, 1], ['40m', 9], ['80m', 4], ['100m', 7]] }
        workload.w.jobs = [{ runtime = '75m' }]");
    assert_near(ran.all().number("cost"), 1.0 + 4.0 / 4.0, 1e-12);
}

#[test]
fn the_series_of_one_file_share_a_clock() {
    let sandbox = Sandbox::new();
    let rows = [("a", "01T00", 1), ("b", "01T05", 1), ("a", "01T07", 9), ("b", "01T07", 9), ("a", "03T00", 1)];
    let rows: String = rows
        .map(|(zone, time, price)| format!("eu-west-1{zone},m5.large,Linux/UNIX,{price},2024-01-{time}:00:00Z\n"))
        .concat();
    sandbox
        .write("prices.csv", format!("AvailabilityZone,InstanceType,ProductDescription,SpotPrice,Timestamp\n{rows}"))
        .write(
            "s.toml",
            "duration = '1d'
        output.logs = 'machines'
        pool.a = { machines = 1, cpus = 1, market = { prices = 'prices.csv', zone = 'eu-west-1a', bid = 2 } }
        pool.b = { machines = 1, cpus = 1, market = { prices = 'prices.csv', zone = 'eu-west-1b', bid = 2 } }
        workload.w.jobs = [{ runtime = 1 }]",
        );
    sandbox.succeeds("run s.toml --out out");
    assert_eq!(sandbox.csv("out/machines.csv").numbers("end_s"), [7200.0, 7200.0]);
}

#[test]
fn held_and_working_cpus_differ_only_for_gangs() {
    let ran = run("sweep.'manager.kind' = ['monolithic', 'batch']
        pool.slow = { machines = 1, cpus = 1 }
        pool.fast = { machines = 1, cpus = 1, speed = 4 }
        workload.w.jobs = [{ tasks = 2, runtime = 100 }]");
    assert_eq!(
        (ran.all().numbers("cpu_utilization"), ran.all().numbers("cpu_working")),
        (vec![0.625, 1.0], vec![0.625; 2])
    );
}

#[test]
fn a_timeline_with_no_duration_is_held_to_its_limit() {
    let sandbox = Sandbox::new();
    let write = |job: &str| {
        sandbox.write("s.toml", format!("output = {{ logs = 'timeline', every = '1ms' }}\npool.p = {{ machines = 1, cpus = 1 }}\nworkload.w.jobs = [{job}]"))
    };
    write("{ submit = '2d', runtime = 1 }").refuses("check s.toml", &["line 1", "100,000,000 samples"]);
    write("{ runtime = '2d' }").refuses("run s.toml --out out", &["100,000,000 samples"]);
}

#[test]
fn a_replayed_log_keeps_the_order_of_one_instant_and_each_tasks_time() {
    let cluster = "output.logs = ['jobs', 'tasks']\npool.p = { machines = 2, cpus = 2 }\n";
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "first.toml",
            format!(
                "{cluster}seed = 7
                workload.w = {{ count = 20, gap = 0, tasks = 3, spread = 2, runtime = {{ dist = 'exponential', mean = 50 }} }}"
            ),
        )
        .write("again.toml", format!("{cluster}seed = 8\nworkload.w.trace = 'first/jobs.csv'"));
    sandbox.succeeds("run first.toml --out first");
    sandbox.succeeds("run again.toml --out again");
    sandbox.succeeds("import first/jobs.csv --out imported");
    sandbox.succeeds("run again.toml --set workload.w.trace=imported/jobs.csv --out through-import");
    assert_eq!(sandbox.read("first/tasks.csv"), sandbox.read("through-import/tasks.csv"));
    for log in ["jobs.csv", "tasks.csv"] {
        assert_eq!(sandbox.read(&format!("first/{log}")), sandbox.read(&format!("again/{log}")));
    }
}
