//! What `train` learns from a table, and what it refuses.

use crate::support::Sandbox;

const ONLY_FEATURES: &str = "--ignore side,level,runtime";

fn with_fixtures() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["seen.csv", "unseen.csv", "scikit-learn.json"] {
        sandbox.copy(&format!("tests/fixtures/learn/{name}"), name);
    }
    sandbox
}

fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

fn score(sandbox: &Sandbox, folder: &str, model: &str, metric: &str) -> f64 {
    sandbox.csv(&format!("{folder}/scores.csv")).with("model", model).with("metric", metric).number("mean")
}

fn features(sandbox: &Sandbox) -> Vec<String> {
    let model = sandbox.json("m/model.json");
    model["features"].as_array().unwrap().iter().map(|feature| feature["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn no_learner_is_two_points_worse_than_scikit_learn() {
    let sandbox = with_fixtures();
    for (target, learners) in sandbox.json("scikit-learn.json").as_object().unwrap() {
        for (learner, expected) in learners.as_object().unwrap() {
            sandbox.succeeds(&format!(
                "train seen.csv --target {target} {ONLY_FEATURES} --model {learner} --folds 2 --out m --overwrite"
            ));
            sandbox.succeeds("predict m/model.json unseen.csv --out p --overwrite");
            let found = if target == "runtime" {
                score(&sandbox, "p", learner, "mape")
            } else {
                100.0 * score(&sandbox, "p", learner, "accuracy")
            };
            let lead = (found - expected.as_f64().unwrap()) * if target == "runtime" { -1.0 } else { 1.0 };
            println!("{learner} on {target}: {lead:+.2}");
            assert!(lead >= -2.0, "{learner} on {target}: {found}, not {expected}");
        }
    }
}

#[test]
fn one_seed_gives_the_same_files_on_any_number_of_threads() {
    let sandbox = with_fixtures();
    for (out, threads, seed) in [("a", "1", 1), ("b", "3", 1), ("c", "1", 2)] {
        let mut train = sandbox.command(&format!(
            "train seen.csv --target side {ONLY_FEATURES} --model forest --folds 2 --seed {seed} --out {out}"
        ));
        assert!(train.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
    }
    for file in ["model.json", "scores.csv", "report.html"] {
        let [a, b, c] = ["a", "b", "c"].map(|out| sandbox.read(&format!("{out}/{file}")));
        assert!(a == b && a != c, "{file}");
    }
}

#[test]
fn repeats_of_a_row_never_flatter_the_score() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table("x,y", 200, |row| format!("{},{}", row / 5, ["even", "odd"][row / 5 % 2])));
    let printed = sandbox.succeeds("train t.csv --target y --model forest --out m");
    assert!(score(&sandbox, "m", "forest", "accuracy") < 0.5);
    assert!(printed.stdout.contains("no better than guessing"));
}

#[test]
fn cfs_drops_noise_and_copies() {
    let sandbox = Sandbox::new();
    let row = |row: usize| format!("{row},{},{},{}", 2 * row, row * 37 % 11, if row < 100 { "a" } else { "b" });
    sandbox.write("t.csv", table("x,twice,noise,y", 200, row));
    sandbox.succeeds("train t.csv --target y --model naive-bayes --select cfs --out m");
    assert_eq!(features(&sandbox), ["x"]);
}

#[test]
fn tuning_finds_that_an_exact_line_needs_no_penalty() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table("x,y", 20, |row| format!("{row},{}", 3 * row)));
    sandbox.succeeds("train t.csv --target y --model ridge --out plain");
    sandbox.succeeds("train t.csv --target y --model ridge --tune --out tuned");
    assert!(score(&sandbox, "tuned", "ridge", "rmse") < score(&sandbox, "plain", "ridge", "rmse") / 100.0);
}

#[test]
fn a_data_set_is_learnt_by_its_regret_and_never_from_its_outcomes() {
    let sandbox = Sandbox::new();
    // `a` wins three times in four by 1, and loses the fourth by 100.
    let row = |row: usize| {
        format!("{},{},{}", row / 100, row / 4, if row.is_multiple_of(4) { "100,0,b,100" } else { "0,1,a,1" })
    };
    sandbox.write("dataset.csv", table("run,load,outcome.a,outcome.b,label,regret", 400, row));
    sandbox.copy("tests/samples/model-schema-v1.json", "schema.json");
    let printed = sandbox.succeeds("train dataset.csv --target label --model boosting --out m");
    assert!(printed.stderr.contains("only 4 groups"));
    assert_eq!(features(&sandbox), ["load"]);
    assert_eq!([score(&sandbox, "m", "baseline", "regret"), score(&sandbox, "m", "boosting", "regret")], [25.0, 0.75]);
    sandbox.write("schema.json", sandbox.read("schema.json").replace("\"version\": 1", "\"version\": 2"));
    sandbox.refuses("train dataset.csv --target label", &["schema.json", "version 2"]);
}

#[test]
fn missing_cells_and_new_categories_follow_stated_rules() {
    let sandbox = Sandbox::new();
    let rows = table("size,disk,y", 40, |row| format!("{row},{},{}", ["none", "=ssd"][row % 2], [100, 10][row % 2]));
    sandbox.write("t.csv", rows + "NA,none,100\n7,none,\n").write("new.csv", "disk,size\n=ssd,\ntape,3\n");
    let said = sandbox.succeeds("train t.csv --target y --model forest --out m").stderr;
    assert!(said.contains("left out 1 row") && said.contains("`size` is missing in 1 row"), "{said}");
    assert!(
        sandbox
            .succeeds("predict m/model.json new.csv --out p")
            .stderr
            .contains("new to the model in 1 row, first on line 3")
    );
    let predictions = sandbox.csv("p/predictions.csv");
    assert!((predictions.with("disk", "'=ssd").number("predicted") - 10.0).abs() < 1e-6);
    assert!(!sandbox.path("p/scores.csv").exists());
}

#[test]
fn labels_that_differ_only_in_spelling_are_pointed_out() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table("disk,y", 20, |row| ["ssd,fast", "hdd,slow"][row % 2].to_owned()) + "SSD,fast.\n");
    let said = sandbox.succeeds("train t.csv --target y --model naive-bayes").stderr;
    assert!(said.contains("both `SSD` and `ssd`") && said.contains("both `fast` and `fast.`"), "{said}");
}

#[test]
fn tables_that_cannot_be_learnt_from_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("one.csv", table("x,y", 20, |row| format!("{row},a")));
    sandbox.write("few.csv", table("x,gross_y", 4, |row| format!("{row},{row}")));
    sandbox.write("slip.csv", table("x,y", 20, |row| format!("{row},{row}")) + "1O,3\n");
    sandbox.write("same.csv", table("x,y", 20, |row| format!("1,{row}")));
    sandbox.refuses("train one.csv --target y", &["one.csv", "only one class"]);
    sandbox.refuses("train few.csv --target gross_y", &["4 rows", "--folds 4"]);
    sandbox.refuses("train few.csv --target gros_y", &["did you mean `gross_y`"]);
    sandbox.refuses("train few.csv --target gross_y --ignore x", &["no column is left"]);
    sandbox.refuses("train few.csv --target gross_y --model linear-svc", &["--task classify"]);
    sandbox.refuses("train slip.csv --target y", &["line 22", "1O"]);
    sandbox.refuses("train same.csv --target y", &["none can be held out"]);
    assert!(!sandbox.path("results").exists());
}

#[test]
fn a_target_that_is_never_negative_is_never_predicted_so() {
    let sandbox = Sandbox::new();
    let least_prediction = |lowest: f64| {
        sandbox.write("t.csv", table("load,wait", 40, |row| format!("{row},{}", (row as f64 - 30.0).max(lowest))));
        sandbox.succeeds("train t.csv --target wait --model ridge --out m --overwrite");
        sandbox.succeeds("predict m/model.json t.csv --out p --overwrite");
        sandbox.csv("p/predictions.csv").numbers("predicted")[0]
    };
    assert_eq!(least_prediction(0.0), 0.0);
    assert!(least_prediction(-1.0) < -1.0);
}

#[test]
fn learning_from_what_a_log_knows_only_afterwards_is_warned_of() {
    let sandbox = Sandbox::new();
    let said = |header: &str, flags: &str| {
        let row = |row: usize| format!("{row},{},{},p{},{},0,{}", row % 7, row % 3, row % 2, 2 * row, row % 5);
        sandbox.write("t.csv", table(header, 40, row));
        sandbox.succeeds(&format!("train t.csv --model ridge --overwrite {flags}")).stderr
    };
    let run = "submit_s,runtime_s,queued_jobs_at_submit,pool,start_s,restarts,wait_s";
    assert!(said(run, "--target wait_s").ends_with("--ignore pool,start_s\n"));
    assert_eq!(said(run, "--target wait_s --ignore pool,start_s"), "");
    let imported = "submit_s,runtime_s,tasks,user,cput_s,gpus,recorded_wait_s";
    assert!(said(imported, "--target recorded_wait_s").ends_with("--ignore runtime_s,cput_s\n"));
}

#[test]
fn an_ignored_column_has_no_say_in_the_decimal_mark() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", table("x,ids,y", 20, |row| format!("{row},\"0,1\",12.500")));
    sandbox.succeeds("train t.csv --target y --ignore ids --model ridge --out m");
    assert_eq!(sandbox.json("m/model.json")["baseline"], 12.5);
}
