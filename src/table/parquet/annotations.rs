//! What Arrow, Spark and pandas say of a table in a file's metadata, because Parquet's own types cannot.

use base64::Engine;
use parquet::file::metadata::FileMetaData;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef};
use serde_json::Value;

use super::guard::damaged;
use crate::error::Result;

const DEEPEST: usize = 64;

fn entry<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

fn json(file: &FileMetaData, key: &str) -> Value {
    entry(file, key).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
}

/// For each column that is a length of time, how many of its digits are decimals of a second.
pub(super) fn duration_digits(file: &FileMetaData) -> Result<Vec<Option<u32>>> {
    let schema = file.schema_descr();
    if let Some(arrow) = entry(file, "ARROW:schema") {
        let digits = arrow_digits(arrow, schema.num_columns());
        return digits.ok_or_else(|| damaged("its Arrow schema does not fit its columns"));
    }
    let spark = json(file, "org.apache.spark.sql.parquet.row.metadata");
    let digits = |column| {
        let kind = spark["fields"][schema.get_column_root_idx(column)]["type"].as_str()?.strip_prefix("interval ")?;
        (!kind.starts_with("year") && !kind.starts_with("month")).then_some(6)
    };
    Ok((0..schema.num_columns()).map(digits).collect())
}

fn arrow_digits(encoded: &str, columns: usize) -> Option<Vec<Option<u32>>> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded).ok()?;
    // The message follows its length, which follows a marker in all but the oldest files.
    let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let MessageHeaderRef::Schema(schema) = MessageRef::read_as_root(message).ok()?.header().ok()?? else { return None };
    let mut digits = Vec::new();
    for field in schema.fields().ok()?? {
        add_leaves(field.ok()?, 0, columns, &mut digits)?;
    }
    (digits.len() == columns).then_some(digits)
}

fn add_leaves(field: FieldRef<'_>, depth: usize, most: usize, digits: &mut Vec<Option<u32>>) -> Option<()> {
    if depth > DEEPEST || digits.len() >= most {
        return None;
    }
    // A type that is newer than the crate cannot be read, and is no duration.
    let kind = field.type_().ok().flatten();
    if let Some(children) = field.children().ok()?.filter(|children| !children.is_empty()) {
        // Only the values of runs are stored, and not their ends.
        let stored = children.iter().skip(usize::from(matches!(kind, Some(TypeRef::RunEndEncoded(_)))));
        let before = digits.len();
        for child in stored {
            add_leaves(child.ok()?, depth + 1, most, digits)?;
        }
        return (digits.len() > before).then_some(());
    }
    digits.push(match kind {
        Some(TypeRef::Duration(duration)) => Some(match duration.unit().ok()? {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        }),
        _ => None,
    });
    Some(())
}

/// An index of evenly spaced numbers, of which pandas stores only the rule.
pub(super) struct RangeIndex {
    pub(super) name: String,
    pub(super) next: i64,
    pub(super) step: i64,
}

/// One with no name says nothing about its rows. One of another length is left from the table before a cut.
pub(super) fn range_index(file: &FileMetaData) -> Option<RangeIndex> {
    let index = &json(file, "pandas")["index_columns"][0];
    let [start, stop, step] = ["start", "stop", "step"].map(|key| index[key].as_i64());
    let (next, step) = (start?, step?);
    let length = stop?.checked_sub(next)?.checked_add(step - step.signum())?.checked_div(step)?;
    (length == file.num_rows()).then_some(RangeIndex { name: index["name"].as_str()?.to_owned(), next, step })
}
