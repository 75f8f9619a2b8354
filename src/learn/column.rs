//! A table's column as numbers or categories.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::Feature;
use crate::error::{Error, Result};
use crate::table::{Cell, Table};

const MOST_CATEGORIES: usize = 100;
/// Its square, summed over any table, is still finite.
const LARGEST: f64 = 1e100;

/// One column of a table.
#[derive(Clone, Copy)]
pub(crate) struct TableColumn<'a> {
    pub(crate) table: &'a Table,
    pub(crate) index: usize,
}

impl<'a> TableColumn<'a> {
    pub(crate) fn name(self) -> &'a str {
        &self.table.header()[self.index]
    }

    pub(crate) fn error(self, fault: &str) -> Error {
        Error::input(format!("the column `{}` {fault}", self.name())).in_file(self.table.path())
    }

    /// Nine cells in ten are numbers. A slip in the rest must not turn the whole column into categories.
    pub(crate) fn is_numeric(self) -> bool {
        let Self { table, index } = self;
        let ambiguous = |text: &str| {
            text.split_once([',', '.']).is_some_and(|(a, b)| a.parse::<i64>().is_ok() && b.parse::<u64>().is_ok())
        };
        let filled = || (0..table.rows()).filter(|&row| !table.is_missing(row, index));
        let numbers = filled().filter(|&row| table.number(row, index).is_some() || ambiguous(table.text(row, index)));
        10 * numbers.count() >= 9 * filled().count()
    }

    /// NaN where a cell is missing.
    pub(crate) fn numbers(self) -> Result<&'a [f64]> {
        let numbers = self.table.numbers(self.index)?;
        match numbers.iter().position(|number| number.abs() > LARGEST) {
            Some(row) => Err(self
                .error("has a number beyond 1e100")
                .at_line(self.table.line(row))
                .with_help("mend or empty the cell")),
            None => Ok(numbers),
        }
    }

    /// The cell as a class or a category. Among words, `none` is one more; and `1.0` is the same as `1`.
    pub(crate) fn label(self, row: usize) -> Option<Cow<'a, str>> {
        let text = self.table.text(row, self.index);
        match self.table.number(row, self.index) {
            Some(number) if number.fract() == 0.0 && text.contains(['.', ',']) => Some(number.to_string().into()),
            _ if self.table.is_missing(row, self.index) && !text.eq_ignore_ascii_case("none") => None,
            _ => Some(text.into()),
        }
    }

    /// The labels in `rows`, the commonest first.
    pub(crate) fn labels(self, rows: &[usize]) -> Vec<String> {
        let mut counts: IndexMap<Cow<'a, str>, usize> = IndexMap::new();
        rows.iter().filter_map(|&row| self.label(row)).for_each(|label| *counts.entry(label).or_default() += 1);
        counts.sorted_by(|_, a, _, b| b.cmp(a)).map(|(label, _)| label.into_owned()).collect()
    }

    /// The cells of `rows` as `feature` takes them.
    pub(crate) fn values(self, feature: &Feature, rows: &[usize]) -> Result<Vec<f64>> {
        if feature.categories.is_empty() {
            return self.numbers().map(|numbers| rows.iter().map(|&row| numbers[row]).collect());
        }
        Ok(rows.iter().map(|&row| self.label(row).map_or(f64::NAN, |label| feature.code(&label))).collect())
    }

    /// The feature that it makes, unless there is nothing to learn from it.
    pub(crate) fn feature(self, rows: &[usize], warnings: &mut Vec<String>) -> Result<Option<Feature>> {
        let name = self.name();
        if name.is_empty() || name.starts_with("Unnamed: ") {
            warnings.push(format!("column {} has no name, as an index has none, and is left out", self.index + 1));
            return Ok(None);
        }
        if name.starts_with("__index_level_") || name == "__null_dask_index__" {
            warnings.push(format!("`{name}` is the index that pandas stored, and is left out"));
            return Ok(None);
        }
        self.table.require(name)?;
        if self.is_numeric() {
            let numbers =
                self.numbers().map_err(|error| error.with_help(format!("mend the cell, or pass --ignore {name}")))?;
            let missing = rows.iter().filter(|&&row| numbers[row].is_nan()).count();
            if missing == rows.len() {
                warnings.push(format!("`{name}` is empty, and is left out"));
            } else if missing > 0 {
                warnings.push(format!(
                    "`{name}` is missing in {}: its median stands in",
                    if missing == 1 { "1 row".to_owned() } else { format!("{missing} rows") }
                ));
            }
            return Ok((missing < rows.len()).then(|| Feature::number(name)));
        }
        let mut categories = self.labels(rows);
        if categories.is_empty() || categories.len() == rows.len() {
            warnings.push(format!("`{name}` has no text that two rows share, and is left out"));
            return Ok(None);
        }
        if categories.len() > MOST_CATEGORIES {
            warnings.push(format!(
                "`{name}` has {} categories: all but the {MOST_CATEGORIES} commonest count as one",
                categories.len()
            ));
            categories.truncate(MOST_CATEGORIES);
        }
        categories.sort();
        Ok(Some(Feature { name: name.to_owned(), categories }))
    }

    /// The cell as it stands, unless it is a number in a spelling that our files do not use.
    pub(crate) fn copied(self, row: usize) -> Cell<'a> {
        match (self.table.text(row, self.index), self.table.number(row, self.index)) {
            (text, Some(number)) if text.parse() != Ok(number) => Cell::Number(number),
            (text, _) => Cell::Text(text),
        }
    }
}
