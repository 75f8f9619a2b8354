//! The `key=value` pairs of a record.

use super::super::fields::binary_size;
use super::super::skip::Skip;
use crate::units::Bytes;

pub(super) struct Attributes<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Attributes<'a> {
    /// Values in quotes may hold spaces.
    pub(super) fn of(mut rest: &'a str) -> Self {
        let mut pairs = Vec::new();
        while let Some((before, after)) = rest.split_once('=') {
            let quoted = ['"', '\''].into_iter().find_map(|quote| after.strip_prefix(quote)?.split_once(quote));
            let (value, after) = quoted.or_else(|| after.split_once(' ')).unwrap_or((after, ""));
            pairs.push((before.rsplit(' ').next().unwrap_or(before), value));
            rest = after;
        }
        Self(pairs)
    }

    pub(super) fn text(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| *value)
    }

    pub(super) fn value<T>(&self, key: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Skip> {
        self.text(key).map(|text| read(text).ok_or_else(|| Skip::bad_value(key, text, "readable"))).transpose()
    }
}

pub(super) fn size(text: &str) -> Option<f64> {
    binary_size(text, Bytes(1))
}
