//! Tries a scheduler of the user's on random scenarios.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::run_log::RunLog;
use super::simulation::Simulation;
use crate::error::Result;
use crate::execution::{JobRecord, Outcome};
use crate::scenario::{Dice, Loader, Plugins, Scope};
use crate::sim::Recording;
use crate::sim::scheduler::Scheduler;
use crate::units::Time;

const NAME: &str = "checked";
const CASES: u64 = 100;
/// The random scenarios' work is done in a few minutes.
const PATIENCE: Time = Time::from_secs(86_400);

/// Small jobs keep a machine partly busy for 10,000 s at three quarters of its CPUs, and one job needs it whole.
const LARGE_JOB: &str = "pool.a = { machines = 1, cpus = 4 }
workload.stream = { count = 1000, gap = 10, runtime = 30 }
workload.victim.jobs = [{ submit = 45, cpus = 4, runtime = 60 }]
[manager]
";
/// Short jobs keep a machine just full, so one is always there to go before the long job.
const LONG_JOB: &str = "pool.a = { machines = 1, cpus = 1 }
workload.stream = { count = 1000, gap = 10, runtime = 10 }
workload.victim.jobs = [{ submit = 45, runtime = 60 }]
[manager]
";
const STREAM_ENDS: Time = Time::from_secs(10_000);

/// What [`check_scheduler`] can find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlawKind {
    /// It returned an error, or panicked.
    Fails,
    /// Two runs of one scenario and seed differed, or a fork did from its run.
    NotRepeatable,
    /// A run ended with a job that could have run, but never did.
    StrandsAJob,
    /// A job was passed over for as long as others kept coming. Some policies accept that for a shorter mean wait.
    StarvesAJob,
}

/// A fault of a scheduler, with a scenario that shows it. It prints as both.
#[derive(Clone, Debug)]
pub struct Flaw {
    kind: FlawKind,
    message: String,
    scenario: String,
}

impl Flaw {
    /// What is wrong.
    pub fn kind(&self) -> FlawKind {
        self.kind
    }

    /// TOML text. Its last line is `kind = "checked"`, in which to put your scheduler's name.
    pub fn scenario(&self) -> &str {
        &self.scenario
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, in this scenario:\n\n{}", self.message, self.scenario)
    }
}

/// Runs a scheduler on a hundred small random scenarios, and on two that invite starvation. Gives the first flaw of
/// each kind, and nothing for a sound scheduler. It stops at a failure or a stranded job.
///
/// The scenarios mix sizes, pools, limits, dependencies, workflows, failures, spot machines and scaling, and are the same each time.
///
/// ```
/// use stratosim::{FlawKind, Result, Scheduler, Turn, check_scheduler};
///
/// #[derive(Clone)]
/// struct Idle;
///
/// impl Scheduler for Idle {
///     fn schedule(&mut self, _: &mut Turn<'_>) -> Result<()> {
///         Ok(())
///     }
/// }
///
/// assert_eq!(check_scheduler(&Idle)[0].kind(), FlawKind::StrandsAJob);
/// ```
#[must_use]
pub fn check_scheduler(scheduler: &impl Scheduler) -> Vec<Flaw> {
    let own = scheduler.clone();
    let loader = Loader::new().plugins(&Plugins::new().scheduler(NAME, move |_| Ok(own.clone())));
    // The simplest scenario that shows a flaw is the most useful, so those with steady machines come first.
    let scope = |case| Scope { volatile: case >= CASES / 3, duration: false, stages: !scheduler.starts_gangs() };
    let random = (0..CASES).map(|case| Dice::new(case).anything(scope(case)));
    let mut flaws: Vec<Flaw> = Vec::new();
    for text in [LARGE_JOB, LONG_JOB].map(str::to_owned).into_iter().chain(random) {
        let lines = text.lines().filter(|line| !line.is_empty());
        let scenario = lines.map(|line| format!("{line}\n")).collect::<String>() + &format!("kind = \"{NAME}\"\n");
        let found = match catch_unwind(AssertUnwindSafe(|| flaws_in(&loader, &scenario))) {
            Ok(Ok(found)) => found,
            Ok(Err(error)) => vec![(FlawKind::Fails, format!("the scheduler fails: {error}"))],
            Err(_) => vec![(FlawKind::Fails, "the scheduler panics".to_owned())],
        };
        for (kind, message) in found {
            if flaws.iter().all(|flaw| flaw.kind != kind) {
                flaws.push(Flaw { kind, message, scenario: scenario.clone() });
            }
        }
        // Runs that cannot finish are slow, and each further panic would print its message again.
        if flaws.iter().any(|flaw| matches!(flaw.kind, FlawKind::Fails | FlawKind::StrandsAJob)) {
            break;
        }
    }
    flaws
}

fn finish(mut simulation: Simulation, mut log: RunLog) -> Result<RunLog> {
    simulation.step_into(PATIENCE, &mut log)?;
    log.jobs.extend(simulation.sim.open_jobs());
    Ok(log)
}

fn flaws_in(loader: &Loader, scenario: &str) -> Result<Vec<(FlawKind, String)>> {
    let setup = loader.parse(scenario)?.setup(0)?;
    let start = || Simulation::recording(&setup, 1, Recording { tasks: true, ..Recording::default() });
    let log = finish(start()?, RunLog::default())?;
    let (mut again, mut so_far) = (start()?, RunLog::default());
    again.step_into(Time::from_secs(40), &mut so_far)?;
    let fork = again.fork();

    let mut found = Vec::new();
    if finish(again, so_far.clone())? != log {
        let fix = "draw only from `turn.random()`, and let no clock, hash order or shared state decide";
        found.push((FlawKind::NotRepeatable, format!("two runs with one seed differ: {fix}")));
    } else if finish(fork, so_far)? != log {
        found.push((FlawKind::NotRepeatable, "a fork differs from its run: let no clones share state".to_owned()));
    }
    let name = |job: &JobRecord| {
        let workload = &setup.workloads[job.spec.workload()];
        format!("job `{}` of workload `{}`", workload.id(job.spec.key.index), workload.name)
    };
    let is_victim = |job: &&JobRecord| setup.workloads[job.spec.workload()].name == "victim";
    if let Some(job) =
        log.jobs.iter().find(|job| matches!(job.outcome, Some(Outcome::StillWaiting | Outcome::StillRunning)))
    {
        found.push((FlawKind::StrandsAJob, format!("{} could run, but is never seen through", name(job))));
    } else if let Some(job) =
        log.jobs.iter().filter(is_victim).find(|job| job.ended.is_none_or(|end| end >= STREAM_ENDS))
    {
        found.push((
            FlawKind::StarvesAJob,
            format!("{} starves: it ends only after all 1,000 others have come", name(job)),
        ));
    }
    Ok(found)
}
