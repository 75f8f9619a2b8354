//! The trait, which is a thin driver over observing and acting.

use dyn_clone::DynClone;

use super::action::Action;
use super::observation::Observation;
use crate::engine::Random;
use crate::error::Result;
use crate::execution::{JobHandle, Refusal};
use crate::sim::state::Sim;
use crate::units::Need;

/// Decides which job gets which machine. Register one in [`Plugins`](crate::Plugins), and `manager.kind` can name it.
///
/// It has a turn at each instant at which something has changed, after all that instant's ends and arrivals. Doing
/// nothing lets time pass. Each run, and each fork of a run, has a clone of its own.
///
/// ```
/// use stratosim::{Action, Loader, Plugins, Result, Scheduler, Simulation, Turn};
///
/// #[derive(Clone)]
/// struct ShortestFirst;
///
/// impl Scheduler for ShortestFirst {
///     fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
///         let mut jobs: Vec<_> = turn.observe().waiting().map(|job| (job.estimate(), job.handle())).collect();
///         jobs.sort();
///         for (_, job) in jobs {
///             let tasks = turn.room_for(job);
///             if tasks > 0 {
///                 turn.act(Action::Place { job, tasks })?;
///             }
///         }
///         Ok(())
///     }
/// }
///
/// let plugins = Plugins::new().scheduler("shortest-first", |_| Ok(ShortestFirst));
/// let scenario = Loader::new().plugins(&plugins).parse(
///     r#"
///     manager.kind = "shortest-first"
///     pool.cell = { machines = 1, cpus = 1 }
///     workload.w.jobs = [{ runtime = 60 }, { runtime = 10 }]
///     "#,
/// )?;
/// let mut simulation = Simulation::new(&scenario, 0, 1)?;
/// simulation.run()?;
/// assert_eq!(simulation.metrics().get("all", "wait_max_s"), Some(10.0));
/// # Ok::<(), stratosim::Error>(())
/// ```
pub trait Scheduler: Clone + Send + Sync + 'static {
    /// Observes and acts, as often as it likes. An error ends the run.
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()>;

    /// Whether every job is a gang, as in an HPC queue: its tasks start together and hold their room until the last one
    /// ends, and a job whose tasks can never all fit is rejected. By default only a workload with `gang = true` is.
    fn starts_gangs(&self) -> bool {
        false
    }
}

/// A [`Scheduler`] of any type.
pub(crate) trait AnyScheduler: DynClone + Send + Sync {
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> Result<()>;
    fn has_gangs(&self) -> bool;
}
dyn_clone::clone_trait_object!(AnyScheduler);

pub(crate) type SchedulerBox = Box<dyn AnyScheduler>;

impl<S: Scheduler> AnyScheduler for S {
    fn take_turn(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        self.schedule(turn)
    }

    fn has_gangs(&self) -> bool {
        self.starts_gangs()
    }
}

/// A [`Scheduler`]'s hold on the run while time stands still.
pub struct Turn<'a>(pub(crate) &'a mut Sim);

impl Turn<'_> {
    /// The run as it stands, with the actions of this turn already in it.
    #[inline]
    pub fn observe(&self) -> Observation<'_> {
        Observation(self.0)
    }

    /// Checks an action and carries it out. A refusal changes nothing.
    pub fn act(&mut self, action: Action<'_>) -> Result<(), Refusal> {
        self.0.act(action)
    }

    /// How many of a job's waiting tasks [`Action::Place`] has a place for now.
    pub fn room_for(&mut self, job: JobHandle) -> u32 {
        self.0.room_for(job)
    }

    /// Whether all the waiting tasks of each job have a place now, were it the only one to start. For many jobs with like
    /// tasks, this is quicker than [`room_for`](Self::room_for).
    #[doc(hidden)]
    pub fn which_fit(&mut self, jobs: &[JobHandle]) -> Vec<bool> {
        // Like tasks then differ by their quotas and constraints.
        if self.0.state.execution.is_shared() {
            let fits = |job: &JobHandle| {
                let waiting = self.observe().job(*job).map_or(0, |job| job.tasks_waiting());
                waiting > 0 && self.room_for(*job) == waiting
            };
            return jobs.iter().map(fits).collect();
        }
        let execution = &mut self.0.state.execution;
        let asked = |job: &JobHandle| execution.jobs.find(*job).map(|id| &execution.jobs[id]);
        let asked = Vec::from_iter(jobs.iter().map(|job| asked(job).map(|job| (job.spec().need, job.unplaced))));
        let most = asked.iter().flatten().map(|(_, tasks)| u64::from(*tasks)).max().unwrap_or(0);
        let mut counted = None;
        let mut fits = |(need, tasks): (Need, u32)| {
            let known = counted.filter(|(other, _)| *other == need);
            let (_, slots) = *counted.insert(known.unwrap_or_else(|| (need, execution.cluster.slots(&need, most))));
            tasks > 0 && slots >= u64::from(tasks)
        };
        asked.into_iter().map(|asked| asked.is_some_and(&mut fits)).collect()
    }

    /// The scheduler's own random stream. Drawing from anything else makes a run unrepeatable.
    #[inline]
    pub fn random(&mut self) -> &mut Random {
        &mut self.0.state.random
    }
}
