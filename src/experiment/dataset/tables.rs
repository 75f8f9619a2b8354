//! dataset.csv or dataset.parquet, its schema, and runs.csv.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::experiment::parts::Part;
use crate::learn::{Role, Schema};
use crate::results::{Outline, RunKey};
use crate::store::Folder;
use crate::table::{Cell, Column, Format, Kind, TableWriter};

const RUNS: &str = "runs.csv";

/// What a data set holds.
#[derive(Default)]
pub(crate) struct Made {
    /// How many stored runs were found damaged, and so were done again.
    pub(crate) mended: usize,
    pub(crate) file: PathBuf,
    pub(crate) runs: usize,
    pub(crate) runs_without_rows: usize,
    pub(crate) features: usize,
    /// For each label: its rows, and the sum of their regrets.
    pub(crate) labels: BTreeMap<String, (u64, f64)>,
}

/// With letters, because a spreadsheet would take 1-2-3 for a date.
pub(super) fn run_name(outline: &Outline, key: RunKey) -> String {
    format!("s{}-p{}-r{}", outline.seed, key.point + 1, key.replication)
}

fn file_name(outline: &Outline) -> String {
    outline.format.file_name("dataset")
}

/// Finds a clash with a user's file before the work is done.
pub(super) fn reserve(folder: &Folder, outline: &Outline) -> Result<()> {
    [&file_name(outline), Schema::FILE, RUNS].into_iter().try_for_each(|name| folder.reserve(name).map(drop))
}

pub(super) fn write(
    folder: &Folder,
    outline: &Outline,
    schema: &Schema,
    parts: impl IntoIterator<Item = (RunKey, Part)>,
) -> Result<Made> {
    let columns = Vec::from_iter(schema.columns.iter().map(|column| {
        let is_text = column.role == Role::Label || column.name == Schema::RUN;
        Column::new(&column.name, if is_text { Kind::Text } else { Kind::Number })
    }));
    let mut table = TableWriter::new(folder.create(&file_name(outline))?, outline.format, &columns)?;
    let own = [(Schema::RUN, Kind::Text), ("replication", Kind::Integer), ("rows", Kind::Integer)];
    let columns = [outline.axis_columns(), own.map(|(name, kind)| Column::new(name, kind)).into()].concat();
    let mut runs = TableWriter::new(folder.create(RUNS)?, Format::Csv, &columns)?;
    let features = schema.columns.iter().filter(|column| column.role == Role::Feature).count();
    let mut made = Made { file: folder.path().join(file_name(outline)), features, ..Made::default() };
    for (key, part) in parts {
        let (run, rows) = (run_name(outline, key), made.count(part.path())?);
        table.append_part(open(part.path())?)?;
        runs.row(outline.axis_cells(key.point).chain([
            Cell::Text(&run),
            (key.replication as i64).into(),
            rows.into(),
        ]))?;
    }
    folder.write_json(Schema::FILE, schema)?;
    runs.commit()?;
    table.commit().map(|()| made)
}

fn open(part: &Path) -> Result<BufReader<File>> {
    File::open(part).map(BufReader::new).map_err(|cause| Error::reading(part, &cause))
}

impl Made {
    /// Adds a run's rows, which end in their label and regret, and says how many they are.
    fn count(&mut self, part: &Path) -> Result<i64> {
        let mut rows = 0;
        for line in open(part)?.lines() {
            let line = line.map_err(|cause| Error::reading(part, &cause))?;
            let mut cells = line.rsplit(',');
            let Some((regret, label)) = cells.next().and_then(|cell| cell.parse::<f64>().ok()).zip(cells.next()) else {
                return Err(Error::input("it is damaged")
                    .in_file(part)
                    .with_help("remove it, and run `dataset` again"));
            };
            let (count, regrets) = self.labels.entry(label.to_owned()).or_default();
            (*count, *regrets, rows) = (*count + 1, *regrets + regret, rows + 1);
        }
        self.runs += 1;
        self.runs_without_rows += usize::from(rows == 0);
        Ok(rows)
    }
}
