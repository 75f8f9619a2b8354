//! Forgiving table input, and CSV and Parquet output.

mod cell;
mod csv_writer;
mod dates;
mod frame;
mod layout;
mod numbers;
mod parquet;
mod reader;
mod record;
#[cfg(test)]
mod tests;
mod text;
mod unpack;
mod whole;
mod writer;

pub(crate) use cell::{Cell, Column, Kind};
pub(crate) use csv_writer::CsvWriter;
pub(crate) use dates::parse_timestamp;
pub use frame::{Frame, Series};
pub(crate) use frame::{Frames, Rows};
pub(crate) use layout::{Header, folded, look_alikes};
pub(crate) use parquet::hash_input;
pub(crate) use reader::Reader;
pub(crate) use text::Text;
pub(crate) use whole::{Table, read_numbers};
pub(crate) use writer::{Format, TableWriter};
