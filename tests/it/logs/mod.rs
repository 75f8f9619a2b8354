//! Reading and importing scheduler logs, and packing files.

mod formats;
mod import;
mod output_folder;
mod pack;
mod parquet;
mod pbs;
mod probe;
mod sacct;
mod sacct_json;
mod saved_files;
mod site;
mod site_defaults;
mod site_files;
mod site_nodes;
mod site_rules;
mod small_site;
mod swf;
mod tables;
mod window;
mod workflows;

use crate::support::{Rows, Sandbox};

/// Imports `content` into `out`, checks that every row is accounted for, and gives the jobs.
#[track_caller]
fn import(sandbox: &Sandbox, content: impl AsRef<[u8]>, flags: &str) -> Rows {
    sandbox.write("log", content).succeeds(&format!("import log --out out --overwrite {flags}"));
    let summary = sandbox.json("out/import.json");
    let skipped: u64 = summary["skipped"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(summary["rows"], summary["jobs"].as_u64().unwrap() + summary["joined_runs"].as_u64().unwrap() + skipped);
    sandbox.csv("out/jobs.csv")
}

/// The cells of these columns, a row a string.
fn cells(rows: &Rows, columns: &str) -> Vec<String> {
    rows.0.iter().map(|row| columns.split(' ').map(|name| &*row[name]).collect::<Vec<_>>().join(" ")).collect()
}
