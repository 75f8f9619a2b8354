//! Telling a table's delimiter and header row from its first lines.

use super::record::Record;
use super::{dates, numbers};

const SAMPLED_LINES: usize = 200;
const MOST_TITLE_ROWS: usize = 30;

/// What a reader knows about the header before it looks.
#[derive(Clone, Copy)]
pub(crate) enum Header<'a> {
    /// There is one. A row with one of these names, if any are given, is it.
    Required(&'a [&'a str]),
    /// There is one only if a row has one of these names.
    Optional(&'a [&'a str]),
}

/// A name without its case, spacing and punctuation: `Submit (s)` and `submit_s` are both `submits`.
pub(crate) fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The first two names that differ only in case, spacing or punctuation, which is more often a slip than two things.
pub(crate) fn look_alikes<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, &'a str)> {
    let mut seen = rustc_hash::FxHashMap::default();
    let mut words = names.into_iter().filter(|name| name.contains(char::is_alphabetic));
    words.find_map(|name| Some((seen.insert(folded(name), name).filter(|other| *other != name)?, name)))
}

pub(super) struct Layout {
    pub(super) delimiter: u8,
    /// The lines above the header, or above the first row if there is none.
    pub(super) title_lines: usize,
    pub(super) has_header: bool,
    /// The usual number of cells in a row.
    pub(super) width: usize,
}

struct Row {
    lines_above: usize,
    after_blank: bool,
    record: Record,
}

impl Row {
    /// A header may leave its first cell empty, above an index, and is full all the same.
    fn filled(&self) -> usize {
        let filled = self.record.cells().filter(|cell| !cell.is_empty()).count();
        filled + usize::from(self.record.get(0).is_empty() && filled + 1 == self.record.len())
    }

    fn has_values(&self) -> bool {
        self.record.cells().any(|cell| numbers::read(cell).is_some() || dates::read(cell).is_some())
    }

    fn is_comment(&self) -> bool {
        self.record.get(0).starts_with('#')
    }
}

impl Layout {
    pub(super) fn of<'a>(lines: impl Iterator<Item = &'a str>, header: Header<'_>) -> Self {
        let lines: Vec<&str> = lines.take(SAMPLED_LINES).collect();
        let delimiter = delimiter(&lines);
        let rows = split(&lines, delimiter);
        let (width, _) = usual_width(&rows);
        let top = &rows[..rows.len().min(MOST_TITLE_ROWS)];
        let (Header::Required(names) | Header::Optional(names)) = header;
        let names: Vec<String> = names.iter().map(|name| folded(name)).collect();
        let known = |row: &&Row| row.record.cells().filter(|cell| names.contains(&folded(cell))).count();
        let named = top.iter().rev().max_by_key(known).filter(|row| known(row) > 0);
        let (first, has_header) = match (named, header) {
            (Some(row), _) => (Some(row), true),
            (None, Header::Required(_)) => (likeliest_header(top), true),
            (None, Header::Optional(_)) => (top.iter().find(|row| row.has_values() && row.filled() > 1), false),
        };
        Self { delimiter, title_lines: first.or(top.first()).map_or(0, |row| row.lines_above), has_header, width }
    }
}

fn split(lines: &[&str], delimiter: u8) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut row = Row { lines_above: 0, after_blank: false, record: Record::default() };
    for (index, line) in lines.iter().enumerate() {
        if row.record.split(line, delimiter) {
            let next = Row { lines_above: index + 1, after_blank: row.record.is_blank(), record: Record::default() };
            rows.extend(Some(std::mem::replace(&mut row, next)).filter(|row| !row.record.is_blank()));
        }
    }
    rows
}

/// The commonest number of cells (the larger, of two that tie), and how many rows have it.
fn usual_width(rows: &[Row]) -> (usize, usize) {
    let count = |width| rows.iter().filter(|row| row.record.len() == width).count();
    let commonest = rows.iter().map(|row| (count(row.record.len()), row.record.len())).max();
    commonest.map_or((1, 0), |(count, width)| (width, count))
}

/// The one that splits the most rows alike. Of those that tie, the comma is the least likely to be meant.
fn delimiter(lines: &[&str]) -> u8 {
    let score = |delimiter: u8| {
        let rows = split(lines, delimiter);
        let (width, count) = usual_width(&rows);
        // A lone column with decimal commas splits in two under a header that does not.
        let is_lone_column = delimiter == b','
            && rows.iter().any(|row| row.record.len() > 1)
            && rows.first().is_some_and(|row| row.record.len() == 1)
            && rows.iter().all(|row| numbers::read(lines[row.lines_above].trim()).is_some() || row.record.len() == 1);
        match width {
            _ if is_lone_column => (count, b';'),
            1 => (rows.iter().filter(|row| row.record.len() > 1).count().min(1), delimiter),
            _ => (count + 1, delimiter),
        }
    };
    let best = [b'|', b',', b';', b'\t'].map(score).into_iter().max_by_key(|(count, _)| *count);
    best.filter(|(count, _)| *count > 0).map_or(b',', |(_, delimiter)| delimiter)
}

/// The fullest row of words above the values. Titles fill few cells, and often have a blank line below them.
fn likeliest_header(rows: &[Row]) -> Option<&Row> {
    let fullest = rows.iter().filter(|row| !row.is_comment()).map(Row::filled).max()?;
    let wide: Vec<&Row> = rows.iter().filter(|row| row.filled() * 2 > fullest).collect();
    let first_words = wide.iter().take(3).position(|row| !row.has_values());
    let Some(first_words) = first_words else { return wide.first().copied() };
    let words: Vec<&Row> = wide[first_words..].iter().copied().take_while(|row| !row.has_values()).collect();
    if first_words + words.len() == wide.len() {
        // Nothing but words, so the header cannot be told from the rows.
        return words.iter().find(|row| !row.is_comment()).or(words.first()).copied();
    }
    let rank = |row: &&Row| (!row.is_comment(), row.filled(), row.after_blank);
    if fullest == 1 { words.last().copied() } else { words.into_iter().rev().max_by_key(rank) }
}
