//! Model files: ours, XGBoost's, and broken ones.

use serde_json::json;

use crate::support::{Sandbox, assert_near};

fn with_sample() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/samples/model-v1.json", "model.json").write("t.csv", "Load,disk\n0.2,ssd\n0.9,ssd\n,hdd\n");
    sandbox
}

#[test]
fn a_model_of_format_version_1_still_predicts() {
    let sandbox = with_sample();
    sandbox.succeeds("predict model.json t.csv --out p");
    assert_eq!(sandbox.csv("p/predictions.csv").texts("predicted"), ["fast", "slow", "slow"]);
}

#[test]
fn xgboost_models_predict_what_xgboost_does() {
    let sandbox = Sandbox::new();
    sandbox.copy("tests/fixtures/learn/xgboost-answers.csv", "t.csv");
    for target in ["side", "level", "runtime"] {
        sandbox.copy(&format!("tests/fixtures/learn/xgboost-{target}.json"), "model.json");
        sandbox.succeeds("predict model.json t.csv --out p --overwrite");
        let rows = sandbox.csv("p/predictions.csv");
        for (ours, theirs) in rows.numbers("predicted").into_iter().zip(rows.numbers(&format!("xgboost_{target}"))) {
            assert_near(ours, theirs, 1e-6);
        }
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let sandbox = with_sample();
    let tree = "/predictor/trees/trees/0";
    for (pointer, value, word) in [
        ("/version".to_owned(), json!(2), "version 2"),
        ("/format".to_owned(), json!("other"), "not a model"),
        ("/classes".to_owned(), json!(["a", "b", "c"]), "damaged"),
        ("/inputs/0/feature".to_owned(), json!(9), "damaged"),
        (format!("{tree}/splits/1/2"), json!(0), "damaged"),
        (format!("{tree}/splits/0/0"), json!(7), "damaged"),
        (format!("{tree}/leaves"), json!([1.0]), "damaged"),
    ] {
        let mut model = sandbox.json("model.json");
        *model.pointer_mut(&pointer).unwrap() = value;
        sandbox.write("bad.json", model.to_string()).refuses("predict bad.json t.csv", &["bad.json", word]);
    }
    sandbox.write("bad.json", &sandbox.read("model.json")[..200]).refuses("predict bad.json t.csv", &["bad.json"]);
}

#[test]
fn a_table_without_the_models_features_is_refused_by_name() {
    let sandbox = with_sample();
    sandbox
        .write("t.csv", "laod,disk\n1,ssd\n")
        .refuses("predict model.json t.csv", &["`load`", "did you mean `laod`"]);
}

/// Two rounds of one split at 1, whose leaves are 1 and 2, and then 10 and 20. A missing value goes right.
fn xgboost_model() -> serde_json::Value {
    let tree = |low: f64| {
        json!({
            "left_children": [1, -1, -1], "right_children": [2, -1, -1], "split_indices": [0, 0, 0],
            "split_conditions": [1.0, low, 2.0 * low], "default_left": [0, 0, 0], "tree_param": {},
        })
    };
    let model = json!({ "trees": [tree(1.0), tree(10.0)], "tree_info": [0, 0], "gbtree_model_param": { "num_parallel_tree": "1" } });
    let learner = json!({
        "attributes": {}, "feature_names": ["x"], "gradient_booster": { "name": "gbtree", "model": model },
        "learner_model_param": { "base_score": "0" }, "objective": { "name": "reg:squarederror" },
    });
    json!({ "version": [1, 7, 6], "learner": learner })
}

#[test]
fn xgboosts_weights_best_round_missing_value_and_raw_cut_are_followed() {
    let sandbox = Sandbox::new();
    let predicted = |edit: &dyn Fn(&mut serde_json::Value)| {
        let mut model = xgboost_model();
        edit(&mut model["learner"]);
        sandbox.write("t.csv", "x\n0\n5\n").write("model.json", model.to_string());
        sandbox.succeeds("predict model.json t.csv --out p --overwrite");
        sandbox.csv("p/predictions.csv").numbers("predicted")
    };
    assert_eq!(predicted(&|_| ()), [11.0, 22.0]);
    assert_eq!(predicted(&|it| it["gradient_booster"]["model"]["weight_drop"] = json!([1, 0.5])), [6.0, 12.0]);
    let wrapped = |it: &mut serde_json::Value| {
        it["gradient_booster"] = json!({ "name": "dart", "gbtree": it["gradient_booster"], "weight_drop": [1, 0.5] });
    };
    assert_eq!(predicted(&wrapped), [6.0, 12.0]);
    assert_eq!(predicted(&|it| it["attributes"]["best_iteration"] = json!("0")), [1.0, 2.0]);
    assert_eq!(predicted(&|it| it["attributes"]["missing"] = json!("0")), [22.0, 22.0]);
    assert_eq!(predicted(&|it| it["attributes"]["scikit_learn"] = json!(r#"{"a": NaN, "missing": 0}"#)), [22.0, 22.0]);
    let raw = |it: &mut serde_json::Value| {
        it["objective"]["name"] = json!("binary:logitraw");
        it["learner_model_param"]["base_score"] = json!("-10.75");
    };
    assert_eq!(predicted(&raw), [0.0, 1.0]);
}
