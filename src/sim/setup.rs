//! Everything about a run that is settled before it starts. All replications and forks of a point share one.

use std::ops::Deref;
use std::sync::Arc;

use super::scheduler::SchedulerBox;
use super::switching::{Labelling, Selection};
use super::world::World;

/// The world that is simulated, and who answers the questions at which the simulation pauses.
pub(crate) struct Setup {
    pub(crate) seed: u64,
    pub(crate) world: Arc<World>,
    /// There is one if the manager is on the public trait.
    pub(crate) scheduler: Option<SchedulerBox>,
    /// There is one just if the manager is switching.
    pub(crate) selection: Option<Selection>,
    pub(crate) labelling: Option<Labelling>,
}

impl Deref for Setup {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}
