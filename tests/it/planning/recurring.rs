//! `kind = "recurring"`.

use std::fmt::Write;

use crate::support::{Sandbox, assert_near};

const PLAN: &str = r#"
kind = "recurring"
prices = "prices.csv"
catalog = "catalog.csv"
cpus = 96
memory = "768GiB"
runtime = "2h"
window = { from = "22:00", until = "06:00", timezone = "Europe/Paris" }
"#;

const SIZES: [(&str, u32); 9] = [
    ("large", 2),
    ("xlarge", 4),
    ("2xlarge", 8),
    ("4xlarge", 16),
    ("8xlarge", 32),
    ("12xlarge", 48),
    ("16xlarge", 64),
    ("24xlarge", 96),
    ("metal", 96),
];

/// A CPU-hour costs 0.1 on demand, and `spot(size, day, UTC hour)` from 10 March 2025 until noon on the `last` day.
fn market(last: u32, spot: impl Fn(&str, u32, u32) -> f64) -> Sandbox {
    let mut catalog = "instance,cpus,memory_gib,price\n".to_owned();
    let mut prices = "AvailabilityZone,InstanceType,SpotPrice,Timestamp\n".to_owned();
    for (size, cpus) in SIZES {
        writeln!(catalog, "r5.{size},{cpus},{},{}", 8 * cpus, f64::from(cpus) / 10.0).unwrap();
        for (day, hour) in (10 * 24..=last * 24 + 12).map(|hours| (hours / 24, hours % 24)) {
            let price = f64::from(cpus) * spot(size, day, hour);
            writeln!(prices, "eu-west-3a,r5.{size},{price},2025-03-{day}T{hour:02}:00:00Z").unwrap();
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("plan.toml", PLAN).write("catalog.csv", catalog).write("prices.csv", prices);
    sandbox
}

fn planned(sandbox: &Sandbox, flags: &str) -> serde_json::Value {
    sandbox.succeeds(&format!("plan plan.toml --out out --overwrite {flags}"));
    sandbox.json("out/plan.json")
}

#[test]
fn the_cheapest_of_six_equal_clusters_is_chosen_and_written_for_emr() {
    let sandbox = market(20, |size, _, _| if size == "8xlarge" { 0.02 } else { 0.03 });
    let plan = planned(&sandbox, "");
    assert_eq!((&plan["options"], &plan["instance"], &plan["machines"]), (&6.into(), &"r5.8xlarge".into(), &3.into()));
    assert_near(plan["cost"].as_f64().unwrap(), 96.0 * 2.0 * 0.02, 1e-9);
    let workers = &sandbox.json("out/emr.json")[1];
    assert_eq!((&workers["InstanceCount"], &workers["BidPrice"]), (&3.into(), &"3.200".into()));
    assert_eq!(planned(&sandbox, "--set network=any")["options"], 8);
    // No size divides 90, and only 2 x 16xlarge overshoots by much.
    assert_eq!(planned(&sandbox, "--set cpus=90 --set memory=1GiB")["options"], 6);
    sandbox.succeeds("run out/scenario.toml --out again");
}

#[test]
fn the_cheap_hours_are_found_across_a_change_of_the_clocks() {
    // The clocks go forward at 01:00 UTC on the 30th.
    let cheap_from =
        |first: u32| market(29, move |_, _, hour| if (first..first + 2).contains(&hour) { 0.01 } else { 0.03 });
    assert_eq!(planned(&cheap_from(2), "")["start"], "2025-03-30T04:00:00+02:00");
    // That night the window closes at 04:00 UTC, an hour before these cheap hours end.
    assert_eq!(planned(&cheap_from(3), "")["start"], "2025-03-30T04:00:00+02:00");
}

#[test]
fn the_back_test_never_sees_the_day_that_it_plans() {
    // The cheapest size is outbid for an hour on the last night, which nothing foretells.
    let sandbox = market(20, |size, day, hour| match (size, day, hour) {
        ("8xlarge", 19, 22) => 0.5,
        ("8xlarge", ..) => 0.02,
        _ => 0.03,
    });
    let backtest = &planned(&sandbox, "--set backtest=3d")["backtest"];
    assert_eq!(sandbox.csv("out/backtest.csv").numbers("revocations"), [0.0, 0.0, 3.0]);
    for (name, hourly) in [("chosen", 7.0 * 0.02), ("best", 6.0 * 0.02), ("on_demand", 6.0 * 0.1)] {
        assert_near(backtest[name].as_f64().unwrap(), 96.0 * hourly, 1e-9);
    }
    assert_near(backtest["by_region"]["eu-west-3"]["over_best"].as_f64().unwrap(), 7.0 / 6.0, 1e-9);
}

#[test]
fn the_cluster_is_sized_from_past_runs() {
    let sandbox = market(20, |_, _, _| 0.03);
    // 600 s, and 100 s for each GB a CPU: 4,224 GB in two hours take 64 CPUs.
    sandbox.write("runs.csv", "bytes,cpus,runtime_s\n100e9,10,1600\n400e9,20,2600\n400e9,10,4600\n");
    let sized = "history = \"runs.csv\"\nvolume = \"4224GB\"";
    sandbox.write("plan.toml", PLAN.replace("cpus = 96\nmemory = \"768GiB\"", sized));
    assert_eq!(planned(&sandbox, "")["cpus"], 64.0);
}

#[test]
fn the_bundled_plan_has_a_budget_around_its_cost() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("init recurring/nightly-etl");
    sandbox.succeeds("plan nightly-etl.toml --set backtest=2d --out out");
    let plan = sandbox.json("out/plan.json");
    assert!(plan["budget"]["low"].as_f64() < plan["cost"].as_f64());
    assert!(plan["cost"].as_f64() < plan["budget"]["high"].as_f64());
}

#[test]
fn bad_input_is_said_in_a_sentence() {
    let sandbox = market(20, |_, _, _| 0.03);
    sandbox.refuses("plan plan.toml --set runtime=9h", &["window", "shorter than the job"]);
    sandbox.refuses("plan plan.toml --set cpus=1000000", &["no family can give"]);
    sandbox.refuses("plan plan.toml --set families=r6", &["no prices for `r6`", "r5"]);
    sandbox.refuses("plan plan.toml --set window.timezone=Paris", &["no time zone"]);
    sandbox.refuses("plan plan.toml --set window.from=late", &["no time of day"]);
    sandbox.refuses("plan plan.toml --set billing=daily", &["hour"]);
    market(11, |_, _, _| 0.03).refuses("plan plan.toml", &["too short"]);
}

#[test]
fn prices_by_zone_id_meet_the_catalogue_of_their_region() {
    let sandbox = market(20, |_, _, _| 0.02);
    let regions = ["eu-west-3,r5.xlarge,4,32,0.4", "us-east-1,r5.xlarge,4,32,0.3"].join("\n");
    sandbox.write("catalog.csv", format!("region,instance,cpus,memory_gib,price\n{regions}"));
    sandbox.write("prices.csv", sandbox.read("prices.csv").replace("eu-west-3a", "euw3-az1"));
    let plan = planned(&sandbox, "--set backtest=1d");
    assert_eq!((&plan["zone"], &plan["bid"]), (&"euw3-az1".into(), &0.4.into()));
    assert_near(plan["backtest"]["by_region"]["eu-west-3"]["saving"].as_f64().unwrap(), 0.8, 1e-9);
}

#[test]
fn a_series_that_has_fallen_silent_gets_no_bid() {
    let sandbox = market(28, |size, _, _| if size == "8xlarge" { 0.01 } else { 0.03 });
    let prices = sandbox.read("prices.csv");
    let is_kept = |row: &&str| !row.contains("r5.8xlarge") || row.rsplit(',').next() < Some("2025-03-14");
    sandbox.write("prices.csv", Vec::from_iter(prices.lines().filter(is_kept)).join("\n"));
    let said = sandbox.succeeds("plan plan.toml --out out").stderr;
    assert!(said.contains("no bid is made") && said.contains("r5.8xlarge"), "{said}");
    assert_near(sandbox.json("out/plan.json")["cost"].as_f64().unwrap(), 96.0 * 2.0 * 0.03, 1e-9);
    assert_eq!(planned(&sandbox, "")["options"], 5);
}

#[test]
fn on_demand_is_chosen_where_no_bid_would_win_or_save() {
    for spot in [0.2, 0.1] {
        let sandbox = market(20, |_, _, _| spot);
        let plan = planned(&sandbox, "--set backtest=2d");
        assert_eq!((&plan["market"], &plan["miss_probability"]), (&"on-demand".into(), &0.0.into()), "{spot}");
        assert_eq!((&plan["options"], &plan["backtest"]["late_days"]), (&7.into(), &0.into()));
        assert!(plan["bid"].is_null() && sandbox.json("out/emr.json")[1].get("BidPrice").is_none());
        assert_eq!(sandbox.csv("out/candidates.csv").with("verdict", "chosen").texts("market"), ["on-demand"]);
        sandbox.succeeds("run out/scenario.toml --out again");
        assert_near(sandbox.csv("again/runs.csv").with("workload", "all").number("cost"), 96.0 * 2.0 * 0.1, 1e-9);
    }
}

#[test]
fn a_cheap_series_that_is_outbid_too_often_is_passed_over() {
    // All night on one day in four.
    let sandbox = market(22, |size, day, _| match size {
        "8xlarge" if day % 4 == 0 => 0.5,
        "8xlarge" => 0.001,
        _ => 0.09,
    });
    assert_eq!(planned(&sandbox, "")["market"], "spot");
    let screened = sandbox.csv("out/candidates.csv").with("verdict", "screened");
    assert_eq!(screened.texts("instance"), ["r5.8xlarge"]);
    assert!(screened.texts("reason")[0].contains("outbid"));
}

#[test]
fn burstable_types_are_never_chosen() {
    let sandbox = market(20, |size, _, _| if size == "2xlarge" { 0.01 } else { 0.03 });
    for file in ["prices.csv", "catalog.csv"] {
        sandbox.write(file, sandbox.read(file).replace("r5.2xlarge", "t3.2xlarge"));
    }
    assert_near(planned(&sandbox, "--set network=any")["cost"].as_f64().unwrap(), 96.0 * 2.0 * 0.03, 1e-9);
    sandbox.refuses("plan plan.toml --set families=t3", &["EMR does not offer"]);
}

#[test]
fn work_that_does_not_parallelise_is_fitted_and_a_size_beyond_the_history_is_warned_of() {
    let sandbox = market(20, |_, _, _| 0.03);
    // Each GB takes 2 s on one CPU alone, and 96 s that all share.
    let mut runs = "bytes,cpus,runtime_s\n".to_owned();
    for (gigabytes, cpus) in [(100, 8), (300, 8), (100, 24), (300, 24), (200, 48), (300, 48)] {
        writeln!(runs, "{gigabytes}e9,{cpus},{}", gigabytes * (2 + 96 / cpus)).unwrap();
    }
    let sized = "history = \"runs.csv\"\nvolume = \"300GB\"";
    sandbox.write("runs.csv", runs).write("plan.toml", PLAN.replace("cpus = 96\nmemory = \"768GiB\"", sized));
    let said = sandbox.succeeds("plan plan.toml --set runtime=900 --out out").stderr;
    assert!(said.contains("96 CPUs, where none had over 48 CPUs"), "{said}");
    assert_near(sandbox.json("out/plan.json")["time_s"].as_f64().unwrap(), 900.0, 1e-6);
    sandbox.refuses("plan plan.toml --set runtime=590", &["no number of CPUs"]);
    assert_eq!(sandbox.succeeds("plan plan.toml --set runtime=1800 --out within").stderr, "");
    assert!(sandbox.succeeds("plan plan.toml --set volume=600GB --out more").stderr.contains("2.0 times the data"));
}

#[test]
fn emrs_fee_and_the_master_are_in_the_cost_and_a_capped_fee_favours_large_machines() {
    let sandbox = market(20, |size, _, _| if size == "xlarge" { 0.02 } else { 0.03 });
    let with_fee = planned(&sandbox, "--set emr_fee=0.25 --set master=r5.xlarge --set master_cost=true");
    assert_eq!(with_fee["instance"], "r5.xlarge");
    assert_near(with_fee["cost"].as_f64().unwrap(), 2.0 * (96.0 * (0.02 + 0.025) + 0.4 + 0.1), 1e-9);
    let capped = planned(&sandbox, "--set 'emr_fee={share=0.25,max=0.27}'");
    assert_eq!(capped["instance"], "r5.24xlarge");
    assert_near(capped["cost"].as_f64().unwrap(), 2.0 * (96.0 * 0.03 + 0.27), 1e-9);
    sandbox.refuses("check plan.toml --set emr_fee=25", &["0.25"]);
}

#[test]
fn a_job_that_needs_gpus_gets_a_type_that_has_them() {
    let sandbox = market(20, |_, _, _| 0.03);
    sandbox.refuses("check plan.toml --set gpus=8", &["gpus"]);
    let rows = sandbox.read("catalog.csv");
    let with_gpus = rows.lines().skip(1).map(|row| format!("{row},{}\n", u8::from(row.starts_with("r5.4xlarge"))));
    sandbox.write("catalog.csv", format!("instance,cpus,memory_gib,price,gpus\n{}", String::from_iter(with_gpus)));
    let plan = planned(&sandbox, "--set gpus=8");
    assert_eq!((&plan["instance"], &plan["machines"], &plan["gpus"]), (&"r5.4xlarge".into(), &8.into(), &8.0.into()));
}

#[test]
fn the_advisors_rates_count_against_a_cluster_of_many_machines() {
    let sandbox = market(20, |size, _, _| if size == "xlarge" { 0.0299 } else { 0.03 });
    assert_eq!(planned(&sandbox, "")["machines"], 24);
    let advisor = r#"{"ranges": [{"index": 4, "label": ">20%"}],
        "spot_advisor": {"eu-west-3": {"Linux": {"r5.xlarge": {"r": 4}, "r5.24xlarge": {"r": 4}}}}}"#;
    let plan = planned(sandbox.write("advisor.json", advisor), "--set interruption=advisor.json");
    assert_eq!(plan["machines"], 1);
    assert_near(plan["miss_probability"].as_f64().unwrap(), 1.0 - 0.775f64.powf(2.0 / 720.0), 1e-9);
}
