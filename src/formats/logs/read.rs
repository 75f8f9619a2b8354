//! Handing each file of a log to the reader of its format.

use std::path::Path;

use super::builder::LogBuilder;
use super::{JobLog, LogFormat, LogOptions, alibaba, batsim, detect, google, own_csv, pbs, sacct, swf};
use crate::error::{Error, Result};
use crate::table::{Header, Reader, Text};

/// Reads one log, which may be in several files of one format.
pub(crate) fn read_log(paths: &[impl AsRef<Path>], options: &LogOptions) -> Result<JobLog> {
    let mut log = LogBuilder::new(options.strict, paths.len() > 1);
    let mut google = google::Events::default();
    let mut first: Option<(LogFormat, &Path)> = None;
    for path in paths.iter().map(AsRef::as_ref) {
        let text = if Reader::is_parquet(path) { None } else { Some(Text::open(path)?) };
        let format = text.as_ref().map_or(Ok(LogFormat::Csv), |text| detect::format(text, options))?;
        let (expected, other) = *first.get_or_insert((format, path));
        if format != expected {
            let mixed = format!("it is a {} log, but {} is {}", format.title(), other.display(), expected.title());
            return Err(Error::input(mixed).in_file(path).with_help("read logs of different formats one at a time"));
        }
        log.begin_file(path);
        match (format, text) {
            (_, None) => own_csv::read(Reader::open(path)?, &mut log),
            (LogFormat::Csv, Some(text)) => {
                own_csv::read(Reader::over(text, Header::Required(own_csv::NEEDED))?, &mut log)
            }
            (LogFormat::Swf, Some(text)) => swf::read(text, &mut log),
            (LogFormat::Sacct, Some(text)) => sacct::read(text, &options.columns, &mut log),
            (LogFormat::Pbs, Some(text)) => pbs::read(text, &mut log),
            (LogFormat::Google, Some(text)) => google.read(text, &mut log),
            (LogFormat::Alibaba, Some(text)) => alibaba::read(text, &mut log),
            (LogFormat::Batsim, Some(text)) => batsim::read(text, &mut log),
        }
        .map_err(|error| error.in_file(path))?;
    }
    let (format, path) = first.ok_or_else(|| Error::input("no log was named"))?;
    google.finish(&mut log);
    log.finish(format).map_err(|error| error.in_file(path))
}
