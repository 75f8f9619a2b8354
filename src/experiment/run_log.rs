//! All that happened in a run, kept in memory so that two runs can be set side by side.

use super::simulation::Sink;
use crate::error::Result;
use crate::execution::{JobRecord, TaskRecord};
use crate::pool::Lease;
use crate::sim::World;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct RunLog {
    pub(super) jobs: Vec<JobRecord>,
    pub(super) tasks: Vec<TaskRecord>,
    pub(super) leases: Vec<Lease>,
}

impl Sink for RunLog {
    fn job(&mut self, _: &World, job: &JobRecord) -> Result<()> {
        self.jobs.push(*job);
        Ok(())
    }

    fn task(&mut self, _: &World, task: &TaskRecord) -> Result<()> {
        self.tasks.push(*task);
        Ok(())
    }

    fn lease(&mut self, _: &World, lease: &Lease) -> Result<()> {
        self.leases.push(*lease);
        Ok(())
    }
}
