//! Why something that was asked for has not been done.

/// Why tasks were not started. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("no task was named")]
    NoTasks,
    #[error("the job has only {waiting} tasks waiting")]
    TooManyTasks { waiting: u32 },
    #[error("the job is a gang, so all {tasks} of its tasks must start at once")]
    PartOfAGang { tasks: u32 },
    #[error("machine {} is in a pool that the job may not use", machine.0)]
    PoolNotAllowed { machine: crate::units::MachineId },
    #[error("machine {} is not up, or has had notice", machine.0)]
    MachineNotUp { machine: crate::units::MachineId },
    #[error("machine {} has too little free", machine.0)]
    MachineTooFull { machine: crate::units::MachineId },
}
