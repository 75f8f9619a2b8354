//! The keys of a workflow plan.

use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::graph::{Graph, Shape};
use super::jobs::{MatrixJob, translate};
use super::syntax::{self, MAX_TIMES};
use crate::error::{AtKey, Error, Result, require};
use crate::units::{Bytes, ListOrTable, Rate, Time};

const MAX_SIDE: u64 = 1_000_000_000_000;

/// A matrix program on primary and transient machines, within a deadline and a risk tolerance.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    /// Linear algebra over `matrices`.
    program: Option<String>,
    /// How often the whole program runs; default 1.
    repeat: Option<u32>,
    /// The inputs: `[rows, columns]`, or a table with a `density`.
    matrices: Option<IndexMap<String, ListOrTable<u64, MatrixSettings>>>,
    /// In place of a program: stages as in a scenario, whose run times are those on a CPU of 1 GFLOP/s.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    pub(super) stages: Option<IgnoredAny>,
    /// The primary machines alone must be done by then.
    pub(super) deadline: Time,
    /// How far over the baseline's cost a run may go, as a share; default 0.05.
    pub(super) overrun: Option<f64>,
    /// The allowed chance of going further; default 0.1.
    pub(super) miss_probability: Option<f64>,
    /// What time 0 is, for prices.
    pub(super) start: Option<String>,
    /// The types of machine to choose from.
    pub(super) machine: IndexMap<String, MachineSettings>,
    pub(super) primary: Option<PrimarySettings>,
    pub(super) transient: Option<TransientSettings>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MatrixSettings {
    rows: u64,
    columns: u64,
    /// The share of its elements that are not zero; default 1.
    density: Option<f64>,
}

/// A type of machine.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MachineSettings {
    /// On demand, for an hour.
    pub(super) price: f64,
    /// The most tasks at once; default 1.
    pub(super) cpus: Option<u32>,
    /// Left out, it is no limit.
    pub(super) memory: Option<Bytes>,
    /// Of the whole machine.
    pub(super) gflops: Option<f64>,
    /// Bytes a second; left out, it is no limit.
    pub(super) network: Option<Rate>,
    /// The coefficient of variation of a task's time.
    pub(super) spread: Option<f64>,
    /// What every task takes beside its work.
    pub(super) overhead: Option<Time>,
    /// A table of tasks that ran with every CPU busy (`flops`, `bytes`, `runtime_s`), to fit the last four from.
    pub(super) measurements: Option<PathBuf>,
    /// As in a pool.
    pub(super) boot: Option<Time>,
    /// As in a pool.
    #[serde(rename = "billing")]
    #[schemars(with = "Option<serde_json::Value>")]
    _billing: Option<IgnoredAny>,
    /// As in a pool. Only a type with one can be transient.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub(super) market: Option<IgnoredAny>,
}

/// What is not to be searched of the on-demand machines.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PrimarySettings {
    pub(super) machines: Option<u32>,
    /// Default 200.
    pub(super) max_machines: Option<u32>,
}

/// What is not to be searched of the spot machines.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TransientSettings {
    pub(super) machines: Option<u32>,
    /// Default 100.
    pub(super) max_machines: Option<u32>,
    pub(super) bid: Option<f64>,
    /// When to bid; by default the best time of the first day.
    pub(super) bid_time: Option<Time>,
    /// The ids of the stages whose outputs are copied to the primary machines.
    pub(super) sync: Option<Vec<String>>,
}

impl Settings {
    /// The program's jobs.
    pub(super) fn jobs(&self) -> Result<Vec<MatrixJob>> {
        let help = "write linear algebra such as `program = \"A * B\"`, or give `stages`";
        let program = self.program.as_ref().ok_or_else(|| Error::input("`program` is missing").with_help(help))?;
        let repeats = self.repeat.unwrap_or(1);
        require((1..=MAX_TIMES).contains(&repeats), "repeat", "must be from 1 to 1,000")?;
        let matrices =
            self.matrices.iter().flatten().map(|(name, given)| Ok((name.clone(), shape(given).at_key(name)?)));
        let matrices = matrices.collect::<Result<_>>().at_key("matrices")?;
        let graph = syntax::parse(program).and_then(|statements| Graph::new(program, &statements, repeats, &matrices));
        graph.and_then(|graph| translate(&graph)).at_key("program")
    }

    pub(super) fn has_program(&self) -> bool {
        self.program.is_some() || self.matrices.is_some() || self.repeat.is_some()
    }
}

fn shape(given: &ListOrTable<u64, MatrixSettings>) -> Result<Shape> {
    let (rows, columns, density) = match given {
        ListOrTable::List(sides) if sides.len() == 2 => (sides[0], sides[1], 1.0),
        ListOrTable::List(_) => return Err(Error::input("expected `[rows, columns]`")),
        ListOrTable::Table(matrix) => (matrix.rows, matrix.columns, matrix.density.unwrap_or(1.0)),
    };
    require(density > 0.0 && density <= 1.0, "density", "must be above 0, and at most 1")?;
    let shape = Shape { rows, columns, density };
    if !(1..=MAX_SIDE).contains(&rows) || !(1..=MAX_SIDE).contains(&columns) || shape.bytes() > 1e18 {
        return Err(Error::input(format!(
            "{rows} x {columns} is empty or too large: a side is from 1 to 1e12, and a matrix at most an exabyte"
        )));
    }
    Ok(shape)
}
