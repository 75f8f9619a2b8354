//! What `scontrol show` prints.

use std::path::Path;
use std::sync::Arc;

use super::record::{Setting, settings_of};
use super::records::Records;
use crate::error::Result;
use crate::table::Text;

/// `scontrol` prints these after every setting that matters, and without quotes.
const FREE_TEXT: [&str; 3] = ["Reason=", "Comment=", "Extra="];

impl Records {
    /// The output of `scontrol show node`, `partition` or `reservation`, with `-o` or without.
    pub(super) fn read_shown(&mut self, mut text: Text) -> Result<()> {
        let (file, mut record) = (Arc::<Path>::from(text.path()), Vec::new());
        let (mut head_indent, mut free_text_indent, mut is_gap) = (usize::MAX, None, false);
        loop {
            let number = text.line() + 1;
            let Some(whole) = text.next_line()? else { return self.add(record) };
            let line = whole.trim_start();
            let indent = whole.len() - line.len();
            let follows_a_gap = std::mem::replace(&mut is_gap, line.is_empty());
            // Further in, these are a node's reservation or a reservation's node.
            let names_a_thing =
                ["NodeName=", "PartitionName=", "ReservationName="].iter().any(|key| line.starts_with(key));
            if names_a_thing && (indent <= head_indent || follows_a_gap) {
                self.add(std::mem::take(&mut record))?;
                (head_indent, free_text_indent) = (indent, None);
            }
            // Other lines are a prompt, a title or the rest of some free text.
            let has_settings =
                line.split_whitespace().next().is_some_and(|word| word.contains('=') && !word.starts_with('='));
            if has_settings && !line.starts_with("OS=") && free_text_indent.is_none_or(|own| own == indent) {
                let free_text = free_text_in(line);
                free_text_indent = free_text.map(|_| indent).or(free_text_indent);
                record.extend(settings_of(&line[..free_text.unwrap_or(line.len())], &file, number)?);
            }
        }
    }

    /// The output of `scontrol show config`, up to the sections of other files.
    pub(super) fn read_shown_config(&mut self, mut text: Text) -> Result<()> {
        let file = Arc::<Path>::from(text.path());
        loop {
            let line = text.line() + 1;
            let Some(row) = text.next_line()?.filter(|row| !row.trim_end().ends_with("Configuration:")) else {
                return Ok(());
            };
            if let Some((key, value)) = row.split_once('=').filter(|(key, _)| !key.trim().contains(' ')) {
                self.settings.set(Setting {
                    // Such as `SlurmctldHost[0]`.
                    key: key.split('[').next().unwrap_or(key).trim().to_owned(),
                    value: value.trim().to_owned(),
                    file: file.clone(),
                    line,
                });
            }
        }
    }
}

fn free_text_in(line: &str) -> Option<usize> {
    let places = FREE_TEXT.iter().flat_map(|key| line.match_indices(key)).map(|(at, _)| at);
    places.filter(|at| line[..*at].chars().next_back().is_none_or(char::is_whitespace)).min()
}
