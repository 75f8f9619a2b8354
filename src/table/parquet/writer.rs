//! Typed Parquet output, a bounded row group at a time.

use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use crate::store::AtomicFile;
use crate::table::csv_writer::push_plain;
use crate::table::{Cell, Column, Kind};

const CELLS_IN_A_GROUP: usize = 1 << 20;

pub(in crate::table) struct ParquetWriter {
    file: SerializedFileWriter<AtomicFile>,
    columns: Vec<Buffer>,
    rows: usize,
}

/// One column of the group being gathered. Only the values of its own kind are used.
struct Buffer {
    column: Column,
    /// 1 for a value and 0 for a null.
    levels: Vec<i16>,
    texts: Vec<ByteArray>,
    integers: Vec<i64>,
    numbers: Vec<f64>,
}

impl Buffer {
    /// Goes through the cell's CSV form where the kinds differ, so a table is the same written directly or in parts.
    fn push(&mut self, cell: Cell<'_>) -> io::Result<()> {
        let present = match (self.column.kind, cell) {
            (_, Cell::Empty | Cell::Text("")) => false,
            (_, Cell::Number(number)) if !number.is_finite() => false,
            (Kind::Integer, Cell::Integer(integer)) => {
                self.integers.push(integer);
                true
            }
            (Kind::Number, Cell::Number(number)) => {
                self.numbers.push(number);
                true
            }
            (_, Cell::Text(text)) => self.push_text(text).map(|()| true)?,
            (_, other) => {
                let mut text = String::new();
                push_plain(&mut text, other);
                self.push_text(&text).map(|()| true)?
            }
        };
        self.levels.push(present.into());
        Ok(())
    }

    fn push_text(&mut self, text: &str) -> io::Result<()> {
        let mistyped = || io::Error::other(format!("`{text}` does not suit the column `{}`", self.column.name));
        match self.column.kind {
            Kind::Text => self.texts.push(text.into()),
            Kind::Integer => self.integers.push(text.parse().map_err(|_| mistyped())?),
            Kind::Number => self.numbers.push(text.parse().map_err(|_| mistyped())?),
        }
        Ok(())
    }
}

fn field(column: &Column) -> Result<Arc<Type>, ParquetError> {
    let (physical, meaning) = match column.kind {
        Kind::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
        Kind::Integer => (Physical::INT64, ConvertedType::NONE),
        Kind::Number => (Physical::DOUBLE, ConvertedType::NONE),
    };
    let field = Type::primitive_type_builder(&column.name, physical).with_converted_type(meaning);
    field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

impl ParquetWriter {
    pub(in crate::table) fn new(file: AtomicFile, columns: &[Column]) -> io::Result<Self> {
        let fields = columns.iter().map(field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let buffer = |column: &Column| Buffer {
            column: column.clone(),
            levels: Vec::new(),
            texts: Vec::new(),
            integers: Vec::new(),
            numbers: Vec::new(),
        };
        let file = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, columns: columns.iter().map(buffer).collect(), rows: 0 })
    }

    pub(in crate::table) fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        let mut cells = cells.into_iter();
        for buffer in &mut self.columns {
            buffer.push(cells.next().ok_or_else(|| io::Error::other("a row has too few cells"))?)?;
        }
        self.rows += 1;
        if self.rows * self.columns.len() >= CELLS_IN_A_GROUP {
            self.write_group()?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        for buffer in &mut self.columns {
            let Some(mut out) = group.next_column()? else { break };
            let levels = Some(buffer.levels.as_slice());
            match buffer.column.kind {
                Kind::Text => out.typed::<ByteArrayType>().write_batch(&buffer.texts, levels, None)?,
                Kind::Integer => out.typed::<Int64Type>().write_batch(&buffer.integers, levels, None)?,
                Kind::Number => out.typed::<DoubleType>().write_batch(&buffer.numbers, levels, None)?,
            };
            out.close()?;
            buffer.levels.clear();
            buffer.texts.clear();
            buffer.integers.clear();
            buffer.numbers.clear();
        }
        self.rows = 0;
        group.close().map(drop)
    }

    pub(in crate::table) fn finish(mut self) -> io::Result<AtomicFile> {
        if self.rows > 0 {
            self.write_group()?;
        }
        Ok(self.file.into_inner()?)
    }
}
