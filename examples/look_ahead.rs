//! A scheduler that tries each job that could start in a fork of the run, with an option that is swept.
//!
//! A fork knows the true future, so what this gains is a bound on what a real scheduler could.

use stratosim::{Action, Experiment, JobHandle, Loader, Plugins, Result, Scheduler, Time, Turn};

/// The waiting jobs that fit, oldest first.
fn startable(turn: &mut Turn<'_>) -> Vec<(JobHandle, u32)> {
    let waiting: Vec<_> = turn.observe().waiting().map(|job| job.handle()).collect();
    waiting.into_iter().map(|job| (job, turn.room_for(job))).filter(|(_, tasks)| *tasks > 0).collect()
}

#[derive(Clone)]
pub(crate) struct LookAhead {
    pub(crate) horizon: Time,
}

impl LookAhead {
    /// All the waiting up to the horizon, if this job starts now and the oldest go first from then on.
    fn waiting_after(&self, turn: &Turn<'_>, job: JobHandle, tasks: u32) -> Result<f64> {
        let (mut fork, until) = (turn.look_ahead(), turn.observe().now() + self.horizon);
        fork.act(Action::Place { job, tasks })?;
        loop {
            while let Some(&(job, tasks)) = startable(&mut fork.turn()).first() {
                fork.act(Action::Place { job, tasks })?;
            }
            if !fork.next_decision_by(until)? {
                return Ok(fork.observe().totals().wait_s());
            }
        }
    }
}

impl Scheduler for LookAhead {
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        loop {
            let mut best = None;
            for (job, tasks) in startable(turn).into_iter().take(8) {
                let waiting = self.waiting_after(turn, job, tasks)?;
                if best.is_none_or(|(least, _)| waiting < least) {
                    best = Some((waiting, Action::Place { job, tasks }));
                }
            }
            let Some((_, action)) = best else { return Ok(()) };
            turn.act(action)?;
        }
    }
}

pub(crate) const SCENARIO: &str = r#"
replications = 5
pool.cell = { machines = 2, cpus = 1 }
workload.w.count = 300
workload.w.gap = { dist = "exponential", mean = "35s" }
workload.w.runtime = { dist = "lognormal", mean = "1m", cv = 2 }
manager.kind = "look-ahead"
sweep."manager.options.horizon" = ["0s", "2m", "20m"]
"#;

pub(crate) fn main() -> Result<()> {
    let plugins = Plugins::new().scheduler("look-ahead", |options| {
        Ok(LookAhead { horizon: options.time("horizon")?.unwrap_or(Time::from_secs(600)) })
    });
    let scenario = Loader::new().plugins(&plugins).parse(SCENARIO)?;
    let results = Experiment::new(&scenario).run()?;
    for (point, labels) in results.points().iter().enumerate() {
        if let Some(wait) = results.estimate(point, "all", "wait_mean_s") {
            println!("looking {:>4} s ahead: jobs wait {:.0} s", labels[0], wait.mean());
        }
    }
    Ok(())
}
