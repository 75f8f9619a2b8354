//! Placement rules that users write.

use dyn_clone::DynClone;

use super::view::{JobView, PolicyContext};
use crate::cluster::{Machine, Placement, Task};
use crate::units::MachineId;

/// Chooses a machine for each task. Register one in [`Plugins`](crate::Plugins), and a scenario can name it.
///
/// Write [`pick`](Self::pick) if the task's size is all that you need, and otherwise [`pick_with`](Self::pick_with).
///
/// Each run, and each fork of a run, has a clone of its own. A rule sees every machine that fits, so it is slower on
/// large clusters than the built-in ones.
pub trait PlacementRule: Clone + Send + Sync + 'static {
    /// Picks one of `machines`, which are all that `task` fits, in the scenario's order. There is at least one.
    ///
    /// The default takes the first. The `[background]`, which is no job, is always placed by this method.
    fn pick<'a>(&mut self, task: &Task, machines: &'a [Machine<'a>]) -> &'a Machine<'a> {
        let _ = task;
        &machines[0]
    }

    /// The same for a task of `job`, with the time and a random stream. The default calls [`pick`](Self::pick).
    fn pick_with<'a>(
        &mut self,
        job: &JobView<'_>,
        context: &mut PolicyContext<'_>,
        machines: &'a [Machine<'a>],
    ) -> &'a Machine<'a> {
        let _ = context;
        self.pick(&Task(job.job.spec().need.each), machines)
    }
}

/// A [`PlacementRule`] of any type.
pub(crate) trait AnyRule: DynClone + Send + Sync {
    fn for_background(&mut self, task: &Task, machines: &[Machine<'_>]) -> MachineId;
    fn for_job(&mut self, job: &JobView<'_>, context: &mut PolicyContext<'_>, machines: &[Machine<'_>]) -> MachineId;
}
dyn_clone::clone_trait_object!(AnyRule);

pub(crate) type RuleBox = Box<dyn AnyRule>;

/// The placement rule of a workload that has its own.
#[derive(Clone)]
pub(crate) struct OwnRule {
    pub(crate) placement: Placement,
    /// There is one just if the placement is custom.
    pub(crate) plugged: Option<RuleBox>,
}

impl<R: PlacementRule> AnyRule for R {
    fn for_background(&mut self, task: &Task, machines: &[Machine<'_>]) -> MachineId {
        self.pick(task, machines).id()
    }

    fn for_job(&mut self, job: &JobView<'_>, context: &mut PolicyContext<'_>, machines: &[Machine<'_>]) -> MachineId {
        self.pick_with(job, context, machines).id()
    }
}
