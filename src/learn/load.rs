//! Reading a model's file, whoever wrote it.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::model::{FORMAT, Model, VERSION};
use super::xgboost;
use crate::error::{Error, Result};
use crate::table::Text;

/// Enough of a file to tell whose it is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin {
    format: Value,
    version: Value,
}

impl Model {
    /// Reads a file from `stratosim train`, scripts/export_sklearn.py or XGBoost's `save_model`.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let sources =
            "a model comes from `stratosim train`, scripts/export_sklearn.py or XGBoost's save_model(\"model.json\")";
        let explained = |error: Error| if path.is_file() { error.with_help(sources) } else { error };
        let origin: Origin = Text::open(path).and_then(|text| text.json("a model")).map_err(explained)?;
        let model = match origin.version.as_u64() {
            _ if origin.version.is_array() => xgboost::read(path),
            _ if origin.format != FORMAT => Err(explained(Error::input("it is not a model"))),
            Some(version) if version > VERSION => Err(Error::newer(version, VERSION)),
            _ => Text::open(path)?.json("a model"),
        };
        model.and_then(Self::checked).map_err(|error| error.in_file(path))
    }

    fn checked(self) -> Result<Self> {
        if self.is_sound() {
            return Ok(self);
        }
        Err(Error::input("the model is damaged: its parts do not fit each other").with_help("train or export it again"))
    }
}
