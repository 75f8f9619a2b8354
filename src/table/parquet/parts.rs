//! The files of a Parquet table: one, or a folder of them as Spark, DuckDB and pandas write.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};
use crate::store::{hash_bytes, hash_file};
use crate::table::text::PARQUET_MAGIC;

const NULL_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

pub(super) struct Part {
    pub(super) path: PathBuf,
    /// The columns that its folders give, as `user=ann/` does.
    pub(super) keys: Vec<(String, String)>,
}

fn has_magic(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == PARQUET_MAGIC
}

/// In order of name, without `_SUCCESS`, checksums and the like.
fn files(folder: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_data = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with(['_', '.']) || name.contains('=')
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_data);
    entries.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
}

pub(in crate::table) fn is_parquet(path: &Path) -> bool {
    if !path.is_dir() {
        return has_magic(path);
    }
    files(path).next().is_some_and(|first| first.is_ok_and(|first| has_magic(first.path())))
}

pub(super) fn parts(path: &Path) -> Result<Vec<Part>> {
    if !path.is_dir() {
        return Ok(vec![Part { path: path.to_owned(), keys: Vec::new() }]);
    }
    if path.join("_delta_log").exists() {
        let error = Error::input("it is a Delta Lake table, whose files also hold rows that were deleted");
        return Err(error.with_help("export it: spark.read.format(\"delta\").load(PATH).write.parquet(NEW_PATH)"));
    }
    let mut parts = Vec::new();
    for file in files(path) {
        let file = file.map_err(|cause| Error::reading(path, &cause.into()))?.into_path();
        if !has_magic(&file) {
            let error = Error::input("it is not Parquet, unlike the first file of its folder").in_file(&file);
            return Err(error.with_help("name one file, or a folder that holds only the parts of one table"));
        }
        let folders = file.parent().and_then(|parent| parent.strip_prefix(path).ok()).unwrap_or(Path::new(""));
        let keys = folders.iter().filter_map(|folder| key(folder.to_str()?)).collect();
        parts.push(Part { path: file, keys });
    }
    // `part-10` follows `part-9`.
    parts.sort_by(|a, b| (&a.keys, a.path.as_os_str().len()).cmp(&(&b.keys, b.path.as_os_str().len())));
    Ok(parts)
}

fn key(folder: &str) -> Option<(String, String)> {
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (name, value) = folder.split_once('=')?;
    Some((decoded(name), if value == NULL_KEY { String::new() } else { decoded(value) }))
}

/// The SHA-256 of a file, or one for all the parts of a Parquet folder.
pub(crate) fn hash_input(path: &Path) -> Result<String> {
    if !(path.is_dir() && is_parquet(path)) {
        return hash_file(path);
    }
    let hashes = parts(path)?.into_iter().map(|part| Ok((hash_file(&part.path)?, part.keys)));
    Ok(hash_bytes(serde_json::json!(hashes.collect::<Result<Vec<_>>>()?).to_string()))
}
