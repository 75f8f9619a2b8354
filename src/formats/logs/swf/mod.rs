//! The Standard Workload Format of the Parallel Workloads Archive.

mod header;
mod row;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::header::Header;
pub(super) use self::header::is_header;
use self::row::{FIELDS, JOB, LEAST_FIELDS, Names, STATUS, SUBMIT, split};
use super::builder::LogBuilder;
use super::skip::Skip;
use crate::error::Result;
use crate::report::count;
use crate::table::Text;
use crate::workload::trace::TraceJob;

const PART: Skip = Skip::Because("partial execution");

pub(super) fn is_row(line: &str) -> bool {
    split(line, &mut [0.0; FIELDS]).is_ok_and(|count| count >= LEAST_FIELDS)
}

pub(super) fn read(mut text: Text, keeps_measured: bool, log: &mut LogBuilder) -> Result<()> {
    let mut jobs = Jobs { first: log.jobs.len(), keeps_measured, ..Jobs::default() };
    let (mut header, mut met_full_row) = (Header::default(), false);
    while let Some(line) = text.next_line()? {
        let mut fields = [-1.0; FIELDS];
        let taken = match split(line, &mut fields) {
            Ok(0) => {
                header.take(line);
                continue;
            }
            Ok(..FIELDS) if text.is_unterminated() && met_full_row => Err(Skip::CutOff),
            Ok(count @ ..LEAST_FIELDS) => Err(Skip::Malformed(format!("it has {count} fields, not {FIELDS}"))),
            Ok(count) => {
                met_full_row |= count >= FIELDS;
                jobs.take(&mut fields, log)
            }
            Err(why) => Err(why),
        };
        if let Err(why) = taken {
            log.skip(text.line(), why.or_cut_off(text.is_unterminated()))?;
        }
    }
    log.start = log.start.or(header.start);
    let machines = header.machines(|sizes| log.jobs.iter().all(|job| fits_its_partition(job, sizes)));
    if !machines.is_empty() {
        log.set_machines(machines);
    }
    Ok(())
}

fn fits_its_partition(job: &TraceJob, sizes: &[u64]) -> bool {
    let size = job.partition.as_ref().and_then(|name| sizes.get(name.parse::<usize>().ok()?.checked_sub(1)?));
    size.is_some_and(|size| u64::from(job.tasks.unwrap_or(1)) <= *size)
}

/// The jobs of one file. A job that was swapped out has a line for each part, with or without one for the whole.
#[derive(Default)]
struct Jobs {
    /// The place of the first in the log.
    first: usize,
    keeps_measured: bool,
    names: Names,
    /// Made only once a part is met, which in most logs is never.
    by_id: Option<FxHashMap<Arc<str>, Kept>>,
}

#[derive(Clone, Copy)]
struct Kept {
    place: usize,
    is_sum_of_parts: bool,
}

impl Jobs {
    #[inline]
    fn take(&mut self, fields: &mut [f64; FIELDS], log: &mut LogBuilder) -> Result<(), Skip> {
        let is_part = (2.0..=4.0).contains(&fields[STATUS]);
        if is_part || self.by_id.is_some() {
            return self.take_among_parts(fields, is_part, log);
        }
        self.keep(fields, log)
    }

    #[inline]
    fn keep(&mut self, fields: &[f64; FIELDS], log: &mut LogBuilder) -> Result<(), Skip> {
        log.keep(row::job(fields, &mut self.names)?);
        if self.keeps_measured {
            log.measured.push(row::measured(fields, &mut self.names));
        }
        Ok(())
    }

    #[cold]
    fn take_among_parts(
        &mut self,
        fields: &mut [f64; FIELDS],
        is_part: bool,
        log: &mut LogBuilder,
    ) -> Result<(), Skip> {
        let by_id = self.by_id.get_or_insert_with(|| {
            let whole = |place: usize| Some((log.jobs[place].id.clone()?, Kept { place, is_sum_of_parts: false }));
            (self.first..log.jobs.len()).filter_map(whole).collect()
        });
        let id = row::id(fields[JOB]);
        match by_id.get_mut(&id) {
            Some(kept) if is_part && !kept.is_sum_of_parts => Err(PART),
            Some(kept) if is_part => {
                // Only the first part has a submission time.
                fields[SUBMIT] = 0.0;
                log.jobs[kept.place].runtime += row::job(fields, &mut self.names)?.runtime;
                if let Some(sum) = log.measured.get_mut(kept.place) {
                    let part = row::measured(fields, &mut self.names);
                    sum.cpu_time = sum.cpu_time.zip(part.cpu_time).map(|(sum, part)| sum + part);
                    (sum.memory, sum.outcome) = (sum.memory.max(part.memory), part.outcome);
                }
                Err(PART)
            }
            Some(kept) if kept.is_sum_of_parts => {
                log.jobs[kept.place] = row::job(fields, &mut self.names)?;
                if let Some(measured) = log.measured.get_mut(kept.place) {
                    *measured = row::measured(fields, &mut self.names);
                }
                kept.is_sum_of_parts = false;
                Err(PART)
            }
            _ => {
                let kept = Kept { place: log.jobs.len(), is_sum_of_parts: is_part };
                self.keep(fields, log)?;
                self.by_id.get_or_insert_default().insert(id, kept);
                Ok(())
            }
        }
    }
}

pub(super) fn finish(raises_limits: bool, log: &mut LogBuilder) {
    if raises_limits {
        log.raise_limits();
    }
    if log.jobs.iter().any(|job| !job.after.is_empty()) {
        drop_dead_links(log);
    }
}

/// A preceding job says only that the user waited for it, whatever its fate. So a link must not make a job fail, or
/// lead out of the partition that a workload keeps.
fn drop_dead_links(log: &mut LogBuilder) {
    let mut finishers: FxHashMap<Arc<str>, Option<Arc<str>>> = FxHashMap::default();
    let mut dropped = 0;
    for job in &mut log.jobs {
        if job.after.iter().any(|id| finishers.get(id) != Some(&job.partition)) {
            job.after = Box::default();
            dropped += 1;
        }
        if let Some(id) = job.id.clone().filter(|_| job.limit.is_none_or(|limit| limit >= job.runtime)) {
            finishers.insert(id, job.partition.clone());
        }
    }
    if dropped > 0 {
        let why = "it is no earlier job of the same partition that runs to its end";
        log.notes.push(format!("the preceding job of {} is ignored: {why}", count(dropped, "job")));
    }
}
