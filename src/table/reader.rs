//! The one reader of tables: a row at a time, from delimited text or Parquet.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::dates::{self, Order};
use super::layout::{Header, Layout, folded};
use super::numbers::{self, Mark, is_missing};
use super::parquet::{ParquetRows, is_parquet};
use super::record::Record;
use super::text::{LONGEST_LINE, Text};
use crate::error::{Error, Result, suggestion};

/// A cursor over a table's rows. [`Reader::advance`] moves it, and the other methods read the row that it is on.
///
/// Where one cell could mean two things, the file is read again from the top until another cell settles it.
pub(crate) struct Reader {
    path: PathBuf,
    source: Source,
    header: Vec<String>,
    has_header: bool,
    row: Record,
    line: u64,
    /// The columns whose numbers are read. No other has a say in the decimal mark.
    numeric: Vec<usize>,
    marks: Vec<OnceCell<Option<Mark>>>,
    orders: Vec<OnceCell<Option<Order>>>,
    met_ambiguity: Cell<bool>,
}

enum Source {
    Delimited { text: Box<Text>, delimiter: u8, lines_above_rows: u64, has_quotes: bool },
    Parquet(Box<ParquetRows>),
}

impl Reader {
    /// Opens a table with a header.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, Header::Required(&[]))
    }

    pub(crate) fn open_with(path: &Path, header: Header<'_>) -> Result<Self> {
        if !is_parquet(path) {
            return Self::over(Text::open(path)?, header);
        }
        let rows = ParquetRows::open(path).map_err(|error| error.in_file(path))?;
        let names = rows.names().to_vec();
        Ok(Self::new(path, Source::Parquet(Box::new(rows)), names))
    }

    /// Whether it is a Parquet file or a folder of them, which has no [`Text`].
    pub(crate) fn is_parquet(path: &Path) -> bool {
        is_parquet(path)
    }

    /// Reads a text that is open and unread.
    pub(crate) fn over(mut text: Text, header: Header<'_>) -> Result<Self> {
        let Layout { delimiter, title_lines, has_header, width } = Layout::of(text.first_lines(), header);
        let has_quotes = text.start().contains('"');
        for _ in 0..title_lines {
            text.next_line()?;
        }
        let mut names: Vec<String> = (1..=width).map(|number| format!("column {number}")).collect();
        if has_header {
            let mut record = Record::default();
            read_record(&mut text, delimiter, &mut record)?;
            names = record.cells().map(str::to_owned).collect();
            names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        }
        let (path, lines_above_rows) = (text.path().to_owned(), text.line());
        let source = Source::Delimited { text: Box::new(text), delimiter, lines_above_rows, has_quotes };
        Ok(Self { has_header, line: lines_above_rows, ..Self::new(&path, source, names) })
    }

    fn new(path: &Path, source: Source, header: Vec<String>) -> Self {
        let (marks, orders) = (vec![OnceCell::new(); header.len()], vec![OnceCell::new(); header.len()]);
        Self {
            path: path.to_owned(),
            source,
            numeric: (0..header.len()).collect(),
            header,
            has_header: true,
            row: Record::default(),
            line: 0,
            marks,
            orders,
            met_ambiguity: Cell::new(false),
        }
    }

    /// The names as written; `column 1` and so on if the file has none.
    pub(crate) fn header(&self) -> &[String] {
        &self.header
    }

    pub(crate) fn has_header(&self) -> bool {
        self.has_header
    }

    /// The column of this name, in any case and spacing.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        find(&self.header, name)
    }

    /// The column of the first of these names that the table has.
    pub(crate) fn find_any(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.find(name))
    }

    pub(crate) fn require(&self, name: &str) -> Result<usize> {
        require(&self.header, name).map_err(|error| error.in_file(&self.path))
    }

    /// Says which columns will be read as numbers, if not all.
    pub(crate) fn reads_numbers_in(&mut self, columns: impl IntoIterator<Item = usize>) {
        self.numeric = columns.into_iter().collect();
    }

    /// Moves to the next row, past blank ones and repeats of the header. False at the end.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        loop {
            self.row.clear();
            match &mut self.source {
                Source::Parquet(rows) => {
                    self.line += 1;
                    return rows.read_into(&mut self.row).map_err(|error| error.in_file(&self.path));
                }
                Source::Delimited { text, delimiter, .. } => {
                    self.line = text.line() + 1;
                    if !read_record(text, *delimiter, &mut self.row)? {
                        return Ok(false);
                    }
                }
            }
            let is_header = || self.header.len() > 1 && self.row.cells().eq(self.header.iter().map(String::as_str));
            if !self.row.is_blank() && !is_header() {
                return Ok(true);
            }
        }
    }

    /// The line on which the row starts; in Parquet, the row's number.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// An error at this row.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::input(message).in_file(&self.path).at_line(self.line)
    }

    /// Refuses a row with more cells than the header, a last row of totals, and a short one that breaks off.
    pub(crate) fn check_width(&self) -> Result<()> {
        let (found, expected) = (self.row.len(), self.header.len());
        if (expected..found).any(|column| !self.text(column).is_empty()) {
            let error = self.error(format!("the row has {found} cells, but the table has {expected} columns"));
            return Err(error.with_help("put quotes around a cell that holds the delimiter"));
        }
        if let Source::Delimited { text, .. } = &self.source
            && ["total", "totals", "sum", "grand total"].iter().any(|word| self.text(0).eq_ignore_ascii_case(word))
            && text.start().trim_start_matches(['\n', ' ', '\t', ',', ';']).is_empty()
        {
            return Err(self.error("the last row holds totals, not data").with_help("remove it"));
        }
        self.check_complete()
    }

    /// Refuses only a short row at which the file breaks off.
    pub(crate) fn check_complete(&self) -> Result<()> {
        if self.is_unterminated() && self.row.len() < self.header.len() { Err(self.cut_off()) } else { Ok(()) }
    }

    /// Whether the row ends the file with no line end, so that its last cell may be cut short.
    pub(crate) fn is_unterminated(&self) -> bool {
        matches!(&self.source, Source::Delimited { text, .. } if text.is_unterminated())
    }

    pub(crate) fn cut_off(&self) -> Error {
        self.error("the file is cut off in this row").with_help("export or download it again")
    }

    /// The cell, trimmed; empty if the row is shorter.
    pub(crate) fn text(&self, column: usize) -> &str {
        self.row.get(column)
    }

    /// Whether the cell is a number in some spelling.
    pub(crate) fn is_number(&self, column: usize) -> bool {
        numbers::read(self.text(column)).is_some()
    }

    /// Whether the cell is a date in some spelling.
    pub(crate) fn is_date(&self, column: usize) -> bool {
        dates::read(self.text(column)).is_some()
    }

    /// A finite number, or `None` for a cell that is empty or says `NA` or the like.
    pub(crate) fn number(&self, column: usize) -> Result<Option<f64>> {
        Ok(self.decimal(column)?.and_then(|plain| plain.parse().ok()))
    }

    /// The same number as plain decimal text, for those who need it exactly.
    pub(crate) fn decimal(&self, column: usize) -> Result<Option<Cow<'_, str>>> {
        match numbers::read(self.text(column)) {
            None => self.missing(column, "a number"),
            Some(numbers::Reading::Sure(plain, _)) => Ok(Some(plain)),
            Some(numbers::Reading::Either { written, fraction }) => match self.mark(column, written) {
                Some(mark) if mark == written => Ok(Some(fraction)),
                Some(_) => Ok(Some(fraction.replace('.', "").into())),
                None => Err(self
                    .ambiguous(column, &format!("{fraction} or {}", fraction.replace('.', "")))
                    .with_help("save the numbers without thousands separators, or with more or fewer decimals")),
            },
        }
    }

    /// A date and time, in UTC unless it has an offset.
    pub(crate) fn timestamp(&self, column: usize) -> Result<Option<Timestamp>> {
        match dates::read(self.text(column)) {
            None => self.missing(column, "a date such as 2025-03-04 15:30:00"),
            Some(dates::Reading::Sure(instant, _)) => Ok(Some(instant)),
            Some(dates::Reading::Either { day_first, month_first }) => {
                let shown = |cell: &str| match dates::read(cell)? {
                    dates::Reading::Sure(_, order) => order,
                    dates::Reading::Either { .. } => None,
                };
                let settle = || self.settle(column, Vec::from_iter(0..self.header.len()), |_| true, shown);
                match self.orders.get(column).and_then(|order| *order.get_or_init(settle)) {
                    Some(Order::DayFirst) => Ok(Some(day_first)),
                    Some(Order::MonthFirst) => Ok(Some(month_first)),
                    None => Err(self
                        .ambiguous(column, "day/month or month/day")
                        .with_help("write the dates with the year first, as 2025-03-04")),
                }
            }
        }
    }

    fn missing<T>(&self, column: usize, expected: &str) -> Result<Option<T>> {
        if is_missing(self.text(column)) {
            return Ok(None);
        }
        Err(self.error(format!("{}, which is not {expected}", self.describe(column))))
    }

    /// Whether a cell was refused as ambiguous. That is the whole file's fault, so skipping its row would not do.
    pub(crate) fn met_ambiguity(&self) -> bool {
        self.met_ambiguity.get()
    }

    fn ambiguous(&self, column: usize, meanings: &str) -> Error {
        self.met_ambiguity.set(true);
        self.error(format!(
            "{}, which is ambiguous: it could be {meanings}, and no other cell settles it",
            self.describe(column)
        ))
    }

    /// "`name` is "text"", to start a message with.
    pub(crate) fn describe(&self, column: usize) -> String {
        let name = self.header.get(column).map_or("a cell", String::as_str);
        format!("`{name}` is \"{:.60}\"", self.text(column))
    }

    /// The decimal mark of a column in which `written` stands before three last digits.
    fn mark(&self, column: usize, written: Mark) -> Option<Mark> {
        let Source::Delimited { delimiter, has_quotes, .. } = self.source else { return Some(Mark::Point) };
        if delimiter == b',' && !has_quotes {
            return Some(Mark::Point);
        }
        let shown = |cell: &str| match numbers::read(cell)? {
            numbers::Reading::Sure(_, mark) => mark,
            numbers::Reading::Either { .. } => None,
        };
        let is_numeric = |cell: &str| is_missing(cell) || numbers::read(cell).is_some();
        let settle = || self.settle(column, self.numeric.clone(), is_numeric, shown);
        let settled = self.marks.get(column).and_then(|mark| *mark.get_or_init(settle));
        settled.or(match (delimiter, written) {
            (b';', Mark::Comma) => Some(Mark::Comma),
            (b';', Mark::Point) | (b'\t' | b'|', Mark::Comma) => None,
            _ => Some(Mark::Point),
        })
    }

    /// What the first telling cell of the column shows, or else that of one of the `others` whose cells all `suit`.
    fn settle<T>(
        &self,
        column: usize,
        others: Vec<usize>,
        suits: impl Fn(&str) -> bool,
        shown: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let Source::Delimited { delimiter, lines_above_rows, .. } = self.source else { return None };
        // A pipe cannot be read twice.
        let mut text = self.path.is_file().then(|| Text::open(&self.path).ok())??;
        while text.line() < lines_above_rows {
            text.next_line().ok()??;
        }
        let mut record = Record::default();
        let mut others: Vec<(usize, Option<T>)> = others.into_iter().map(|other| (other, None)).collect();
        while read_record(&mut text, delimiter, &mut record).unwrap_or(false) {
            if let Some(found) = shown(record.get(column)) {
                return Some(found);
            }
            // A row that fails in this column too, as a repeated header or a row of totals does, tells nothing.
            if suits(record.get(column)) {
                others.retain(|(other, _)| suits(record.get(*other)));
            }
            for (other, found) in others.iter_mut().filter(|(_, found)| found.is_none()) {
                *found = shown(record.get(*other));
            }
            record.clear();
        }
        others.into_iter().find_map(|(_, found)| found)
    }
}

fn read_record(text: &mut Text, delimiter: u8, record: &mut Record) -> Result<bool> {
    let first = text.line() + 1;
    while record.size() <= LONGEST_LINE
        && let Some(line) = text.next_line()?
    {
        if record.split(line, delimiter) {
            return Ok(true);
        }
    }
    if text.line() < first {
        return Ok(false);
    }
    let error = Error::input("a quote opens in this row and never closes").in_file(text.path()).at_line(first);
    Err(error.with_help("close it, or export the file again if it is cut off"))
}

pub(super) fn find(header: &[String], name: &str) -> Option<usize> {
    let loose = || {
        let wanted = Some(folded(name)).filter(|wanted| !wanted.is_empty())?;
        header.iter().position(|written| folded(written) == wanted)
    };
    header.iter().position(|written| written == name).or_else(loose)
}

pub(super) fn require(header: &[String], name: &str) -> Result<usize> {
    let column = find(header, name).ok_or_else(|| {
        Error::input(format!("it has no column `{name}`"))
            .with_help(suggestion(name, header.iter().map(String::as_str)))
    })?;
    if header[column + 1..].contains(&header[column]) {
        return Err(Error::input(format!("it has two columns `{name}`")).with_help("rename or remove one of them"));
    }
    Ok(column)
}
