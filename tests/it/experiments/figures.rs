//! Figures for a paper: filters, panels, labels, colours, and the axes and units that things share.

use std::collections::BTreeSet;

use crate::support::Sandbox;

const CHART: &str = "mean-wait-by-pool-big-machines";

/// Twelve points. The jobs of `quick` have a machine to themselves, and hardly wait.
fn three_axes() -> Sandbox {
    let sandbox = Sandbox::new();
    let scenario = "replications = 3
        pool.big.cpus = 1
        pool.own = { machines = 1, cpus = 1 }
        workload.slow = { pools = ['big'], count = 12, gap = 10, runtime = { dist = 'exponential', mean = '10m' } }
        workload.quick = { pools = ['own'], count = 12, gap = 10, runtime = { dist = 'exponential', mean = 5 } }
        [sweep]
        'manager.kind' = ['monolithic', 'batch']
        pool.big.machines = [1, 2, 3]
        load = { low = {}, high = { 'workload.slow.gap' = 1 } }";
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out");
    sandbox
}

fn chart(sandbox: &Sandbox, folder: &str, name: &str) -> String {
    sandbox.read(&format!("{folder}/charts/{name}.svg"))
}

fn texts(svg: &str) -> Vec<&str> {
    svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.split_once('>')?.1)).collect()
}

fn panels(svg: &str) -> Vec<&str> {
    svg.split("<g ").skip(1).map(|panel| texts(panel)[0]).collect()
}

/// Those of the legend's swatches whose entries have these words.
fn colours(svg: &str, words: &str) -> BTreeSet<String> {
    let lines = Vec::from_iter(svg.lines());
    let entries = lines.windows(2).filter(|pair| pair[1].contains("\"start\"") && texts(pair[1])[0].contains(words));
    entries.map(|pair| pair[0].split_once("=\"#").unwrap().1[..6].to_owned()).collect()
}

#[test]
fn three_axes_keep_their_lines_and_intervals_in_panels() {
    let sandbox = three_axes();
    let svg = chart(&sandbox, "out", CHART);
    assert_eq!(panels(&svg), ["low", "high"]);
    let hints = Vec::from_iter(svg.split("<title>").skip(1).map(|rest| rest.split_once("</title>").unwrap().0));
    assert!(hints.len() == 12 && hints.iter().all(|hint| hint.contains(" s to ")), "{hints:?}");
    // The last is of batch under the high load on three machines.
    let summary = sandbox.csv("out/summary.csv").with("metric", "wait_mean_s").with("workload", "all");
    let drawn: f64 = hints[11].strip_prefix("batch\n3: ").unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!((drawn / summary.numbers("mean")[11] - 1.0).abs() < 1e-3);

    sandbox.succeeds("report out --by load --facet manager.kind --out turned");
    let turned = chart(&sandbox, "turned", CHART);
    assert_eq!((panels(&turned), &texts(&turned)[..2]), (vec!["monolithic", "batch"], &["low", "high"][..]));
}

#[test]
fn where_keeps_some_points_and_requirements_are_still_judged_on_all() {
    let sandbox = three_axes();
    sandbox.exits(
        3,
        "run s.toml --out out --set 'require=[{ metric = \"wait_mean_s\", at_most = 1, where.load = \"low\" }]'",
    );
    sandbox.succeeds("report out --where load=high --where pool.big.machines=1,3 --out some");
    let page = sandbox.read("some/report.html");
    assert!(page.contains("4 of 12 points (load = high, pool.big.machines = 1 or 3)"));
    assert!(!page.contains("<td>low</td>") && !page.contains("<td>2</td>") && page.contains("<td>3</td>"));
    assert!(page.contains("does not hold at manager.kind = monolithic, pool.big.machines = 1, load = low"));
    assert_eq!(chart(&sandbox, "some", CHART).matches("<title>").count(), 4);
}

#[test]
fn workloads_stand_side_by_side_on_the_page_and_in_the_terminal() {
    let sandbox = three_axes();
    let svg = chart(&sandbox, "out", &format!("{CHART}-for-each-workload"));
    assert_eq!(panels(&svg), ["low, slow", "low, quick", "high, slow", "high, quick"]);
    sandbox.succeeds("report out --by workload --where load=low --out lines");
    assert_eq!(texts(&chart(&sandbox, "lines", &format!("{CHART}-for-each-workload")))[..2], ["slow", "quick"]);

    let one = "run s.toml --unset sweep --set pool.big.machines=1 --overwrite --out one";
    let said = sandbox.succeeds(one).stdout;
    assert!(["differ much", "\n slow ", "\n quick "].iter().all(|words| said.contains(words)), "{said}");
    assert!(texts(&chart(&sandbox, "one", "mean-wait-by-workload")).starts_with(&["slow", "quick"]));
    let alike = sandbox.succeeds(&format!("{one} --set workload.slow.runtime=5 --set workload.quick.runtime=5")).stdout;
    assert!(!alike.contains("quick"), "{alike}");
}

#[test]
fn a_value_has_one_colour_on_every_chart_whichever_others_are_shown() {
    let sandbox = three_axes();
    let [first, second] = ["monolithic", "batch"].map(|kind| colours(&chart(&sandbox, "out", CHART), kind));
    assert!(first.len() == 1 && second.len() == 1 && first != second);
    for name in ["queue-over-time", "distribution-of-waits", "the-longest-waits"] {
        let svg = chart(&sandbox, "out", name);
        assert!(colours(&svg, "monolithic") == first && colours(&svg, "batch") == second, "{name}");
    }
    sandbox.succeeds("report out --where manager.kind=batch --by manager.kind --out alone");
    assert_eq!(colours(&chart(&sandbox, "alone", CHART), "batch"), second);
}

#[test]
fn charts_over_time_begin_and_end_at_the_same_time_and_place() {
    let sandbox = three_axes();
    let mut axes = Vec::new();
    for file in std::fs::read_dir(sandbox.path("out/charts")).unwrap() {
        let svg = std::fs::read_to_string(file.unwrap().path()).unwrap();
        if texts(&svg).iter().any(|text| text.starts_with("Time (")) {
            let ticks = svg.lines().filter(|line| line.contains("\"middle\" fill=\"#566070\""));
            axes.push(Vec::from_iter(
                ticks.map(|line| format!("{} {}", line.split('"').nth(1).unwrap(), texts(line)[0])),
            ));
        }
    }
    assert!(axes.len() >= 10 && axes[0].len() > 3 && axes.iter().all(|ticks| *ticks == axes[0]), "{axes:?}");
}

#[test]
fn the_charts_of_several_runs_share_their_scale() {
    let sandbox = Sandbox::new();
    let scenario = "duration = 100
        pool.a = { cpus = 4, gpus = 1 }
        pool.b = { machines = 1, cpus = 4 }
        workload.w.jobs = [{ runtime = 100, cpus = 4, gpus = 1 }]
        sweep.pool.a.machines = [2, 40]";
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out");
    for name in ["idle-gpus-by-cause", "cpu-utilization-by-pool"] {
        let [few, many] = [2, 40].map(|machines| chart(&sandbox, "out", &format!("{name}-machines-{machines}")));
        assert!(few != many && texts(&few) == texts(&many), "{:?} against {:?}", texts(&few), texts(&many));
    }
}

#[test]
fn labels_rename_axes_values_workloads_and_metrics_and_stay_text() {
    let sandbox = three_axes();
    let labels =
        ["pool.big.machines=Nodes", "batch=<EASY>", "load:high=Rush hour", "slow=Training", "wait_mean_s=Delay"];
    let flags = labels.map(|label| format!("--label '{label}'")).join(" ");
    sandbox.succeeds(&format!("report out {flags} --facet workload --title 'A & B' --out own"));
    let svg = chart(&sandbox, "own", "delay-by-nodes-for-each-workload");
    assert_eq!(panels(&svg)[2], "Rush hour, Training");
    assert!(texts(&svg).contains(&"&lt;EASY&gt;") && texts(&svg).contains(&"Nodes"));
    let page = sandbox.read("own/report.html");
    assert!(page.contains("<h1>A &amp; B</h1>") && page.contains("Delay runs from") && page.contains("Nodes = 3, "));
    sandbox.succeeds(&format!("report out {flags} --where load=high --where pool.big.machines=1,3 --out some"));
    assert!(sandbox.read("some/report.html").contains("(load = Rush hour, Nodes = 1 or 3)"));
    sandbox.succeeds(&format!("report out {flags} --workload slow --out one"));
    assert!(sandbox.path("one/charts/delay-of-training-by-nodes.svg").exists());
}

#[test]
fn a_slip_in_the_flags_is_refused_with_its_fix() {
    let sandbox = three_axes();
    let slips = [
        ("--where load", "AXIS=VALUE"),
        ("--where lod=low", "did you mean `load`"),
        ("--where load=hihg", "did you mean `high`"),
        ("--where workload=slow", "--workload"),
        ("--facet kind", "did you mean `manager.kind`"),
        ("--by load --facet load", "given twice"),
        ("--by load --facet manager.kind --facet pool.big.machines", "no axis is left"),
        ("--facet workload --workload slow", "leave --workload out"),
        ("--label btach=EASY", "did you mean `batch`"),
        ("--label low=high", "the same name"),
        ("--label load=manager.kind", "the same name"),
        ("--label slow=all", "the same name"),
    ];
    for (flags, words) in slips {
        sandbox.refuses(&format!("report out {flags}"), &[words]);
    }
    sandbox.succeeds("run s.toml --set 'sweep.load.slow={}' --replications 1 --out twice");
    sandbox.refuses("report twice --label slow=Slow", &["`load:slow` or `workload:slow`"]);
}

#[test]
fn an_interval_and_its_mean_have_one_unit_and_so_has_a_range() {
    let sandbox = Sandbox::new();
    let scenario = "replications = 20
        pool.p.cpus = 1
        workload.w = { runtime = { dist = 'uniform', min = 1, max = '8m' }, jobs = [{}, {}] }
        sweep.pool.p.machines = [1, 2]";
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out");
    let said = sandbox.succeeds("compare out --by pool.p.machines --out test").stdout;
    // Alone, a time under two minutes is shown in seconds.
    let pair = sandbox.csv("test/comparison.csv");
    let [difference, low, high] = ["difference", "ci_low", "ci_high"].map(|column| pair.number(column) / 60.0);
    assert!(low < 2.0 && high > 2.0);
    let row = Vec::from_iter(said.lines().nth(1).unwrap().split_whitespace().skip(3).take(7)).join(" ");
    assert_eq!(row, format!("{difference:.2} min {low:.2} min to {high:.2} min"));
    assert!(sandbox.read("out/report.html").contains("Mean wait runs from 0 min (machines = 2) to "));
}

#[test]
fn single_runs_differ_only_in_the_axis_of_the_lines_where_waits_are_shortest_and_longest() {
    let svg = chart(&three_axes(), "out", "queue-over-time");
    let runs = Vec::from_iter(texts(&svg).into_iter().filter(|text| text.contains("machines = ")));
    let expected = [("monolithic", 1, "high"), ("monolithic", 3, "low"), ("batch", 1, "high"), ("batch", 3, "low")];
    assert_eq!(runs, expected.map(|(kind, machines, load)| format!("{kind}, machines = {machines}, {load}")));
}

#[test]
fn long_labels_are_broken_into_lines_and_a_pool_takes_one_too() {
    let sandbox = three_axes();
    let (metric, value) = ("The mean time for which a job stands in the queue", "One scheduler for the whole cell");
    let labels = format!("--label 'wait_mean_s={metric}' --label 'monolithic={value}' --label 'own=Private nodes'");
    sandbox.succeeds(&format!("report out --x manager.kind --by load {labels} --out paper"));
    let svg = chart(&sandbox, "paper", "the-mean-time-for-which-a-job-stands-in-the-queue-by-manager-kind");
    let said = texts(&svg).join(" ");
    assert!(said.contains(metric) && said.contains(value) && !svg.contains("rotate(-45"), "{said}");
    assert!(sandbox.read("paper/report.html").contains(">Private nodes</text>"));
}

#[test]
fn a_chosen_chart_is_not_drawn_twice_and_a_sweep_has_its_ticks_at_its_values() {
    let sandbox = Sandbox::new();
    let scenario =
        "pool.p.cpus = 1\nworkload.w = { count = 99, gap = 0, runtime = 1 }\nsweep.pool.p.machines = [16, 24, 32]";
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out");
    sandbox.succeeds("report out --y wait_mean_s");
    assert!(!sandbox.path("out/charts/mean-wait-by-pool-p-machines-2.svg").exists());
    assert_eq!(texts(&chart(&sandbox, "out", "mean-wait-by-pool-p-machines"))[..3], ["16", "24", "32"]);
}

/// The sketch of a scenario's one run.
fn sketch(scenario: &str) -> (Sandbox, serde_json::Value) {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out");
    let journal = sandbox.read("out/runs.jsonl");
    let runs = journal.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let sketch = runs.filter_map(|run| run.get("sketch").cloned()).next_back().unwrap();
    (sandbox, sketch)
}

#[test]
fn charts_over_time_have_the_machines_and_the_deferred_jobs_that_no_periods_end_saw() {
    let (sandbox, sketch) = sketch(
        "duration = '30d'
        [pool.c]
        cpus = 1
        scale = { max = 10, idle = 0 }
        power = { idle = 0, busy = 1 }
        grid.carbon = [[0, 9], ['20m', 1]]
        [workload.w]
        defer.by = 'carbon'
        defer.forecast = 'perfect'
        jobs = [{ submit = '8m', tasks = 10, runtime = '30m', deadline = '1h' }]",
    );
    // In the first two hours, the job is put off for 12 minutes and then has ten machines for 30.
    let first = &sketch["periods"][0];
    assert_eq!([&first["jobs_deferred"], &first["mean_machines"][0]], [0.1, 2.5]);
    assert!(texts(&chart(&sandbox, "out", "deferred-jobs-over-time")).contains(&"Jobs put off"));
    assert!(texts(&chart(&sandbox, "out", "machines-over-time")).contains(&"2.5"));
}

#[test]
fn the_chart_of_jobs_tells_breaks_apart_and_draws_no_wait_while_a_job_is_held() {
    let (sandbox, sketch) = sketch(
        "pool.p = { machines = 1, cpus = 1, outages = [{ machine = 1, at = 5, repair = 5 }] }
        workload.w.jobs = [{ id = 'a', runtime = 10 }, { runtime = 10, after = 'a' }]",
    );
    assert_eq!(sketch["jobs"][1]["held_until_s"], 20.0);
    let svg = chart(&sandbox, "out", "jobs");
    assert_eq!(
        Vec::from_iter(texts(&svg).into_iter().filter(|text| text.contains("ing"))),
        ["running", "running on and off"]
    );
}

#[test]
fn waits_by_group_are_drawn_at_all_of_a_few_points_with_the_range_of_their_jobs() {
    let sandbox = Sandbox::new();
    let scenario = "pool.p = { machines = 1, cpus = 1 }\nworkload.w = { gap = 0, runtime = 1, user = 'ann' }
        output.by = 'user'\nsweep.workload.w.count = [2, 3, 4, 5, 6, 7, 8]";
    sandbox.write("s.toml", scenario).succeeds("run s.toml --out out");
    let svg = chart(&sandbox, "out", "mean-wait-by-user");
    assert_eq!(texts(&svg).into_iter().filter(|text| text.starts_with("count = ")).count(), 7);
    assert!(sandbox.read("out/report.html").contains(">2 to 8</td>"));
}
