//! Parquet files, read by their types and written.

mod annotations;
mod column;
mod guard;
mod parts;
mod rows;
mod value;
mod writer;

pub(crate) use parts::hash_input;
pub(super) use parts::is_parquet;
pub(super) use rows::ParquetRows;
pub(super) use writer::ParquetWriter;
