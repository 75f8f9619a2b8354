//! What the report shows, and that a user's names stay text.

use super::with_sweep;
use crate::support::{Sandbox, repository};

#[test]
fn a_users_names_stay_text_in_pages_charts_and_tables() {
    let sandbox = with_sweep();
    sandbox.succeeds("run sweep.toml --out out");
    sandbox.succeeds("compare out --by rule --workload <b>x --out out/rule");
    sandbox.succeeds("report out --workload <b>x --out out/own");
    for entry in walkdir::WalkDir::new(sandbox.path("out")).into_iter().flatten() {
        let text = std::fs::read_to_string(entry.path()).unwrap_or_default();
        let is_safe = match entry.path().extension().and_then(|end| end.to_str()) {
            Some("html" | "svg") => !text.contains("<b>x") && !text.contains("<i>"),
            Some("csv") => text.split([',', '\n']).all(|cell| !cell.trim_matches('"').starts_with(['=', '@'])),
            _ => true,
        };
        assert!(is_safe, "{}", entry.path().display());
    }
    assert!(sandbox.read("out/own/report.html").contains("&lt;b&gt;x"));
    assert_eq!(sandbox.csv("out/breakdown.csv").texts("group")[0], "'=1+1");
}

#[test]
fn report_draws_the_same_page_again_or_a_chosen_chart() {
    let sandbox = with_sweep();
    sandbox.succeeds("run sweep.toml --replications 10 --set output.logs=[] --out out");
    let page = sandbox.read("out/report.html");
    assert!(
        page.contains("significantly lowest with pool.servers.machines = 5")
            && page.contains("does not depend on rule")
    );
    sandbox.write("out/report.html", "").succeeds("report out");
    assert!(sandbox.read("out/report.html") == page);
    sandbox.succeeds("report out --x rule --y slowdown_mean");
    assert!(sandbox.read("out/charts/mean-bounded-slowdown-by-rule.svg").contains("machines = 5"));
    sandbox.refuses("report out --x rules", &["`rule`"]);
    sandbox.refuses("report out --y cost", &["no run has a value"]);
}

#[test]
fn a_small_run_on_a_market_shows_its_jobs_prices_machines_and_cost() {
    let sandbox = Sandbox::new();
    let scenario = r#"
        duration = "3h"
        workload.w.jobs = [{ runtime = "10m" }, { runtime = "10m" }]
        pool.spot = { machines = 1, cpus = 1, market = { prices = [[0, 0.1], ["1h", 0.9], ["2h", 0.2]], bid = 0.5 } }
    "#;
    sandbox.write("a.toml", scenario).succeeds("run a.toml --out out");
    assert!(sandbox.read("out/report.html").contains("Jobs wait 5 min on average"));
    for chart in
        ["jobs", "distribution-of-waits", "queue-over-time", "price-over-time", "machines-over-time", "cost-over-time"]
    {
        assert!(sandbox.path(&format!("out/charts/{chart}.svg")).exists(), "{chart}");
    }
}

#[test]
fn the_page_of_a_thousand_points_stays_small_and_names_the_trend() {
    let sandbox = Sandbox::new();
    let scenario = r#"
        pool.cell = { machines = 1, cpus = 1 }
        workload.w = { count = 20, gap = 1, runtime = 10 }
        [sample]
        count = 1000
        "pool.cell.machines" = { dist = "uniform", min = 1, max = 8 }
        "workload.w.runtime" = { dist = "uniform", min = "10s", max = "20s" }
    "#;
    sandbox.write("a.toml", scenario).succeeds("run a.toml --out out");
    let page = sandbox.read("out/report.html");
    assert!(page.len() < 5_000_000);
    assert!(page.contains("falls with pool.cell.machines") && page.contains("rises with workload.w.runtime"));
    sandbox.refuses("compare out --by workload.w.runtime", &["sampled"]);
}

#[test]
fn a_results_folder_of_the_first_release_still_opens() {
    let (sandbox, sample) = (Sandbox::new(), repository("tests/samples/results-1"));
    let sample = shlex::try_quote(sample.to_str().unwrap()).unwrap();
    sandbox.succeeds(&format!("report {sample} --out page"));
    assert!(sandbox.path("page/charts/jobs-machines-1.svg").exists());
    sandbox.succeeds(&format!("compare {sample} --by pool.cell.machines --out size"));
    // Of two jobs of a minute, one waits for the other on one machine.
    assert_eq!(sandbox.csv("size/comparison.csv").number("difference"), 30.0);
}

#[test]
fn the_page_of_one_workload_draws_its_own_waits() {
    let jobs = |name: &str, runtime: &str| {
        format!(
            "pool.{name} = {{ machines = 1, cpus = 1 }}
            workload.{name} = {{ pools = ['{name}'], runtime = '{runtime}', jobs = [{{}}, {{}}, {{}}, {{}}] }}\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("alone.toml", jobs("quick", "1s")).succeeds("run alone.toml --out alone");
    sandbox.write("both.toml", jobs("quick", "1s") + &jobs("slow", "1h")).succeeds("run both.toml --out both");
    sandbox.succeeds("report both --workload quick --out own");
    for chart in ["charts/distribution-of-waits.svg", "charts/the-longest-waits.svg"] {
        let [alone, both, own] = ["alone", "both", "own"].map(|folder| sandbox.read(&format!("{folder}/{chart}")));
        assert!(own == alone && own != both, "{chart}");
    }
    assert!(sandbox.read("own/report.html").contains("Over time, of all workloads"));
}
