//! A metric of a whole run, paid out as the run goes.

use super::simulation::Simulation;
use crate::error::{Error, Result};
use crate::metrics::MetricId;
use crate::sim::switching::Objective;
use crate::units::Time;

/// The metrics that are empty from start to end without some key of a pool.
const NEEDED_KEYS: [(&str, &str); 4] = [
    ("cost", "a `price`"),
    ("energy_kwh", "a `power`"),
    ("carbon_kg", "a `power` and a `grid.carbon`"),
    ("energy_cost", "a `power` and a `grid.price`"),
];

/// Rewards for reinforcement learning: minus the growth of a metric, so that a run's add up to minus its value.
///
/// A mean wait or turnaround grows while jobs wait, `slowdown_mean` as each job ends, and `cost` as machines run. These
/// take no time to read. Any other metric is worked out in full each time. The last reward makes up any difference, as
/// when some jobs never start.
#[derive(Clone)]
pub struct Rewards {
    metric: MetricId,
    growth: Growth,
    /// By workload: those that will be submitted between the warm-up and the end.
    jobs: Vec<(String, u64)>,
    has_jobs_past_the_end: bool,
    /// What had grown by the last reading within the warm-up.
    of_warmup: f64,
    paid: f64,
}

#[derive(Clone)]
enum Growth {
    Waiting(Objective),
    Slowdown,
    Cost,
    Other,
}

impl Rewards {
    /// For a run that has not begun, and a metric of all its workloads.
    pub fn new(simulation: &Simulation, metric: &str) -> Result<Self> {
        let (id, world) = (MetricId::named(metric)?, simulation.sim.world());
        if simulation.sim.snapshot().jobs_submitted > 0 {
            return Err(Error::input("rewards are counted from the start of a run, and this one has begun"));
        }
        let needs = NEEDED_KEYS.into_iter().find(|(name, _)| *name == metric);
        if let Some((_, key)) = needs.filter(|_| simulation.metrics().value("all", id).is_none()) {
            let error = Error::input(format!("this scenario has no `{metric}`, so every reward would be 0"));
            return Err(error.with_help(format!("give a pool {key}, or choose another objective")));
        }
        let growth = match metric {
            "slowdown_mean" => Growth::Slowdown,
            "cost" => Growth::Cost,
            _ => Objective::new(&[metric.to_owned()], None).map_or(Growth::Other, Growth::Waiting),
        };
        let (mut jobs, mut has_jobs_past_the_end) = (Vec::new(), false);
        for (workload, submissions) in world.workloads.iter().zip(simulation.sim.submissions_to_come()) {
            let mut counted = 0;
            for submit in submissions {
                if submit >= world.duration.unwrap_or(Time::NEVER) {
                    has_jobs_past_the_end = true;
                    break;
                }
                counted += u64::from(submit >= world.warmup);
            }
            jobs.push((workload.name.clone(), counted));
        }
        Ok(Self { metric: id, growth, jobs, has_jobs_past_the_end, of_warmup: 0.0, paid: 0.0 })
    }

    /// How many jobs of a workload, or of `all`, the run will count.
    #[doc(hidden)]
    pub fn jobs(&self, workload: &str) -> u64 {
        self.jobs.iter().filter(|(name, _)| workload == "all" || name == workload).map(|(_, jobs)| jobs).sum()
    }

    /// The reward for what has happened since the last call.
    pub fn collect(&mut self, simulation: &Simulation) -> f64 {
        let (sim, jobs) = (&simulation.sim, self.jobs("all").max(1) as f64);
        let value = match &self.growth {
            _ if sim.has_ended() => simulation.metrics().value("all", self.metric),
            Growth::Other => simulation.metrics().value("all", self.metric),
            Growth::Slowdown => Some(simulation.tally.slowdown_sum() / jobs),
            Growth::Cost => Some(simulation.observe().totals().cost()),
            Growth::Waiting(objective) => {
                let mean = objective.waited_by(sim, sim.now()) as f64 / 1e9 / jobs;
                if sim.now() < sim.world().warmup {
                    self.of_warmup = mean;
                }
                Some(mean - self.of_warmup)
            }
        };
        value.map_or(0.0, |value| std::mem::replace(&mut self.paid, value) - value)
    }

    /// Whether the run has reached its `duration` with work left, rather than done it all.
    #[doc(hidden)]
    pub fn is_cut_short(&self, simulation: &Simulation) -> bool {
        let sim = &simulation.sim;
        let is_at_the_end = sim.has_ended() && sim.world().duration == Some(sim.now());
        is_at_the_end && (self.has_jobs_past_the_end || sim.has_live_jobs())
    }
}
