//! The list of what a site has and a scenario cannot.

use indexmap::IndexMap;

/// The settings that the scenario has no key for, each with the things that have it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unmodelled(IndexMap<String, Vec<String>>);

impl Unmodelled {
    const LONGEST: usize = 100;
    const MOST_NAMED: usize = 3;

    /// `of` is empty for a setting of the whole site.
    pub(crate) fn add(&mut self, setting: impl Into<String>, of: &str) {
        let mut setting: String = setting.into();
        if let Some((cut, _)) = setting.char_indices().nth(Self::LONGEST) {
            setting.replace_range(cut.., "...");
        }
        self.0.entry(setting).or_default().extend(Some(of.to_owned()).filter(|of| !of.is_empty()));
    }

    /// A line for each.
    pub(crate) fn lines(&self) -> Vec<String> {
        let line = |(setting, owners): (&String, &Vec<String>)| match owners.len() {
            0 => setting.clone(),
            1..=Self::MOST_NAMED => format!("{setting} ({})", owners.join(", ")),
            all => format!("{setting} ({} and {} more)", owners[0], all - 1),
        };
        self.0.iter().map(line).collect()
    }
}
