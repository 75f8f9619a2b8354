//! From a file and its overrides to a checked [`Scenario`].

use std::path::Path;
use std::sync::Arc;

use super::inputs::Inputs;
use super::node::{Node, Origin};
use super::overrides::Override;
use super::requirement::{Requirement, RequirementSettings};
use super::settings::ScenarioSettings;
use super::sweep::{self, MAX_POINTS, Steps};
use super::{Plugins, Scenario, path, sample};
use crate::error::{AtKey, Error, Result, require};
use crate::metrics::MetricId;
use crate::sim::switching::OF_CELL;

/// The most runs in one experiment.
pub(crate) const MAX_RUNS: u64 = 1_000_000;

/// The columns of the results and the logs, other than metrics and features, whose names an axis may not take.
///
/// The list is closed, since a longer one would refuse files that ran before. A newer column gives way to the axis.
const COLUMNS: &str = "replication workload metric n mean sd ci_low ci_high job submit_s runtime_s tasks cpus memory_mib gpus \
    limit_s user priority deadline_s after pools recorded_wait_s start_s all_started_s wait_s state reason attempts restarts \
    waited_for time_s jobs_waiting jobs_running tasks_waiting tasks_running machines machine launch_s ready_s ended_by \
    billed_s choice by group jobs run rows label regret a b difference p verdict";

/// Loads scenarios with overrides or plug-ins.
///
/// ```
/// use stratosim::Loader;
///
/// let scenario = Loader::new().set("replications=2").set("pool.cell.machines=40").load("scenarios/quickstart.toml")?;
/// assert_eq!(scenario.replications(), 2);
/// # Ok::<(), stratosim::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Loader {
    overrides: Vec<String>,
    plugins: Plugins,
    inputs: Option<Arc<Inputs>>,
    reused: Option<Arc<Inputs>>,
}

impl Loader {
    /// One that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a `PATH=VALUE`, as `--set` does. `unset=PATH` removes a key.
    #[must_use]
    pub fn set(mut self, assignment: impl Into<String>) -> Self {
        self.overrides.push(assignment.into());
        self
    }

    /// Lets scenarios name these policies.
    #[must_use]
    pub fn plugins(mut self, plugins: &Plugins) -> Self {
        self.plugins = plugins.clone();
        self
    }

    /// Takes the traces, prices and models that `other` has read as they were then, which makes a variant of it quick to
    /// load. The warnings that reading them gave are not repeated.
    #[must_use]
    #[doc(hidden)]
    pub fn reusing(self, other: &Scenario) -> Self {
        Self { reused: Some(other.inputs.clone()), ..self }
    }

    /// Has all the scenarios that it loads share the files that they read.
    pub(crate) fn sharing(mut self, inputs: &Arc<Inputs>) -> Self {
        self.inputs = Some(inputs.clone());
        self
    }

    /// Reads a scenario and the files that it names, and checks every point of its sweep.
    pub fn load(&self, file: impl AsRef<Path>) -> Result<Scenario> {
        self.check(Node::load(file.as_ref())?)
    }

    /// The same from TOML text, whose paths are relative to the current folder.
    pub fn parse(&self, text: &str) -> Result<Scenario> {
        self.check(Node::from_text(text, Path::new("scenario"))?)
    }

    pub(crate) fn check(&self, document: Node) -> Result<Scenario> {
        let mut scenario = self.assemble(document)?;
        let points = scenario.point_count();
        if let Some(axis) = scenario.axes.last().filter(|_| points > MAX_POINTS) {
            let error = Error::input("the sweep has more than 1,000,000 points");
            return Err(axis.origin.blame(error.with_help("take fewer values, or draw random points with `[sample]`")));
        }
        let too_many = format!("makes more than 1,000,000 runs over the {points} points: lower it, or split the sweep");
        let runs = require(scenario.replications.saturating_mul(points as u64) <= MAX_RUNS, "replications", too_many);
        runs.map_err(|error| scenario.base.locate(error))?;
        if scenario.requirements.iter().any(Requirement::names_points) {
            let (axes, labels) = (scenario.axes(), Vec::from_iter((0..points).map(|point| scenario.labels(point))));
            for (wanted, position) in scenario.requirements.iter().zip(1..) {
                let cases = wanted.cases(&axes, &labels).at_key(position).at_key("require");
                cases.map_err(|error| scenario.base.locate(error))?;
            }
        }
        for point in 0..points {
            if scenario.setup(point)?.policy.is_external() {
                scenario.external_point.get_or_insert(point);
            }
        }
        Ok(scenario)
    }

    /// A scenario of which only the first point is checked, and whose sweep may be of any size.
    pub(crate) fn assemble(&self, mut document: Node) -> Result<Scenario> {
        if let Some(kind) = document.get("kind") {
            let help = "run a plan with `stratosim plan`; a manager's `kind` belongs under `[manager]`";
            return Err(kind
                .origin
                .blame(Error::input("a file with a `kind` is a plan, not a scenario").with_help(help)));
        }
        let overrides = Override::without_unsets(Override::parse_all(&self.overrides, &document)?, &mut document)?;
        let (on_axes, overrides): (Vec<_>, Vec<_>) =
            overrides.into_iter().partition(|set| ["sweep", "sample"].contains(&set.path[0].as_str()));
        for set in on_axes {
            let mut layer = Node::new(super::Value::Table(indexmap::IndexMap::new()), &document.origin);
            set.apply(&mut layer)?;
            sweep::normalise(&mut layer)?;
            document.merge(layer);
        }
        let mut written = document.clone();
        let (sweep, mut sample) = (document.take("sweep"), document.take("sample"));
        let is_column = |name: &str| {
            let mut columns = COLUMNS.split_whitespace().chain(OF_CELL.iter().map(|feature| feature.name));
            columns.any(|column| column == name) || MetricId::named(name).is_ok_and(MetricId::is_reserved)
        };
        let mut axes = sweep.map_or(Ok(Vec::new()), |sweep| sweep::axes(&sweep, is_column))?;
        for set in overrides {
            let name = path::written(&set.path);
            if let Some(dropped) = sample.as_mut().and_then(|sample| sample.take(&name)) {
                axes.push(sweep::Axis {
                    columns: vec![name.clone()],
                    steps: Steps::Listed(Vec::new()),
                    origin: dropped.key_origin,
                });
            }
            if sweep::pin(&mut axes, &set)? {
                super::resolved::note_pin(&mut written, &set);
                continue;
            }
            set.apply(&mut document)?;
            set.apply(&mut written)?;
            // A label that sets the same path would otherwise undo it without a word.
            for steps in axes
                .iter_mut()
                .filter_map(|axis| if let Steps::Listed(steps) = &mut axis.steps { Some(steps) } else { None })
            {
                steps.iter_mut().for_each(|step| step.sets.retain(|own| own.path != set.path));
            }
            super::resolved::note_override(&mut written, &set);
        }
        let reused = || self.reused.as_ref().map(|inputs| Arc::new(inputs.offspring()));
        let inputs = self.inputs.clone().or_else(reused).unwrap_or_default();
        self.plugins.inputs.iter().for_each(|(name, content)| inputs.note_text_once(name, content));
        self.plugins.trace_files().for_each(|(file, name)| inputs.name(file, name));
        swept_over(&document, &axes).for_each(|warning| inputs.warn(warning));
        let first_point = super::overlaid(&document, axes.iter().map(|axis| axis.step(0)))?;
        if let Some(sample) = sample {
            let seed = first_point.get("seed").map_or(Ok(1), |seed| seed.read(&["seed"]))?;
            axes.push(sample::axis(&sample, seed, &inputs, |set| takes_fractions(&first_point, set))?);
        }
        let settings: ScenarioSettings = super::overlaid(&document, axes.iter().map(|axis| axis.step(0)))?.read(&[])?;
        let (replications, requirements) = experiment_settings(&settings).map_err(|error| document.locate(error))?;
        requirements.iter().filter_map(Requirement::doubt).for_each(|warning| inputs.warn(warning));
        let output = settings.output.unwrap_or_default();
        let scenario = Scenario {
            base: document,
            written,
            axes,
            replications,
            output,
            requirements,
            inputs,
            plugins: self.plugins.clone(),
            external_point: None,
        };
        scenario.setup(0)?;
        Ok(scenario)
    }
}

impl Scenario {
    /// Reads a scenario and the files that it names, and checks every point of its sweep. See also [`Loader`].
    pub fn load(file: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load(file)
    }

    /// The same from TOML text, whose paths are relative to the current folder.
    pub fn parse(text: &str) -> Result<Self> {
        Loader::new().parse(text)
    }
}

/// A warning for each key that a file sets in vain, since a file that it extends sweeps it.
fn swept_over(document: &Node, axes: &[sweep::Axis]) -> impl Iterator<Item = String> {
    let is_own = |origin: &Origin| Arc::ptr_eq(&origin.source, &document.origin.source);
    axes.iter().filter(move |axis| axis.origin.source.file.is_some() && !is_own(&axis.origin)).filter_map(move |axis| {
        let [name] = &axis.columns[..] else { return None };
        let set = path::split(name)?.iter().try_fold(document, |node, key| node.get(key))?;
        (is_own(&set.origin) && set.table().is_none() && axis.len() > 1).then(|| {
            format!("`{name}` has no effect, since the file that is extended sweeps it: add `unset = \"{name}\"`")
        })
    })
}

fn experiment_settings(settings: &ScenarioSettings) -> Result<(u64, Vec<Requirement>)> {
    let replications = settings.replications.unwrap_or(1);
    require(replications > 0, "replications", "must be at least 1")?;
    Ok((
        replications,
        RequirementSettings::check_all(settings.require.as_deref().unwrap_or_default()).at_key("require")?,
    ))
}

/// Whether the key that `set` names takes its fraction. Other faults are left for the real check to report.
fn takes_fractions(document: &Node, set: &Override) -> bool {
    let mut tried = document.clone();
    let outcome = set.apply(&mut tried).and_then(|()| tried.read::<ScenarioSettings>(&[]));
    let counts_tasks = set.path.last().is_some_and(|key| key == "tasks");
    !counts_tasks && !outcome.is_err_and(|error| error.to_string().contains("a whole number"))
}
