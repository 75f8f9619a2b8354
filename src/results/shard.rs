//! One part of an experiment's runs, for a process of its own.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Shard {
    /// From 1.
    pub(crate) index: u64,
    pub(crate) count: u64,
}

impl Shard {
    /// Runs are dealt out replication by replication, so more replications move none to another shard.
    pub(crate) fn holds(self, points: usize, point: usize, replication: u64) -> bool {
        ((replication - 1) * points as u64 + point as u64) % self.count == self.index - 1
    }
}

/// As in "shards 2/8, 3/8", with only the first few of `how_many`.
pub(crate) fn named(indices: impl Iterator<Item = u64>, how_many: u64, count: u64) -> String {
    let names = Vec::from_iter(indices.take(12).map(|index| Shard { index, count }.to_string()));
    let more = how_many - names.len() as u64;
    let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
    format!("{} {}{rest}", if how_many == 1 { "shard" } else { "shards" }, names.join(", "))
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        let shard =
            numbers.filter(|(index, count)| (1..=*count).contains(index)).map(|(index, count)| Self { index, count });
        shard.ok_or_else(|| Error::input("expected I/N with I from 1 to N, such as 2/8"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
