//! The values of a document that name files.

use super::node::{Node, Value};

/// The keys of a scenario whose text names a file or a folder, at any depth.
pub(crate) const PATH_KEYS: [&str; 9] =
    ["trace", "file", "catalog", "prices", "fit", "availability", "interruption", "model", "folder"];

impl Node {
    /// Makes the paths under `keys` relative to the current folder, or with `absolute` to nothing.
    pub(crate) fn resolve_paths(&mut self, keys: &[&str], absolute: bool) {
        self.visit(&mut |key, node| {
            let beside_command = node
                .get("command")
                .filter(|_| key == "selector")
                .map(|command| Self::new(Value::Text(".".to_owned()), &command.origin));
            if let Some((folder, table)) = beside_command.zip(node.table_mut()) {
                table.entry("folder".to_owned()).or_insert(folder);
            }
            if let Value::Text(text) = &mut node.value
                && keys.contains(&key)
            {
                let joined = node.origin.folder().join(&*text);
                let resolved = if absolute {
                    joined.canonicalize().or_else(|_| std::path::absolute(&joined)).unwrap_or(joined)
                } else {
                    joined
                };
                *text = resolved.to_string_lossy().into_owned();
            }
        });
    }
}
