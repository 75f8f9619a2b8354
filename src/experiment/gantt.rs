//! Collects the first tasks of a run on its first machines, for the report's chart by machine.

use crate::execution::TaskRecord;
use crate::results::{Gantt, MachineRow, TaskBar};
use crate::sim::{Sim, World};
use crate::units::{MachineId, Time};

/// A cluster of more machines has a chart only if its tasks are logged, and then of so many.
pub(super) const MOST_MACHINES: usize = 40;
/// The chart ends once so many have ended.
const MOST_TASKS: usize = 600;

pub(super) struct GanttCollector {
    /// Of each pool.
    machines_shown: u32,
    tasks: Vec<TaskRecord>,
    closed_at: Option<Time>,
}

impl GanttCollector {
    pub(super) fn new(world: &World) -> Self {
        let counts = || world.pools.iter().map(|pool| pool.most as usize);
        let fits = |each: &usize| counts().map(|count| count.min(*each)).sum::<usize>() <= MOST_MACHINES;
        let machines_shown = (1..=MOST_MACHINES).rev().find(fits).unwrap_or(1) as u32;
        Self { machines_shown, tasks: Vec::new(), closed_at: None }
    }

    pub(super) fn add(&mut self, world: &World, task: &TaskRecord) {
        let among_the_first_pools = usize::from(world.layout.pool_of(task.machine)) < MOST_MACHINES;
        if self.closed_at.is_none()
            && among_the_first_pools
            && world.layout.number_of(task.machine) <= self.machines_shown
        {
            self.tasks.push(*task);
        }
    }

    /// Whether it wants the tasks that are running now, and then no more.
    pub(super) fn is_full(&self) -> bool {
        self.closed_at.is_none() && self.tasks.len() >= MOST_TASKS
    }

    pub(super) fn close(&mut self, sim: &Sim) {
        if self.closed_at.is_none() {
            for task in &sim.open_tasks() {
                self.add(sim.world(), task);
            }
            self.closed_at = Some(sim.now());
        }
    }

    /// With a row for each machine that was used. The run ended at `end`.
    pub(super) fn finish(mut self, world: &World, end: Time) -> Gantt {
        // Where very many run at once, the picture stops at the start of the first that is left out.
        self.tasks.sort_by_key(|task| task.start);
        if let Some(cut) = self.tasks.get(4 * MOST_TASKS).map(|task| task.start) {
            self.closed_at = Some(cut);
            self.tasks.truncate(4 * MOST_TASKS);
            self.tasks.retain(|task| task.start < cut);
            for task in self.tasks.iter_mut().filter(|task| task.end > cut) {
                (task.end, task.cause) = (cut, None);
            }
        }
        self.tasks.sort_by_key(|task| task.machine);
        let row = |tasks: &[TaskRecord]| {
            let machine = tasks[0].machine;
            MachineRow {
                pool: world.layout.shape_of(machine).name.clone(),
                machine: world.layout.number_of(machine),
                tasks: tasks.iter().map(|task| bar(world, machine, task)).collect(),
            }
        };
        Gantt {
            rows: self.tasks.chunk_by(|a, b| a.machine == b.machine).map(row).collect(),
            whole_run: self.closed_at >= Some(end),
            all_machines: world.layout.machine_count() <= MOST_MACHINES,
        }
    }
}

fn bar(world: &World, machine: MachineId, task: &TaskRecord) -> TaskBar {
    let (capacity, held) = (world.layout.shape_of(machine).capacity, task.each * task.tasks);
    TaskBar {
        workload: world.workloads[task.job.workload as usize].name.clone(),
        start_s: task.start.as_secs_f64(),
        end_s: task.end.as_secs_f64(),
        share: held.cpus.0 as f64 / capacity.cpus.0 as f64,
        ended_by: task.ended_by().to_owned(),
    }
}
