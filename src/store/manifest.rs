//! `manifest.json`: what made a folder, and which of its files are ours.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::write_whole;
use crate::error::{Error, Result};

pub(crate) const PROGRAM_VERSION: &str = env!("CARGO_PKG_VERSION");
pub(super) const MANIFEST: &str = "manifest.json";
const PROGRAM: &str = "stratosim";
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Manifest {
    program: String,
    format_version: u64,
    pub(crate) program_version: String,
    pub(crate) command: String,
    /// Stands for the inputs. It is empty while the folder is being cleared.
    pub(crate) fingerprint: String,
    /// A name is entered before its file is made, so a kill never leaves a file of ours unlisted.
    pub(super) files: BTreeSet<String>,
    pub(super) folders: BTreeSet<String>,
    /// The command's own keys, which stand beside the others.
    #[serde(flatten)]
    pub(crate) details: Map<String, Value>,
}

impl Manifest {
    pub(super) fn new(command: &str, fingerprint: &str) -> Self {
        Self {
            program: PROGRAM.to_owned(),
            format_version: FORMAT_VERSION,
            program_version: PROGRAM_VERSION.to_owned(),
            command: command.to_owned(),
            fingerprint: fingerprint.to_owned(),
            files: BTreeSet::new(),
            folders: BTreeSet::new(),
            details: Map::new(),
        }
    }

    /// The manifest of a folder that Stratosim wrote.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        folder.metadata().map_err(|cause| Error::reading(folder, &cause))?;
        Self::find(folder)?.ok_or_else(|| {
            Error::input(format!("it has no {MANIFEST}, so it is no results folder"))
                .in_file(folder)
                .with_help("name a folder that a Stratosim command wrote, as given by its --out")
        })
    }

    pub(super) fn find(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(MANIFEST);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let refuse =
            |why: String| Error::input(why).in_file(&path).with_help("move the whole folder away, or use another");
        if !path.is_file() {
            return Err(refuse("it is not a file".to_owned()));
        }
        let file = File::open(&path).map_err(|cause| Error::reading(&path, &cause))?;
        let damaged = |cause| refuse(format!("it is damaged, or not Stratosim's: {cause}"));
        let value: Value = serde_json::from_reader(BufReader::new(file)).map_err(damaged)?;
        if value["program"] != PROGRAM {
            return Err(refuse("Stratosim did not write it".to_owned()));
        }
        if let Some(version) = value["format_version"].as_u64().filter(|version| *version > FORMAT_VERSION) {
            return Err(Error::newer(version, FORMAT_VERSION).in_file(&path));
        }
        let manifest: Self = serde_json::from_value(value).map_err(damaged)?;
        match manifest.files.iter().chain(&manifest.folders).find(|name| !is_plain_name(name)) {
            Some(name) => Err(refuse(format!("it is damaged: `{name}` is no name of a file in this folder"))),
            None => Ok(Some(manifest)),
        }
    }

    /// A file that the command meant to write in `folder`, and has not.
    pub(crate) fn missing_file(&self, folder: &Path) -> Option<&str> {
        self.files.iter().map(String::as_str).find(|name| !folder.join(name).exists())
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(MANIFEST);
        let text = serde_json::to_string_pretty(self).map_err(|cause| Error::writing(&path, &cause))?;
        write_whole(&path, text + "\n")
    }
}

/// Whether `name` can only mean an entry of the folder itself, and not the manifest.
pub(super) fn is_plain_name(name: &str) -> bool {
    name != MANIFEST && Path::new(name).components().eq([Component::Normal(name.as_ref())]) && !name.contains('/')
}
