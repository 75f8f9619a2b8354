//! Stored files as a release wrote them. Some formats' samples are opened beside their own tests.

use std::fs;

use serde_json::Value;
use stratosim::Results;
use walkdir::WalkDir;

use crate::support::{Sandbox, assert_near, repository};

fn sample(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let root = repository(&format!("tests/samples/{folder}"));
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(&root).unwrap();
        sandbox.write(&format!("old/{}", name.display()), fs::read(file.path()).unwrap());
    }
    sandbox
}

/// Keys may be added, but none may go or change its type.
fn assert_keeps_keys(then: &Value, now: Option<&Value>, key: &str) {
    let now = now.unwrap_or_else(|| panic!("{key} is gone"));
    assert!(then.is_null() || std::mem::discriminant(then) == std::mem::discriminant(now), "{key} is {now}");
    for (name, inner) in then.as_object().into_iter().flatten() {
        assert_keeps_keys(inner, now.get(name), &format!("{key}.{name}"));
    }
}

#[test]
fn each_kind_of_plan_keeps_its_cost_and_its_keys_and_a_newer_one_is_refused() {
    let sandbox = sample("plans-1");
    for (kind, cost) in [
        ("fleet", 4.0),
        ("partition", 140.0),
        ("recurring", 1.0),
        ("workflow", 2.0),
        ("provider", 2.0),
        ("mix", 1.2),
        ("recurring-fees", 4.2),
    ] {
        sandbox.succeeds(&format!("plan old/{kind}.toml --out {kind}"));
        let now = sandbox.json(&format!("{kind}/plan.json"));
        assert_near(now["cost"].as_f64().unwrap(), cost, 1e-6);
        assert_keeps_keys(&sandbox.json(&format!("old/{kind}-plan.json")), Some(&now), kind);
        let newer = sandbox.read(&format!("old/{kind}.toml")).replace("version = 1", "version = 2");
        sandbox.write("old/newer.toml", newer).refuses("plan old/newer.toml", &["newer.toml, line 2", "version 2"]);
    }
    sandbox.refuses("check old/fleet.toml --set version=2", &["version 2"]);
}

#[test]
fn an_old_plan_folder_runs_at_its_cost_and_is_known_as_ours() {
    let sandbox = sample("plan-folder-1");
    sandbox.succeeds("run old/scenario.toml --out run");
    assert_eq!(
        sandbox.json("old/plan.json")["cost"],
        sandbox.csv("run/runs.csv").with("workload", "all").number("cost")
    );
    let header = |file: &str| Vec::from_iter(sandbox.csv(file).0[0].keys().cloned());
    let then = ["old/candidates.csv", "old/assignment.csv"].map(|file| (file, header(file)));
    let plan = repository("tests/samples/plans-1/partition.toml");
    sandbox.write("old/mine.txt", "kept").succeeds(&format!("plan {plan:?} --out old --overwrite"));
    assert_eq!(sandbox.read("old/mine.txt"), "kept");
    for (file, columns) in then {
        assert!(columns.iter().all(|column| header(file).contains(column)), "{file}");
    }
}

#[test]
fn an_old_data_set_trains_a_model_that_the_simulator_takes() {
    let sandbox = sample("dataset-1");
    sandbox.succeeds("train old/dataset.csv --target label --model naive-bayes --folds 2 --out trained");
    let selector = "manager.switching.selector={ model = \"trained/model.json\" }";
    sandbox.succeeds(&format!("run old/scenario.toml --set '{selector}' --set output.logs=decisions --out run"));
    // One every five minutes within the hour, in each of two runs.
    assert_eq!(sandbox.csv("run/decisions.csv").0.len(), 22);
}

#[test]
fn scenarios_with_the_keys_of_the_second_release_finish_as_many_jobs() {
    let sandbox = sample("scenarios-1");
    for (name, jobs) in [
        ("sharing", 26.0),
        ("site", 6.0),
        ("buying", 4.0),
        ("sampling", 20.0),
        ("gates", 2.0),
        ("choices", 4.0),
        ("cancelling", 1.0),
        ("tiles", 1.0),
    ] {
        sandbox.succeeds(&format!("run old/{name}.toml --out {name}"));
        assert_eq!(
            sandbox.csv(&format!("{name}/runs.csv")).with("workload", "all").number("jobs_finished"),
            jobs,
            "{name}"
        );
    }
}

#[test]
fn a_results_folder_with_logs_opens_keeps_its_columns_and_replays() {
    let sandbox = sample("results-1-logs");
    let old = Results::open(sandbox.path("old")).unwrap();
    // Of two jobs of a minute, one waits for the other on one machine.
    assert_eq!(old.estimate(0, "all", "wait_mean_s").unwrap().mean(), 30.0);
    sandbox.succeeds("report old --out page");
    sandbox.succeeds("run old/scenario.toml --out new");
    for name in ["runs", "summary", "breakdown", "jobs", "tasks", "timeline", "machines"] {
        let [then, now] = ["old", "new"].map(|folder| sandbox.read(&format!("{folder}/{name}.csv")));
        let header = then.lines().next().unwrap();
        assert!(now.starts_with(header), "{name}");
        assert!(old.table(name).unwrap().columns().map(|(name, _)| name).eq(header.split(',')), "{name}");
    }
    sandbox.succeeds("run old/scenario.toml --unset workload.w --set workload.w.trace=old/jobs.csv --out again");
    assert_eq!(sandbox.csv("again/jobs.csv").numbers("wait_s"), [0.0, 60.0]);
}

#[test]
fn shards_with_parquet_logs_merge_and_their_checksums_still_count() {
    let sandbox = sample("shards-1");
    sandbox.succeeds("merge old/1 old/2 --out whole");
    let whole = Results::open(sandbox.path("whole")).unwrap();
    // In each of two runs, two jobs and a choice after one minute and after two.
    assert_eq!(["jobs", "decisions"].map(|log| whole.table(log).unwrap().row_count()), [4, 4]);
    sandbox
        .write("old/2/parts/1-2.jobs.sha256", "0".repeat(64))
        .refuses("merge old/1 old/2 --out again", &["1-2.jobs"]);
}

#[test]
fn a_provider_model_keeps_its_ranges_and_answers_without_its_history() {
    let said = sample("provider-model-1-ranges").succeeds("predict old/model.json --job project=p --job cells=50");
    assert!(said.stdout.contains("beyond the history's 1 to 5"), "{}", said.stdout);
    assert!(said.stderr.contains("cannot be retrained"), "{}", said.stderr);
}

#[test]
fn a_results_folder_from_python_opens_without_its_scheduler_and_its_data_frame() {
    let sandbox = sample("results-1-python");
    sandbox.succeeds("report old --out page");
    sandbox.succeeds("compare old --by manager.kind --out kinds");
    // Jobs of 60 s and 20 s wait for 0 s and 60 s in their order, and for 20 s and 0 s with the shorter first.
    assert_eq!(sandbox.csv("kinds/comparison.csv").number("difference"), 20.0);
}

#[test]
fn an_imported_site_replays_and_its_summary_keeps_its_keys() {
    let sandbox = sample("import-1-site");
    let said = sandbox.succeeds("run old/scenario.toml --replications 1 --out run").stdout;
    assert!(said.contains("The baseline"), "{said}");
    let jobs = sandbox.csv("old/jobs.csv").0.len() as f64;
    assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("jobs_submitted"), jobs);
    sandbox.succeeds("run old/fitted.toml --replications 1 --out drawn");
    assert!(sandbox.csv("drawn/runs.csv").with("workload", "all").number("jobs_finished") > 0.0);
    let site = repository("traces/synthetic-site");
    let (log, window) = (site.join("sacct.txt"), "--from 2025-03-03T09:00 --until 2025-03-03T13:00");
    sandbox.succeeds(&format!("import {log:?} --site {site:?} {window} --out new"));
    assert_keeps_keys(&sandbox.json("old/import.json"), Some(&sandbox.json("new/import.json")), "import");
}

#[test]
fn a_half_finished_folder_of_the_first_release_is_never_resumed() {
    let sandbox = sample("results-1");
    let half = String::from_iter(sandbox.read("old/runs.jsonl").split_inclusive('\n').take(3));
    let scenario = "replications = 2\npool.cell = { machines = 1, cpus = 1 }
        workload.w.jobs = [{ runtime = 60 }, { runtime = 60 }]\nsweep.'pool.cell.machines' = [1, 2]";
    sandbox.write("old/runs.jsonl", &half).write("two-jobs.toml", scenario);
    sandbox.refuses("run two-jobs.toml --out old", &["Stratosim 0.1.0", "--overwrite"]);
    assert_eq!(sandbox.read("old/runs.jsonl"), half);
    sandbox.succeeds("run two-jobs.toml --out old --overwrite");
    sandbox.succeeds("run two-jobs.toml --out fresh");
    assert_eq!(sandbox.read("old/runs.csv"), sandbox.read("fresh/runs.csv"));
}

#[test]
fn a_model_with_a_floor_predicts_nothing_below_it() {
    let sandbox = sample("model-1-floor");
    sandbox.write("t.csv", "x\n-10\n10\n").succeeds("predict old/model.json t.csv --out out");
    // It was fitted to y = 2x.
    let predicted = sandbox.csv("out/predictions.csv").numbers("predicted");
    assert_eq!(predicted[0], 0.0);
    assert_near(predicted[1], 20.0, 0.05);
}
