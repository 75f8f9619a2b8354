//! First come, first served, as a user would write it.

use stratosim::{Action, Result, Scheduler, Turn};

#[derive(Clone)]
pub(crate) struct InOrder;

impl Scheduler for InOrder {
    fn schedule(&mut self, turn: &mut Turn<'_>) -> Result<()> {
        loop {
            let Some(job) = turn.observe().waiting().next().map(|job| job.handle()) else { return Ok(()) };
            match turn.room_for(job) {
                0 => return Ok(()),
                tasks => turn.act(Action::Place { job, tasks })?,
            }
        }
    }
}
