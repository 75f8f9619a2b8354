//! EASY backfilling as a scheduler of your own, for a cluster in which CPUs are all that counts:
//!
//! ```text
//! cargo run --example easy -- run scenarios/hpc/backfilling.toml --set manager.kind=my-easy
//! ```

use std::process::ExitCode;

use stratosim::{Action, JobView, Plugins, Result, Scheduler, Time, Turn};

#[derive(Clone)]
pub(crate) struct Easy;

/// When the head of the queue will fit at the latest, and the CPUs that it will leave spare then.
struct Promise {
    time: Time,
    spare: f64,
}

fn cpus(job: &JobView<'_>) -> f64 {
    job.cpus() * f64::from(job.tasks())
}

fn promise(turn: &Turn<'_>, needed: f64) -> Promise {
    let state = turn.observe();
    let mut ends: Vec<_> = state.running().filter_map(|job| Some((job.expected_end()?, cpus(&job)))).collect();
    ends.sort_by_key(|(end, _)| *end);
    let mut promise = Promise { time: state.now(), spare: state.free_cpus() - needed };
    for (end, freed) in ends {
        if promise.spare >= 0.0 && end > promise.time {
            break;
        }
        promise = Promise { time: end, spare: promise.spare + freed };
    }
    promise
}

impl Scheduler for Easy {
    fn starts_gangs(&self) -> bool {
        true
    }

    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        let now = turn.observe().now();
        let describe = |job: JobView<'_>| (job.handle(), job.tasks(), cpus(&job), now + job.estimate());
        let queue: Vec<_> = turn.observe().waiting().map(describe).collect();
        let mut head: Option<Promise> = None;
        for (job, tasks, cpus, end) in queue {
            if head.as_ref().is_some_and(|promise| end > promise.time && cpus > promise.spare) {
                continue;
            }
            let started = turn.act(Action::Place { job, tasks }).is_ok();
            match &mut head {
                None if !started => head = Some(promise(turn, cpus)),
                Some(promise) if started && end > promise.time => promise.spare -= cpus,
                _ => {}
            }
        }
        Ok(())
    }
}

pub(crate) fn main() -> ExitCode {
    stratosim::command_line(&Plugins::new().scheduler("my-easy", |_| Ok(Easy)))
}
