//! `kind = "workflow"`: a matrix program on primary and transient machines, after Cumulon.
//!
//! A first search finds the baseline: the cheapest primary cluster that meets the deadline. A second adds transient
//! machines to it, for the least mean cost that seldom goes far over the baseline's.

mod baseline;
mod charts;
mod check;
mod design;
mod estimate;
mod graph;
mod jobs;
mod machine;
mod model;
mod settings;
mod solve;
mod syntax;
mod transient;
mod work;

use schemars::JsonSchema;

use self::settings::Settings;
use super::problem::PlanKind;

pub(super) const KIND: PlanKind =
    PlanKind { name: "workflow", path_keys: &["measurements"], check: check::check, schema: Settings::json_schema };
