//! TOML to a checked [`Setup`]: `extends`, overrides, sweeps, and errors that point at the line.

mod dataset;
mod deferring;
mod deserialize;
mod document;
mod file_paths;
mod inputs;
mod loader;
mod node;
mod output;
mod overrides;
mod path;
mod plugins;
mod prediction;
mod random;
mod replay;
mod requirement;
mod resolved;
mod sample;
mod scheduler;
mod selection;
mod selector;
mod settings;
mod sharing;
mod step;
mod sweep;
mod unset;
mod warnings;

use std::path::Path;
use std::sync::Arc;

pub(crate) use file_paths::PATH_KEYS;
pub(crate) use inputs::Inputs;
pub use loader::Loader;
pub(crate) use node::{Node, Origin, Value};
pub(crate) use output::{Log, MAX_SAMPLES, Output};
pub(crate) use overrides::{Override, VERSION};
pub use plugins::Plugins;
pub(crate) use random::{Dice, Scope};
pub(crate) use requirement::{Case, Requirement, RequirementSettings};
pub(crate) use selection::{Selection, axis_named, flattened, label_meant};
pub(crate) use settings::ScenarioSettings;
pub(crate) use unset::UNSET;

use self::step::Step;
use self::sweep::Axis;
use crate::error::{AtKey, Error, Result};
use crate::sim::Setup;

/// A checked scenario with its sweep: everything that an [`Experiment`](crate::Experiment) runs.
///
/// ```
/// use stratosim::Scenario;
///
/// let scenario = Scenario::parse(
///     r#"
///     pool.cell = { machines = 2, cpus = 4 }
///     workload.w = { gap = "10s", runtime = "1m", count = 100 }
///     sweep."manager.kind" = ["two-level", "shared-state"]
///     "#,
/// )?;
/// assert_eq!(scenario.point_count(), 2);
/// assert_eq!(scenario.labels(1), ["shared-state"]);
/// # Ok::<(), stratosim::Error>(())
/// ```
#[derive(Clone)]
pub struct Scenario {
    /// Without the sweep.
    base: Node,
    /// All of it, with `extends` and the overrides worked in.
    written: Node,
    axes: Vec<Axis>,
    replications: u64,
    pub(crate) output: Output,
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) inputs: Arc<Inputs>,
    pub(crate) plugins: Plugins,
    /// The first point whose decisions are the caller's to take.
    external_point: Option<usize>,
}

/// `base` with some steps of a sweep laid over it.
fn overlaid(base: &Node, steps: impl Iterator<Item = Step>) -> Result<Node> {
    let mut document = base.clone();
    steps.flat_map(|step| step.sets).try_for_each(|set| set.apply(&mut document))?;
    Ok(document)
}

impl Scenario {
    /// The names of the axes, as they head the columns of the results.
    pub fn axes(&self) -> Vec<String> {
        self.axes.iter().flat_map(|axis| axis.columns.clone()).collect()
    }

    /// How many points the sweep has. They are numbered from 0, with the last axis changing fastest.
    pub fn point_count(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.len()))
    }

    /// A point's value on each of [`Self::axes`].
    pub fn labels(&self, point: usize) -> Vec<String> {
        self.steps(point).flat_map(|step| step.labels).collect()
    }

    /// How often each point is run.
    pub fn replications(&self) -> u64 {
        self.replications
    }

    /// What is amiss but does not stop a run, such as rows of a log that were left out.
    pub fn warnings(&self) -> Vec<String> {
        self.inputs.warnings()
    }

    /// The settings of a point as a JSON object, with `extends`, the overrides and the sweep worked in.
    #[doc(hidden)]
    pub fn to_json(&self, point: usize) -> Result<String> {
        Ok(serde_json::json!(self.document(point)?.to_toml()).to_string())
    }

    /// How many values each axis has; `[sample]` is one axis.
    pub(crate) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(Axis::len).collect()
    }

    fn steps(&self, point: usize) -> impl Iterator<Item = Step> {
        let mut stride = self.point_count();
        self.axes.iter().map(move |axis| {
            stride /= axis.len();
            axis.step(point / stride % axis.len())
        })
    }

    /// A point as `axis = value, ...`, or nothing where there is no sweep.
    pub(crate) fn describe(&self, point: usize) -> String {
        describe_point(&self.axes(), &self.labels(point))
    }

    /// Says at which point an error came up.
    pub(crate) fn at_point(&self, point: usize, error: Error) -> Error {
        if self.point_count() > 1 {
            error.noting(format!("at the sweep's point {}", self.describe(point)))
        } else {
            error
        }
    }

    /// Points an error of a run at the setting that it blames, or else at the file.
    pub(crate) fn locate(&self, point: usize, error: Error) -> Error {
        match self.document(point) {
            Ok(document) => document.locate(error).in_file(self.file()),
            Err(_) => error.in_file(self.file()),
        }
    }

    /// One point as a scenario of its own, with no sweep and its paths as they were written.
    pub(crate) fn document(&self, point: usize) -> Result<Node> {
        if point >= self.point_count() {
            return Err(Error::input(format!(
                "there is no point {point}: the sweep has {}, numbered from 0",
                self.point_count()
            )));
        }
        overlaid(&self.base, self.steps(point))
    }

    pub(crate) fn setup(&self, point: usize) -> Result<Setup> {
        let mut document = self.document(point)?;
        document.resolve_paths(&PATH_KEYS, false);
        let setup = document.read::<ScenarioSettings>(&[]).and_then(|settings| {
            let setup = settings.check(&self.inputs, &self.plugins);
            let checked = setup.and_then(|setup| {
                let applies = |wanted: &Requirement| wanted.scope.includes(&self.axes(), &self.labels(point));
                Requirement::check_workloads_if(&self.requirements, &setup, applies).at_key("require").map(|()| setup)
            });
            checked.map_err(|error| document.locate(error))
        });
        let setup = setup.map_err(|error| self.at_point(point, error))?;
        warnings::note(&setup, &document, &self.inputs, &self.plugins);
        Ok(setup)
    }

    /// Of its first points, those that replay a log as it happened, whatever policy the sweep tries on it.
    pub(crate) fn points_as_recorded(&self) -> Vec<usize> {
        const MOST_POINTS: usize = 100;
        let is_as_recorded = |point: usize| {
            let mut document = self.document(point).ok().filter(replay::only_replays)?;
            document.resolve_paths(&PATH_KEYS, false);
            replay::has_the_real_cluster(&self.base, &document, &self.setup(point).ok()?).then_some(point)
        };
        (0..self.point_count().min(MOST_POINTS)).filter_map(is_as_recorded).collect()
    }

    /// An error if some point has nobody to take its decisions.
    pub(crate) fn check_runs_alone(&self) -> Result<()> {
        let Some(point) = self.external_point else { return Ok(()) };
        let error = Error::input("\"external\" leaves every decision to a program that steps through the run").with_help(
            "choose another kind, register a scheduler of your own, or drive a `Simulation` with `next_decision`: see docs/reference/schedulers.md",
        );
        let is_order = self.setup(point)?.policy.awaits_picks();
        let error = if is_order {
            error
                .with_help("choose another order, or pick the jobs from a program: see docs/reference/gymnasium.md")
                .at_key("order")
                .at_key("batch")
        } else {
            error.at_key("kind")
        };
        Err(self.at_point(point, self.document(point)?.locate(error.at_key("manager"))))
    }

    /// The whole scenario, with `extends` and the overrides worked in and its paths as they were written.
    pub(crate) fn resolved(&self) -> toml::Value {
        self.written.to_toml()
    }

    /// The file that it was loaded from.
    pub(crate) fn file(&self) -> &Path {
        self.base.origin.source.file.as_deref().unwrap_or(Path::new(""))
    }
}

pub(crate) fn describe_point(axes: &[String], labels: &[String]) -> String {
    Vec::from_iter(axes.iter().zip(labels).map(|(axis, label)| format!("{axis} = {label}"))).join(", ")
}
