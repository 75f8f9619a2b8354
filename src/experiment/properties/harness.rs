//! Runs with all that they record, and the loop over scenarios and managers.

use std::panic::{RefUnwindSafe, catch_unwind};

use super::erratic::Erratic;
use super::tenants;
use crate::error::Result;
use crate::experiment::run_log::RunLog;
use crate::experiment::simulation::Simulation;
use crate::manager::QueueOrder;
use crate::scenario::{Dice, Loader, Plugins, Scenario, Scope};
use crate::sim::Recording;
use crate::units::Time;

/// The lines that choose each, and whether it runs stages.
pub(super) const MANAGERS: [(&str, bool); 11] = [
    ("kind = 'monolithic'", true),
    ("kind = 'two-level'", true),
    ("kind = 'shared-state'", true),
    ("kind = 'switching'\nswitching = { every = 7, selector = 'coin' }", true),
    ("kind = 'batch'\nbatch.backfill = 'none'", false),
    ("kind = 'batch'\nbatch.backfill = 'easy'", false),
    ("kind = 'batch'\nbatch.backfill = 'conservative'", false),
    ("kind = 'batch'\nbatch.backfill = 'periodic'\nbatch.periodic = { every = 3, depth = 10 }", false),
    ("kind = 'sampling'", true),
    ("kind = 'erratic'", true),
    ("kind = 'erratic'\noptions.gangs = true", false),
];

/// By submission, but ranked anew at every pass as any order of a user's is, so that no index serves it.
#[derive(Clone)]
struct Oldest;

impl QueueOrder for Oldest {}

pub(super) fn parse(text: &str) -> Result<Scenario> {
    let plugins = Plugins::new().scheduler("erratic", |options| Ok(Erratic::new(options.flag("gangs")? == Some(true))));
    Loader::new().plugins(&plugins.queue_order("oldest", Oldest)).parse(text)
}

#[derive(Clone)]
pub(super) struct Run {
    pub(super) simulation: Simulation,
    pub(super) log: RunLog,
}

impl Run {
    /// With every record kept.
    pub(super) fn new(text: &str) -> Self {
        Self::recording(
            text,
            Recording { wait_causes: true, submissions: true, tasks: true, pools: true, arrivals: true },
        )
    }

    pub(super) fn recording(text: &str, recording: Recording) -> Self {
        let setup =
            parse(text).and_then(|scenario| scenario.setup(0)).unwrap_or_else(|error| panic!("{error}\n{text}"));
        Self { simulation: Simulation::recording(&setup, 1, recording).unwrap(), log: RunLog::default() }
    }

    pub(super) fn step_to(&mut self, time: Time) {
        self.simulation.step_into(time, &mut self.log).unwrap();
    }

    pub(super) fn finished(mut self) -> Self {
        self.step_to(Time::DAY);
        let sim = &self.simulation.sim;
        // Where machines fail and come back, it takes an idle year to give up on a job that only stand-ins could hold.
        assert!(sim.has_ended() || sim.waits_for_a_stand_in(), "it goes on for ever: {:?}", sim.open_jobs().next());
        self.log.jobs.extend(sim.open_jobs());
        self.log.tasks.extend(sim.open_tasks());
        self.log.leases.extend(sim.open_leases());
        self
    }

    pub(super) fn metric(&self, name: &str) -> Option<f64> {
        self.simulation.metrics().get("all", name)
    }
}

pub(super) fn is_refused(text: &str) -> bool {
    parse(text).is_err_and(|error| tenants::is_a_refused_pair(&error.to_string()))
}

/// So many cases, or a multiple if the environment asks for one.
pub(super) fn cases(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("STRATOSIM_CASES").map_or(1, |times| times.parse().unwrap())
}

/// Calls `check` on random scenarios under every manager, and shows the scenario if it panics.
pub(super) fn for_all(usual: u64, scenario: impl Fn(&mut Dice, bool) -> String, check: impl Fn(&str) + RefUnwindSafe) {
    let mut failed = Vec::new();
    for case in cases(usual) {
        for (manager, stages) in MANAGERS {
            let text = format!("{}{manager}\n", scenario(&mut Dice::new(case), stages));
            if is_refused(&text) {
                continue;
            }
            if catch_unwind(|| check(&text)).is_err() {
                let lines = Vec::from_iter(text.lines().filter(|line| !line.is_empty()));
                println!("# case {case}\n{}\n# end", lines.join("\n"));
                failed.push(case);
                break;
            }
        }
        assert!(failed.len() < 8, "cases {failed:?} fail, and perhaps more");
    }
    assert!(failed.is_empty(), "cases {failed:?} fail");
}

pub(super) fn anything(dice: &mut Dice, stages: bool) -> String {
    let volatile = dice.0.below(4) > 0;
    let text = dice.anything(Scope { volatile, duration: true, stages });
    if dice.0.below(2) == 0 { text } else { tenants::with_everything(dice, &text) }
}
