//! Which of a table's columns holds each field: by `--map`, or else by our own names.

use super::field::{FIELDS, Field};
use crate::error::{Error, Result, suggestion};
use crate::table::{Reader, folded};
use crate::units::{Bytes, Time};

pub(in crate::formats::logs) const NEEDED: &[&str] = &["submit_s", "runtime_s"];
const MOST_COLUMNS_LISTED: usize = 60;

/// Their name for each field that was named; an empty one leaves the field out.
pub(in crate::formats::logs) struct ColumnMap(Vec<(Field, String)>);

/// Where a field is.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) column: usize,
    /// What 1 stands for, in nanoseconds or bytes, if the map gives a unit.
    pub(super) unit: Option<u64>,
    pub(super) is_mapped: bool,
}

pub(super) struct Columns([Option<Source>; FIELDS.len()]);

impl ColumnMap {
    pub(in crate::formats::logs) fn parse(lists: &[String]) -> Result<Self> {
        let mut entries: Vec<(Field, String)> = Vec::new();
        for item in lists.iter().flat_map(|list| list.split(',')).filter(|item| !item.trim().is_empty()) {
            let Some((ours, theirs)) = item.split_once('=') else {
                // A column's name may hold a comma.
                let example =
                    || Error::input(format!("`{item}` is not OURS=THEIRS")).with_help("such as submit_s=queued_at");
                entries.last_mut().ok_or_else(example)?.1.extend([",", item]);
                continue;
            };
            let Some((field, ..)) = FIELDS.into_iter().find(|(_, name, _)| folded(name) == folded(ours)) else {
                let names = FIELDS.map(|(_, name, _)| name);
                let is_reversed = names.contains(&theirs.trim());
                let fix = if is_reversed {
                    format!("our name comes first: {theirs}={ours}")
                } else {
                    suggestion(ours, names)
                };
                return Err(Error::input(format!("the map names `{ours}`, which is no field of a job")).with_help(fix));
            };
            if entries.iter().any(|(other, _)| *other == field) {
                return Err(Error::input(format!("the map names `{ours}` twice")).with_help("keep one"));
            }
            entries.push((field, theirs.trim().to_owned()));
        }
        let is_named = |field: Field| entries.iter().any(|(named, theirs)| *named == field && !theirs.is_empty());
        for total in
            [Field::TotalCpus, Field::TotalMemory, Field::TotalGpus].into_iter().filter(|total| is_named(*total))
        {
            if let Some(each) = total.stands_in_for().filter(|each| is_named(*each)) {
                let (each, total) = (each.name(), total.name());
                return Err(Error::input(format!("the map names both `{each}` and `{total}`"))
                    .with_help(format!("keep one: `{each}` is of each task, and `{total}` of the whole job")));
            }
        }
        Ok(Self(entries))
    }

    pub(in crate::formats::logs) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The names by which to find the header below a title.
    pub(in crate::formats::logs) fn header_names(&self) -> Vec<&str> {
        let theirs =
            self.0.iter().flat_map(|(_, name)| [name.as_str(), name.rsplit_once(':').map_or("", |(name, _)| name)]);
        theirs.chain(NEEDED.iter().copied()).filter(|name| !folded(name).is_empty()).collect()
    }

    pub(super) fn columns(&self, table: &Reader) -> Result<Columns> {
        let mut sources = [None; FIELDS.len()];
        for (field, theirs) in self.0.iter().filter(|(_, theirs)| !theirs.is_empty()) {
            sources[*field as usize] = Some(mapped(table, *field, theirs)?);
        }
        let mapped = Columns(sources);
        for (field, name, _) in FIELDS {
            let is_named = self.0.iter().any(|(named, _)| *named == field);
            let is_replaced =
                FIELDS.iter().any(|(other, ..)| mapped.has(*other) && other.stands_in_for() == Some(field));
            // Tables have always been free to use the names of the totals for something else.
            let needs_map = matches!(field, Field::TotalCpus | Field::TotalMemory | Field::TotalGpus);
            if is_named || needs_map || is_replaced && field != Field::Runtime {
                continue;
            }
            let column = table.find(name).filter(|column| mapped.all().all(|(_, source)| source.column != *column));
            if column.is_some() && NEEDED.contains(&name) {
                table.require(name)?;
            }
            sources[field as usize] = column.map(|column| Source { column, unit: None, is_mapped: false });
        }
        let columns = Columns(sources);
        match columns.lacking()[..] {
            [] => Ok(columns),
            ref lacking => Err(self.refusal(table, columns, lacking)),
        }
    }

    /// Shows the table's own columns, and the map that their names suggest.
    fn refusal(&self, table: &Reader, mut columns: Columns, lacking: &[Field]) -> Error {
        let mut pairs: Vec<String> =
            self.0.iter().map(|(field, theirs)| format!("{}={theirs}", field.name())).collect();
        for (field, _, usual) in FIELDS {
            let is_free = |column: &usize| columns.all().all(|(_, source)| source.column != *column);
            let found = usual.split_whitespace().find_map(|name| table.find(name).filter(is_free));
            let is_needless = field != Field::Start && field.stands_in_for().is_some_and(|other| columns.has(other));
            if let Some(column) = found.filter(|_| !columns.has(field) && !is_needless) {
                columns.0[field as usize] = Some(Source { column, unit: None, is_mapped: true });
                pairs.push(format!("{}={}", field.name(), table.header()[column]));
            }
        }
        if columns.get(Field::Tasks).is_some_and(|tasks| tasks.is_mapped) {
            // Ours are of each task, whereas beside a count of nodes they are likely to be of the whole job.
            for (each, total) in [(Field::Cpus, Field::TotalCpus), (Field::Gpus, Field::TotalGpus)] {
                if let Some(source) = columns.get(each).filter(|source| !source.is_mapped) {
                    pairs.push(format!("{}={}", total.name(), table.header()[source.column]));
                }
            }
        }
        pairs.extend(columns.lacking().iter().map(|field| format!("{}=COLUMN", field.name())));
        let map = pairs.join(",");
        let is_plain = map.chars().all(|c| c.is_ascii_alphanumeric() || "_=,.:-".contains(c));
        let map = if is_plain { map } else { format!("'{}'", map.replace('\'', "'\\''")) };
        let lacking: Vec<String> = lacking.iter().map(|field| format!("`{}`", field.name())).collect();
        Error::input(format!("the table has no column {}", lacking.join(" or "))).with_excerpt(listed(table)).with_help(
            format!(
                "say which of its columns are ours (in a workload, with `map`). Times are dates or seconds, unless a \
                 unit follows the name, as in limit_s=minutes_asked:min. Check this guess:\n  --map {map}"
            ),
        )
    }
}

fn listed(table: &Reader) -> String {
    let names = table.header().iter().filter(|name| !name.is_empty()).map(|name| format!("{name:.60}"));
    let more = if table.header().len() > MOST_COLUMNS_LISTED { " and more" } else { "" };
    format!("  its columns: {}{more}", names.take(MOST_COLUMNS_LISTED).collect::<Vec<_>>().join(", "))
}

/// `theirs` is a column, or a column and its unit, as in `time_limit:min`.
fn mapped(table: &Reader, field: Field, theirs: &str) -> Result<Source> {
    let is_whole_name = table.header().iter().any(|name| name == theirs);
    let (name, unit) = match theirs.rsplit_once(':').filter(|_| !is_whole_name) {
        Some((name, unit)) => (name, Some(size_of(field, unit.trim())?)),
        None => (theirs, None),
    };
    let column = table.require(name).map_err(|error| error.with_excerpt(listed(table)))?;
    Ok(Source { column, unit, is_mapped: true })
}

fn size_of(field: Field, unit: &str) -> Result<u64> {
    let one = format!("1 {unit}");
    let (size, fix) = match field {
        _ if field.is_time() => (one.parse().ok().map(Time::nanos), "use ns, us, ms, s, min, h or d"),
        _ if field.is_memory() => (one.parse().ok().map(|size: Bytes| size.0), "use B, KiB, MiB, GiB, MB or GB"),
        _ => (None, "only times and memory have units"),
    };
    let size = size.filter(|_| !unit.is_empty() && unit.chars().all(char::is_alphabetic));
    size.ok_or_else(|| Error::input(format!("`{unit}` is no unit of `{}`", field.name())).with_help(fix))
}

impl Columns {
    pub(super) fn get(&self, field: Field) -> Option<Source> {
        self.0[field as usize]
    }

    pub(super) fn has(&self, field: Field) -> bool {
        self.get(field).is_some()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (Field, Source)> {
        FIELDS.into_iter().filter_map(|(field, ..)| Some((field, self.get(field)?)))
    }

    fn lacking(&self) -> Vec<Field> {
        let has_runtime = self.has(Field::Runtime) || self.has(Field::Start) && self.has(Field::End);
        let needs = [(Field::Submit, self.has(Field::Submit)), (Field::Runtime, has_runtime)];
        needs.into_iter().filter(|(_, is_met)| !is_met).map(|(field, _)| field).collect()
    }
}
