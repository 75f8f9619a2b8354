use std::fs;

use super::{CELL, cell};
use crate::support::{Sandbox, assert_near};

#[test]
fn an_outcome_is_the_waiting_that_builds_up_under_that_kind() {
    // Two agents think for 10 s each: together under shared-state, and one after the other when one holds the offer.
    let scenario = "duration = 400\npool.cell = { machines = 1, cpus = 2 }\ndataset.label = 'look-ahead'\n\
                    workload.w = { agents = 2, jobs = [{ submit = 310, runtime = 5 }, { submit = 310, runtime = 5 }] }\n\
                    manager = { kind = 'switching', think.job = 10, switching.selector = 'coin' }";
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", scenario);
    sandbox.succeeds("dataset s.toml --replications 6 --out out");
    let rows = sandbox.csv("out/dataset.csv");
    assert_eq!(
        ["outcome.two-level", "outcome.shared-state", "regret"].map(|name| rows.number(name)),
        [30.0, 20.0, 10.0]
    );
    assert_eq!(rows.texts("label"), ["shared-state"; 6]);
}

#[test]
fn the_run_goes_on_under_its_own_selector_and_shows_it_the_same_features() {
    let sandbox = cell();
    sandbox.succeeds("dataset cell.toml --out data");
    sandbox.succeeds("run cell.toml --out run");
    let (rows, decisions) = (sandbox.csv("data/dataset.csv"), sandbox.csv("run/decisions.csv"));
    for name in decisions.0[0].keys().filter(|name| !["choice", "replication"].contains(&name.as_str())) {
        assert_eq!(rows.texts(name), decisions.texts(name), "{name}");
    }
}

#[test]
fn whole_run_rows_have_the_attributes_and_the_metrics_of_plain_runs() {
    let sandbox = cell();
    sandbox.succeeds("dataset cell.toml --set dataset.label=whole-run --set duration=1d --out data");
    let row = sandbox.csv("data/dataset.csv");
    for kind in ["two-level", "shared-state"] {
        sandbox.succeeds(&format!("run cell.toml --set manager.kind={kind} --set duration=1d --out {kind}"));
        let run = sandbox.csv(&format!("{kind}/runs.csv")).with("workload", "all");
        assert_eq!(row.number(&format!("outcome.{kind}")), run.number("wait_all_mean_s"));
        assert_near(row.number("w.gap_mean_s"), 86_400.0 / run.number("jobs_submitted"), 1e-12);
    }
    assert_near(row.number("w.runtime_mean_s"), 40.0, 0.08);
    assert_eq!((row.0.len(), row.0[0].len(), row.number("w.cpus")), (1, 2 + 6 + 4, 1.0));
}

#[test]
fn the_length_of_a_job_that_is_still_running_is_no_feature() {
    let sandbox = Sandbox::new();
    let jobs = "[{ runtime = 10 }, { runtime = 30 }, { runtime = '9h' }]";
    let scenario =
        "duration = '1h'\nmanager.kind = 'switching'\ndataset.label = 'whole-run'\npool.p = { machines = 3, cpus = 1 }";
    sandbox.write("s.toml", format!("{scenario}\nworkload.w.jobs = {jobs}")).succeeds("dataset s.toml --out data");
    assert_eq!(sandbox.csv("data/dataset.csv").number("w.runtime_mean_s"), 20.0);
}

#[test]
fn threads_shards_and_resuming_change_no_byte() {
    let sandbox = cell();
    sandbox.succeeds("dataset cell.toml --replications 5 --threads 1 --out whole");
    sandbox.succeeds("dataset cell.toml --replications 3 --threads 3 --out grown");
    fs::remove_file(sandbox.path("grown/parts/1-2.rows")).unwrap();
    sandbox.succeeds("dataset cell.toml --replications 5 --threads 3 --out grown");
    assert_eq!(sandbox.read("whole/dataset.csv"), sandbox.read("grown/dataset.csv"));
    sandbox.succeeds("dataset cell.toml --replications 5 --shard 1/2 --out one");
    sandbox.succeeds("dataset cell.toml --replications 5 --shard 2/2 --out two");
    sandbox.succeeds("merge two one --out merged");
    assert_eq!(sandbox.read("whole/dataset.csv"), sandbox.read("merged/dataset.csv"));
    assert_eq!(sandbox.csv("whole/runs.csv").with("run", "s1-p1-r4").number("rows"), 23.0);
}

#[test]
fn a_parquet_data_set_trains_a_model_that_the_simulator_takes() {
    let sandbox = cell();
    sandbox.succeeds("dataset cell.toml --replications 4 --set output.format=parquet --out data");
    sandbox.succeeds("train data/dataset.parquet --target label --model boosting --folds 2 --out model");
    sandbox.succeeds("run cell.toml --set 'manager.switching.selector={ model = \"model/model.json\" }' --out run");
}

#[test]
fn a_scenario_that_gives_no_labels_is_refused_before_anything_is_written() {
    let sandbox = cell();
    sandbox.refuses("dataset cell.toml --set manager.kind=two-level --out out", &["manager.kind=switching"]);
    sandbox.refuses("dataset cell.toml --set dataset.objective=cost --out out", &["`cost`"]);
    sandbox.write("cell.toml", CELL.replace("dataset =", "# ")).refuses("dataset cell.toml --out out", &["[dataset]"]);
    assert!(!sandbox.path("out").exists());
}
