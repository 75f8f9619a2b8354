//! A table of jobs: Stratosim's own trace, with the unit in each name, or any other through a map of its columns.

mod field;
mod map;
mod row;
mod unread;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::field::{FIELDS, Field};
use self::map::Columns;
pub(super) use self::map::{ColumnMap, NEEDED};
use self::row::Row;
use self::unread::Unread;
use super::builder::LogBuilder;
use crate::error::{Error, Result, nearest};
use crate::report::count;
use crate::table::Reader;
use crate::units::Time;
use crate::workload::trace::TraceJob;

/// Headers of tables that are meant as traces, and deserve to be told which names to use.
pub(super) const LOOK_ALIKES: &[&str] = &["submit", "runtime", "submit_time", "arrival", "duration", "job", "tasks"];

pub(super) fn read(mut table: Reader, map: &ColumnMap, log: &mut LogBuilder) -> Result<()> {
    let columns = map.columns(&table)?;
    table.reads_numbers_in(columns.all().filter(|(field, _)| !field.is_text()).map(|(_, source)| source.column));
    let run_columns = run_columns(&table, &columns);
    if run_columns.is_empty() && map.is_empty() {
        log.notes.extend(misspelt(&table, &columns));
    }
    let (mut run, mut second_run): (Option<Vec<String>>, Option<Error>) = (None, None);
    let (first_job, mut early_starts) = (log.jobs.len(), 0);
    let (mut unread, strict) = (Unread::default(), log.strict);
    log.each_row(&mut table, |row, log| {
        let cells = Row { table: row, columns: &columns, strict };
        let job = cells.job(log, &mut unread)?;
        early_starts += usize::from(job.recorded_wait.is_none() && cells.starts_early(job.submit));
        let first = run.get_or_insert_with(|| run_columns.iter().map(|column| row.text(*column).to_owned()).collect());
        match run_columns.iter().zip(first).find(|(column, value)| row.text(**column) != *value) {
            Some((column, _)) => drop(second_run.get_or_insert_with(|| several_runs(row, *column))),
            None => log.keep(job),
        }
        Ok(())
    })?;
    log.notes.extend(unread.note());
    if early_starts > 0 {
        log.notes.push(format!("{} started before `submit_s`, so no wait is recorded", count(early_starts, "job")));
    }
    let has_unit = columns.get(Field::Submit).is_some_and(|submit| submit.unit.is_some());
    if !has_unit && look_like_days(&log.jobs[first_job..]) {
        let doubt =
            "`submit_s` is read as seconds, but looks like a spreadsheet's days since 1900: if so, save it as dates";
        log.notes.push(doubt.to_owned());
    }
    second_run.map_or(Ok(()), Err)
}

/// Whether all were submitted between the numbers that a spreadsheet has for the years 2000 and 2050.
fn look_like_days(jobs: &[TraceJob]) -> bool {
    let days = Time::from_secs(36_526)..Time::from_secs(54_789);
    jobs.len() > 1 && jobs.iter().all(|job| days.contains(&job.submit))
}

/// A run's log has its axes in front of `replication`.
fn run_columns(table: &Reader, columns: &Columns) -> Vec<usize> {
    let Some(last) = table.find("replication") else { return Vec::new() };
    let has_axes = columns.get(Field::Submit).is_some_and(|submit| !submit.is_mapped && last < submit.column);
    let first = if has_axes { 0 } else { last };
    (first..=last).filter(|column| columns.all().all(|(_, source)| source.column != *column)).collect()
}

fn several_runs(row: &Reader, column: usize) -> Error {
    row.error(format!("it holds the jobs of several runs: another starts here, where {}", row.describe(column)))
        .with_help("keep the rows of one replication and one sweep point")
}

/// Warnings for columns that are ignored although they resemble one that the table lacks.
fn misspelt(table: &Reader, columns: &Columns) -> Vec<String> {
    let absent = || {
        let lacks = |field: &Field| field.stands_in_for().is_none() && !columns.has(*field);
        FIELDS.into_iter().map(|(field, ..)| field).filter(lacks).map(Field::name)
    };
    let is_used = |column| columns.all().any(|(_, source)| source.column == column);
    let ignored = table.header().iter().enumerate().filter(|(column, _)| !is_used(*column));
    let note = |(_, name): (_, &String)| {
        Some(format!("the column `{name}` is ignored (is it `{}`?)", nearest(name, absent())?))
    };
    ignored.filter_map(note).collect()
}

pub(super) fn finish(raises_limits: bool, log: &mut LogBuilder) {
    if raises_limits {
        log.raise_limits();
    }
    if log.jobs.iter().any(|job| !job.after.is_empty()) {
        match_whole_numbers(log);
    }
}

/// `7` of `7.0` or `7,0`.
fn whole_number(id: &str) -> Option<&str> {
    let (whole, zeros) = id.split_once(['.', ','])?;
    let is_whole = whole.parse::<u64>().is_ok() && !zeros.is_empty() && zeros.bytes().all(|digit| digit == b'0');
    is_whole.then_some(whole)
}

/// pandas writes a column of ids that has gaps as `7.0`, which is the job `7` unless a job is called just that.
fn match_whole_numbers(log: &mut LogBuilder) {
    let ids: FxHashSet<Arc<str>> = log.jobs.iter().filter_map(|job| job.id.clone()).collect();
    let written = log.jobs.iter().filter_map(|job| job.id.as_ref());
    let with_zeros: FxHashMap<String, Arc<str>> =
        written.filter_map(|id| Some((whole_number(id)?.to_owned(), id.clone()))).collect();
    for id in log.jobs.iter_mut().flat_map(|job| &mut job.after).filter(|id| !ids.contains(*id)) {
        let plain = whole_number(id).unwrap_or(id);
        *id = with_zeros.get(plain).filter(|_| !ids.contains(plain)).cloned().unwrap_or_else(|| plain.into());
    }
}
