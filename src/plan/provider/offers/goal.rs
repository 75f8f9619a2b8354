//! What an offer is chosen for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Minimize {
    /// The price of its machines while it runs.
    #[default]
    Cost,
    /// Its run time.
    Time,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(crate) struct OfferGoal {
    pub(crate) minimize: Minimize,
    pub(crate) deadline_s: Option<f64>,
    pub(crate) budget: Option<f64>,
    /// A job that keeps less than this share of its CPUs busy is flagged.
    pub(crate) under_used: f64,
}
