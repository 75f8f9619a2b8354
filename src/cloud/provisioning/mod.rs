//! How many machines each pool should have. Scaling and fallback both feed one decision an instant.

mod deadline;
mod decision;
mod pace;
mod scale;
mod state;

pub(crate) use state::{FleetContext, Provisioner, Reminder};
