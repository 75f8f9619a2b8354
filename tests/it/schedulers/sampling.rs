//! The sampling manager, against queueing formulas and runs worked by hand.

#[path = "../../../src/sim/scheduler/sampling.rs"]
mod as_a_users_file;

use stratosim::{FlawKind, Scenario, Time, check_scheduler};

use self::as_a_users_file::{Binding, Sampling};
use super::{finished, metric, with};
use crate::support::{Sandbox, assert_near};

const BINDINGS: [(&str, Binding); 4] =
    [("random", Binding::Random), ("per-task", Binding::PerTask), ("batch", Binding::Batch), ("late", Binding::Late)];

fn sampled(binding: &str, options: &str, scenario: &str) -> stratosim::Simulation {
    let manager = format!("manager = {{ kind = 'sampling', sampling = {{ binding = '{binding}', {options} }} }}");
    finished(&Scenario::parse(&format!("{manager}\n{scenario}")).unwrap())
}

#[test]
fn each_binding_takes_its_messages_and_no_more() {
    let scenario = "pool.p = { machines = 8, cpus = 1 }\nworkload.w.jobs = [{ runtime = 100, tasks = 3 }]";
    let waits = BINDINGS.map(|(binding, _)| metric(&sampled(binding, "delay = 1", scenario), "wait_mean_s"));
    assert_eq!(waits, [1.0, 3.0, 3.0, 3.0]);
}

#[test]
fn one_choice_and_two_give_the_responses_of_the_supermarket_model() {
    let scenario = "duration = 700\nwarmup = 50\npool.p = { machines = 200, cpus = 1 }
        workload.w = { gap = { dist = 'exponential', mean = 0.007142857 }, runtime = { dist = 'exponential', mean = 1 } }";
    // At load 0.7: 1 / (1 - 0.7), and the sum of 0.7^(2^k - 2).
    assert_near(metric(&sampled("random", "probes = 2", scenario), "turnaround_mean_s"), 3.333, 0.15);
    assert_near(metric(&sampled("per-task", "probes = 2", scenario), "turnaround_mean_s"), 1.6145, 0.05);
}

#[test]
fn a_reservation_holds_its_room_even_when_its_job_has_no_task_left() {
    // Both of job 1's reservations are on the one machine. The second has the room from 13 s to 15 s, in vain.
    let scenario = "pool.p = { machines = 1, cpus = 1 }\nworkload.w = { runtime = 10, jobs = [{}, { submit = 1 }] }";
    assert_eq!(metric(&sampled("late", "delay = 1", scenario), "end_s"), 27.0);
}

#[test]
fn only_machines_that_could_hold_a_task_are_probed() {
    let scenario = "background = { tasks = 20, cpus = 1 }
        pool.taken = { machines = 20, cpus = 1.5 }
        pool.small = { machines = 20, cpus = 0.5 }
        pool.other = { machines = 20, cpus = 4 }
        pool.right = { machines = 2, cpus = 1 }
        workload.w.jobs = [{ runtime = 10, tasks = 6, pools = ['taken', 'small', 'right'] }]";
    for binding in ["random", "batch", "late"] {
        assert_eq!(metric(&sampled(binding, "probes = 2", scenario), "end_s"), 30.0, "{binding}");
    }
}

#[test]
fn tasks_that_were_queued_on_a_lost_machine_find_another() {
    let scenario = "pool.first = { machines = 1, cpus = 1, outages = [{ machine = 1, at = 5 }] }
        pool.second = { machines = 1, cpus = 1, from = 20 }
        workload.w.jobs = [{ runtime = 10, tasks = 3 }]";
    for (binding, _) in BINDINGS {
        assert_eq!(metric(&sampled(binding, "probes = 2", scenario), "end_s"), 50.0, "{binding}");
    }
}

#[test]
fn compiled_as_a_users_file_it_is_the_same_and_passes_the_checker() {
    let scenario = "pool.p = { machines = 20, cpus = 2 }
        workload.w = { count = 200, gap = 1, tasks = 5, spread = 1, runtime = 6 }";
    for (name, binding) in BINDINGS {
        let own = Sampling::new(binding, 2, Time::from_secs_f64(0.25), false);
        let (mine, built_in) = (finished(&with(own.clone(), scenario)), sampled(name, "delay = 0.25", scenario));
        assert_eq!(format!("{:?}", mine.metrics()), format!("{:?}", built_in.metrics()));
        let flaws = check_scheduler(&own);
        assert!(flaws.iter().all(|flaw| flaw.kind() == FlawKind::StarvesAJob), "{name}: {}", flaws[0]);
    }
}

#[test]
fn bad_options_and_gangs_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        "manager.kind = 'sampling'\npool.p = { machines = 1, cpus = 1 }\nworkload.w.jobs = [{ runtime = 1 }]",
    );
    sandbox.refuses("check s.toml --set manager.sampling.probes=0", &["probes", "from 1 to 100"]);
    sandbox.refuses("check s.toml --set manager.sampling.binding=lat", &["did you mean `late`"]);
    sandbox.refuses("check s.toml --set workload.w.gang=true", &["sampling manager", "gangs"]);
}

#[test]
fn a_claim_waits_at_a_machine_whose_room_is_held_for_a_job_that_has_evicted() {
    let scenario = "manager = { kind = 'sampling', sampling.binding = 'batch', preemption.grace = 10 }
        pool = { held = { machines = 1, cpus = 4 }, busier = { machines = 1, cpus = 4 } }
        workload.w = { runtime = 100, jobs = [{ cpus = 2, pools = 'held' }, { tasks = 3, pools = 'busier' }] }
        workload.urgent.jobs = [{ submit = 1, runtime = 5, cpus = 4, priority = 1, pools = 'held' }]
        workload.small.jobs = [{ submit = 2, runtime = 1 }]";
    let run = finished(&Scenario::parse(scenario).unwrap());
    // The victim leaves at 11 s, and the urgent job ends at 16 s.
    assert_eq!(run.metrics().get("small", "wait_mean_s"), Some(14.0));
}
