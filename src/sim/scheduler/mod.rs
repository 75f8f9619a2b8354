//! Schedulers of one's own: what they see, what they can do, and the trait that drives them.

mod action;
mod machine;
mod observation;
mod options;
mod sampling;
mod turn;

pub use action::Action;
pub use machine::MachineView;
pub use observation::{Observation, Totals};
pub use options::Options;
pub(crate) use sampling::{Binding, Sampling};
pub(crate) use turn::SchedulerBox;
pub use turn::{Scheduler, Turn};
