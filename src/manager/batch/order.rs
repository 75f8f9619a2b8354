//! The order of a batch queue.

use std::collections::BTreeMap;

use dyn_clone::DynClone;

use crate::error::{Error, Result, suggestion};
use crate::execution::Job;
use crate::units::{Quantity, Time};

/// Orders a batch queue. Register one in [`Plugins`](crate::Plugins), and `manager.batch.order` can name it.
///
/// Each run, and each fork of a run, has a clone of its own.
pub trait QueueOrder: Clone + Send + Sync + 'static {
    /// Lower goes first, and ties go by submission. It is asked again for every waiting job at every pass.
    fn rank(&mut self, job: &QueuedJob<'_>) -> f64;
}

/// A waiting job as a [`QueueOrder`] sees it. Like a real scheduler, it cannot see the run time behind a limit.
pub struct QueuedJob<'a> {
    pub(super) job: &'a Job,
    pub(super) estimate: Time,
    pub(super) now: Time,
    pub(super) workload: &'a str,
    pub(super) user: Option<&'a str>,
}

impl QueuedJob<'_> {
    /// How long it has waited so far.
    pub fn waited(&self) -> Time {
        self.now - self.job.record.eligible.unwrap_or(self.now)
    }

    /// Its limit, or its run time if it has none.
    pub fn estimate(&self) -> Time {
        self.estimate
    }

    /// How long until its deadline, if it has one; zero once that has passed.
    pub fn time_to_deadline(&self) -> Option<Time> {
        self.job.spec().due().map(|due| due - self.now)
    }

    /// How many tasks it has.
    pub fn tasks(&self) -> u32 {
        self.job.spec().tasks
    }

    /// The CPUs of each task.
    pub fn cpus(&self) -> f64 {
        self.job.spec().demand().cpus.to_f64()
    }

    /// The memory of each task.
    pub fn memory_bytes(&self) -> u64 {
        self.job.spec().demand().memory.0
    }

    /// The GPUs of each task.
    pub fn gpus(&self) -> f64 {
        self.job.spec().demand().gpus.to_f64()
    }

    /// Its priority; 0 if it was given none.
    pub fn priority(&self) -> i64 {
        self.job.spec().priority
    }

    /// Whose job it is.
    pub fn user(&self) -> Option<&str> {
        self.user
    }

    /// The name of its workload.
    pub fn workload(&self) -> &str {
        self.workload
    }
}

/// A [`QueueOrder`] of any type.
pub(crate) trait AnyOrder: DynClone + Send + Sync {
    fn rank_of(&mut self, job: &QueuedJob<'_>) -> f64;
}
dyn_clone::clone_trait_object!(AnyOrder);

pub(crate) type OrderBox = Box<dyn AnyOrder>;

impl<O: QueueOrder> AnyOrder for O {
    fn rank_of(&mut self, job: &QueuedJob<'_>) -> f64 {
        self.rank(job)
    }
}

#[derive(Clone)]
pub(super) enum JobOrder {
    Submit,
    Shortest,
    Priority,
    FairShare { half_life: Time },
    Custom(OrderBox),
}

impl JobOrder {
    pub(super) fn named(name: &str, half_life: Time, plugged: &BTreeMap<String, OrderBox>) -> Result<Self> {
        let built_in = [
            ("submit", Self::Submit),
            ("shortest", Self::Shortest),
            ("priority", Self::Priority),
            ("fair-share", Self::FairShare { half_life }),
        ];
        let custom = plugged.iter().map(|(name, order)| (name.as_str(), Self::Custom(order.clone())));
        let known: Vec<(&str, Self)> = custom.chain(built_in).collect();
        known.iter().find(|(known, _)| *known == name).map(|(_, order)| order.clone()).ok_or_else(|| {
            let help = suggestion(name, known.iter().map(|(name, _)| *name));
            Error::input(format!("there is no queue order `{name}`")).with_help(help)
        })
    }
}
