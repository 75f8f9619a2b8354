//! The checker passes a sound scheduler, and finds each kind of flaw.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use stratosim::{Action, FlawKind, Loader, Plugins, Result, Scheduler, Turn, check_scheduler};

use super::{InOrder, finished, metric};

#[derive(Clone)]
struct From<F>(F);

impl<F: Fn(&mut Turn<'_>) -> Result<()> + Clone + Send + Sync + 'static> Scheduler for From<F> {
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        self.0(turn)
    }
}

fn kinds(scheduler: &impl Scheduler) -> Vec<FlawKind> {
    check_scheduler(scheduler).iter().map(|flaw| flaw.kind()).collect()
}

/// Starts all that fits of the jobs that `wanted` lets through.
fn greedy(turn: &mut Turn<'_>, wanted: impl Fn(f64) -> bool) -> Result<()> {
    for job in Vec::from_iter(turn.observe().waiting().filter(|job| wanted(job.cpus())).map(|job| job.handle())) {
        let tasks = turn.room_for(job);
        if tasks > 0 {
            turn.act(Action::Place { job, tasks })?;
        }
    }
    Ok(())
}

#[test]
fn first_come_first_served_is_sound() {
    assert_eq!(kinds(&InOrder), []);
}

#[test]
fn starting_whatever_fits_starves_a_large_job() {
    assert_eq!(kinds(&From(|turn: &mut Turn<'_>| greedy(turn, |_| true))), [FlawKind::StarvesAJob]);
}

#[test]
fn a_flaw_comes_with_a_scenario_that_shows_it() {
    let picky = From(|turn: &mut Turn<'_>| greedy(turn, |cpus| cpus != 3.0));
    let flaw = check_scheduler(&picky).into_iter().find(|flaw| flaw.kind() == FlawKind::StrandsAJob).unwrap();
    let plugins = Plugins::new().scheduler("checked", move |_| Ok(picky.clone()));
    let scenario = Loader::new().plugins(&plugins).parse(flaw.scenario()).unwrap();
    assert!(metric(&finished(&scenario), "jobs_unfinished") > 0.0);
}

#[test]
fn state_that_outlives_a_run_is_not_repeatable() {
    let turns = Arc::new(AtomicUsize::new(0));
    let moody = From(move |turn: &mut Turn<'_>| match turns.fetch_add(1, Ordering::Relaxed) % 7 {
        0 => Ok(turn.act(Action::WakeAfter { delay: stratosim::Time::from_secs(1), token: 0 })?),
        _ => InOrder.schedule(turn),
    });
    assert_eq!(kinds(&moody), [FlawKind::NotRepeatable]);
}

#[test]
fn a_refusal_that_is_passed_up_is_a_failure() {
    let hasty = From(|turn: &mut Turn<'_>| {
        let jobs = Vec::from_iter(turn.observe().waiting().map(|job| (job.handle(), job.tasks_waiting())));
        jobs.into_iter().try_for_each(|(job, tasks)| Ok(turn.act(Action::Place { job, tasks })?))
    });
    let flaws = check_scheduler(&hasty);
    assert!(flaws[0].kind() == FlawKind::Fails && flaws[0].to_string().contains("tasks fit now"), "{}", flaws[0]);
}
