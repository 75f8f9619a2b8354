//! A CSV file of an output folder.

use crate::error::Result;
use crate::store::Folder;
use crate::table::{Column, Format, Kind, TableWriter};

pub(crate) fn csv<'a>(folder: &Folder, file: &str, names: impl Iterator<Item = &'a str>) -> Result<TableWriter> {
    TableWriter::new(
        folder.create(file)?,
        Format::Csv,
        &Vec::from_iter(names.map(|name| Column::new(name, Kind::Text))),
    )
}
