//! The names that `import` gives, and those that its warnings quote.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

const MOST_QUOTED: usize = 3;

/// The names of one kind of table, such as the pools.
#[derive(Default)]
pub(super) struct TableNames {
    taken: FxHashSet<String>,
    /// The last number that was put after each name.
    numbers: FxHashMap<String, u64>,
}

impl TableNames {
    pub(super) fn beside<'a>(taken: impl Iterator<Item = &'a String>) -> Self {
        Self { taken: taken.cloned().collect(), ..Self::default() }
    }

    /// A name that `--set` can spell without quotes, and that no other has.
    pub(super) fn fresh(&mut self, wanted: &str) -> String {
        let plain = wanted.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let (mut name, number) = (plain.clone(), self.numbers.entry(plain.clone()).or_insert(1));
        while name == "all" || !self.taken.insert(name.clone()) {
            *number += 1;
            name = format!("{plain}-{number}");
        }
        name
    }
}

/// The first few in backticks, unless there are none.
pub(super) fn first_few<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    let (first, rest) = names.split_at(names.len().min(MOST_QUOTED));
    let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    (!first.is_empty()).then(|| format!("`{}`{more}", first.join("`, `")))
}
