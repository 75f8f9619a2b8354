//! Pools of like machines as a scenario describes them, with their markets and how they are billed.

mod billing;
mod checked;
mod files;
mod market;
mod market_settings;
mod settings;

pub(crate) use billing::{Billing, EndedBy, Lease};
pub(crate) use checked::{Moment, Pool, When, layout_of};
pub(crate) use files::{Files, History, Instance, Series};
pub(crate) use market::{Quote, RandomStart};
pub(crate) use settings::{PoolSettings, check_pools};
