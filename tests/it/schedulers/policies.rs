//! Options, and what placement rules and queue orders get to see.

use stratosim::{
    Experiment, JobView, Loader, Machine, PlacementRule, Plugins, PolicyContext, QueueOrder, Result, Scheduler, Time,
    Turn,
};

use super::InOrder;
use crate::support::{Rows, Sandbox, repository};

/// Does nothing before its time.
#[derive(Clone)]
struct Late(Time);

impl Scheduler for Late {
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        match turn.observe().now() {
            now if now < self.0 => Ok(turn.act(stratosim::Action::WakeAfter { delay: self.0 - now, token: 0 })?),
            _ => InOrder.schedule(turn),
        }
    }
}

fn loader() -> Loader {
    let plugins = Plugins::new()
        .scheduler("late", |options| match options.time("begin")?.unwrap_or_default() {
            begin if begin > Time::from_secs(3600) => Err(options.refuse("begin", "must be at most an hour")),
            begin => Ok(Late(begin)),
        })
        .scheduler("prompt", |options| options.count("depth").map(|_| InOrder))
        .placement("whimsical", Whimsical)
        .queue_order("lottery", Lottery);
    Loader::new().plugins(&plugins)
}

const ONE_JOB: &str = "pool.p = { machines = 1, cpus = 1 }\nworkload.w.jobs = [{ runtime = 1 }]\n";

#[test]
fn schedulers_and_their_options_are_swept_beside_built_in_ones() {
    let sweep = "manager.options.depth = 2\n[sweep]\n'manager.kind' = ['late', 'prompt', 'batch']\n'manager.options.begin' = [5, '1m']";
    let scenario = loader().parse(&format!("{ONE_JOB}{sweep}")).unwrap();
    let results = Experiment::new(&scenario).run().unwrap();
    let waits = Vec::from_iter((0..6).map(|point| results.estimate(point, "all", "wait_mean_s").unwrap().mean()));
    assert_eq!(waits, [5.0, 60.0, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn the_sample_with_a_schedulers_options_runs() {
    let scenario = loader().load(repository("tests/samples/scenarios-1/options.toml")).unwrap();
    let results = Experiment::new(&scenario).run().unwrap();
    assert_eq!(results.estimate(0, "all", "wait_mean_s").unwrap().mean(), 5.0);
}

#[test]
fn a_bad_option_or_name_is_an_error_at_its_line() {
    for (line, words) in [
        ("manager = { kind = 'late', options.begn = 1 }", "did you mean `begin`"),
        ("manager = { kind = 'late', options.begin = true }", "manager.options.begin`: expected"),
        ("manager = { kind = 'late', options.begin = '2h' }", "at most an hour"),
        ("manager = { kind = 'prompt', options.depth = 1.5 }", "whole number"),
        ("manager.kind = 'promt'", "did you mean `prompt`"),
    ] {
        let error = loader().parse(&format!("{ONE_JOB}{line}")).err().unwrap();
        assert!(error.line() == Some(3) && error.to_string().contains(words), "{error}");
    }
}

/// Takes the first machine, or the last from 10 s on, and any for one user.
#[derive(Clone)]
struct Whimsical;

impl PlacementRule for Whimsical {
    fn pick_with<'a>(
        &mut self,
        job: &JobView<'_>,
        context: &mut PolicyContext<'_>,
        machines: &'a [Machine<'a>],
    ) -> &'a Machine<'a> {
        match job.user() {
            Some("lucky") => &machines[context.random().below(machines.len())],
            _ if context.now() >= Time::from_secs(10) => &machines[machines.len() - 1],
            _ => &machines[0],
        }
    }
}

#[derive(Clone)]
struct Lottery;

impl QueueOrder for Lottery {
    fn rank_with(&mut self, _: &JobView<'_>, context: &mut PolicyContext<'_>) -> f64 {
        if context.now() < Time::from_secs(5) { 0.0 } else { context.random().uniform() }
    }
}

fn tasks_of(text: &str) -> Rows {
    let (scenario, sandbox) = (loader().set("output.logs=tasks").parse(text).unwrap(), Sandbox::new());
    Experiment::new(&scenario).run_into(sandbox.path("out")).unwrap();
    sandbox.csv("out/tasks.csv")
}

#[test]
fn a_placement_rule_sees_the_job_the_time_and_a_random_stream() {
    let text = "manager.placement = 'whimsical'
        background.tasks = 1
        pool.p = { machines = 4, cpus = 99 }
        workload.plain = { runtime = 1, jobs = [{}, { submit = 10 }] }
        workload.drawn = { user = 'lucky', jobs = [{ runtime = 1, tasks = 60 }] }
        sweep.'manager.kind' = ['monolithic', 'two-level', 'shared-state', 'batch', 'prompt']";
    let tasks = tasks_of(text);
    assert_eq!(tasks.with("workload", "plain").numbers("machine"), [1.0, 4.0].repeat(5));
    assert!((1..=4).all(|machine| tasks.with("workload", "drawn").with("machine", &machine.to_string()).0.len() >= 25));
    assert_eq!(tasks.0, tasks_of(text).0);
}

#[test]
fn a_queue_order_sees_the_time_and_a_random_stream() {
    let text = "replications = 2
        manager = { kind = 'batch', batch.order = 'lottery' }
        pool.p = { machines = 1, cpus = 1 }
        workload.w = { count = 20, gap = 0, runtime = 1 }";
    let tasks = tasks_of(text);
    let order = |replication| tasks.with("replication", replication).numbers("job");
    assert_eq!(order("1")[..5], [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert!(!order("1").is_sorted() && order("1") != order("2"));
    assert_eq!(tasks.0, tasks_of(text).0);
}
