//! A table on its way to a CSV or Parquet file, which appears whole or not at all.

use std::io::{self, Read};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cell::unguarded;
use super::parquet::ParquetWriter;
use super::{Cell, Column, CsvWriter};
use crate::error::{Error, Result};
use crate::store::AtomicFile;

/// The kind of file that logs and data sets are written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Format {
    /// Comma-separated text.
    #[default]
    Csv,
    /// Typed and compressed columns.
    Parquet,
}

impl Format {
    /// `jobs.csv` or `jobs.parquet` for `jobs`.
    pub(crate) fn file_name(self, stem: &str) -> String {
        match self {
            Self::Csv => format!("{stem}.csv"),
            Self::Parquet => format!("{stem}.parquet"),
        }
    }
}

pub(crate) struct TableWriter {
    sink: Sink,
    path: PathBuf,
}

enum Sink {
    Csv(CsvWriter<AtomicFile>),
    Parquet(Box<ParquetWriter>),
}

impl TableWriter {
    pub(crate) fn new(file: AtomicFile, format: Format, columns: &[Column]) -> Result<Self> {
        let path = file.path().to_owned();
        let sink = match format {
            Format::Csv => CsvWriter::with_header(file, columns.iter().map(|column| &*column.name)).map(Sink::Csv),
            Format::Parquet => ParquetWriter::new(file, columns).map(|writer| Sink::Parquet(Box::new(writer))),
        };
        Ok(Self { sink: sink.map_err(|cause| Error::writing(&path, &cause))?, path })
    }

    /// Writes one cell for each column.
    pub(crate) fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        let written = match &mut self.sink {
            Sink::Csv(writer) => writer.row(cells),
            Sink::Parquet(writer) => writer.row(cells),
        };
        written.map_err(|cause| Error::writing(&self.path, &cause))
    }

    /// Streams in the rows that a [`CsvWriter`] wrote for the same columns, with no header.
    pub(crate) fn append_part(&mut self, mut part: impl Read) -> Result<()> {
        let appended = match &mut self.sink {
            Sink::Csv(writer) => io::copy(&mut part, writer.get_mut()).map(drop),
            Sink::Parquet(writer) => retype(part, writer),
        };
        appended.map_err(|cause| Error::writing(&self.path, &cause))
    }

    pub(crate) fn commit(self) -> Result<()> {
        match self.sink {
            Sink::Csv(writer) => writer.into_inner(),
            Sink::Parquet(writer) => writer.finish().map_err(|cause| Error::writing(&self.path, &cause))?,
        }
        .commit()
    }
}

fn retype(part: impl Read, writer: &mut ParquetWriter) -> io::Result<()> {
    let mut rows = csv::ReaderBuilder::new().has_headers(false).from_reader(part);
    let mut record = csv::StringRecord::new();
    while rows.read_record(&mut record)? {
        writer.row(record.iter().map(|text| Cell::Text(unguarded(text))))?;
    }
    Ok(())
}
