//! Tells each file of a site by its content, and reads it as that.

use std::path::PathBuf;

use super::conf::uncommented;
use super::keys::is_among;
use super::records::Records;
use super::{sinfo, tables};
use crate::error::{Error, Result};
use crate::table::{Text, folded};

const MOST_TITLE_LINES: usize = 10;

/// In the order in which they are laid over each other: what Slurm says now goes before what it was told.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Sinfo,
    Conf,
    ShownConfig,
    Shown,
    Qos,
    Associations,
    /// Such as "No reservations in the system".
    Nothing,
}

pub(super) struct SiteFile {
    pub(super) kind: Kind,
    pub(super) path: PathBuf,
    pub(super) records: Records,
}

pub(super) fn kind_of(text: &Text) -> Result<Option<Kind>> {
    let uncommented = Vec::from_iter(text.first_lines().map(uncommented));
    let lines = || uncommented.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let keys = || lines().flat_map(str::split_whitespace).filter_map(|word| Some(folded(word.split_once('=')?.0)));
    let has_key = |list: &str| keys().any(|key| is_among(&key, list));
    for line in lines().take(MOST_TITLE_LINES).filter(|line| !line.contains('=')) {
        let names = Vec::from_iter(line.split(['|', ',', ';', '\t', ' ']).map(folded));
        let has = |list: &str| names.iter().any(|name| is_among(name, list));
        let kind = match () {
            () if has("jobid jobidraw submit rawshares rawusage") => return Ok(None),
            () if has("nodelist hostnames") => return Ok(Some(Kind::Sinfo)),
            () if has("account") && has("user") => Kind::Associations,
            () if has("name") && has("priority preempt grptres maxtrespu maxjobspu") => Kind::Qos,
            () => continue,
        };
        if !line.contains(['|', ',', ';', '\t']) {
            let error = Error::input("it is sacctmgr's table for the screen, which cuts long values short");
            return Err(error.in_file(text.path()).with_help("export it again with `sacctmgr -P show ...`"));
        }
        return Ok(Some(kind));
    }
    let is_spaced = |line: &str| {
        ["SchedulerType", "AccountingStorageEnforce"]
            .iter()
            .any(|key| line.starts_with(&format!("{key}  ")) || line.starts_with(&format!("{key} =")))
    };
    Ok(match () {
        () if lines().all(|line| line.starts_with("No ")) => Some(Kind::Nothing),
        () if lines().any(is_spaced) && !has_key("nodename partitionname") => Some(Kind::ShownConfig),
        () if has_key("cputot totalnodes reservationname") => Some(Kind::Shown),
        // slurmdbd.conf, gres.conf, topology.conf, helpers.conf and job_container.conf are written in the same way.
        () if has_key("dbdhost storagetype storagepass name file autodetect switchname blockname helper basepath") => {
            None
        }
        () if has_key(
            "clustername slurmctldhost controlmachine nodename partitionname scheduler* priority* selecttype* preempt*",
        ) || lines().any(|line| line.to_ascii_lowercase().starts_with("include ")) =>
        {
            Some(Kind::Conf)
        }
        () => None,
    })
}

pub(super) fn read_one(kind: Kind, text: Text) -> Result<SiteFile> {
    let (mut records, path) = (Records::default(), text.path().to_owned());
    match kind {
        Kind::Conf => records.read_conf(&path)?,
        Kind::ShownConfig => records.read_shown_config(text)?,
        Kind::Shown => records.read_shown(text)?,
        Kind::Qos => records.qos = tables::rows(text, &["Name", "Priority"])?,
        Kind::Associations => records.associations = tables::associations(text)?,
        Kind::Sinfo => sinfo::read(text, &mut records)?,
        Kind::Nothing => {}
    }
    Ok(SiteFile { kind, path, records })
}
