//! Results as bytes, on their way to another process of the same program. This is no stored format.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::journal;
use super::record::RunRecord;
use super::whole::{Logs, Results};
use crate::error::{Error, Result};
use crate::metrics::METRICS;
use crate::store::PROGRAM_VERSION;

/// What two programs must agree on.
fn edition() -> (String, usize) {
    (PROGRAM_VERSION.to_owned(), METRICS.len())
}

pub(crate) fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_allocvec(&(edition(), value)).map_err(|cause| Error::system(format!("cannot pack results: {cause}")))
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let own = postcard::take_from_bytes(bytes).ok().filter(|(found, _): &((String, usize), _)| *found == edition());
    own.and_then(|(_, rest)| postcard::from_bytes(rest).ok()).ok_or_else(|| {
        Error::input("these bytes are damaged, or of another version of Stratosim")
            .with_help("keep results in a folder, which every later version opens")
    })
}

impl Serialize for RunRecord {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        journal::encode(self).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for RunRecord {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        journal::decode_own(&Vec::deserialize(from)?).ok_or_else(|| de::Error::custom("a run is damaged"))
    }
}

impl Results {
    /// For another process of the same version. Logs that are in a folder stay there, and are known by its path.
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        pack(&(serde_json::json!(self.outline).to_string(), &self.records, &self.logs))
    }

    /// From what [`Self::to_bytes`] gave.
    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (outline, records, logs): (String, _, Logs) = unpack(bytes)?;
        let outline =
            serde_json::from_str(&outline).map_err(|cause| Error::input(format!("damaged results: {cause}")))?;
        Ok(Self { logs, ..Self::new(outline, records) })
    }
}
