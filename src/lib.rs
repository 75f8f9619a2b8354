//! A fast, deterministic discrete-event simulator of data centres: cluster managers, HPC queues, spot markets and
//! provisioning in one engine.
//!
//! A [`Scenario`] describes pools of machines, workloads of jobs and a manager that places the jobs' tasks. It is the
//! TOML that the `stratosim` command reads. The package's `docs` folder has the manual: `concepts.md` for the words,
//! and `reference/scenarios.md` for the keys.
//!
//! # Running an experiment
//!
//! A scenario may *sweep* some keys, and each combination of their values is a *point*. An [`Experiment`] runs every
//! point once for each *replication*, on all cores, and gives the [`Results`].
//!
//! ```
//! use stratosim::{Experiment, Scenario};
//!
//! let scenario = Scenario::parse(
//!     r#"
//!     pool.cell = { machines = 1, cpus = 1 }
//!     workload.w.jobs = [{ runtime = 60 }, { runtime = 60 }]
//!     sweep."pool.cell.machines" = [1, 2]
//!     "#,
//! )?;
//! let results = Experiment::new(&scenario).run()?;
//! let mean_wait = |point| results.estimate(point, "all", "wait_mean_s").map(|wait| wait.mean());
//! assert_eq!(mean_wait(0), Some(30.0)); // on one machine, the second job waits for the first
//! assert_eq!(mean_wait(1), Some(0.0));
//! # Ok::<(), stratosim::Error>(())
//! ```
//!
//! [`Experiment::run_into`] writes the command's results folder instead, and [`Results::compare`] tests the differences
//! between points. Bad input is an [`Error`] that names the file, the line and the fix.
//!
//! # A policy of your own
//!
//! Implement a trait, register it in [`Plugins`] under a name, and load the scenario through a [`Loader`]. The scenario
//! can then choose and sweep that name like a built-in one. Here a batch queue starts its longest job first, and a
//! [`Simulation`] steps through the one run:
//!
//! ```
//! use stratosim::{Loader, Plugins, QueueOrder, QueuedJob, Simulation, Time};
//!
//! #[derive(Clone)]
//! struct LongestFirst;
//!
//! impl QueueOrder for LongestFirst {
//!     fn rank(&mut self, job: &QueuedJob<'_>) -> f64 {
//!         -job.estimate().as_secs_f64() // the lowest rank goes first
//!     }
//! }
//!
//! let plugins = Plugins::new().queue_order("longest", LongestFirst);
//! let scenario = Loader::new().plugins(&plugins).parse(
//!     r#"
//!     manager = { kind = "batch", batch.order = "longest" }
//!     pool.cell = { machines = 1, cpus = 1 }
//!     workload.w.jobs = [{ runtime = 10 }, { runtime = 60 }]
//!     "#,
//! )?;
//! let mut simulation = Simulation::new(&scenario, 0, 1)?; // points count from 0, and replications from 1
//! simulation.step_to(Time::from_secs(30))?;
//! assert_eq!((simulation.jobs_running(), simulation.jobs_waiting()), (1, 1));
//! simulation.run()?;
//! assert_eq!(simulation.metrics().get("all", "wait_max_s"), Some(60.0));
//! # Ok::<(), stratosim::Error>(())
//! ```
//!
//! | to decide | implement |
//! |---|---|
//! | which tasks start, where and when | [`Scheduler`], and test it with [`check_scheduler`] |
//! | only the machine for a task | [`PlacementRule`] |
//! | only the order of a queue | [`QueueOrder`] |
//! | how long a batch queue expects a job to run | [`RuntimePredictor`] |
//! | which manager is in force | [`Selector`] |
//! | which scenarios a [`Search`] for the cheapest one tries | [`Planner`] |
//!
//! [`command_line`] is the whole `stratosim` command with your policies in it. To take the decisions in a loop of your
//! own, as a learning agent does, see [`Simulation::next_decision`].
//!
//! # The order of events
//!
//! [`Time`] is a whole number of nanoseconds, so events that should coincide do. Those of one instant happen in phases:
//!
//! 1. tasks end;
//! 2. prices change, and machines are given notice;
//! 3. machines are lost;
//! 4. machines become ready;
//! 5. jobs arrive;
//! 6. pools are scaled;
//! 7. the manager decides.
//!
//! Within a phase, events go in the order in which they were scheduled, and jobs arrive in the order of the file. So a
//! task that ends just as its machine goes has finished, and a [`Scheduler`] sees all of an instant's ends and arrivals
//! before it acts. [`Simulation::step_to`] returns only after everything at its time has happened.
//!
//! # Determinism
//!
//! - Within one version of this crate, a scenario, its input files and its seed fix the results to the byte, whatever
//!   the number of threads. No clock or hash order reaches a result.
//! - Every random draw comes from a stream that is keyed by the seed, the replication and the draw's purpose, and never
//!   by the point. So a replication meets the same jobs, failures and prices under every policy, and comparisons are
//!   paired.
//! - Neither stepping nor forking changes what happens. A [fork](Simulation::fork) meets the same future as its run.
//! - Each run and each fork has its own clone of a policy. Yours keeps these guarantees if its clones share no state
//!   and it draws only from the [`Random`] that it is given.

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
mod sharing;
mod sim;
mod stats;
mod store;
mod table;
mod tools;
mod units;
mod workload;

/// The manual's code must compile.
#[cfg(doctest)]
#[doc = include_str!("../docs/reference/schedulers.md")]
struct SchedulersPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/reference/library.md")]
struct LibraryPage;

pub use analysis::{Best, PairedComparison};
pub use cli::{Command, Printed, command_line};
pub use cluster::{Machine, Task};
pub use engine::Random;
pub use error::{Error, ErrorKind, Result};
pub use execution::{JobHandle, JobView, PlacementRule, PolicyContext, Refusal, StopCause};
pub use experiment::{
    Experiment, Flaw, FlawKind, Rewards, Simulation, Workers, check_interrupt, check_scheduler, interruptible,
};
pub use manager::{Event, QueueOrder, QueuedJob, RuntimePredictor, SubmittedJob};
pub use plan::{Candidate, Finding, Planner, Search, Trial};
pub use results::{Estimate, Metrics, Results, Run};
pub use scenario::{Loader, Plugins, Scenario};
pub use sim::scheduler::{Action, MachineView, Observation, Options, Scheduler, Totals, Turn};
pub use sim::switching::{Choice, Decision, Selector};
pub use table::{Frame, Series};
pub use units::{MachineId, Time};
