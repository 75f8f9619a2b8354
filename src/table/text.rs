//! A text file as people save it, streamed as UTF-8 lines: packed or not, in any usual encoding, with any line ends.

use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs::{Decoder, UTF_16BE, UTF_16LE, WINDOWS_1252};
use serde::de::DeserializeOwned;

use super::unpack;
use crate::error::{Error, Result};

pub(super) const LONGEST_LINE: usize = 8 << 20;
const CHUNK: u64 = 1 << 18;
pub(super) const PARQUET_MAGIC: &[u8] = b"PAR1";

type JsonParser = serde_json::Deserializer<serde_json::de::IoRead<Box<dyn Read>>>;

pub(crate) struct Text {
    path: PathBuf,
    bytes: unpack::Bytes,
    /// Read but not yet decoded: at most the start of one character, between calls.
    raw: Vec<u8>,
    utf16: Option<Decoder>,
    after_return: bool,
    exhausted: bool,
    /// Decoded, with `\n` for every line end, and used up to `position`.
    decoded: String,
    position: usize,
    line: u64,
    unterminated: bool,
}

impl Text {
    /// Refuses a file that is empty or no text.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut text = Self {
            path: path.to_owned(),
            bytes: unpack::open(path).map_err(|cause| Error::reading(path, &cause))?,
            raw: Vec::new(),
            utf16: None,
            after_return: false,
            exhausted: false,
            decoded: String::new(),
            position: 0,
            line: 0,
            unterminated: false,
        };
        text.read_chunk()?;
        text.utf16 = match text.raw[..] {
            [0xff, 0xfe, ..] | [1..=0xff, 0, 1..=0xff, 0, ..] => Some(UTF_16LE.new_decoder()),
            [0xfe, 0xff, ..] | [0, 1..=0xff, 0, 1..=0xff, ..] => Some(UTF_16BE.new_decoder()),
            _ => None,
        };
        if let Some((what, fix)) = other_kind(&text.raw).filter(|_| text.utf16.is_none()) {
            return Err(Error::input(format!("it is {what}, not text")).in_file(path).with_help(fix));
        }
        text.decode();
        text.position = text.decoded.len() - text.decoded.trim_start_matches('\u{feff}').len();
        if text.exhausted && text.start().trim().is_empty() {
            return Err(Error::input("the file is empty").in_file(path).with_help("export or download it again"));
        }
        Ok(text)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The start of what is unread (at first a quarter of a megabyte), from which to tell the format.
    pub(crate) fn start(&self) -> &str {
        &self.decoded[self.position..]
    }

    /// The whole lines of [`Text::start`].
    pub(crate) fn first_lines(&self) -> std::str::Lines<'_> {
        let start = self.start();
        start.rsplit_once('\n').filter(|_| !self.exhausted).map_or(start, |(whole, _)| whole).lines()
    }

    /// The number of the line last read, from 1.
    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// Whether the line last read ends the file with no line end, as that of a cut-off file does.
    pub(crate) fn is_unterminated(&self) -> bool {
        self.unterminated
    }

    #[inline]
    pub(crate) fn next_line(&mut self) -> Result<Option<&str>> {
        let mut searched = 0;
        let length = loop {
            let unread = self.start().as_bytes();
            if let Some(found) = memchr::memchr(b'\n', &unread[searched..]) {
                break searched + found;
            }
            searched = unread.len();
            if searched > LONGEST_LINE {
                let error = Error::input(format!("the line is longer than {} MiB, the limit", LONGEST_LINE >> 20));
                return Err(error.in_file(&self.path).at_line(self.line + 1));
            } else if !self.exhausted {
                self.refill()?;
            } else if searched == 0 {
                return Ok(None);
            } else {
                self.unterminated = true;
                break searched;
            }
        };
        let line = &self.decoded[self.position..][..length];
        self.position += length + usize::from(!self.unterminated);
        self.line += 1;
        // Files that were joined keep their byte-order marks.
        Ok(Some(line.strip_prefix('\u{feff}').unwrap_or(line)))
    }

    /// Streams the file through a JSON parser. `what` says what it should be, as in "a Batsim workload".
    pub(crate) fn json<T: DeserializeOwned>(self, what: &str) -> Result<T> {
        let path = self.path.clone();
        serde_json::from_reader(self.into_bytes()).map_err(|cause| json_error(&path, &cause, what))
    }

    /// The same for one or more JSON documents, one after another.
    pub(crate) fn json_documents<T: DeserializeOwned>(self, what: &str) -> impl Iterator<Item = Result<T>> {
        let path = self.path.clone();
        let documents = serde_json::Deserializer::from_reader(self.into_bytes()).into_iter();
        documents.map(move |document| document.map_err(|cause| json_error(&path, &cause, what)))
    }

    /// Has `read` take each document in turn from the parser, for a file that is too large to hold.
    pub(crate) fn json_each(
        self,
        what: &str,
        mut read: impl FnMut(&mut JsonParser) -> serde_json::Result<()>,
    ) -> Result<()> {
        let path = self.path.clone();
        let mut parser = serde_json::Deserializer::from_reader(Box::new(self.into_bytes()) as Box<dyn Read>);
        loop {
            read(&mut parser).map_err(|cause| json_error(&path, &cause, what))?;
            match parser.end() {
                Ok(()) => return Ok(()),
                Err(cause) if cause.is_io() => return Err(json_error(&path, &cause, what)),
                // Another document follows.
                Err(_) => {}
            }
        }
    }

    fn into_bytes(self) -> impl Read {
        BufReader::new(DecodedBytes { text: self, taken: 0 })
    }

    fn refill(&mut self) -> Result<()> {
        self.decoded.drain(..self.position);
        self.position = 0;
        self.read_chunk()?;
        self.decode();
        Ok(())
    }

    fn read_chunk(&mut self) -> Result<()> {
        self.raw.reserve(CHUNK as usize);
        let count = self.bytes.by_ref().take(CHUNK).read_to_end(&mut self.raw);
        self.exhausted = count.map_err(|cause| Error::reading(&self.path, &cause))? < CHUNK as usize;
        Ok(())
    }

    fn decode(&mut self) {
        let from = self.decoded.len();
        if let Some(decoder) = &mut self.utf16 {
            self.decoded.reserve(self.raw.len() * 2 + 16);
            let _ = decoder.decode_to_string(&self.raw, &mut self.decoded, self.exhausted);
            self.raw.clear();
        } else {
            let used = push_utf8_or_windows(&self.raw, &mut self.decoded, self.exhausted);
            self.raw.drain(..used);
        }
        if self.after_return || memchr::memchr(b'\r', &self.decoded.as_bytes()[from..]).is_some() {
            let fresh = self.decoded.split_off(from);
            let fresh = fresh.strip_prefix('\n').filter(|_| self.after_return).unwrap_or(&fresh);
            self.decoded.push_str(&fresh.replace("\r\n", "\n").replace('\r', "\n"));
            self.after_return = fresh.ends_with('\r');
        }
    }
}

/// Appends UTF-8, taking bytes that are none as Windows-1252, and says how many bytes it used.
fn push_utf8_or_windows(raw: &[u8], out: &mut String, last: bool) -> usize {
    if let Ok(valid) = str::from_utf8(raw) {
        out.push_str(valid);
        return raw.len();
    }
    let mut used = 0;
    for chunk in raw.utf8_chunks() {
        out.push_str(chunk.valid());
        used += chunk.valid().len();
        // A character may be split between two reads.
        if last || used + chunk.invalid().len() < raw.len() {
            out.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
            used += chunk.invalid().len();
        }
    }
    used
}

/// What a file is, and what to do about it, if it is not text.
fn other_kind(start: &[u8]) -> Option<(&'static str, &'static str)> {
    let has_zeros = start.iter().take(4096).any(|byte| *byte == 0);
    Some(match start {
        [b'P', b'K', 3, 4, ..] => ("a zip archive or a spreadsheet", "unpack it, or save the sheet as CSV"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an Excel workbook", "save the sheet as CSV"),
        [b'B', b'Z', b'h', _, b'1', b'A', ..] | [0xfd, b'7', b'z', ..] => {
            ("packed with bzip2 or xz", "unpack it; gzip and zstd are read as they are")
        }
        _ if !has_zeros => return None,
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] | [b'F', b'E', b'A', b'1', ..] => {
            ("an Arrow or Feather file", "convert it: pandas.read_feather(FILE).to_parquet(NEW_FILE)")
        }
        [b'O', b'R', b'C', ..] => ("an ORC file", "convert it: pandas.read_orc(FILE).to_parquet(NEW_FILE)"),
        [0x89, b'H', b'D', b'F', ..] => ("an HDF5 file", "convert it: pandas.read_hdf(FILE).to_parquet(NEW_FILE)"),
        [b'P', b'A', b'R', b'E', ..] => ("an encrypted Parquet file", "save it again without encryption"),
        [0x80, 2..=5, ..] => {
            ("a Python pickle", "save a table with to_parquet, and a model with scripts/export_sklearn.py")
        }
        [b'{', b'L', 0, ..] | [b'b', b'i', b'n', b'f', ..] => {
            ("an XGBoost model in binary form", "save it under a name that ends in .json")
        }
        _ if start.starts_with(b"SQLite format 3") => {
            ("an SQLite database", "export a table: sqlite3 -header -csv FILE 'select * from TABLE' > table.csv")
        }
        _ if start.starts_with(PARQUET_MAGIC) => ("a Parquet file", "only tables can be Parquet, and not packed again"),
        _ if start.get(257..262) == Some(b"ustar") => ("a tar archive", "unpack it, and name the files inside"),
        _ => ("binary data", "check that it is the right file"),
    })
}

fn json_error(path: &Path, cause: &serde_json::Error, what: &str) -> Error {
    let said = cause.to_string();
    let said = said.rsplit_once(" at line ").map_or(&*said, |(message, _)| message);
    let error = match cause {
        _ if cause.is_io() => {
            return Error::input(said.trim_start_matches(&format!("{}: ", path.display()))).in_file(path);
        }
        _ if cause.is_eof() => Error::input("the file is cut off: it ends in the middle of its JSON")
            .with_help("export or download it again"),
        _ => Error::input(format!("it is not {what}: {said}")),
    };
    error.in_file(path).at_line(cause.line().max(1) as u64)
}

struct DecodedBytes {
    text: Text,
    /// Bytes of the text's start that are handed out; they may end inside a character.
    taken: usize,
}

impl Read for DecodedBytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.taken == self.text.start().len() && !self.text.exhausted {
            self.text.position += std::mem::take(&mut self.taken);
            self.text.refill().map_err(io::Error::other)?;
        }
        let count = (&self.text.start().as_bytes()[self.taken..]).read(buffer)?;
        self.taken += count;
        Ok(count)
    }
}
