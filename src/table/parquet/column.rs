//! One column of a row group, decoded a batch of rows at a time.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::schema::types::ColumnDescPtr;

use super::guard::damaged;
use super::value::{Meaning, push_float, push_instant};
use crate::error::Result;
use crate::table::Cell;
use crate::table::csv_writer::push_plain;

pub(super) struct Column {
    reader: ColumnReader,
    meaning: Meaning,
    batch: Batch,
}

struct Batch {
    descriptor: ColumnDescPtr,
    text: String,
    /// Where each cell ends in `text`.
    ends: Vec<usize>,
}

impl Column {
    pub(super) fn new(reader: ColumnReader, descriptor: ColumnDescPtr, meaning: Meaning) -> Self {
        Self { reader, meaning, batch: Batch { descriptor, text: String::new(), ends: Vec::new() } }
    }

    pub(super) fn read_batch(&mut self, rows: usize) -> Result<()> {
        let Self { reader, meaning, batch } = self;
        let is_unsigned = *meaning == Meaning::Unsigned;
        match reader {
            ColumnReader::BoolColumnReader(reader) => {
                batch.fill(reader, rows, |text, value| text.push_str(if *value { "true" } else { "false" }))
            }
            ColumnReader::Int32ColumnReader(reader) => batch.fill(reader, rows, |text, value| {
                meaning.push_integer(text, if is_unsigned { value.cast_unsigned().into() } else { (*value).into() });
            }),
            ColumnReader::Int64ColumnReader(reader) => batch.fill(reader, rows, |text, value| {
                meaning.push_integer(text, if is_unsigned { value.cast_unsigned().into() } else { (*value).into() });
            }),
            // Spark's timestamps.
            ColumnReader::Int96ColumnReader(reader) => batch.fill(reader, rows, |text, value| {
                let nanos = u64::from(value.data()[1]) << 32 | u64::from(value.data()[0]);
                push_instant(text, i128::from(value.to_seconds()) * 1_000_000_000 + i128::from(nanos % 1_000_000_000));
            }),
            ColumnReader::FloatColumnReader(reader) => batch.fill(reader, rows, |text, value| push_float(text, *value)),
            ColumnReader::DoubleColumnReader(reader) => {
                batch.fill(reader, rows, |text, value| push_plain(text, Cell::Number(*value)))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                batch.fill(reader, rows, |text, value| meaning.push_bytes(text, value.data()))
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                batch.fill(reader, rows, |text, value| meaning.push_bytes(text, value.data()))
            }
        }
    }

    pub(super) fn cell(&self, row: usize) -> &str {
        let Batch { text, ends, .. } = &self.batch;
        &text[row.checked_sub(1).map_or(0, |before| ends[before])..ends[row]]
    }
}

impl Batch {
    /// A null is an empty cell, and a list has `;` between its items.
    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        push: impl Fn(&mut String, &T::T),
    ) -> Result<()> {
        let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let read = reader.read_records(rows, Some(&mut definitions), Some(&mut repetitions), &mut values);
        let (_, _, levels) = read.map_err(damaged)?;
        self.text.clear();
        self.ends.clear();
        let mut values = values.iter();
        for level in 0..levels {
            if repetitions.get(level).is_some_and(|repetition| *repetition > 0) {
                self.ends.pop();
                self.text.push(';');
            }
            if definitions.get(level).is_none_or(|definition| *definition == self.descriptor.max_def_level()) {
                push(&mut self.text, values.next().ok_or_else(|| damaged("a page lacks values"))?);
            }
            self.ends.push(self.text.len());
        }
        if self.ends.len() == rows { Ok(()) } else { Err(damaged("a column lacks rows")) }
    }
}
