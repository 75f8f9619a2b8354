//! A simulation whose caller takes the decisions: step, observe, act.

use super::simulation::Simulation;
use crate::error::{Error, Result};
use crate::execution::Refusal;
use crate::sim::Pause;
use crate::sim::scheduler::{Action, Observation, Turn};
use crate::sim::switching::{Choice, Decision};
use crate::units::Time;

impl Simulation {
    /// Runs on to the next instant at which something has changed, and says whether there was one before the end.
    ///
    /// With `manager.kind = "external"` every decision is yours. A scheduler that the scenario names has its own turn
    /// after yours. A batch queue with `order = "external"` stops whenever it wants an [`Action::Pick`]. Any other manager
    /// is an error.
    ///
    /// ```
    /// use stratosim::{Action, Scenario, Simulation};
    ///
    /// let scenario = Scenario::parse(
    ///     r#"
    ///     manager.kind = "external"
    ///     pool.cell = { machines = 1, cpus = 1 }
    ///     workload.w.jobs = [{ runtime = 60 }, { runtime = 10 }]
    ///     "#,
    /// )?;
    /// let mut simulation = Simulation::new(&scenario, 0, 1)?;
    /// while simulation.next_decision()? {
    ///     let newest = simulation.observe().waiting().last().map(|job| job.handle());
    ///     if let Some(job) = newest {
    ///         simulation.act(Action::Place { job, tasks: 1 })?;
    ///     }
    /// }
    /// assert_eq!(simulation.observe().totals().wait_s(), 10.0);
    /// # Ok::<(), stratosim::Error>(())
    /// ```
    pub fn next_decision(&mut self) -> Result<bool> {
        self.next_decision_by(Time::NEVER)
    }

    /// The same, but it goes no further than `time`, and is false once it has got there.
    pub fn next_decision_by(&mut self, time: Time) -> Result<bool> {
        let policy = &self.sim.world().policy;
        if !policy.delegates() && !policy.awaits_picks() {
            let error = Error::input(format!("the {} manager takes its own decisions", policy.name));
            return Err(error.with_help("set `manager.kind = \"external\"` to take them yourself"));
        }
        Ok(self.advance(time, &mut (), true)? == Pause::Decision)
    }

    /// Under the switching manager: runs on to its next choice, and says whether there was one before the end.
    ///
    /// The scenario's selector is not asked. The kind in force stays, unless you [`choose`](Self::choose).
    pub fn next_choice(&mut self) -> Result<bool> {
        if self.switcher.is_none() {
            let error = Error::input(format!("the {} manager has no choices to make", self.sim.world().policy.name));
            return Err(error.with_help("set `manager.kind = \"switching\"`"));
        }
        self.advance(Time::NEVER, &mut (), true)?;
        if let Some(switcher) = self.switcher.as_mut().filter(|_| self.choice_due) {
            switcher.look(&self.sim);
        }
        Ok(self.choice_due)
    }

    /// What a selector would be shown, if [`next_choice`](Self::next_choice) has stopped here and nothing is chosen yet.
    pub fn choice_due(&self) -> Option<Decision<'_>> {
        self.switcher.as_ref().filter(|_| self.choice_due).map(|switcher| switcher.decision(&self.sim))
    }

    /// Answers the choice that is due.
    pub fn choose(&mut self, choice: Choice) -> Result<()> {
        if !std::mem::take(&mut self.choice_due) {
            return Err(Error::input("no choice is due").with_help("call `next_choice` first"));
        }
        self.sim.choose(choice.into());
        Ok(())
    }

    /// The run as it stands.
    pub fn observe(&self) -> Observation<'_> {
        Observation(&self.sim)
    }

    /// Checks an action and carries it out. A refusal changes nothing.
    pub fn act(&mut self, action: Action<'_>) -> Result<(), Refusal> {
        self.sim.act(action)
    }

    /// This moment as a [`Scheduler`](crate::Scheduler) gets it, so that you can hand a decision to one.
    pub fn turn(&mut self) -> Turn<'_> {
        Turn(&mut self.sim)
    }
}

impl Turn<'_> {
    /// A fork of the run in which to try things out. Every decision in it is yours, beginning with the rest of this one.
    ///
    /// It copies only what is live, so its metrics leave out the jobs that are over. **It knows the true future**: the
    /// same jobs will arrive and take as long, and the same machines will fail. What a scheduler gains by it is a bound
    /// on what a real one could.
    #[must_use]
    pub fn look_ahead(&self) -> Simulation {
        Simulation::bare(self.0.for_look_ahead())
    }
}
