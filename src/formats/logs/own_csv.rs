//! Stratosim's own trace: a table of a job's fields, with the unit in each name.

use std::sync::Arc;

use super::builder::LogBuilder;
use super::fields::{cell_amount, cpus_each, duration, gpus_each, memory_each, present, since_1970, task_count};
use super::skip::Skip;
use crate::error::{Error, Result, nearest};
use crate::table::Reader;
use crate::units::{Bytes, Time};
use crate::workload::trace::TraceJob;

pub(super) const NEEDED: &[&str] = &["submit_s", "runtime_s"];
/// Headers of tables that are meant as traces, and deserve to be told which names to use.
pub(super) const LOOK_ALIKES: &[&str] = &["submit", "runtime", "submit_time", "arrival", "duration", "job", "tasks"];
const OPTIONAL: [&str; 13] = [
    "job",
    "tasks",
    "cpus",
    "memory_mib",
    "gpus",
    "limit_s",
    "user",
    "priority",
    "deadline_s",
    "after",
    "pools",
    "partition",
    "recorded_wait_s",
];

struct Columns {
    submit: usize,
    runtime: usize,
    optional: [Option<usize>; OPTIONAL.len()],
}

pub(super) fn read(mut table: Reader, log: &mut LogBuilder) -> Result<()> {
    let columns = Columns {
        submit: table.require("submit_s")?,
        runtime: table.require("runtime_s")?,
        optional: OPTIONAL.map(|name| table.find(name)),
    };
    // A run's log has its axes in front of `replication`.
    let run_columns =
        table.find("replication").map_or(0..0, |last| if last < columns.submit { 0..last + 1 } else { last..last + 1 });
    let run_columns: Vec<usize> = run_columns.filter(|column| !columns.optional.contains(&Some(*column))).collect();
    if run_columns.is_empty() {
        log.notes.extend(misspelt(&table, &columns));
    }
    let (mut run, mut second_run): (Option<Vec<String>>, Option<Error>) = (None, None);
    log.each_row(&mut table, |row, log| {
        let job = job(row, &columns, log)?;
        let first = run.get_or_insert_with(|| run_columns.iter().map(|column| row.text(*column).to_owned()).collect());
        match run_columns.iter().zip(first).find(|(column, value)| row.text(**column) != *value) {
            Some((column, _)) => drop(second_run.get_or_insert_with(|| several_runs(row, *column))),
            None => log.keep(job),
        }
        Ok(())
    })?;
    second_run.map_or(Ok(()), Err)
}

fn several_runs(row: &Reader, column: usize) -> Error {
    row.error(format!("it holds the jobs of several runs: another starts here, where {}", row.describe(column)))
        .with_help("keep the rows of one replication and one sweep point")
}

/// Warnings for columns that are ignored although they resemble one that the table lacks.
fn misspelt(table: &Reader, columns: &Columns) -> Vec<String> {
    let absent = || OPTIONAL.into_iter().zip(columns.optional).filter(|(_, at)| at.is_none()).map(|(name, _)| name);
    let is_used =
        |column| [columns.submit, columns.runtime].contains(&column) || columns.optional.contains(&Some(column));
    let ignored = table.header().iter().enumerate().filter(|(column, _)| !is_used(*column));
    let note = |(_, name): (_, &String)| {
        Some(format!("the column `{name}` is ignored (is it `{}`?)", nearest(name, absent())?))
    };
    ignored.filter_map(note).collect()
}

fn job(row: &Reader, columns: &Columns, log: &mut LogBuilder) -> Result<TraceJob, Skip> {
    let filled = columns.optional.map(|column| column.filter(|column| !row.text(*column).is_empty()));
    let [id, tasks, cpus, memory, gpus, limit, user, priority, deadline, after, pools, partition, wait] = filled;
    let text = |column: Option<usize>| column.map_or("", |column| row.text(column));
    let amount = |column: Option<usize>| column.map_or(Ok(None), |column| cell_amount(row, column));
    let optional_time = |column: Option<usize>| column.map_or(Ok(None), |column| time(row, column));
    let list = |column| text(column).split(';').map(str::trim).filter(|item| !item.is_empty());
    Ok(TraceJob {
        id: id.map(|column| row.text(column).into()),
        submit: submission(row, columns.submit)?,
        runtime: present(time(row, columns.runtime)?, "`runtime_s`")?,
        tasks: amount(tasks)?.map(task_count).transpose()?,
        cpus: amount(cpus)?.map(|cpus| cpus_each(cpus, 1)).transpose()?,
        memory: amount(memory)?.map(|mib| memory_each((mib * Bytes::MIB.0 as f64).round(), 1)).transpose()?,
        gpus: amount(gpus)?.map(|gpus| gpus_each(gpus, 1)).transpose()?,
        limit: optional_time(limit)?.filter(|limit| !limit.is_zero()),
        user: log.name(text(user)),
        priority: priority.map_or(Ok(None), |column| row.number(column))?.map(|priority| priority.round() as i64),
        deadline: optional_time(deadline)?,
        after: list(after).map(Arc::from).collect(),
        pools: pools.map(|_| list(pools).filter_map(|pool| log.name(pool)).collect()),
        partition: log.name(text(partition)),
        recorded_wait: optional_time(wait)?,
    })
}

/// Seconds, exactly as written; or a time with units, or as a clock shows it.
fn time(row: &Reader, column: usize) -> Result<Option<Time>, Skip> {
    let bad = || Skip::Malformed(format!("{}, which is not a time from 0 to 250 years", row.describe(column)));
    match row.decimal(column) {
        Ok(number) => number.map(|number| number.trim_start_matches('+').parse().map_err(|_| bad())).transpose(),
        Err(error) if row.met_ambiguity() => Err(error.into()),
        Err(_) => {
            let text = row.text(column);
            let on_a_clock = || duration(text).filter(|_| text.matches(':').count() == 2);
            text.parse().ok().or_else(on_a_clock).map(Some).ok_or_else(bad)
        }
    }
}

fn submission(row: &Reader, column: usize) -> Result<Time, Skip> {
    match time(row, column) {
        Ok(time) => present(time, "`submit_s`"),
        Err(why) if row.met_ambiguity() => Err(why),
        Err(why) => match row.timestamp(column) {
            Err(error) if row.met_ambiguity() => Err(error.into()),
            date => date.ok().flatten().and_then(since_1970).ok_or(why),
        },
    }
}
