//! Slurm's `sacct -P` and `sacct -p`, in which a name may hold the delimiter or a line end, unquoted.

mod columns;
mod export;
mod job;

use self::columns::Columns;
use self::export::export_again;
use super::builder::LogBuilder;
use super::skip::Skip;
use crate::error::{Error, Result};
use crate::table::{Header, Reader, Text, parse_timestamp};

const MOST_TITLE_LINES: usize = 30;
/// A row that is still broken after this many bytes is given up.
const LONGEST_ROW: usize = 1 << 16;

pub(super) fn recognises(lines: &[&str]) -> bool {
    let is_row =
        |line: &&&str| line.split('|').count() > 2 && line.split('|').any(|cell| parse_timestamp(cell).is_some());
    let is_header = |line: &&str| columns::is_header(line.split(['|', ',', ';', '\t', ' ']));
    lines.iter().any(is_header) || lines.iter().filter(is_row).count() * 2 > lines.len()
}

pub(super) fn read(mut text: Text, given: &[String], log: &mut LogBuilder) -> Result<()> {
    let top = || text.first_lines().take(MOST_TITLE_LINES);
    let header = top().enumerate().find(|(_, line)| columns::is_header(line.split('|')));
    let given: Vec<&str> = given.iter().flat_map(|names| names.split(',')).filter(|name| !name.is_empty()).collect();
    let (columns, lines_above) = match header {
        Some((_, line)) if line.starts_with('"') => return read_resaved(text, log),
        Some((above, line)) => (Columns::new(line.trim_end().trim_end_matches('|').split('|'))?, above + 1),
        None if top().any(|line| columns::is_header(line.split([',', ';', '\t']))) => return read_resaved(text, log),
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
    read_rows(text, &columns, log)
}

/// An export that went through a spreadsheet, and so is quoted like any table.
fn read_resaved(text: Text, log: &mut LogBuilder) -> Result<()> {
    let mut table = Reader::over(text, Header::Required(&["JobID", "Submit", "Elapsed"]))?;
    let columns = Columns::new(table.header().iter().map(String::as_str))?;
    log.each_row(&mut table, |row, log| {
        let tidied = |column| columns.tidied(row, column);
        let cells = (0..columns.len()).map(tidied).collect::<Result<Vec<_>>>()?;
        job::take(&columns, &cells.iter().map(String::as_str).collect::<Vec<_>>(), log)
    })
}

fn read_rows(mut text: Text, columns: &Columns, log: &mut LogBuilder) -> Result<()> {
    // A row that is not plainly whole waits here until the next line shows whether it goes on.
    let (mut held, mut held_at) = (String::new(), 0);
    loop {
        let number = text.line() + 1;
        let Some(line) = text.next_line()? else { break };
        if !held.is_empty() && held.len() < LONGEST_ROW && continues(columns, &held, line) {
            held.extend(["\n", line]);
            continue;
        }
        if !held.is_empty() {
            take_uneven(columns, &std::mem::take(&mut held), log).or_else(|why| log.skip(held_at, why))?;
        }
        let cells = columns.split(line);
        if line.trim_matches([' ', '\t', '|']).is_empty() || columns.is_own_header(&cells) {
            continue;
        }
        match (cells.len() == columns.len()).then(|| job::take(columns, &cells, log)) {
            Some(Ok(())) => {}
            Some(Err(why @ Skip::Because(_))) => log.skip(number, why)?,
            _ => (held, held_at) = (line.to_owned(), number),
        }
    }
    if held.is_empty() {
        return Ok(());
    }
    let is_cut = text.is_unterminated() && columns.split(&held).len() < columns.len();
    let taken = if is_cut { Err(Skip::CutOff) } else { take_uneven(columns, &held, log) };
    taken.or_else(|why| log.skip(held_at, why.or_cut_off(text.is_unterminated())))
}

/// Whether `line` is the rest of a name that `held` breaks off in.
fn continues(columns: &Columns, held: &str, line: &str) -> bool {
    let cells = columns.split(held);
    if !columns.may_break_off(&cells) || columns.align(&columns.split(line)).is_some() {
        return false;
    }
    let joined = format!("{held}\n{line}");
    let joined = columns.split(&joined);
    columns.align(&joined).is_some() || joined.len() < 2 * columns.len() - 1 && columns.may_break_off(&joined)
}

fn take_uneven(columns: &Columns, row: &str, log: &mut LogBuilder) -> Result<(), Skip> {
    let cells = columns.split(row);
    match columns.align(&cells) {
        Some(aligned) => job::take(columns, &aligned, log),
        None if cells.len() == columns.len() => job::take(columns, &cells, log),
        None => Err(Skip::Malformed(format!("its {} fields do not fit the {} columns", cells.len(), columns.len()))),
    }
}
