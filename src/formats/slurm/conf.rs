//! The lines of `slurm.conf`, with what it includes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::record::settings_of;
use super::records::Records;
use crate::error::{Error, Result};
use crate::table::Text;

impl Records {
    pub(super) fn read_conf(&mut self, path: &Path) -> Result<()> {
        let (mut text, file) = (Text::open(path)?, Arc::<Path>::from(path));
        let (mut joined, mut first_line) = (String::new(), 0);
        loop {
            let number = text.line() + 1;
            let line = text.next_line()?;
            if joined.is_empty() {
                first_line = number;
            }
            let is_over = line.is_none();
            let line = uncommented(line.unwrap_or_default());
            joined.push_str(line.trim_end().strip_suffix('\\').unwrap_or(&line));
            if line.trim_end().ends_with('\\') {
                continue;
            }
            let whole = std::mem::take(&mut joined);
            match whole.trim().split_once(char::is_whitespace).filter(|(word, _)| word.eq_ignore_ascii_case("include"))
            {
                Some((_, name)) => self
                    .include(path, name.trim().trim_matches('"'))
                    .map_err(|error| error.in_file(path).at_line(first_line))?,
                None => self.add(settings_of(&whole, &file, first_line)?)?,
            }
            if is_over {
                return Ok(());
            }
        }
    }

    /// The files have usually been copied from the cluster, so one is looked for beside `slurm.conf` first.
    fn include(&mut self, from: &Path, name: &str) -> Result<()> {
        let cluster = self.cluster().unwrap_or_default();
        let (name, folder) = (PathBuf::from(name.replace("%c", cluster)), from.parent().unwrap_or(Path::new("")));
        let parts = Vec::from_iter(name.iter().filter(|part| *part != "/"));
        let mut places =
            (0..parts.len()).map(|skipped| folder.join(PathBuf::from_iter(&parts[skipped..]))).chain([name.clone()]);
        let Some(files) = places.find_map(|place| Some(matching(&place)).filter(|files| !files.is_empty())) else {
            let error = Error::input(format!("it includes {}, which is not there", name.display()));
            return Err(error.with_help("copy that file into the same folder"));
        };
        for file in files {
            if !self.included.insert(file.canonicalize().map_err(|cause| Error::reading(&file, &cause))?) {
                return Err(Error::input(format!("it includes {} a second time", file.display()))
                    .with_help("remove one `Include`"));
            }
            self.read_conf(&file)?;
        }
        Ok(())
    }
}

/// Up to a `#` that no backslash stands before.
pub(super) fn uncommented(line: &str) -> String {
    let comment = line.match_indices('#').find(|(at, _)| !line[..*at].ends_with('\\'));
    line[..comment.map_or(line.len(), |(at, _)| at)].replace("\\#", "#")
}

/// The file at `place`, or in order those whose names match it if its own has a `*`.
fn matching(place: &Path) -> Vec<PathBuf> {
    let name = place.file_name().unwrap_or_default().to_string_lossy();
    let Some((start, end)) = name.split_once('*') else {
        return Vec::from_iter(Some(place.to_owned()).filter(|file| file.is_file()));
    };
    let folder = place.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let matches = |file: &PathBuf| {
        file.file_name()
            .map(|name| name.to_string_lossy())
            .is_some_and(|name| name.starts_with(start) && name.ends_with(end))
    };
    let mut files =
        Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(matches));
    files.retain(|file| file.is_file());
    files.sort();
    files
}
