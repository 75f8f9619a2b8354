//! Parquet as other programs write it. scripts/make_parquet_fixtures.py made the files.

use std::fs;

use super::cells;
use crate::support::{Sandbox, repository};

const COLUMNS: &str = "job submit_s runtime_s limit_s cpus memory_mib user after";
const JOBS: [&str; 3] =
    ["1 0 1.5 172800 0.1 1.25 ann ", "2 0.25 3600  2   1", "3 86400 90000.001 172800 2 300 a b 1;2"];

fn fixture(writer: &str) -> Vec<u8> {
    fs::read(repository(&format!("tests/fixtures/parquet/{writer}.parquet"))).unwrap()
}

#[test]
fn dates_durations_lists_and_nulls_read_alike_from_every_writer() {
    let sandbox = Sandbox::new();
    for writer in ["pandas", "polars", "duckdb", "like-spark"] {
        sandbox.write("log", fixture(writer)).succeeds("import log --strict --out out --overwrite");
        assert_eq!(cells(&sandbox.csv("out/jobs.csv"), COLUMNS), JOBS, "{writer}");
        assert_eq!(sandbox.json("out/import.json")["start"], "2025-03-01T00:00:00Z");
    }
}

#[test]
fn a_folder_is_one_table_with_the_columns_that_its_subfolders_name() {
    let sandbox = Sandbox::new();
    sandbox.write("t/_SUCCESS", "").write("t/partition=a%2Fb/.part-0.crc", "crc");
    sandbox
        .write("t/partition=a%2Fb/part-0", fixture("like-spark"))
        .write("t/partition=c/part-0", fixture("like-spark"));
    sandbox.succeeds("import t --out out");
    assert_eq!(sandbox.csv("out/jobs.csv").texts("partition"), ["a/b", "c"].repeat(3));
    sandbox.succeeds("train t --target runtime_s --ignore after --folds 2 --model ridge");
    sandbox.write("t/partition=c/part-0", fixture("polars")).refuses("import t --out out", &["--overwrite"]);
    sandbox.write("t/partition=c/part-1", fixture("pandas")).refuses("import t", &["part-1", "columns are not those"]);
    sandbox.write("t/partition=c/part-1", "text").refuses("import t", &["part-1", "not Parquet"]);
    sandbox.write("t/_delta_log/0.json", "{}").refuses("import t", &["Delta Lake"]);
}

#[test]
fn the_index_that_pandas_stored_is_no_feature() {
    let sandbox = Sandbox::new();
    let said =
        sandbox.write("t", fixture("pandas")).succeeds("train t --target cpus --folds 2 --model ridge --out m").stderr;
    assert!(said.contains("is the index"), "{said}");
    assert!(!sandbox.read("m/model.json").contains("index"));
}

#[test]
fn a_damaged_file_is_refused_without_a_word_of_a_panic() {
    let (sandbox, whole) = (Sandbox::new(), fixture("duckdb"));
    sandbox.write("log", &whole[..whole.len() - 9]).refuses("import log", &["log", "cut off or damaged"]);
    let mut refused = 0;
    for place in (4..whole.len()).step_by(13) {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x15;
        let output = sandbox.write("log", bytes).command("import log --out out --overwrite").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 2)) && !said.contains("panicked"), "byte {place}: {said}");
        refused += usize::from(said.contains("damaged"));
    }
    assert!(refused > 10);
}

#[test]
fn a_folder_is_a_trace() {
    let sandbox = Sandbox::new();
    sandbox
        .write("t/part-0", fixture("polars"))
        .write("s.toml", "pool.p = { machines = 1, cpus = 4 }\nworkload.w.trace = 't'");
    sandbox.succeeds("run s.toml --out run");
    assert_eq!(sandbox.csv("run/runs.csv").with("workload", "all").number("end_s"), 176_400.001);
}
