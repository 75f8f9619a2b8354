//! Slurm's `sacct`: its delimited text, that text saved again as a table, and its JSON.

mod columns;
mod constraints;
mod export;
mod job;
mod jobs;
mod json;
mod lines;

use self::columns::Columns;
pub(super) use self::columns::is_export;
pub(super) use self::export::export_again;
use self::jobs::Jobs;
pub(super) use self::json::is_json_export;
use super::builder::LogBuilder;
use crate::error::{Error, Result};
use crate::table::{Header, Reader, Text, parse_timestamp};

const MOST_TITLE_LINES: usize = 30;

pub(super) fn recognises(lines: &[&str]) -> bool {
    let is_row =
        |line: &&&str| line.split('|').count() > 2 && line.split('|').any(|cell| parse_timestamp(cell).is_some());
    let is_header = |line: &&str| {
        let delimiters: [&[char]; 2] = [&['|', ',', ';', '\t'], &[' ']];
        delimiters.into_iter().any(|delimiters| is_export(&Vec::from_iter(line.split(delimiters))))
    };
    let has_other_header = lines.windows(2).any(|pair| {
        let is_name = |cell: &str| cell.trim_start_matches([' ', '"']).starts_with(char::is_alphabetic);
        pair[0].split('|').count() == pair[1].split('|').count() && pair[0].split('|').all(is_name) && is_row(&&pair[1])
    });
    lines.iter().any(is_header) || !has_other_header && lines.iter().filter(is_row).count() * 2 > lines.len()
}

/// The files of one log.
#[derive(Default)]
pub(super) struct Export(Jobs);

impl Export {
    pub(super) fn read(&mut self, mut text: Text, given: &[String], log: &mut LogBuilder) -> Result<()> {
        if text.start().trim_start().starts_with('{') {
            log.is_in_utc = true;
            return json::read(text, &mut self.0, log);
        }
        let top = || text.first_lines().take(MOST_TITLE_LINES);
        let header = top().enumerate().find(|(_, line)| columns::is_header(line.split('|')));
        let given: Vec<&str> =
            given.iter().flat_map(|names| names.split(',')).filter(|name| !name.is_empty()).collect();
        let (columns, lines_above) = match header {
            Some((_, line)) if line.starts_with('"') => return self.read_resaved(text, log),
            Some((above, line)) => (Columns::new(line.trim_end().trim_end_matches('|').split('|'))?, above + 1),
            None if top().any(|line| columns::is_header(line.split([',', ';', '\t']))) => {
                return self.read_resaved(text, log);
            }
            None if top().any(|line| columns::is_header(line.split(' '))) => {
                let why = "it is sacct's table for the screen, which cuts long values short";
                return Err(Error::input(why).with_help(export_again()));
            }
            None if given.is_empty() => {
                let fix = "name them as sacct's --format did: --columns JobID,Submit,... (in a scenario, `columns`)";
                return Err(Error::input("it has no sacct header, so its columns cannot be known").with_help(fix));
            }
            None => (Columns::new(given.into_iter())?, 0),
        };
        for _ in 0..lines_above {
            text.next_line()?;
        }
        lines::read_rows(text, &columns, &mut self.0, log)
    }

    /// An export that went through a spreadsheet, and so is quoted like any table.
    fn read_resaved(&mut self, text: Text, log: &mut LogBuilder) -> Result<()> {
        self.read_table(Reader::over(text, Header::Required(&["JobID", "Submit", "Elapsed"]))?, log)
    }

    pub(super) fn read_table(&mut self, mut table: Reader, log: &mut LogBuilder) -> Result<()> {
        let columns = Columns::new(table.header().iter().map(String::as_str))?;
        table.reads_numbers_in(columns.numeric());
        log.each_row(&mut table, |row, log| {
            let tidied = |column| columns.tidied(row, column);
            let cells = (0..columns.len()).map(tidied).collect::<Result<Vec<_>>>()?;
            self.0.take(&columns, &cells.iter().map(String::as_str).collect::<Vec<_>>(), log)
        })
    }

    pub(super) fn finish(self, log: &mut LogBuilder) {
        self.0.finish(log);
    }
}
