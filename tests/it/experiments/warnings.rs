//! A figure that means nothing says so, once, and a sound scenario stays quiet.

use crate::support::Sandbox;

/// What `run` says on standard error.
fn said(scenario: &str) -> String {
    Sandbox::new().write("s.toml", scenario).succeeds("run s.toml --out out").stderr
}

#[track_caller]
fn assert_warns_once(scenario: &str, words: &[&str]) {
    let said = said(scenario);
    assert!(said.lines().count() == 1 && words.iter().all(|word| said.contains(word)), "{scenario}\n{said}");
}

#[track_caller]
fn assert_quiet(scenario: &str) {
    assert_eq!(said(scenario), "", "{scenario}");
}

/// A single server with a job every 10 s.
fn queue(service: f64, length: &str) -> String {
    format!(
        "replications = 3\npool.cell = {{ machines = 1, cpus = 1, price = 1 }}\n{length}
        workload.w.gap = {{ dist = 'exponential', mean = 10 }}
        workload.w.runtime = {{ dist = 'exponential', mean = {service} }}\n"
    )
}

#[test]
fn a_queue_that_never_settles_is_named_however_the_run_ends() {
    for length in ["duration = '1d'", "workload.w.count = 8000"] {
        assert_warns_once(&queue(11.0, length), &["never settles", "Add machines"]);
        assert_warns_once(&queue(25.0, length), &["never settles"]);
        assert_quiet(&queue(9.5, length));
    }
    // A batch that comes all but at once is only work to get through.
    assert_quiet(&queue(3600.0, "workload.w.count = 500"));
}

#[test]
fn the_report_compare_and_a_plan_also_say_where_a_queue_never_settles() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", queue(12.0, "duration = '8h'") + "sweep.pool.cell.machines = [1, 2]");
    let words = "never settles at pool.cell.machines = 1:";
    assert!(sandbox.succeeds("run s.toml --out out").stderr.contains(words));
    assert!(sandbox.read("out/report.html").contains(words));
    assert!(sandbox.succeeds("compare out --by pool.cell.machines").stderr.contains(words));
    sandbox.write("p.toml", "kind = 'fleet'\nscenario = 's.toml'\nreplications = 3");
    assert!(sandbox.succeeds("plan p.toml").stderr.contains("queue never settles"));
}
