//! Cells that cannot be read, in columns whose names a table may use for something else.
//!
//! Traces of version 1 were written before these names had a meaning, and must keep all their rows.

use super::super::skip::Skip;
use super::field::Field;
use crate::report::count;

#[derive(Default)]
pub(super) struct Unread {
    cells: usize,
    /// Its field and line, and what is wrong with it.
    first: Option<(Field, u64, String)>,
}

impl Unread {
    /// Counts a malformed cell, and takes it as empty.
    pub(super) fn excuse<T: Default>(&mut self, field: Field, line: u64, read: Result<T, Skip>) -> Result<T, Skip> {
        let Err(Skip::Malformed(why)) = read else { return read };
        self.cells += 1;
        self.first.get_or_insert((field, line, why));
        Ok(T::default())
    }

    pub(super) fn note(&self) -> Option<String> {
        let (field, line, why) = self.first.as_ref()?;
        Some(format!(
            "took {} as empty (first at line {line}: {why}): mend that, or leave the column out with the map `{}=`",
            count(self.cells, "cell"),
            field.name()
        ))
    }
}
