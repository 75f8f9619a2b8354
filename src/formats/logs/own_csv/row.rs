//! From the cells of a table's row to a job.

use std::sync::Arc;

use jiff::{Span, SpanRelativeTo};

use super::super::UNLIMITED;
use super::super::builder::LogBuilder;
use super::super::fields::{cell_amount, cpus_each, duration, gpus_each, memory_each, present, since_1970, task_count};
use super::super::skip::Skip;
use super::field::Field;
use super::map::{Columns, Source};
use super::unread::Unread;
use crate::table::Reader;
use crate::units::{Bytes, Time};
use crate::workload::Terms;
use crate::workload::spread::{MAX_SPREAD, Spread};
use crate::workload::trace::TraceJob;

pub(super) struct Row<'a> {
    pub(super) table: &'a Reader,
    pub(super) columns: &'a Columns,
    pub(super) strict: bool,
}

impl Row<'_> {
    pub(super) fn job(&self, log: &mut LogBuilder, unread: &mut Unread) -> Result<TraceJob, Skip> {
        let submit = present(self.instant(Field::Submit)?, "`submit_s`")?;
        let runtime = self.runtime()?;
        let tasks = self.amount(Field::Tasks)?.map(task_count).transpose()?;
        // What is given for the whole job is split among its tasks.
        let shared = |each: Field, total: Field| -> Result<Option<(f64, u32)>, Skip> {
            match self.amount(each)? {
                Some(amount) => Ok(Some((amount, 1))),
                None => Ok(self.amount(total)?.map(|amount| (amount, tasks.unwrap_or(1)))),
            }
        };
        let is_unlimited = self.text(Field::Limit).eq_ignore_ascii_case("unlimited");
        let priority = self.filled(Field::Priority).map_or(Ok(None), |source| self.table.number(source.column))?;
        let submit_order = self.or_empty(Field::SubmitOrder, self.amount(Field::SubmitOrder), unread)?;
        Ok(TraceJob {
            id: self.filled(Field::Job).map(|_| self.text(Field::Job).into()),
            submit,
            runtime,
            tasks,
            cpus: shared(Field::Cpus, Field::TotalCpus)?.map(|(cpus, tasks)| cpus_each(cpus, tasks)).transpose()?,
            memory: shared(Field::Memory, Field::TotalMemory)?
                .map(|(bytes, tasks)| memory_each(bytes.round(), tasks))
                .transpose()?,
            gpus: shared(Field::Gpus, Field::TotalGpus)?.map(|(gpus, tasks)| gpus_each(gpus, tasks)).transpose()?,
            limit: if is_unlimited {
                Some(UNLIMITED)
            } else {
                self.time(Field::Limit)?.filter(|limit| !limit.is_zero())
            },
            estimate: self.or_empty(Field::Estimate, self.time(Field::Estimate), unread)?,
            user: log.name(self.text(Field::User)),
            priority: priority.map(|priority| priority.round() as i64),
            deadline: self.time(Field::Deadline)?,
            after: self.list(Field::After).map(Arc::from).collect(),
            input: self.or_empty(Field::Input, self.input(), unread)?,
            pools: self
                .list(Field::Pools)
                .next()
                .map(|_| self.list(Field::Pools).filter_map(|pool| log.name(pool)).collect()),
            partition: log.name(self.text(Field::Partition)),
            terms: self.terms(log, unread)?.boxed(),
            recorded_wait: self.recorded_wait(submit)?,
            submit_order: submit_order.map_or(0, |order| order as u32),
            spread: self.or_empty(Field::Spread, self.spread(), unread)?.map(Box::new),
        })
    }

    /// Unless the user has said that the column is ours, or that no row may be amiss.
    fn or_empty<T: Default>(&self, field: Field, read: Result<T, Skip>, unread: &mut Unread) -> Result<T, Skip> {
        let is_mapped = || self.columns.get(field).is_some_and(|source| source.is_mapped);
        if read.is_ok() || self.strict || is_mapped() || self.table.met_ambiguity() {
            return read;
        }
        unread.excuse(field, self.table.line(), read)
    }

    fn input(&self) -> Result<Bytes, Skip> {
        self.amount(Field::Input)?.map_or(Ok(Bytes(0)), |bytes| memory_each(bytes.round(), 1))
    }

    fn terms(&self, log: &mut LogBuilder, unread: &mut Unread) -> Result<Terms, Skip> {
        let mut terms = Terms::default();
        for (field, source) in Field::terms().filter_map(|field| Some((field, self.filled(field)?))) {
            let read = terms.read_cell(field.name(), self.text(field), |name| log.name(name));
            let malformed = |fault| Skip::Malformed(format!("{}, which {fault}", self.table.describe(source.column)));
            self.or_empty(field, read.map_err(malformed), unread)?;
        }
        Ok(terms)
    }

    fn spread(&self) -> Result<Option<Spread>, Skip> {
        let Some(variation) = self.amount(Field::Spread)? else { return Ok(None) };
        if variation > MAX_SPREAD {
            return Err(Skip::Malformed(format!("`task_spread` is {variation}, which is not from 0 to {MAX_SPREAD}")));
        }
        let seed = self.filled(Field::SpreadSeed).map(|source| {
            self.text(Field::SpreadSeed).parse().map_err(|()| {
                Skip::Malformed(format!("{}, which no run wrote: leave it empty", self.table.describe(source.column)))
            })
        });
        Ok(Some(Spread { variation, seed: seed.transpose()? }))
    }

    fn runtime(&self) -> Result<Time, Skip> {
        if let Some(runtime) = self.time(Field::Runtime)? {
            return Ok(runtime);
        }
        if !self.columns.has(Field::Start) {
            return present(None, "`runtime_s`");
        }
        match self.instant(Field::Start)?.zip(self.instant(Field::End)?) {
            Some((start, end)) if end < start => Err(Skip::Malformed("it ends before it starts".to_owned())),
            Some((start, end)) => Ok(end - start),
            None => Err(Skip::NO_RUN_TIME),
        }
    }

    /// A run's own log has both columns, and its `start_s` is simulated.
    fn recorded_wait(&self, submit: Time) -> Result<Option<Time>, Skip> {
        if self.columns.has(Field::Wait) {
            return self.time(Field::Wait);
        }
        let start = match self.instant(Field::Start) {
            Err(_) if self.columns.get(Field::Start).is_some_and(|source| !source.is_mapped) => None,
            start => start?,
        };
        Ok(start.filter(|start| *start >= submit).map(|start| start - submit))
    }

    /// Whether the row has a start that comes before its submission.
    pub(super) fn starts_early(&self, submit: Time) -> bool {
        !self.columns.has(Field::Wait) && matches!(self.instant(Field::Start), Ok(Some(start)) if start < submit)
    }

    fn filled(&self, field: Field) -> Option<Source> {
        self.columns.get(field).filter(|source| !self.table.text(source.column).is_empty())
    }

    fn text(&self, field: Field) -> &str {
        self.columns.get(field).map_or("", |source| self.table.text(source.column))
    }

    /// `a;b`, or as Python and DuckDB print a list: `['a', 'b']`.
    fn list(&self, field: Field) -> impl Iterator<Item = &str> {
        let text = self.text(field);
        let (items, separators, margins): (_, &[char], &[char]) =
            match text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                Some(items) if items.contains(',') => (items, &[','], &[' ', '\'', '"']),
                Some(items) => (items, &[' '], &['\'', '"']),
                None => (text, &[';'], &[]),
            };
        items.split(separators).map(move |item| item.trim().trim_matches(margins)).filter(|item| !item.is_empty())
    }

    /// Memory is in bytes.
    fn amount(&self, field: Field) -> Result<Option<f64>, Skip> {
        let Some(Source { column, unit, .. }) = self.filled(field) else { return Ok(None) };
        let unit = unit.unwrap_or(if field.is_memory() { Bytes::MIB.0 } else { 1 });
        Ok(cell_amount(self.table, column)?.map(|amount| amount * unit as f64))
    }

    /// A number, exactly as written; or a time with units, or as a clock shows it.
    fn time(&self, field: Field) -> Result<Option<Time>, Skip> {
        let Some(Source { column, unit, .. }) = self.filled(field) else { return Ok(None) };
        let (table, text) = (self.table, self.text(field));
        let bad = || Skip::Malformed(format!("{}, which is not a time from 0 to 250 years", table.describe(column)));
        match table.decimal(column) {
            Ok(number) => {
                number.map(|number| in_units(number.trim_start_matches('+'), unit).ok_or_else(bad)).transpose()
            }
            Err(error) if table.met_ambiguity() => Err(error.into()),
            // How pandas and Slurm say that there is none.
            Err(_) if ["NaT", "Unknown", "Partition_Limit"].contains(&text) => Ok(None),
            Err(_) => {
                let on_a_clock = || duration(text).filter(|_| text.matches(':').count() == 2);
                text.parse().ok().or_else(on_a_clock).or_else(|| span(text)).map(Some).ok_or_else(bad)
            }
        }
    }

    /// A time, or a date.
    fn instant(&self, field: Field) -> Result<Option<Time>, Skip> {
        let Some(Source { column, .. }) = self.filled(field) else { return Ok(None) };
        match self.time(field) {
            Err(why) if !self.table.met_ambiguity() => match self.table.timestamp(column) {
                Err(error) if self.table.met_ambiguity() => Err(error.into()),
                date => date.ok().flatten().and_then(since_1970).map(Some).ok_or(why),
            },
            time => time,
        }
    }
}

/// `unit` is in nanoseconds, and a second if there is none.
fn in_units(number: &str, unit: Option<u64>) -> Option<Time> {
    match unit {
        None => number.parse().ok(),
        Some(unit) => {
            let nanos = match number.parse::<u64>() {
                Ok(whole) => whole.checked_mul(unit)?,
                Err(_) => (number.parse::<f64>().ok().filter(|number| *number >= 0.0)? * unit as f64).round() as u64,
            };
            Some(Time::from_nanos(nanos)).filter(|time| *time <= Time::LIMIT)
        }
    }
}

/// `2 days 01:30:00` of pandas and DuckDB, or ISO 8601's `PT1H30M`.
fn span(text: &str) -> Option<Time> {
    let length = text.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    u64::try_from(length.as_nanos()).ok().map(Time::from_nanos).filter(|time| *time <= Time::LIMIT)
}
