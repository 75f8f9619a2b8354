//! The jobs to place, from a table or from the command line.

use crate::error::{Error, Result, suggestion};
use crate::learn::{Feature, TableColumn};
use crate::table::{Table, folded};

const OWN_COLUMNS: [&str; 6] = ["project", "provider", "instance", "machines", "deadline_s", "budget"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Job {
    pub(crate) project: String,
    /// NaN where a value is missing, or a category is new.
    pub(crate) known: Vec<f64>,
    /// These three keep it to some of the offers.
    pub(crate) provider: Option<String>,
    pub(crate) instance: Option<String>,
    pub(crate) machines: Option<f64>,
    /// These two replace the plan's.
    pub(crate) deadline_s: Option<f64>,
    pub(crate) budget: Option<f64>,
}

impl Job {
    /// `text` and `number` give the cell of a column, if it is there and filled.
    fn new(
        known: &[Feature],
        text: impl Fn(&str) -> Option<String>,
        number: impl Fn(&str) -> Result<Option<f64>>,
    ) -> Result<Self> {
        let value = |feature: &Feature| match feature.categories.len() {
            0 => Ok(number(&feature.name)?.unwrap_or(f64::NAN)),
            _ => Ok(text(&feature.name).map_or(f64::NAN, |label| feature.code(&label))),
        };
        let amount = |name: &str| match number(name)? {
            Some(amount) if amount < 0.0 => Err(Error::input(format!("`{name}` is {amount}, but cannot be negative"))),
            amount => Ok(amount),
        };
        Ok(Self {
            project: text("project").unwrap_or_default(),
            known: known.iter().map(value).collect::<Result<_>>()?,
            provider: text("provider"),
            instance: text("instance"),
            machines: amount("machines")?,
            deadline_s: amount("deadline_s")?,
            budget: amount("budget")?,
        })
    }

    /// From `COLUMN=VALUE` for each column.
    pub(crate) fn parse(cells: &[String], known: &[Feature]) -> Result<Self> {
        let columns = || OWN_COLUMNS.into_iter().chain(known.iter().map(|feature| feature.name.as_str()));
        let mut pairs = Vec::new();
        for cell in cells {
            let (name, value) =
                cell.split_once('=').ok_or_else(|| Error::input(format!("`{cell}` is not COLUMN=VALUE")))?;
            let unknown =
                || Error::input(format!("the model has no column `{name}`")).with_help(suggestion(name, columns()));
            pairs.push((columns().find(|column| folded(column) == folded(name)).ok_or_else(unknown)?, value.trim()));
        }
        let text =
            |name: &str| pairs.iter().rfind(|pair| pair.0 == name && !pair.1.is_empty()).map(|pair| pair.1.to_owned());
        let number = |name: &str| {
            let read = |text: String| {
                let number = text.parse().ok().filter(|number: &f64| number.abs() < 1e100);
                number.ok_or_else(|| Error::input(format!("`{name}` is `{text}`, which is no number")))
            };
            text(name).map(read).transpose()
        };
        Self::new(known, text, number)
    }
}

/// A table, and the job in each of its rows.
pub(crate) struct Jobs {
    pub(super) table: Table,
    pub(crate) jobs: Vec<Job>,
}

impl Jobs {
    pub(crate) fn of(table: Table, known: &[Feature]) -> Result<Self> {
        for name in ["project"].into_iter().chain(known.iter().map(|feature| feature.name.as_str())) {
            table.require(name)?;
        }
        let column = |name: &str| table.find(name).map(|index| TableColumn { table: &table, index });
        let numeric = known.iter().filter(|feature| feature.categories.is_empty());
        numeric.filter_map(|feature| column(&feature.name)).try_for_each(|column| column.numbers().map(drop))?;
        let job = |row: usize| {
            let text = |name: &str| match table.find(name) {
                Some(index) if OWN_COLUMNS.contains(&name) => {
                    Some(table.text(row, index).to_owned()).filter(|text| !text.is_empty())
                }
                _ => column(name)?.label(row).map(String::from),
            };
            let number =
                |name: &str| table.find(name).map_or(Ok(None), |at| table.numbers(at).map(|_| table.number(row, at)));
            Job::new(known, text, number).map_err(|error| error.in_file(table.path()).at_line(table.line(row)))
        };
        let jobs = (0..table.rows()).map(job).collect::<Result<_>>()?;
        Ok(Self { table, jobs })
    }
}
