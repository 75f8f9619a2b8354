//! The examples do what they say.

#[expect(dead_code, reason = "its `main` reads the command line")]
#[path = "../../../examples/easy.rs"]
mod easy;
#[path = "../../../examples/look_ahead.rs"]
mod look_ahead;

use stratosim::{Experiment, Loader, Plugins, Time, check_scheduler};

use super::{InOrder, finished, metric, with};
use crate::support::{Sandbox, repository};

#[test]
fn easy_from_outside_gives_every_job_the_built_in_wait_on_a_crowded_log() {
    let text = format!(
        "output.logs = 'jobs'
        pool.nodes = {{ machines = 16, cpus = 8 }}
        workload.log = {{ trace = '{}', load = 3 }}
        workload.drawn = {{ count = 400, gap = '20m', tasks = {{ dist = 'exponential', mean = 30 }}, runtime = {{ dist = 'exponential', mean = '1h' }}, limit = '2h' }}
        [sweep.queue]
        built-in = {{ 'manager.kind' = 'batch' }}
        mine = {{ 'manager.kind' = 'my-easy' }}
        plain = {{ 'manager.kind' = 'batch', 'manager.batch.backfill' = 'none' }}",
        repository("traces/synthetic.swf").display()
    );
    let scenario =
        Loader::new().plugins(&Plugins::new().scheduler("my-easy", |_| Ok(easy::Easy))).parse(&text).unwrap();
    let sandbox = Sandbox::new();
    Experiment::new(&scenario).run_into(sandbox.path("out")).unwrap();
    let waits = |queue: &str| {
        let rows = sandbox.csv("out/jobs.csv").with("queue", queue).0;
        let wait = |row: &std::collections::BTreeMap<String, String>| {
            ["workload", "job", "wait_s", "state"].map(|key| row[key].clone())
        };
        std::collections::BTreeSet::from_iter(rows.iter().map(wait))
    };
    let (built_in, plain) = (waits("built-in"), waits("plain"));
    assert_eq!(waits("mine"), built_in);
    assert!(built_in.iter().filter(|job| job[2] != "0").count() > 500, "the log must be crowded");
    assert!(built_in.difference(&plain).count() > 500, "backfilling must matter");
}

#[test]
fn easy_from_outside_passes_the_checker() {
    let flaws = check_scheduler(&easy::Easy);
    assert!(flaws.is_empty(), "{}", flaws[0]);
}

#[test]
fn looking_ahead_beats_the_oldest_first_which_is_what_no_horizon_gives() {
    let text = look_ahead::SCENARIO.split("manager.kind").next().unwrap();
    let wait = |seconds| {
        metric(&finished(&with(look_ahead::LookAhead { horizon: Time::from_secs(seconds) }, text)), "wait_mean_s")
    };
    assert_eq!(wait(0), metric(&finished(&with(InOrder, text)), "wait_mean_s"));
    assert!(wait(1200) < 0.8 * wait(0));
    look_ahead::main().unwrap();
}
