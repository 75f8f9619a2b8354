//! The `Key=Value` settings of one thing. Each is taken as it is understood, so that none is dropped unnoticed.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;

use super::keys::{BEARING_WITH_NO_LIMIT, is_among};
use super::unmodelled::Unmodelled;
use super::values::{count, is_none, is_unlimited, items, minutes};
use crate::error::{Error, Result};
use crate::formats::logs::expand_hosts;
use crate::sharing::Mode;
use crate::table::folded;
use crate::units::Time;

#[derive(Clone)]
pub(super) struct Setting {
    /// As it was written.
    pub(super) key: String,
    pub(super) value: String,
    pub(super) file: Arc<Path>,
    pub(super) line: u64,
}

impl Setting {
    pub(super) fn error(&self, expected: &str) -> Error {
        let value: String = self.value.chars().take(80).collect();
        Error::input(format!("`{}` is `{value}`, which is not {expected}", self.key))
            .in_file(&self.file)
            .at_line(self.line)
    }

    pub(super) fn hosts(&self) -> Result<Vec<String>> {
        let help = "write it as n[01-16],gpu1, and split a longer list over several lines";
        let hosts = expand_hosts(self.value.trim()).filter(|hosts| !hosts.is_empty());
        hosts.ok_or_else(|| self.error("a list of up to 200,000 hosts").with_help(help))
    }
}

/// By their folded keys.
#[derive(Clone, Default)]
pub(super) struct Record(IndexMap<String, Setting>);

/// Old names, and those that only `scontrol` or `sacctmgr` prints, with the ones that are looked up.
const SYNONYMS: [(&str, &str); 19] = [
    ("procs", "cpus"),
    ("cputot", "cpus"),
    ("feature", "features"),
    ("availablefeatures", "features"),
    ("shared", "oversubscribe"),
    ("fairshare", "share"),
    ("shares", "share"),
    ("parname", "parentname"),
    ("parent", "parentname"),
    ("maxjobsperuser", "maxjobspu"),
    ("maxtresperuser", "maxtrespu"),
    ("maxjobsperaccount", "maxjobspa"),
    ("maxtresperaccount", "maxtrespa"),
    ("maxsubmitjobs", "maxsubmit"),
    ("maxsubmitjobsperuser", "maxsubmitpu"),
    ("maxsubmitjobsperaccount", "maxsubmitpa"),
    ("grpsubmitjobs", "grpsubmit"),
    ("defaultqos", "defqos"),
    ("maxtresperjob", "maxtres"),
];

impl Record {
    pub(super) fn set(&mut self, setting: Setting) {
        let key = folded(&setting.key);
        let key = SYNONYMS.iter().find(|(other, _)| *other == key).map_or(key, |(_, ours)| (*ours).to_owned());
        self.0.insert(key, setting);
    }

    /// With the settings of `other` in place of its own.
    pub(super) fn overlay(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Folded, and as they were written.
    pub(super) fn keys(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, setting)| (key.as_str(), setting.key.as_str()))
    }

    pub(super) fn get(&self, key: &str) -> Option<&Setting> {
        self.0.get(key)
    }

    /// Its value, unless that says that there is none. It stays to be taken.
    pub(super) fn peek(&self, key: &str) -> Option<&str> {
        self.get(key).map(|setting| setting.value.trim()).filter(|value| !is_none(value))
    }

    pub(super) fn take(&mut self, key: &str) -> Option<Setting> {
        self.0.shift_remove(key)
    }

    /// Unless it is missing, or says that there is none.
    pub(super) fn given(&mut self, key: &str) -> Option<Setting> {
        self.take(key).filter(|setting| !is_none(setting.value.trim()))
    }

    pub(super) fn text(&mut self, key: &str) -> Option<String> {
        self.given(key).map(|setting| setting.value.trim().to_owned())
    }

    /// Of accounts or QOS, which Slurm takes in any case and keeps in lower case.
    pub(super) fn name(&mut self, key: &str) -> Option<String> {
        self.text(key).map(|name| name.to_lowercase())
    }

    pub(super) fn read<T>(&mut self, key: &str, read: impl Fn(&str) -> Option<T>, expected: &str) -> Result<Option<T>> {
        self.given(key).map(|setting| read(setting.value.trim()).ok_or_else(|| setting.error(expected))).transpose()
    }

    pub(super) fn whole_number(&mut self, key: &str) -> Result<Option<u32>> {
        self.read(key, count, "a whole number")
    }

    pub(super) fn time(&mut self, key: &str) -> Result<Option<Time>> {
        self.read(key, minutes, "a time such as 30, 01:30:00 or 7-0")
    }

    /// A `PreemptMode`, unless it leaves that to the cluster.
    pub(super) fn eviction_mode(&mut self, of: &str, unmodelled: &mut Unmodelled) -> Result<Option<Mode>> {
        let Some(setting) = self.given("preemptmode") else { return Ok(None) };
        let (value, mut mode) = (setting.value.to_lowercase(), None);
        for word in items(&value) {
            match word {
                "off" => mode = Some(Mode::Off),
                "cancel" => mode = Some(Mode::Cancel),
                "requeue" => mode = Some(Mode::Requeue),
                "suspend" => mode = Some(Mode::Suspend),
                "cluster" => {}
                "gang" if value.contains("suspend") => {
                    unmodelled.add("PreemptMode=SUSPEND,GANG: a suspended job keeps its memory and its nodes", of)
                }
                "gang" | "within" | "priority" => unmodelled.add(format!("PreemptMode={}", word.to_uppercase()), of),
                _ => return Err(setting.error("OFF, CANCEL, REQUEUE or SUSPEND")),
            }
        }
        Ok(mode)
    }

    /// Lists what has not been taken, but for what `is_harmless` passes by its folded key and its lower-case value.
    pub(super) fn leave(self, of: &str, unmodelled: &mut Unmodelled, is_harmless: impl Fn(&str, &str) -> bool) {
        for (key, setting) in self.0 {
            let value = setting.value.trim();
            let is_set = !is_none(value) || (is_unlimited(value) && is_among(&key, BEARING_WITH_NO_LIMIT));
            if is_set && !is_harmless(&key, &value.to_ascii_lowercase()) {
                unmodelled.add(format!("{}={value}", setting.key), of);
            }
        }
    }
}

/// The settings of one line. A value may be in quotes; a word with no `=` belongs to the value before it.
pub(super) fn settings_of(line: &str, file: &Arc<Path>, number: u64) -> Result<Vec<Setting>> {
    let (mut settings, mut rest) = (Vec::<Setting>::new(), line.trim());
    while !rest.is_empty() {
        let key_end = rest.find(|c: char| c.is_whitespace() || c == '=').unwrap_or(rest.len());
        let (key, after) = rest.split_at(key_end);
        let Some(value) = after.trim_start().strip_prefix('=').filter(|_| !key.is_empty()) else {
            let (word, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
            let Some(last) = settings.last_mut() else {
                let word: String = word.chars().take(40).collect();
                let error = Error::input(format!("`{word}` is no setting")).in_file(file).at_line(number);
                return Err(error.with_help("write it as Key=Value, or begin the line with #"));
            };
            last.value.extend([" ", word]);
            rest = after.trim_start();
            continue;
        };
        // `Key = Value` has blanks on both sides, where `Key= Other=1` has an empty value.
        let value = if after.starts_with('=') { value } else { value.trim_start() };
        let (value, after) = match value.strip_prefix('"').and_then(|quoted| quoted.split_once('"')) {
            Some(quoted) => quoted,
            None => value.split_at(value.find(char::is_whitespace).unwrap_or(value.len())),
        };
        settings.push(Setting { key: key.to_owned(), value: value.to_owned(), file: file.clone(), line: number });
        rest = after.trim_start();
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(line: &str) -> Vec<(String, String)> {
        let settings = settings_of(line, &Path::new("x").into(), 1).unwrap_or_default();
        settings.into_iter().map(|setting| (setting.key, setting.value)).collect()
    }

    #[test]
    fn values_may_be_quoted_empty_spaced_or_hold_equals_signs() {
        let expected = [("A", "x y"), ("B", ""), ("C", "30 sec"), ("D", "=a=1,b")];
        assert_eq!(
            pairs(r#"A="x y" B= C = 30 sec D==a=1,b"#),
            expected.map(|(key, value)| (key.to_owned(), value.to_owned()))
        );
    }

    proptest::proptest! {
        #[test]
        fn no_key_is_empty_whatever_the_line(line in "[aé=\" \t\u{a0}]{0,16}") {
            assert!(pairs(&line).iter().all(|(key, _)| !key.is_empty()));
        }
    }
}
