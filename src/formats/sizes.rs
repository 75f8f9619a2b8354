//! The names and sizes of a corpus's files, from its folder or from a table.

use std::path::Path;

use super::corpus::Corpus;
use crate::error::{Error, Result};
use crate::store::MARK;
use crate::table::{Header, Reader};
use crate::units::Bytes;

const SIZE: &[&str] = &["bytes", "size", "size_bytes", "file_size"];
/// So that no sum of sizes overflows.
const MOST_BYTES: u64 = 1 << 62;

#[derive(Default)]
pub(crate) struct FileSizes {
    /// One at least.
    pub(crate) bytes: Vec<u64>,
    /// End to end, since there may be tens of millions.
    names: String,
    name_ends: Vec<usize>,
}

impl FileSizes {
    pub(crate) fn of_folder(path: &Path) -> Result<Self> {
        let mut sizes = Self::default();
        for file in Corpus::list(path)?.files.iter().filter(|file| !file.path.ends_with(MARK)) {
            sizes.push(&file.path.to_string_lossy(), file.bytes);
        }
        sizes.unless_empty(path)
    }

    /// A table of one column needs no header. Files with no names are numbered from 1.
    pub(crate) fn of_table(path: &Path) -> Result<Self> {
        let (mut table, mut sizes) = (Reader::open_with(path, Header::Optional(SIZE))?, Self::default());
        let name = table.find_any(&["file", "name", "file_name", "path", "file_path", "key"]);
        let size = match (table.find_any(SIZE), table.header()) {
            (Some(column), _) => column,
            (None, [_]) => 0,
            (None, _) => {
                let error = Error::input("it has no column `bytes`").in_file(path);
                return Err(error.with_help("give it a header such as `file,bytes`"));
            }
        };
        table.reads_numbers_in([size]);
        let (mut total, mut digits) = (0u64, itoa::Buffer::new());
        while table.advance()? {
            table.check_width()?;
            let bytes = size_in(&table, size)?;
            total = total.saturating_add(bytes);
            if total > MOST_BYTES {
                return Err(table.error("the sizes add up to over 4 EiB").with_help("look for a wrong size"));
            }
            sizes.push(name.map_or(digits.format(sizes.bytes.len() + 1), |column| table.text(column)), bytes);
        }
        sizes.unless_empty(path)
    }

    fn unless_empty(self, path: &Path) -> Result<Self> {
        if self.bytes.is_empty() { Err(Error::input("it lists no file").in_file(path)) } else { Ok(self) }
    }

    fn push(&mut self, name: &str, bytes: u64) {
        self.names.push_str(name);
        self.name_ends.push(self.names.len());
        self.bytes.push(bytes);
    }

    pub(crate) fn name(&self, file: usize) -> &str {
        &self.names[file.checked_sub(1).map_or(0, |before| self.name_ends[before])..self.name_ends[file]]
    }
}

/// A whole number of bytes, or a size with its unit.
fn size_in(table: &Reader, column: usize) -> Result<u64> {
    let text = table.text(column);
    let size = match text.parse() {
        Ok(bytes) => Some(bytes),
        Err(_) if table.is_number(column) => {
            table.number(column)?.filter(|bytes| *bytes >= 0.0 && bytes.fract() == 0.0).map(|bytes| bytes as u64)
        }
        Err(_) => text.parse::<Bytes>().ok().map(|size| size.0),
    };
    size.ok_or_else(|| {
        table.error(format!("\"{text}\" is no size")).with_help("give whole numbers of bytes, under the header `bytes`")
    })
}
