//! One `PATH=VALUE` that is laid over a document.

use std::sync::Arc;

use super::node::{Node, Origin, Source, Value};
use super::path;
use crate::error::{Error, Result};

/// The newest version of scenarios and plans that this program reads.
pub(crate) const VERSION: u64 = 1;

#[derive(Clone, Debug)]
pub(crate) struct Override {
    pub(super) path: Vec<String>,
    pub(super) value: Node,
}

impl Override {
    /// A value that is not TOML is text.
    pub(crate) fn parse(assignment: &str) -> Result<Self> {
        const FLAG: &str = "--set ";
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
        Ok(Self { path, value })
    }

    pub(crate) fn first_name(&self) -> &str {
        &self.path[0]
    }

    /// The value just as it was typed, which is how labels are named.
    pub(super) fn label(&self) -> &str {
        self.value.origin.source.text[self.value.origin.span.clone()].trim().trim_matches(['"', '\''])
    }

    pub(crate) fn apply(&self, to: &mut Node) -> Result<()> {
        to.set(&self.path, self.value.clone())
    }
}

pub(super) fn check_version(given: &Node) -> Result<()> {
    match given.read(&["version"])? {
        0 => Err(given.origin.blame(Error::input("there is no version 0").with_help("write `version = 1`"))),
        version if version > VERSION => Err(given.origin.blame(Error::newer(version, VERSION))),
        _ => Ok(()),
    }
}
