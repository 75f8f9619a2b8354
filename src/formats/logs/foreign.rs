//! Files that are taken for job logs by mistake, each with the way to get the right one.

use super::sacct::export_again;
use crate::error::Error;
use crate::table::folded;

const PBS_LOGS: &str = "name the server's accounting logs, the files in $PBS_HOME/server_priv/accounting";

/// What a text is, if it is one of these.
pub(super) fn named(start: &str) -> Option<Error> {
    let start = start.trim_start();
    let first_line = start.lines().next()?;
    let names: Vec<String> = first_line.split(['|', ',', ';', '\t', ' ']).map(folded).collect();
    let has_column = |name: &str| names.iter().any(|own| own == name);
    let is_json = start.starts_with(['{', '[']);
    let has_key = |key: &str| is_json && start.contains(&format!("\"{key}\""));
    let first_lines = || start.lines().take(10);
    let (what, fix) = if has_key("job_state") && has_key("pbs_version") || start.starts_with("Job Id: ") {
        ("the output of `qstat -f`", PBS_LOGS.to_owned())
    } else if first_lines().any(|line| line.to_ascii_lowercase().starts_with("job id ") && line.contains("Time Use")) {
        ("the output of `qstat`", PBS_LOGS.to_owned())
    } else if has_key("job_state") || has_column("nodelistreason") {
        ("the output of `squeue`, which lists only the jobs that have not ended", export_again())
    } else if start.starts_with("JobId=") {
        ("the output of `scontrol show job`, or Slurm's log of completed jobs", export_again())
    } else if first_lines().any(|line| line == "jobs:" || line == "meta:") {
        ("YAML, such as `sacct --yaml` writes", export_again())
    } else if has_column("nodelist") && !has_column("submit") && ["avail", "memory"].into_iter().any(has_column) {
        ("sinfo's list of nodes", format!("give it as --nodes. For the jobs, {}", export_again()))
    } else if start.starts_with("SPOTPRICEHISTORY") || has_key("SpotPriceHistory") {
        ("a spot price history", "give it to `stratosim forecast`, or as a market's `prices`".to_owned())
    } else if start.starts_with("\"JOB_") {
        let export = "bjobs -a -u all -o \"jobid user queue submit_time start_time run_time slots delimiter=','\"";
        ("a log of LSF", format!("make a table of its jobs, and name the columns with --map:\n  {export} > jobs.csv"))
    } else if first_line.starts_with("# Version:") && start.contains("DO NOT MODIFY THIS FILE MANUALLY") {
        ("Grid Engine's accounting file", "make a table of its jobs, and name the columns with --map".to_owned())
    } else if start.starts_with('[') && start[1..].trim_start().starts_with('{') || is_json_lines(start) {
        let fix =
            "make a table of it, as pandas.read_json(FILE).to_csv(NEW_FILE) does, and name the columns with --map";
        ("a list of JSON records", fix.to_owned())
    } else {
        return None;
    };
    Some(Error::input(format!("it is {what}, and not a job log that Stratosim reads")).with_help(fix))
}

fn is_json_lines(start: &str) -> bool {
    start.lines().take(2).filter(|line| line.starts_with('{') && line.ends_with('}')).count() == 2
}
