//! A Slurm site's configuration, from `slurm.conf` and from what `scontrol`, `sinfo` and `sacctmgr` print.

mod accounting;
mod conf;
mod conflicts;
mod files;
mod keys;
mod kinds;
mod nodes;
mod record;
mod records;
mod reservations;
mod scheduling;
mod scontrol;
mod sinfo;
mod site;
mod tables;
mod unmodelled;
mod values;

pub(crate) use accounting::{Association, Limits, Per, Qos, ROOT};
pub(crate) use nodes::Node;
pub(crate) use reservations::Reservation;
pub(crate) use scheduling::{Preempts, Scheduling};
pub(crate) use site::{Site, read_site};
pub(crate) use unmodelled::Unmodelled;
