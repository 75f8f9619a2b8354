//! A fast, deterministic discrete-event simulator of data centres.

mod analysis;
mod cli;
mod cloud;
mod cluster;
mod engine;
mod error;
mod execution;
mod experiment;
mod forecast;
mod formats;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod learn;
mod manager;
mod metrics;
mod plan;
mod pool;
mod report;
mod reproduce;
mod results;
mod scenario;
mod sim;
mod stats;
mod store;
mod table;
mod tools;
mod units;
mod workload;

pub use cli::command_line;
pub use cluster::{Machine, PlacementRule, Task};
pub use error::{Error, ErrorKind, Result};
pub use experiment::{Experiment, Simulation};
pub use manager::{QueueOrder, QueuedJob};
pub use plan::{Candidate, Finding, Planner, Search, Trial};
pub use results::{Estimate, Metrics, Results, Run};
pub use scenario::{Loader, Plugins, Scenario};
pub use sim::switching::{Choice, Decision, Selector};
pub use units::Time;
