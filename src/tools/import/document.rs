//! TOML that is written for people to edit.

use crate::units::Time;

const WIDTH: usize = 110;

#[derive(Default)]
pub(super) struct Document(String);

/// A TOML string on one line.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

impl Document {
    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        self.0.extend([line.as_ref(), "\n"]);
    }

    pub(super) fn line_if(&mut self, line: Option<impl AsRef<str>>) {
        if let Some(line) = line {
            self.line(line);
        }
    }

    pub(super) fn into_text(self) -> String {
        self.0
    }

    pub(super) fn comment(&mut self, text: &str) {
        self.wrapped("#", text.split(|c: char| c == ' ' || c.is_control()));
    }

    fn wrapped(&mut self, margin: &str, words: impl Iterator<Item = impl AsRef<str>>) {
        let mut line = margin.to_owned();
        for word in words {
            if line.len() + word.as_ref().len() >= WIDTH && line != margin {
                self.line(std::mem::replace(&mut line, margin.to_owned()));
            }
            line.extend([" ", word.as_ref()]);
        }
        self.line(line);
    }

    pub(super) fn list(&mut self, before: &str, items: impl Iterator<Item = String>, after: &str) {
        self.line(format!("{before}["));
        self.wrapped(" ", items.map(|item| item + ","));
        self.line(format!("]{after}"));
    }

    pub(super) fn table(&mut self, kind: &str, name: &str) {
        self.line(format!("\n[{kind}.{}]", key(name)));
    }

    /// `key = ["a", "b"]`, unless there are none.
    pub(super) fn names(&mut self, key: &str, names: &[impl AsRef<str>]) {
        let names = Vec::from_iter(names.iter().map(|name| quoted(name.as_ref())));
        match format!("{key} = [{}]", names.join(", ")) {
            _ if names.is_empty() => {}
            line if line.len() < WIDTH => self.line(line),
            _ => self.list(&format!("{key} = "), names.into_iter(), ""),
        }
    }
}

/// A name as a key, in quotes only if it needs them.
pub(super) fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// A time of whole seconds, in the largest unit that divides it.
pub(super) fn time(time: Time) -> String {
    let units = [(Time::DAY, "d"), (Time::HOUR, "h"), (Time::MINUTE, "m")];
    let whole = units.into_iter().find(|(unit, _)| !time.is_zero() && time.nanos().is_multiple_of(unit.nanos()));
    whole.map_or_else(|| format!("\"{time}s\""), |(unit, name)| format!("\"{}{name}\"", time.nanos() / unit.nanos()))
}
