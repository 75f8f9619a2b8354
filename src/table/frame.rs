//! A table in memory as typed columns, which is how tables cross to other programs.

use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::csv_writer::push_plain;
use super::{Cell, Column, Format, Kind, Reader, TableWriter};
use crate::error::{Error, Result};
use crate::store::AtomicFile;

/// A table as named columns of one length.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    columns: Vec<(String, Series)>,
}

/// One column of a [`Frame`]: whole numbers, numbers or texts. Whole numbers of which one is missing are numbers.
#[derive(Clone, Debug)]
pub struct Series(Values);

#[derive(Clone, Debug, Deserialize, Serialize)]
enum Values {
    Integers(Vec<i64>),
    Numbers(Vec<f64>),
    Texts { distinct: IndexSet<String, FxBuildHasher>, codes: Vec<u32> },
}

/// For `#[serde(with)]`, so that frames cross between processes while their layout stays private.
pub(crate) struct Frames;

impl Frames {
    pub(crate) fn serialize<S: Serializer>(frames: &[Frame], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(
            frames.iter().map(|frame| Vec::from_iter(frame.columns().map(|(name, series)| (name, &series.0)))),
        )
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Frame>, D::Error> {
        let frame = |columns: Vec<(String, Values)>| Frame {
            columns: columns.into_iter().map(|(name, values)| (name, Series(values))).collect(),
        };
        Ok(Vec::deserialize(from)?.into_iter().map(frame).collect())
    }
}

/// Where the rows of a table go: a file, or a frame.
pub(crate) trait Rows {
    fn add<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()>;
}

impl Rows for TableWriter {
    fn add<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        self.row(cells)
    }
}

impl Rows for Frame {
    fn add<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        self.columns.iter_mut().zip(cells).for_each(|((_, series), cell)| series.push(cell));
        Ok(())
    }
}

impl Frame {
    pub(crate) fn empty(columns: &[Column]) -> Self {
        Self { columns: columns.iter().map(|column| (column.name.clone(), Series::empty(column.kind))).collect() }
    }

    /// An error unless they are all of one length.
    pub fn from_columns(columns: Vec<(String, Series)>) -> Result<Self> {
        let frame = Self { columns };
        let uneven = frame.columns().find(|(_, series)| series.len() != frame.row_count());
        if let Some((name, series)) = uneven {
            let (own, first) = (series.len(), frame.row_count());
            return Err(Error::input(format!("the column `{name}` has {own} values, and the first has {first}")));
        }
        Ok(frame)
    }

    /// Reads a CSV or Parquet table that Stratosim wrote. A column holds numbers if all its cells are numbers or empty,
    /// unless it is named among the `texts`.
    #[doc(hidden)]
    pub fn read(path: impl AsRef<Path>, texts: &[&str]) -> Result<Self> {
        let mut frame = Self::read_as(path.as_ref(), &[])?;
        for (_, series) in frame.columns.iter_mut().filter(|(name, _)| !texts.contains(&name.as_str())) {
            series.narrow();
        }
        Ok(frame)
    }

    /// A column that is not among the `known` is text.
    pub(crate) fn read_as(path: &Path, known: &[Column]) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let kind =
            |name: &str| known.iter().find(|column| column.name == name).map_or(Kind::Text, |column| column.kind);
        let mut frame = Self::empty(&Vec::from_iter(reader.header().iter().map(|name| Column::new(name, kind(name)))));
        while reader.advance()? {
            reader.check_width()?;
            frame.add((0..reader.header().len()).map(|column| Cell::Text(reader.text(column))))?;
        }
        Ok(frame)
    }

    /// Writes it whole or not at all.
    #[doc(hidden)]
    pub fn write_parquet(&self, path: impl AsRef<Path>) -> Result<()> {
        let columns = Vec::from_iter(self.columns().map(|(name, series)| Column::new(name, series.kind())));
        let mut table = TableWriter::new(AtomicFile::create(path.as_ref())?, Format::Parquet, &columns)?;
        (0..self.row_count()).try_for_each(|row| table.row(self.row(row)))?;
        table.commit()
    }

    /// Each with its name.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &Series)> {
        self.columns.iter().map(|(name, series)| (name.as_str(), series))
    }

    /// How many rows it has.
    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |(_, series)| series.len())
    }

    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = Cell<'_>> {
        self.columns.iter().map(move |(_, series)| series.cell(row))
    }
}

impl Series {
    fn empty(kind: Kind) -> Self {
        Self(match kind {
            Kind::Integer => Values::Integers(Vec::new()),
            Kind::Number => Values::Numbers(Vec::new()),
            Kind::Text => Values::Texts { distinct: IndexSet::default(), codes: Vec::new() },
        })
    }

    /// Its values, if they are whole numbers.
    pub fn integers(&self) -> Option<&[i64]> {
        if let Values::Integers(integers) = &self.0 { Some(integers) } else { None }
    }

    /// Its values, if they are other numbers. A missing one is NaN.
    pub fn numbers(&self) -> Option<&[f64]> {
        if let Values::Numbers(numbers) = &self.0 { Some(numbers) } else { None }
    }

    /// A row's value, if they are texts and it has so many. A missing one is empty.
    pub fn text(&self, row: usize) -> Option<&str> {
        let Values::Texts { distinct, codes } = &self.0 else { return None };
        Some(&distinct[*codes.get(row)? as usize])
    }

    /// If its values are texts: the distinct ones, and each row's place among them. A missing one is empty.
    #[doc(hidden)]
    pub fn texts(&self) -> Option<(impl Iterator<Item = &str>, &[u32])> {
        let Values::Texts { distinct, codes } = &self.0 else { return None };
        Some((distinct.iter().map(String::as_str), codes))
    }

    fn kind(&self) -> Kind {
        match self.0 {
            Values::Integers(_) => Kind::Integer,
            Values::Numbers(_) => Kind::Number,
            Values::Texts { .. } => Kind::Text,
        }
    }

    fn len(&self) -> usize {
        match &self.0 {
            Values::Integers(integers) => integers.len(),
            Values::Numbers(numbers) => numbers.len(),
            Values::Texts { codes, .. } => codes.len(),
        }
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        match &self.0 {
            Values::Integers(integers) => Cell::Integer(integers[row]),
            Values::Numbers(numbers) => Some(numbers[row]).filter(|number| !number.is_nan()).into(),
            Values::Texts { distinct, codes } => {
                Some(distinct[codes[row] as usize].as_str()).filter(|text| !text.is_empty()).into()
            }
        }
    }

    fn push(&mut self, cell: Cell<'_>) {
        match (&mut self.0, cell) {
            (Values::Integers(integers), Cell::Integer(integer)) => integers.push(integer),
            (Values::Integers(integers), Cell::Text(text)) if let Ok(integer) = text.parse() => integers.push(integer),
            (Values::Integers(integers), _) => {
                self.0 =
                    Values::Numbers(integers.iter().map(|integer| *integer as f64).chain([number(cell)]).collect());
            }
            (Values::Numbers(numbers), _) => numbers.push(number(cell)),
            (Values::Texts { distinct, codes }, Cell::Text(text)) => {
                let code = distinct.get_index_of(text).unwrap_or_else(|| distinct.insert_full(text.to_owned()).0);
                codes.push(code as u32);
            }
            (Values::Texts { .. }, _) => {
                let mut text = String::new();
                push_plain(&mut text, cell);
                self.push(Cell::Text(&text));
            }
        }
    }

    /// Turns texts that are all numbers into those.
    fn narrow(&mut self) {
        let is_number = |text: &str| text.is_empty() || text.parse::<f64>().is_ok_and(f64::is_finite);
        if self.texts().is_some_and(|(mut distinct, _)| distinct.all(is_number)) {
            let mut numbers = Self::empty(Kind::Integer);
            (0..self.len()).for_each(|row| numbers.push(self.cell(row)));
            *self = numbers;
        }
    }
}

/// As it would read back from a file.
fn number(cell: Cell<'_>) -> f64 {
    match cell {
        Cell::Integer(integer) => integer as f64,
        Cell::Number(number) if number.is_finite() => number,
        Cell::Time(time) if time.nanos() < 1 << f64::MANTISSA_DIGITS => time.nanos() as f64 / 1e9,
        Cell::Time(time) => number(Cell::Text(&time.to_string())),
        Cell::Text(text) => text.parse().unwrap_or(f64::NAN),
        Cell::Number(_) | Cell::Empty => f64::NAN,
    }
}

impl From<Vec<i64>> for Series {
    fn from(integers: Vec<i64>) -> Self {
        Self(Values::Integers(integers))
    }
}

impl From<Vec<f64>> for Series {
    fn from(numbers: Vec<f64>) -> Self {
        Self(Values::Numbers(numbers))
    }
}

impl From<Vec<String>> for Series {
    fn from(texts: Vec<String>) -> Self {
        let mut series = Self::empty(Kind::Text);
        texts.iter().for_each(|text| series.push(Cell::Text(text)));
        series
    }
}
