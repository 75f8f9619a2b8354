//! Tables and columns that are read into memory at once.

use std::path::{Path, PathBuf};

use super::numbers::is_missing;
use super::reader::{find, require};
use super::{Header, Reader};
use crate::error::{Error, Result};

/// A table with at least one row, every cell of which is known as text and, where it is one, as a number.
pub(crate) struct Table {
    path: PathBuf,
    header: Vec<String>,
    lines: Vec<u64>,
    columns: Vec<Values>,
}

#[derive(Default)]
struct Values {
    text: String,
    ends: Vec<usize>,
    /// NaN where the cell is missing or no number.
    numbers: Vec<f64>,
    /// About the first cell that is neither.
    fault: Option<Error>,
}

fn no_rows(path: &Path) -> Error {
    Error::input("the table has a header but no rows").in_file(path)
}

impl Table {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::read_using(path, |_| true)
    }

    /// For a caller that has no use for some columns, which then have no say in what `1.234` means in the others.
    pub(crate) fn read_using(path: &Path, is_used: impl Fn(&str) -> bool) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let header = reader.header().to_vec();
        reader.reads_numbers_in((0..header.len()).filter(|column| is_used(&header[*column])));
        let mut columns: Vec<Values> = header.iter().map(|_| Values::default()).collect();
        let mut lines = Vec::new();
        while reader.advance()? {
            reader.check_width()?;
            lines.push(reader.line());
            for (column, values) in columns.iter_mut().enumerate() {
                values.text.push_str(reader.text(column));
                values.ends.push(values.text.len());
                let worth_reading = values.fault.is_none() || reader.is_number(column);
                let number = if worth_reading { reader.number(column) } else { Ok(None) };
                values.numbers.push(number.as_ref().map_or(f64::NAN, |number| number.unwrap_or(f64::NAN)));
                values.fault = values.fault.take().or(number.err());
            }
        }
        if lines.is_empty() { Err(no_rows(path)) } else { Ok(Self { path: path.to_owned(), header, lines, columns }) }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The names as written. One may be empty, as above an index.
    pub(crate) fn header(&self) -> &[String] {
        &self.header
    }

    pub(crate) fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file on which a row starts.
    pub(crate) fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// The column of this name, in any case and spacing.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        find(&self.header, name)
    }

    pub(crate) fn require(&self, name: &str) -> Result<usize> {
        require(&self.header, name).map_err(|error| error.in_file(&self.path))
    }

    pub(crate) fn text(&self, row: usize, column: usize) -> &str {
        let Values { text, ends, .. } = &self.columns[column];
        &text[row.checked_sub(1).map_or(0, |before| ends[before])..ends[row]]
    }

    /// Whether the cell is empty, or says `NA` or the like.
    pub(crate) fn is_missing(&self, row: usize, column: usize) -> bool {
        is_missing(self.text(row, column))
    }

    /// The cell's number, if it is one.
    pub(crate) fn number(&self, row: usize, column: usize) -> Option<f64> {
        Some(self.columns[column].numbers[row]).filter(|number| !number.is_nan())
    }

    /// The column with NaN for missing cells, or an error at its first cell that is no number or is ambiguous.
    pub(crate) fn numbers(&self, column: usize) -> Result<&[f64]> {
        let values = &self.columns[column];
        values.fault.clone().map_or(Ok(&values.numbers), Err)
    }
}

/// The numbers of one column, without its missing cells. A table of one column needs no name, and no header.
pub(crate) fn read_numbers(path: &Path, name: Option<&str>) -> Result<Vec<f64>> {
    let mut reader = Reader::open_with(path, Header::Required(name.as_slice()))?;
    let mut numbers = Vec::new();
    let column = match (name, reader.header()) {
        (Some(name), _) => reader.require(name)?,
        (None, [only]) => {
            numbers.extend(only.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite()));
            0
        }
        (None, names) => {
            let error = Error::input("it has several columns").in_file(path);
            return Err(error.with_help(format!("name one as `column`: {}", names.join(", "))));
        }
    };
    reader.reads_numbers_in([column]);
    while reader.advance()? {
        reader.check_width()?;
        numbers.extend(reader.number(column)?);
    }
    if numbers.is_empty() { Err(Error::input("the column has no numbers").in_file(path)) } else { Ok(numbers) }
}
