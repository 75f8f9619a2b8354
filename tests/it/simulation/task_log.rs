//! The logs that say where tasks ran, what jobs found, and how each pool was used.

use crate::support::{Sandbox, assert_near};

fn logged(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out --set 'output.logs=[\"jobs\", \"tasks\"]'");
    sandbox
}

#[test]
fn each_attempt_has_a_row_that_says_how_it_ended() {
    let sandbox = logged(
        "duration = 50
        pool.a = { machines = 2, cpus = 1, outages = [{ machine = 2, at = 4 }] }
        pool.b = { machines = 1, cpus = 1, until = 7 }
        workload.w.jobs = [{ runtime = 10, tasks = 3 }, { submit = 30, runtime = 9, limit = 5 }, { submit = 40, runtime = 99 }]",
    );
    let row = |row: &std::collections::BTreeMap<String, String>| {
        ["job", "pool", "machine", "start_s", "end_s", "ended_by"].map(|column| row[column].as_str()).join(" ")
    };
    let tasks = sandbox.csv("out/tasks.csv");
    assert_eq!(
        Vec::from_iter(tasks.0.iter().map(row)),
        [
            "1 a 2 0 4 lost",
            "1 b 1 0 7 released",
            "1 a 1 0 10 finished",
            "1 a 1 10 20 finished",
            "1 a 1 20 30 finished",
            "2 a 1 30 35 limit",
            "3 a 1 40 50 end"
        ]
    );
    let mut finished = tasks.with("ended_by", "finished").numbers("task");
    finished.sort_by(f64::total_cmp);
    assert_eq!(finished, [1.0, 2.0, 3.0]);
}

#[test]
fn a_batch_queue_of_like_tasks_logs_real_machines_and_gives_the_same_metrics() {
    let scenario = "manager.kind = 'batch'
        pool.p = { machines = 50, cpus = 4 }
        workload.w = { count = 200, gap = 5, runtime = { dist = 'exponential', mean = 30 }, tasks = { dist = 'exponential', mean = 30 } }";
    let sandbox = logged(scenario);
    sandbox.succeeds("run s.toml --out plain");
    assert_eq!(sandbox.read("out/runs.csv"), sandbox.read("plain/runs.csv"));
    let (tasks, all) = (sandbox.csv("out/tasks.csv"), sandbox.csv("out/runs.csv").with("workload", "all"));
    assert_eq!(tasks.numbers("machine").into_iter().fold(0.0, f64::max), 50.0);
    let held: f64 = tasks.numbers("end_s").iter().zip(tasks.numbers("start_s")).map(|(end, start)| end - start).sum();
    assert_near(held, all.number("cpu_utilization") * 200.0 * all.number("end_s"), 1e-6);
}

#[test]
fn a_job_notes_what_it_found_itself_left_out() {
    let sandbox = logged(
        "pool.small = { machines = 1, cpus = 1 }
        pool.large = { machines = 1, cpus = 4 }
        workload.w.jobs = [
            { runtime = 100, cpus = 3, tasks = 2 },
            { submit = 1, runtime = 10, limit = 50, cpus = 2, tasks = 2 },
            { submit = 2, runtime = 1, cpus = 0.5 },
        ]",
    );
    let found = |job| {
        let row = sandbox.csv("out/jobs.csv").with("job", job);
        ["queued_jobs", "queued_cpus", "queued_cpu_s", "free_cpus"].map(|name| row.number(&format!("{name}_at_submit")))
    };
    assert_eq!(
        [found("1"), found("2"), found("3")],
        [[0.0, 0.0, 0.0, 5.0], [1.0, 3.0, 300.0, 2.0], [2.0, 7.0, 500.0, 2.0]]
    );
    assert_eq!(sandbox.csv("out/jobs.csv").texts("pool"), ["small", "large", "large"]);
}

#[test]
fn use_and_cost_are_broken_down_by_pool() {
    let sandbox = logged(
        "duration = '2h'
        output.by = 'pool'
        background = { tasks = 1, cpus = 1 }
        pool.own = { machines = 1, cpus = 2, power = { idle = 100, busy = 300 } }
        pool.rented = { machines = 2, cpus = 4, price = 3, until = '1h' }
        pool.unused = { machines = 1, cpus = 0.5 }
        workload.w.jobs = [{ runtime = '30m', cpus = 4 }, { runtime = '1h' }]",
    );
    let pools = sandbox.csv("out/breakdown.csv");
    assert_eq!(pools.texts("group"), ["own", "rented", "unused"]);
    assert_eq!(pools.numbers("jobs"), [1.0, 1.0, 0.0]);
    assert_eq!(pools.numbers("cpu_utilization"), [0.75, 0.25, 0.0]);
    assert_eq!((pools.numbers("cpu_hours"), pools.numbers("machine_hours")), (vec![3.0, 2.0, 0.0], vec![2.0; 3]));
    assert_eq!((pools.texts("cost"), pools.texts("energy_kwh")), (vec!["", "6", ""], vec!["0.5", "", ""]));
    let report = sandbox.read("out/report.html");
    assert!(
        report.contains("CPU utilization by pool")
            && report.contains("Tasks by machine")
            && report.contains("rented 1")
    );
}

#[test]
fn jobs_that_never_started_add_no_row_to_the_use_by_pool() {
    let scenario = "output.by = 'pool'\nduration = 10\npool.p = { machines = 1, cpus = 1 }
        workload.w.jobs = [{ runtime = 20 }, { runtime = 1 }]\nsweep.'manager.kind' = ['monolithic', 'batch']";
    let said = Sandbox::new().write("s.toml", scenario).succeeds("run s.toml --out out").stdout;
    let (waits, used) = said.split_once("Use by pool:\n").unwrap();
    let rows = used.lines().skip(1).take_while(|line| !line.is_empty()).count();
    assert!(waits.contains("(never started)") && rows == 2, "{said}");
}

#[test]
fn the_newer_metrics_are_those_of_a_run_worked_by_hand() {
    let sandbox = logged("pool.p = { machines = 1, cpus = 1 }\nworkload.w = { count = 100, gap = 0, runtime = 1 }");
    let all = sandbox.csv("out/runs.csv").with("workload", "all");
    let metrics = ["wait_p95_s", "turnaround_p50_s", "turnaround_p95_s", "turnaround_p99_s", "conflict_fraction"];
    assert_eq!(metrics.map(|metric| all.number(metric)), [94.0, 50.0, 95.0, 99.0, 0.0]);
    // Both agents plan on the first machine, and the second tries again.
    let sandbox = logged(
        "manager = { kind = 'shared-state', think.job = 1 }
        pool.p = { machines = 2, cpus = 1 }
        workload.w = { agents = 2, count = 2, gap = 0, runtime = 9 }",
    );
    assert_eq!(sandbox.csv("out/runs.csv").with("workload", "all").number("conflict_fraction"), 0.5);
}

#[test]
fn an_axis_keeps_its_column_whatever_is_added_later() {
    let axes =
        ["task", "conflict_fraction", "cpu_hours", "free_cpus_at_submit", "quota", "scaling", "fairness", "options"];
    let sweep: String = axes.iter().map(|axis| format!("sweep.{axis}.mine.seed = 1\n")).collect();
    let sandbox = logged(&format!(
        "output.by = 'pool'\npool.p = {{ machines = 1, cpus = 1 }}\nworkload.w.jobs = [{{ runtime = 1 }}]\n{sweep}"
    ));
    for file in ["runs", "jobs", "tasks", "breakdown"] {
        let rows = sandbox.csv(&format!("out/{file}.csv"));
        assert!(axes.iter().all(|axis| rows.texts(axis)[0] == "mine"), "{file}");
    }
    assert_eq!(sandbox.csv("out/tasks.csv").number("task_"), 1.0);
}
