//! One change to a document: a `PATH=VALUE` that is laid over it, or a path that is unset.

use std::sync::Arc;

use super::node::{Node, Origin, Source, Value};
use super::path;
use super::unset::{self, UNSET};
use crate::error::{Error, Result};

/// The newest version of scenarios and plans that this program reads.
pub(crate) const VERSION: u64 = 1;

const FLAG: &str = "--set ";

#[derive(Clone, Debug)]
pub(crate) struct Override {
    pub(super) path: Vec<String>,
    /// Where it unsets, the text that named the path.
    pub(super) value: Node,
    pub(super) unsets: bool,
}

impl Override {
    pub(super) fn setting(path: Vec<String>, value: Node) -> Self {
        Self { path, value, unsets: false }
    }

    /// One for each path in the value of an `unset`.
    pub(super) fn unsetting(list: &Node) -> Result<Vec<Self>> {
        Ok(unset::paths(list)?.into_iter().map(|(path, value)| Self { path, value, unsets: true }).collect())
    }

    /// The assignment that unsets `path`.
    pub(crate) fn unset_assignment(path: &str) -> String {
        format!("{UNSET}={}", toml::Value::from(path))
    }

    /// In their order. An `unset` gives one for each of its paths, unless it names a label of an axis of that name.
    pub(crate) fn parse_all(assignments: &[String], document: &Node) -> Result<Vec<Self>> {
        let axis = document.get("sweep").and_then(|sweep| sweep.get(UNSET));
        let is_label = |set: &Self| axis.is_some_and(|labels| labels.get(set.label()).is_some());
        let mut overrides = Vec::new();
        for assignment in assignments {
            match Self::parse(assignment)? {
                set if set.path == [UNSET] && !is_label(&set) && is_from_the_flag(assignment, &set.value) => {
                    overrides.extend(Self::unsetting(&as_the_flag(&set.value))?);
                }
                set if set.path == [UNSET] && !is_label(&set) => overrides.extend(Self::unsetting(&set.value)?),
                set => overrides.push(set),
            }
        }
        Ok(overrides)
    }

    /// A value that is not TOML is text.
    fn parse(assignment: &str) -> Result<Self> {
        let source = Arc::new(Source { file: None, text: format!("{FLAG}{assignment}") });
        let at = |from: usize, length: usize| Origin {
            source: source.clone(),
            span: FLAG.len() + from..FLAG.len() + from + length,
        };
        let malformed = || {
            at(0, assignment.len())
                .blame(Error::input("expected PATH=VALUE").with_help("for example `--set pool.cell.machines=100`"))
        };
        let (key, text) = assignment.split_once('=').ok_or_else(malformed)?;
        let path = path::split(key).ok_or_else(malformed)?;
        let parsed = Node::parse(&Arc::new(Source { file: None, text: format!("value = {text}") }));
        let parsed = parsed
            .ok()
            .filter(|table| table.table().is_some_and(|table| table.len() == 1))
            .and_then(|mut table| table.take("value"));
        let origin = at(key.len() + 1, text.len());
        let mut value = parsed.unwrap_or_else(|| Node::new(Value::Text(text.to_owned()), &origin));
        value.visit(&mut |_, node| (node.origin, node.key_origin) = (origin.clone(), origin.clone()));
        value.key_origin = at(0, key.len());
        if path == ["version"] {
            check_version(&value)?;
        }
        Ok(Self::setting(path, value))
    }

    /// The text that gives this one again, if it was parsed from any.
    pub(crate) fn assignment(&self) -> String {
        if self.unsets {
            Self::unset_assignment(&path::written(&self.path))
        } else {
            self.value.origin.source.text.replacen(FLAG, "", 1)
        }
    }

    pub(crate) fn first_name(&self) -> &str {
        &self.path[0]
    }

    /// The value just as it was typed, which is how labels are named.
    pub(super) fn label(&self) -> &str {
        self.value.origin.source.text[self.value.origin.span.clone()].trim().trim_matches(['"', '\''])
    }

    pub(crate) fn apply(&self, to: &mut Node) -> Result<()> {
        if self.unsets { to.unset(&self.path, &self.value) } else { to.set(&self.path, self.value.clone()) }
    }

    /// Does the unsetting among `overrides` to `document` and to those before it, and gives what is left to set.
    pub(super) fn without_unsets(overrides: Vec<Self>, document: &mut Node) -> Result<Vec<Self>> {
        let mut sets: Vec<Self> = Vec::new();
        for next in overrides {
            if !next.unsets {
                sets.push(next);
                continue;
            }
            let before = sets.len();
            sets.retain(|earlier| !earlier.path.starts_with(&next.path));
            let mut found = sets.len() < before;
            for earlier in &mut sets {
                found |= next.path.strip_prefix(&earlier.path[..]).is_some_and(|within| earlier.value.remove(within));
            }
            if found {
                document.remove_everywhere(&next.path);
            } else {
                next.apply(document)?;
            }
        }
        Ok(sets)
    }
}

fn is_from_the_flag(assignment: &str, value: &Node) -> bool {
    value.text().is_some_and(|path| assignment == Override::unset_assignment(path))
}

/// The same path, with errors that quote it as `--unset PATH`.
fn as_the_flag(value: &Node) -> Node {
    let path = value.text().unwrap_or_default();
    let text = format!("--unset {path}");
    let origin = Origin { span: text.len() - path.len()..text.len(), source: Arc::new(Source { file: None, text }) };
    Node::new(Value::Text(path.to_owned()), &origin)
}

pub(super) fn check_version(given: &Node) -> Result<()> {
    match given.read(&["version"])? {
        0 => Err(given.origin.blame(Error::input("there is no version 0").with_help("write `version = 1`"))),
        version if version > VERSION => Err(given.origin.blame(Error::newer(version, VERSION))),
        _ => Ok(()),
    }
}
