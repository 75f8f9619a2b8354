//! The reasons for leaving a row out.

use crate::error::Error;

/// Why a row is no job.
pub(super) enum Skip {
    /// A sound row that a replay has no use for.
    Because(&'static str),
    Malformed(String),
    /// The file ends in the middle of it.
    CutOff,
}

impl Skip {
    pub(super) const NO_RUN_TIME: Self = Self::Because("no run time");

    pub(super) fn bad_value(name: &str, text: &str, expected: &str) -> Self {
        Self::Malformed(format!("{name} is \"{text:.60}\", which is not {expected}"))
    }

    /// A malformed last row with no line end is where the file was cut.
    pub(super) fn or_cut_off(self, unterminated: bool) -> Self {
        if unterminated && matches!(self, Self::Malformed(_)) { Self::CutOff } else { self }
    }
}

/// A table reader's complaint about a row, without the place that the tally gives anyway.
impl From<Error> for Skip {
    fn from(error: Error) -> Self {
        let place = error.line().map(|line| format!("line {line}: ")).unwrap_or_default();
        let said = error.to_string();
        let said = said.split_once(&place).map_or(&*said, |(_, message)| message);
        Self::Malformed(said.lines().next().unwrap_or_default().to_owned())
    }
}
