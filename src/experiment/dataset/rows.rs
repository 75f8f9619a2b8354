//! The columns of a data set, and the rows that one run gives under each label.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::engine::Seed;
use crate::error::{Error, Result};
use crate::experiment::selector::{Switcher, better};
use crate::experiment::simulation::{Simulation, Sink};
use crate::learn::{Role, Schema, SchemaColumn};
use crate::manager::ManagerKind;
use crate::metrics::MetricId;
use crate::scenario::Scenario;
use crate::sim::switching::{History, Labelling, OF_CELL, Objective, features};
use crate::sim::{Recording, Records, Setup, Sim};
use crate::table::Cell;
use crate::units::Time;

/// These count against the others in an objective.
const MORE_IS_BETTER: [&str; 5] =
    ["jobs_finished", "tasks_started", "cpu_utilization", "memory_utilization", "gpu_utilization"];
/// The order of the outcomes' columns, whichever kind is first in force.
const KINDS: [ManagerKind; 2] = [ManagerKind::TwoLevel, ManagerKind::SharedState];

pub(super) struct Row {
    time: Time,
    features: Vec<f64>,
    outcomes: [f64; 2],
    on_a_tie: ManagerKind,
}

impl Row {
    /// All but `run`.
    pub(super) fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let (label, regret) =
            (better(KINDS, self.outcomes, self.on_a_tie), (self.outcomes[0] - self.outcomes[1]).abs());
        let numbers = self.features.iter().chain(&self.outcomes).map(|number| Cell::Number(*number));
        [self.time.into()].into_iter().chain(numbers).chain([label.name().into(), regret.into()])
    }
}

fn labelling(setup: &Setup) -> Result<&Labelling> {
    match &setup.labelling {
        None => Err(Error::input("it has no `[dataset]`")
            .with_help("add one with `label = \"look-ahead\"` or `label = \"whole-run\"`")),
        Some(Labelling::LookAhead(..)) if setup.policy.kind != ManagerKind::Switching => {
            Err(Error::input(format!("look-ahead labels need the switching manager, not `{}`", setup.policy.kind))
                .with_help("pass --set manager.kind=switching"))
        }
        Some(labelling) => Ok(labelling),
    }
}

/// Which of the scenario's features a label keeps: those of the cell, or DISCERNER's attributes.
fn kept(labelling: &Labelling, features: usize) -> Range<usize> {
    match labelling {
        Labelling::LookAhead(..) => 0..OF_CELL.len(),
        Labelling::WholeRun { .. } => OF_CELL.len() - 1..features,
    }
}

pub(super) fn schema(setup: &Setup) -> Result<Schema> {
    let labelling = labelling(setup)?;
    let column = |name: &str, role, unit: &str, meaning: &str| SchemaColumn {
        name: name.to_owned(),
        role,
        unit: unit.to_owned(),
        meaning: meaning.to_owned(),
    };
    let (when, unit, outcome) = match labelling {
        Labelling::LookAhead(time, _) => (
            "When the decision was taken.",
            "job-seconds",
            format!("The waiting in the next {time} s, if this kind is in force until the next decision."),
        ),
        Labelling::WholeRun { metrics, .. } => {
            let unit = metrics[0].metric().unit;
            let unit = if metrics.iter().all(|id| id.metric().unit == unit) { unit } else { "" };
            ("When the run ended.", unit, "The objective over the whole run under this kind.".to_owned())
        }
    };
    let features = Vec::from_iter(features::described(setup));
    let mut columns = vec![
        column(Schema::RUN, Role::Key, "", "The seed, the point and the replication; runs.csv has the axes."),
        column("time_s", Role::Key, "s", when),
    ];
    let kept = &features[kept(labelling, features.len())];
    columns.extend(kept.iter().map(|(name, unit, meaning)| column(name, Role::Feature, unit, meaning)));
    columns.extend(KINDS.map(|kind| column(&Schema::outcome(kind.name()), Role::Outcome, unit, &outcome)));
    columns.push(column("label", Role::Label, "", "The kind with the lower outcome."));
    columns.push(column(Schema::REGRET, Role::Outcome, unit, "How much higher the other kind's outcome is."));
    Ok(Schema::new(columns))
}

/// Hands `write` each row of one run, in order of time.
pub(super) fn make(
    scenario: &Scenario,
    setup: &Arc<Setup>,
    point: usize,
    replication: u64,
    mut write: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    match labelling(setup)? {
        Labelling::LookAhead(time, objective) => look_ahead(setup, replication, *time, objective, write),
        labelling @ Labelling::WholeRun { metrics, workload } => {
            let under = |kind| whole_run(scenario.setup(point)?, kind, replication, metrics, workload);
            let between = setup.policy.switching.between;
            let [two_level, shared_state] = [under(KINDS[0])?, under(KINDS[1])?];
            let Some(outcomes) = two_level.outcome.zip(shared_state.outcome) else { return Ok(()) };
            // Shared-state cannot collapse, so its utilization tells of the load and does not give the label away.
            let features = shared_state.features[kept(labelling, shared_state.features.len())].to_vec();
            write(&Row { time: shared_state.end, features, outcomes: outcomes.into(), on_a_tie: between[0] })
        }
    }
}

struct WholeRun {
    end: Time,
    features: Vec<f64>,
    outcome: Option<f64>,
}

impl Sink for History {
    fn records(&mut self, records: &Records) {
        self.add(records);
    }
}

/// The features are made from the arrivals.
fn with_arrivals() -> Recording {
    Recording { arrivals: true, ..Recording::default() }
}

fn whole_run(
    mut setup: Setup,
    kind: ManagerKind,
    replication: u64,
    metrics: &[MetricId],
    workload: &str,
) -> Result<WholeRun> {
    let Some(world) = Arc::get_mut(&mut setup.world) else { unreachable!("a new setup is not shared") };
    (world.policy.kind, setup.selection) = (kind, None);
    let (mut history, mut features) = (History::new(&setup), Vec::new());
    let mut simulation = Simulation::recording(&Arc::new(setup), replication, with_arrivals())?;
    simulation.step_into(Time::NEVER, &mut history)?;
    simulation.sim.measure(&history, Time::NEVER, &mut features);
    let results = simulation.metrics();
    let term = |id: &MetricId| {
        results
            .value(workload, *id)
            .map(|value| if MORE_IS_BETTER.contains(&id.metric().name) { -value } else { value })
    };
    Ok(WholeRun { end: simulation.now(), features, outcome: metrics.iter().map(term).sum() })
}

/// A row that waits for the outcome of the kind that the run itself chose.
struct Open {
    row: Row,
    chosen: usize,
    waited_before: u128,
}

/// The run is itself the fork of the kind that it chooses, so only the other kind is tried, which halves the work.
fn look_ahead(
    setup: &Arc<Setup>,
    replication: u64,
    ahead: Time,
    objective: &Objective,
    mut write: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    let seed = Seed { seed: setup.seed, replication };
    let Some(mut switcher) = Switcher::new(setup, seed) else { return Ok(()) };
    let mut sim = Sim::new(&setup.world, seed, with_arrivals());
    let mut open = VecDeque::<Open>::new();
    let seconds = |job_nanos: u128| job_nanos as f64 / 1e9;
    loop {
        let due = open.front().map_or(Time::NEVER, |oldest| oldest.row.time + ahead);
        if !switcher.reach_decision(&mut sim, due)? {
            let Some(Open { mut row, chosen, waited_before }) = open.pop_front() else { return switcher.finish() };
            row.outcomes[chosen] = seconds(objective.waited_by(&sim, due) - waited_before);
            write(&row)?;
            continue;
        }
        let (kind, time) = (switcher.pick(&sim)?, sim.now());
        if time >= setup.warmup {
            let (chosen, waited_before) = (usize::from(kind == KINDS[1]), objective.waited_by(&sim, time));
            let other = switcher.clone().try_kind(&sim, KINDS[1 - chosen], time + ahead, objective)?;
            let (features, outcomes) =
                (switcher.features()[..OF_CELL.len()].to_vec(), [seconds(other - waited_before); 2]);
            open.push_back(Open {
                row: Row { time, features, outcomes, on_a_tie: sim.kind_in_force() },
                chosen,
                waited_before,
            });
        }
        sim.choose(kind);
    }
}
