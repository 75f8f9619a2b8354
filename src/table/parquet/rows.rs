//! The rows of a Parquet table, as the text that a CSV file would hold.

use std::fs::File;
use std::path::Path;

use parquet::basic::Compression;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::SchemaDescriptor;

use super::annotations::{RangeIndex, duration_digits, range_index};
use super::column::Column;
use super::guard::{damaged, guarded};
use super::parts::{Part, parts};
use super::value::Meaning;
use crate::error::{Error, Result};
use crate::table::record::Record;

const BATCH_ROWS: usize = 1024;

pub(in crate::table) struct ParquetRows {
    current: PartRows,
    later: std::vec::IntoIter<Part>,
}

impl ParquetRows {
    pub(in crate::table) fn open(path: &Path) -> Result<Self> {
        let mut later = parts(path)?.into_iter();
        let first = later.next().ok_or_else(|| Error::input("the folder is empty"))?;
        Ok(Self { current: PartRows::open(first)?, later })
    }

    pub(in crate::table) fn names(&self) -> &[String] {
        &self.current.names
    }

    pub(in crate::table) fn read_into(&mut self, record: &mut Record) -> Result<bool> {
        while !self.current.read_into(record)? {
            let Some(part) = self.later.next() else { return Ok(false) };
            let next = PartRows::open(part)?;
            if next.names != self.current.names {
                let why = format!("its columns are not those of {}", self.current.part.path.display());
                let fix = "name one file, or a folder that holds only the parts of one table";
                return Err(Error::input(why).in_file(&next.part.path).with_help(fix));
            }
            self.current = next;
        }
        Ok(true)
    }
}

struct PartRows {
    part: Part,
    file: SerializedFileReader<File>,
    names: Vec<String>,
    meanings: Vec<Meaning>,
    index: Option<RangeIndex>,
    next_group: usize,
    columns: Vec<Column>,
    /// Of the row group, past the batch.
    rows_left: usize,
    batch: std::ops::Range<usize>,
}

/// A struct has a column for each of its fields, such as `usage.cpus`.
fn names(schema: &SchemaDescriptor) -> Vec<String> {
    let name = |column: usize| {
        let root = schema.get_column_root_idx(column);
        let mut neighbours =
            [column.wrapping_sub(1), column + 1].into_iter().filter(|other| *other < schema.num_columns());
        if neighbours.any(|other| schema.get_column_root_idx(other) == root) {
            schema.column(column).path().string()
        } else {
            schema.get_column_root(column).name().to_owned()
        }
    };
    (0..schema.num_columns()).map(name).collect()
}

impl PartRows {
    fn open(part: Part) -> Result<Self> {
        let path = part.path.clone();
        guarded(|| Self::read_footer(part)).map_err(|error| error.in_file(&path))
    }

    fn read_footer(mut part: Part) -> Result<Self> {
        let file = File::open(&part.path).map_err(|cause| Error::reading(&part.path, &cause))?;
        let file = SerializedFileReader::new(file).map_err(damaged)?;
        let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks.any(|chunk| chunk.compression() == Compression::LZO) {
            let error = Error::input("the Parquet file is compressed with LZO");
            return Err(error.with_help("save it again with compression=\"zstd\", or as CSV"));
        }
        let metadata = file.metadata().file_metadata();
        let columns = metadata.schema_descr().columns().iter().zip(duration_digits(metadata)?);
        let meanings: Vec<Meaning> = columns.map(|(column, digits)| Meaning::of(column, digits)).collect();
        if meanings.is_empty() {
            return Err(Error::input("the table has no columns"));
        }
        let mut names = names(metadata.schema_descr());
        let index = range_index(metadata).filter(|index| !names.contains(&index.name));
        part.keys.retain(|(name, _)| !names.contains(name));
        names.extend(index.as_ref().map(|index| index.name.clone()));
        names.extend(part.keys.iter().map(|(name, _)| name.clone()));
        Ok(Self { part, file, names, meanings, index, next_group: 0, columns: Vec::new(), rows_left: 0, batch: 0..0 })
    }

    fn read_into(&mut self, record: &mut Record) -> Result<bool> {
        if self.batch.is_empty() {
            guarded(|| self.read_batch()).map_err(|error| error.in_file(&self.part.path))?;
        }
        let Some(row) = self.batch.next() else { return Ok(false) };
        for column in &self.columns {
            record.push_unguarded(column.cell(row));
        }
        if let Some(index) = &mut self.index {
            record.push_unguarded(itoa::Buffer::new().format(index.next));
            index.next = index.next.saturating_add(index.step);
        }
        for (_, value) in &self.part.keys {
            record.push_unguarded(value);
        }
        Ok(true)
    }

    /// Leaves the batch empty at the end of the file.
    fn read_batch(&mut self) -> Result<()> {
        while self.rows_left == 0 {
            if self.next_group == self.file.num_row_groups() {
                return Ok(());
            }
            let group = self.file.get_row_group(self.next_group).map_err(damaged)?;
            self.next_group += 1;
            self.rows_left = group.metadata().num_rows().try_into().map_err(damaged)?;
            self.columns.clear();
            for (place, meaning) in self.meanings.iter().enumerate() {
                let descriptor = group.metadata().schema_descr().column(place);
                self.columns.push(Column::new(group.get_column_reader(place).map_err(damaged)?, descriptor, *meaning));
            }
        }
        let rows = self.rows_left.min(BATCH_ROWS);
        self.columns.iter_mut().try_for_each(|column| column.read_batch(rows))?;
        self.rows_left -= rows;
        self.batch = 0..rows;
        Ok(())
    }
}
