//! Finds the files of a site, and joins what they say.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::conflicts;
use super::keys::is_among;
use super::kinds::{Kind, SiteFile, kind_of, read_one};
use super::records::Records;
use crate::error::{Error, Result};
use crate::table::Text;

const KINDS: &str = "it takes slurm.conf, and the output of `scontrol show config`, `node`, `partition` and `reservation`, \
                     of `sinfo -N`, and of `sacctmgr -P show qos` and `associations`";
const BACKUP_ENDINGS: &str = "bak* bk bkp backup* old* orig* save* prev* copy rpmsave rpmnew rpmorig dpkg* ucf*";
const DIGITS_OF_A_DATE: usize = 6;

/// The files that were read, and those of a folder that were not.
#[derive(Default)]
pub(crate) struct Files {
    pub(crate) read: Vec<PathBuf>,
    pub(crate) of_no_kind: Vec<PathBuf>,
    pub(crate) backups: Vec<PathBuf>,
    /// Parts of a configuration that the whole one beside them does not include, so Slurm does not read them.
    pub(crate) not_included: Vec<PathBuf>,
}

/// Each path is a file, or a folder of them.
pub(super) fn read_all(paths: &[PathBuf]) -> Result<(Records, Files)> {
    let (mut tried, mut files) = (Vec::new(), Files::default());
    for path in paths {
        if path.is_dir() {
            tried.extend(read_folder(path, &mut files)?);
        } else {
            let text = Text::open(path)?;
            let unknown =
                || Error::input("it is none of the files that describe a Slurm site").in_file(path).with_help(KINDS);
            tried.push((path.clone(), read_one(kind_of(&text)?.ok_or_else(unknown)?, text)));
        }
    }
    // A file that another includes may make no sense by itself.
    let included =
        BTreeSet::from_iter(tried.iter().flat_map(|(_, file)| file).flat_map(|file| file.records.included.clone()));
    let stands_alone = |file: &PathBuf| file.canonicalize().ok().is_none_or(|file| !included.contains(&file));
    files.of_no_kind.retain(stands_alone);
    files.backups.retain(stands_alone);
    tried.retain(|(path, _)| stands_alone(path));
    let mut found = tried.into_iter().map(|(_, file)| file).collect::<Result<Vec<_>>>()?;
    files.not_included = take_out_fragments(&mut found, paths);
    found.sort_by_key(|file| file.kind);
    conflicts::refuse_any(&found)?;
    let mut records = Records::default();
    files.read.extend(included);
    for file in found {
        records.overlay(file.records);
        files.read.push(file.path);
    }
    Ok((records, files))
}

fn read_folder(folder: &Path, files: &mut Files) -> Result<Vec<(PathBuf, Result<SiteFile>)>> {
    let entries =
        folder.read_dir().map_err(|cause| Error::reading(folder, &cause))?.flatten().map(|entry| entry.path());
    let is_hidden = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    let (all, mut tried) = (BTreeSet::from_iter(entries.filter(|file| file.is_file() && !is_hidden(file))), Vec::new());
    for file in all.iter().cloned() {
        if is_backup(&file, &all) {
            files.backups.push(file);
        } else if let Ok(text) = Text::open(&file)
            && let Some(kind) = kind_of(&text)?
        {
            tried.push((file, read_one(kind, text)));
        } else {
            files.of_no_kind.push(file);
        }
    }
    if tried.is_empty() {
        return Err(Error::input("no file in it describes a Slurm site").in_file(folder).with_help(KINDS));
    }
    Ok(tried)
}

/// Those that lie in the folder of a whole configuration, unless the user has `named` them.
fn take_out_fragments(found: &mut Vec<SiteFile>, named: &[PathBuf]) -> Vec<PathBuf> {
    let is_whole = |file: &&SiteFile| {
        file.kind == Kind::Conf && file.records.cluster().is_some() && !file.records.nodes.is_empty()
    };
    let wholes = Vec::from_iter(found.iter().filter(is_whole).map(|file| file.path.clone()));
    let is_fragment = |file: &mut SiteFile| {
        (file.kind == Kind::Conf && file.records.cluster().is_none() && !named.contains(&file.path))
            && wholes.iter().any(|whole| whole.parent() == file.path.parent())
    };
    found.extract_if(.., is_fragment).map(|file| file.path).collect()
}

/// Whether its name is that of another of `files`, with an ending such as `.bak`, `~` or a date.
fn is_backup(file: &Path, files: &BTreeSet<PathBuf>) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.match_indices(['.', '-', '_', '~']).any(|(at, _)| {
        let ending = name[at..].trim_start_matches(['.', '-', '_']).to_lowercase();
        let is_date = ending.chars().filter(char::is_ascii_digit).count() >= DIGITS_OF_A_DATE;
        (is_date || ending.ends_with('~') || is_among(&ending, BACKUP_ENDINGS))
            && files.contains(&file.with_file_name(&name[..at]))
    })
}
