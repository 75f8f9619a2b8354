//! The one error type: what went wrong, where, and how to mend it.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in Stratosim that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, a value or a flag is wrong. The command line exits with status 2.
    Input,
    /// The machine failed us: a full disk, a scheduler that is down. The command line exits with status 1.
    System,
}

/// A failure that prints as a message for the user, with its file, line and fix where those are known.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(Box<Detail>);

#[derive(Clone, Debug)]
struct Detail {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<u64>,
    excerpt: Option<String>,
    note: Option<String>,
    help: Option<String>,
    /// The setting at fault, outermost name first, until the loader turns it into a file and a line.
    key: Vec<String>,
    /// Whether a run came to the end of a market's history, which need not end a search.
    is_past_history: bool,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Detail {
            kind,
            message,
            file: None,
            line: None,
            excerpt: None,
            note: None,
            help: None,
            key: Vec::new(),
            is_past_history: false,
        }))
    }

    /// An error in what the user gave.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message.into())
    }

    pub(crate) fn system(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::System, message.into())
    }

    /// A file that the user named cannot be read, which is bad input.
    pub(crate) fn reading(path: &Path, cause: &io::Error) -> Self {
        let error = Self::input(format!("cannot read it: {cause}")).in_file(path);
        match cause.kind() {
            io::ErrorKind::NotFound => error.with_help("check the path; one inside a file is relative to that file"),
            _ => error,
        }
    }

    /// A file of a stored format that a later release wrote.
    pub(crate) fn newer(version: u64, known: u64) -> Self {
        Self::input(format!("it has format version {version}, newer than the {known} that this Stratosim reads"))
            .with_help("use a newer Stratosim")
    }

    pub(crate) fn writing(path: &Path, cause: &dyn fmt::Display) -> Self {
        Self::system(format!("cannot write it: {cause}")).in_file(path)
    }

    /// Names the file, unless one is named already: the innermost knows best.
    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.file.get_or_insert_with(|| path.to_owned());
        self
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    /// Shows the offending source text under the message.
    pub(crate) fn with_excerpt(mut self, excerpt: String) -> Self {
        self.0.excerpt = Some(excerpt);
        self
    }

    pub(crate) fn has_excerpt(&self) -> bool {
        self.0.excerpt.is_some()
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Puts what was being done in front of the message.
    pub(crate) fn within(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Adds a line on the circumstances.
    pub(crate) fn noting(mut self, note: String) -> Self {
        self.0.note = Some(note);
        self
    }

    /// Makes the file, line and excerpt part of the message, so that another file can be named in front of them.
    pub(crate) fn flattened(mut self) -> Self {
        let Detail { message, file, line, excerpt, .. } = &mut *self.0;
        let excerpt = excerpt.take().map(|excerpt| format!("\n{excerpt}")).unwrap_or_default();
        *message = format!("{}{message}{excerpt}", place(file.take().as_deref(), line.take()));
        self
    }

    /// Blames the setting `name`, or what is already blamed inside it.
    pub(crate) fn at_key(mut self, name: impl fmt::Display) -> Self {
        self.0.key.insert(0, name.to_string());
        self
    }

    pub(crate) fn take_key(&mut self) -> Vec<String> {
        std::mem::take(&mut self.0.key)
    }

    pub(crate) fn past_history(mut self) -> Self {
        self.0.is_past_history = true;
        self
    }

    pub(crate) fn is_past_history(&self) -> bool {
        self.0.is_past_history
    }

    /// What went wrong, without its place or its fix.
    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, if there is one.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }
}

fn place(file: Option<&Path>, line: Option<u64>) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("{}, line {line}: ", file.display()),
        (Some(file), None) => format!("{}: ", file.display()),
        (None, Some(line)) => format!("line {line}: "),
        (None, None) => String::new(),
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", place(self.file.as_deref(), self.line), self.message)?;
        if let Some(excerpt) = &self.excerpt {
            write!(f, "\n{excerpt}")?;
        }
        self.note.iter().try_for_each(|note| write!(f, "\nnote: {note}"))?;
        self.help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
    }
}

/// Lets `?` say which setting an error came from.
pub(crate) trait AtKey {
    fn at_key(self, name: impl fmt::Display) -> Self;
}

impl<T> AtKey for Result<T> {
    fn at_key(self, name: impl fmt::Display) -> Self {
        self.map_err(|error| error.at_key(name))
    }
}

/// Refuses the setting `key` with `message` unless `holds`.
pub(crate) fn require(holds: bool, key: &str, message: impl fmt::Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::input(message.to_string()).at_key(key)) }
}

/// The known name that the user most likely meant, if any is close.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.chars().take(200).collect::<String>().to_lowercase();
    let likeness = |other: &str| {
        let other = other.to_lowercase();
        let contained = name.len().min(other.len()) >= 3 && (other.contains(&name) || name.contains(&other));
        let edits = strsim::normalized_damerau_levenshtein(&name, &other);
        if contained { 0.5 + edits / 2.0 } else { edits }
    };
    let scored = known.into_iter().map(|other| (likeness(other), other)).filter(|(score, _)| *score >= 0.5);
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, other)| other)
}

/// The fix for an unknown name: the nearest known one, or else a list of them.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 24;
    let known: Vec<&str> = known.into_iter().collect();
    if let Some(meant) = nearest(name, known.iter().copied()) {
        return format!("did you mean `{meant}`?");
    }
    let listed: Vec<String> = known.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    match known.len() {
        0 => "there is none to choose from".to_owned(),
        1..=MOST_LISTED => format!("choose from {}", listed.join(", ")),
        count => format!("choose from {} and {} more", listed.join(", "), count - MOST_LISTED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_of_the_finger_gets_the_nearest_name() {
        assert_eq!(suggestion("machnes", ["cpus", "machines"]), "did you mean `machines`?");
        assert_eq!(suggestion("runtime", ["gross_runtime", "lines"]), "did you mean `gross_runtime`?");
        assert_eq!(suggestion("zebra", ["cpus", "gpus"]), "choose from `cpus`, `gpus`");
    }
}
