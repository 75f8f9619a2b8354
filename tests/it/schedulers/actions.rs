//! Stepping, observing and acting, on runs worked by hand.

use stratosim::{Action, Event, Refusal, Result, Scenario, Scheduler, Simulation, StopCause, Time, Turn};

use super::{InOrder, external, finished, machines, metric, waiting, with};
use crate::support::{Sandbox, assert_near};

const fn at(seconds: u64) -> Time {
    Time::from_secs(seconds)
}

/// Finishes the run with the oldest jobs first.
fn finish(simulation: &mut Simulation) {
    loop {
        InOrder.schedule(&mut simulation.turn()).unwrap();
        if !simulation.next_decision().unwrap() {
            return;
        }
    }
}

#[test]
fn there_is_one_decision_an_instant_after_all_its_ends_and_arrivals() {
    let mut run = external(
        "pool.p = { machines = 2, cpus = 1 }
        workload.w.jobs = [{ runtime = 5, tasks = 2 }, { submit = 5, runtime = 1 }, { submit = 5, runtime = 1 }]",
    );
    let first = waiting(&run)[0];
    assert_eq!(run.observe().events(), [Event::Arrived(first)]);
    run.act(Action::Place { job: first, tasks: 2 }).unwrap();
    assert!(run.next_decision().unwrap());
    assert_eq!((run.now(), run.observe().free_cpus()), (at(5), 2.0));
    let events = run.observe().events().to_vec();
    let left = |event: &Event| matches!(event, Event::Stopped { job, tasks: 1, cause: StopCause::Finished, .. } if *job == first);
    assert!(events[..2].iter().all(left), "{events:?}");
    assert_eq!(events[2..], [Event::Ended(first), Event::Arrived(waiting(&run)[0]), Event::Arrived(waiting(&run)[1])]);
}

#[test]
fn each_bad_action_is_refused_with_its_reason_and_changes_nothing() {
    let mut run = external(
        "manager.placement = 'random'
        pool.a = { machines = 3, cpus = 2 }
        pool.b = { machines = 1, cpus = 2 }
        pool.late = { machines = 1, cpus = 2, from = 1000 }
        workload.w.jobs = [{ runtime = 1 }, { runtime = 9, tasks = 9, pools = ['a', 'late'] }, { submit = 1, runtime = 1 }]
        workload.g = { gang = true, jobs = [{ runtime = 4, tasks = 2 }] }",
    );
    let ([over, job, gang], [a1, a2, _, b, late]) =
        (waiting(&run).try_into().unwrap(), machines(&run).try_into().unwrap());
    run.act(Action::Place { job: over, tasks: 1 }).unwrap();
    // The job that comes at 1 s takes the slot of the one that has just ended.
    assert!(run.next_decision().unwrap());
    let foreign = machines(&external("pool.p = { machines = 9, cpus = 1 }\nworkload.w.jobs = [{ runtime = 1 }]"))[8];
    let mut untouched = run.fork();
    for (action, refusal) in [
        (Action::Place { job: over, tasks: 1 }, Refusal::StaleJob),
        (Action::GiveUp { job: over }, Refusal::StaleJob),
        (Action::Place { job, tasks: 0 }, Refusal::NoTasks),
        (Action::Start { job, on: &[(a1, 0)] }, Refusal::NoTasks),
        (Action::Place { job, tasks: 10 }, Refusal::TooFewWaiting { waiting: 9 }),
        (Action::Start { job, on: &[(a1, u32::MAX), (a2, 2)] }, Refusal::TooFewWaiting { waiting: 9 }),
        (Action::Place { job, tasks: 7 }, Refusal::NoRoom { room: 6 }),
        (Action::Start { job, on: &[(a1, 1), (a2, 3)] }, Refusal::MachineTooFull(a2)),
        (Action::Start { job, on: &[(a1, 2), (a2, 1), (a1, 1)] }, Refusal::MachineTooFull(a1)),
        (Action::Start { job, on: &[(a1, 1), (b, 1)] }, Refusal::PoolNotAllowed(b)),
        (Action::Start { job, on: &[(a1, 1), (late, 1)] }, Refusal::MachineNotUp(late)),
        (Action::Start { job, on: &[(foreign, 1)] }, Refusal::NoSuchMachine(foreign)),
        (Action::Place { job: gang, tasks: 1 }, Refusal::PartOfAGang { tasks: 2 }),
        (Action::Preempt { job, grace: Time::ZERO }, Refusal::NotRunning),
        (Action::WakeAfter { delay: Time::ZERO, token: 0 }, Refusal::BadDelay),
        (Action::WakeAfter { delay: at(u64::MAX), token: 0 }, Refusal::BadDelay),
    ] {
        assert_eq!(run.act(action), Err(refusal), "{action:?}");
    }
    let places = |run: &mut Simulation| {
        run.act(Action::Place { job, tasks: 3 }).unwrap();
        Vec::from_iter(run.observe().job(job).unwrap().machines())
    };
    assert_eq!(places(&mut run), places(&mut untouched));
    finish(&mut run);
    finish(&mut untouched);
    assert_eq!(format!("{:?}", run.metrics()), format!("{:?}", untouched.metrics()));
    assert_eq!(run.act(Action::GiveUp { job }), Err(Refusal::RunEnded));
}

#[test]
fn a_scheduler_sees_the_limit_and_not_the_run_time() {
    let run = external(
        "pool.p = { machines = 1, cpus = 4, memory = '8GiB', gpus = 1 }
        workload.w.jobs = [
            { id = 'x', runtime = 7, limit = 60, user = 'u', priority = 3, tasks = 2, cpus = 1.5, memory = '1GiB' },
            { runtime = 7 },
        ]",
    );
    let [x, plain] = Vec::from_iter(run.observe().waiting()).try_into().ok().unwrap();
    assert_eq!((x.id().as_str(), x.workload(), x.user(), x.priority()), ("x", "w", Some("u"), 3));
    assert_eq!(
        (x.tasks(), x.cpus(), x.memory_bytes(), x.limit(), x.estimate()),
        (2, 1.5, 1 << 30, Some(at(60)), at(60))
    );
    assert_eq!((plain.limit(), plain.estimate()), (None, at(7)));
    let machine = run.observe().machines().next().unwrap();
    assert_eq!((machine.pool(), machine.number(), machine.free_gpus(), machine.room_for(&x)), ("p", 1, 1.0, 2));
}

/// A job of 100 s is preempted at 30 s, and started again as soon as it has stopped.
fn preempted(checkpoint: &str, grace: u64) -> Simulation {
    let mut run = external(&format!(
        "pool.p = {{ machines = 1, cpus = 1 }}\nworkload.w = {{ restarts = 0, checkpoint = {{ {checkpoint} }}, jobs = [{{ runtime = 100 }}] }}"
    ));
    let job = waiting(&run)[0];
    run.act(Action::Place { job, tasks: 1 }).unwrap();
    run.act(Action::WakeAfter { delay: at(30), token: 77 }).unwrap();
    assert!(run.next_decision().unwrap());
    assert_eq!((run.now(), run.observe().events()), (at(30), &[Event::Woke(77)][..]));
    run.act(Action::Preempt { job, grace: at(grace) }).unwrap();
    finish(&mut run);
    assert_eq!(metric(&run, "jobs_finished"), 1.0, "a preemption uses up no restart");
    run
}

#[test]
fn a_preempted_job_goes_on_from_its_last_checkpoint() {
    let outcome = |checkpoint, grace| {
        let run = preempted(checkpoint, grace);
        (metric(&run, "end_s"), metric(&run, "lost_work_cpu_s"))
    };
    assert_eq!(outcome("", 0), (130.0, 30.0));
    assert_eq!(outcome("", 10), (140.0, 40.0));
    assert_eq!(outcome("every = 20", 0), (110.0, 10.0));
    // It saves 30 s of work by 34 s, and loses the 6 s from then on.
    assert_eq!(outcome("on_notice = true, cost = 4", 10), (110.0, 6.0));
    assert_eq!(outcome("on_notice = true, cost = 11", 10), (140.0, 40.0));
    assert_eq!(outcome("", 70), (100.0, 0.0));
}

#[test]
fn a_preempted_task_of_a_stage_is_done_again() {
    let mut run = external(
        "pool.p = { machines = 2, cpus = 1 }
        workload.w.stages = [{ id = 'a', tasks = 3, runtime = 10, output = '1MB' }, { runtime = 10, reads = 'a' }]",
    );
    let job = waiting(&run)[0];
    run.act(Action::Place { job, tasks: 2 }).unwrap();
    run.step_to(at(4)).unwrap();
    run.act(Action::Preempt { job, grace: Time::ZERO }).unwrap();
    assert_eq!(run.observe().job(job).unwrap().tasks_waiting(), 3);
    finish(&mut run);
    assert_eq!((metric(&run, "end_s"), metric(&run, "lost_work_cpu_s")), (34.0, 8.0));
}

#[test]
fn a_job_that_is_given_up_is_abandoned_and_dooms_those_after_it() {
    let mut run = external(
        "pool.p = { machines = 1, cpus = 1 }
        workload.w.jobs = [{ runtime = 10, tasks = 2 }, { runtime = 1, after = 1 }]",
    );
    let job = waiting(&run)[0];
    run.act(Action::Place { job, tasks: 1 }).unwrap();
    run.act(Action::GiveUp { job }).unwrap();
    assert_eq!(run.act(Action::GiveUp { job }), Err(Refusal::TooFewWaiting { waiting: 0 }));
    finish(&mut run);
    assert_eq!(["jobs_abandoned", "jobs_failed", "end_s"].map(|name| metric(&run, name)), [1.0, 1.0, 10.0]);
}

#[test]
fn the_totals_are_those_of_the_metrics() {
    let scenario = with(
        InOrder,
        "pool.p = { cpus = 2, scale = { max = 3, idle = 20 }, billing.minimum = 60, boot = 5, market.prices = [[0, 1], [100, 3]] }
        workload.w = { count = 40, gap = { dist = 'exponential', mean = 30 }, runtime = 25, tasks = 3 }",
    );
    let mut run = Simulation::new(&scenario, 0, 1).unwrap();
    let mut last_cost = 0.0;
    while run.next_decision().unwrap() {
        let cost = run.observe().totals().cost();
        // The open leases are not yet rounded up to a minute, which for three machines is at most 0.15.
        assert!(cost >= last_cost - 1e-12 && (-1e-9..=0.15).contains(&(metric(&run, "cost") - cost)));
        last_cost = cost;
    }
    let totals = run.observe().totals();
    assert_near(totals.wait_s(), 40.0 * metric(&run, "wait_mean_s"), 1e-9);
    assert_near(totals.turnaround_s(), 40.0 * metric(&run, "turnaround_mean_s"), 1e-9);
    assert_eq!((totals.cpu_s(), totals.cost()), (40.0 * 25.0 * 3.0, metric(&run, "cost")));
    assert_eq!(
        format!("{:?}", run.metrics()),
        format!("{:?}", finished(&scenario).metrics()),
        "watching changed the run"
    );
}

#[test]
fn a_look_ahead_meets_the_same_future_and_has_none_of_the_past() {
    let scenario = with(
        InOrder,
        "pool.p = { machines = 1, cpus = 1 }
        workload.w = { count = 100, gap = 10, runtime = { dist = 'exponential', mean = 9 } }",
    );
    let mut run = Simulation::new(&scenario, 0, 1).unwrap();
    run.step_to(at(500)).unwrap();
    let (over, mut fork) = (metric(&run, "jobs_finished"), run.look_ahead());
    fork.run().unwrap();
    run.run().unwrap();
    assert!(over > 30.0);
    assert_eq!((metric(&fork, "jobs_finished"), fork.observe().totals()), (100.0 - over, run.observe().totals()));
}

#[test]
fn a_built_in_manager_can_be_observed_but_not_overruled() {
    let scenario =
        Scenario::parse("pool.p = { machines = 1, cpus = 1 }\nworkload.w = { count = 3, gap = 1, runtime = 9 }");
    let mut run = Simulation::new(&scenario.unwrap(), 0, 1).unwrap();
    run.step_to(at(4)).unwrap();
    assert_eq!(Vec::from_iter(run.observe().waiting().map(|job| job.id())), ["2", "3"]);
    assert_eq!(run.observe().running().next().unwrap().expected_end(), Some(at(10)));
    assert_eq!(run.act(Action::GiveUp { job: waiting(&run)[0] }), Err(Refusal::BuiltInManager));
    assert!(run.next_decision().unwrap_err().to_string().contains("external"));
}

#[test]
fn run_refuses_an_external_manager_before_it_writes_anything() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        "pool.p = { machines = 1, cpus = 1 }\nworkload.w.jobs = [{ runtime = 1 }]\nmanager.kind = 'external'",
    );
    sandbox.refuses("run s.toml --out out", &["s.toml, line 3", "next_decision"]);
    assert!(!sandbox.path("out").exists());
    sandbox.succeeds("check s.toml");
}

/// Wakes itself after so long, for ever; and if it churns, starts and preempts the oldest job each time.
#[derive(Clone)]
struct Restless {
    delay: Time,
    churns: bool,
}

impl Scheduler for Restless {
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        let running = turn.observe().running().next().map(|job| job.handle());
        if let Some(job) = running {
            turn.act(Action::Preempt { job, grace: Time::ZERO })?;
        }
        let waiting = turn.observe().waiting().next().map(|job| job.handle());
        if let Some(job) = waiting.filter(|_| self.churns) {
            turn.act(Action::Place { job, tasks: 1 })?;
        }
        Ok(turn.act(Action::WakeAfter { delay: self.delay, token: 0 })?)
    }
}

#[test]
fn no_scheduler_can_hang_a_run() {
    let scenario = "pool.p = { machines = 1, cpus = 1 }\nworkload.w.jobs = [{ runtime = 10 }]\n";
    for churns in [false, true] {
        let run = finished(&with(Restless { delay: at(1), churns }, scenario));
        assert_eq!(metric(&run, "jobs_unfinished"), 1.0);
    }
    let spinning =
        with(Restless { delay: Time::from_secs_f64(1e-9), churns: false }, &format!("duration = '1d'\n{scenario}"));
    let error = Simulation::new(&spinning, 0, 1).unwrap().run().unwrap_err().to_string();
    assert!(error.contains("`mine`") && error.contains("wake itself less often"), "{error}");
}

#[test]
fn room_that_is_held_for_a_job_that_has_evicted_is_not_free() {
    let mut run = external(
        "pool.p = { machines = 1, cpus = 4 }\nmanager.preemption.grace = 10
        workload.w = { runtime = 100, jobs = [{ cpus = 2 }, { cpus = 4, priority = 1 }, { cpus = 1 }] }",
    );
    let ([victim, urgent, small], machine) = (waiting(&run).try_into().unwrap(), machines(&run)[0]);
    let room = |run: &Simulation| {
        let (state, view) = (run.observe(), run.observe().machine(machine).unwrap());
        (state.free_cpus(), view.free_cpus(), view.room_for(&state.job(small).unwrap()))
    };
    run.act(Action::Place { job: victim, tasks: 1 }).unwrap();
    assert_eq!(room(&run), (2.0, 2.0, 2));
    run.act(Action::MakeRoom { job: urgent }).unwrap();
    assert_eq!(room(&run), (0.0, 0.0, 0));
    assert_eq!(run.act(Action::Start { job: small, on: &[(machine, 1)] }), Err(Refusal::MachineTooFull(machine)));
}
