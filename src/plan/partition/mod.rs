//! `kind = "partition"`: how many instances get through a corpus by a deadline.

mod charts;
mod counts;
mod instances;
mod model;
mod settings;
mod shares;
mod solve;

use schemars::JsonSchema;

use self::settings::{Settings, check};
use super::problem::PlanKind;

pub(super) const KIND: PlanKind =
    PlanKind { name: "partition", path_keys: &["files", "measurements"], check, schema: Settings::json_schema };
