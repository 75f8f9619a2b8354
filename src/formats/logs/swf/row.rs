//! One line of SWF: 18 numbers, and -1 for what is not known.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::super::Measured;
use super::super::fields::{memory_each, seconds, task_count};
use super::super::skip::Skip;
use crate::units::{Bytes, Cpus, Quantity};
use crate::workload::trace::TraceJob;

pub(super) const FIELDS: usize = 18;
/// A row may lack the fields after the requested time.
pub(super) const LEAST_FIELDS: usize = 9;

// Places from 0; the format's own description counts from 1.
pub(super) const JOB: usize = 0;
pub(super) const SUBMIT: usize = 1;
const WAIT: usize = 2;
const RUN_TIME: usize = 3;
const PROCESSORS: usize = 4;
const CPU_TIME: usize = 5;
const USED_KIB: usize = 6;
const REQUESTED_PROCESSORS: usize = 7;
const REQUESTED_TIME: usize = 8;
const REQUESTED_KIB: usize = 9;
pub(super) const STATUS: usize = 10;
const USER: usize = 11;
const QUEUE: usize = 14;
const PARTITION: usize = 15;
const PRECEDING_JOB: usize = 16;

/// Reads the numbers before any comment, and counts them. Whole numbers, which nearly all are, take the short way.
#[inline]
pub(super) fn split(line: &str, fields: &mut [f64; FIELDS]) -> Result<usize, Skip> {
    let bytes = line.as_bytes();
    let (mut at, mut count) = (0, 0);
    loop {
        while at < bytes.len() && bytes[at] <= b' ' {
            at += 1;
        }
        if at == bytes.len() || bytes[at] == b';' || count == FIELDS {
            return Ok(count);
        }
        let (start, negative) = (at, bytes[at] == b'-');
        at += usize::from(negative);
        let (first_digit, mut whole) = (at, 0i64);
        while at < bytes.len() && bytes[at].is_ascii_digit() {
            whole = whole.wrapping_mul(10).wrapping_add(i64::from(bytes[at] - b'0'));
            at += 1;
        }
        fields[count] = if (1..=15).contains(&(at - first_digit)) && bytes.get(at).is_none_or(|byte| *byte <= b' ') {
            (if negative { -whole } else { whole }) as f64
        } else {
            at += bytes[at..].iter().take_while(|byte| **byte > b' ' && **byte != b';').count();
            other_number(&line[start..at], count)?
        };
        count += 1;
    }
}

#[cold]
fn other_number(word: &str, place: usize) -> Result<f64, Skip> {
    match word.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        // Some converters leave names where the format wants numbers for users, groups and queues.
        _ if place >= USER => Ok(-1.0),
        _ => Err(Skip::bad_value(&format!("field {}", place + 1), word, "a number")),
    }
}

#[derive(Default)]
pub(super) struct Names {
    by_number: FxHashMap<u64, Arc<str>>,
}

impl Names {
    fn of(&mut self, number: f64) -> Option<Arc<str>> {
        let name = || number.to_string().into();
        (number >= 0.0).then(|| self.by_number.entry(number as u64).or_insert_with(name).clone())
    }
}

#[inline]
pub(super) fn job(fields: &[f64; FIELDS], names: &mut Names) -> Result<TraceJob, Skip> {
    let positive = |place: usize| Some(fields[place]).filter(|value| *value > 0.0);
    let time = |place: usize| {
        let bad = || Skip::bad_value(&format!("field {}", place + 1), &fields[place].to_string(), "a time in seconds");
        seconds(fields[place]).ok_or_else(bad)
    };
    positive(RUN_TIME).ok_or(Skip::NO_RUN_TIME)?;
    let size = positive(REQUESTED_PROCESSORS).or(positive(PROCESSORS)).ok_or(Skip::Because("no processors"))?;
    Ok(TraceJob {
        id: Some(id(fields[JOB])),
        submit: time(SUBMIT)?,
        runtime: time(RUN_TIME)?,
        tasks: Some(task_count(size).or_else(|_| task_count(size.ceil()))?),
        cpus: Some(Cpus::whole(1)),
        memory: positive(REQUESTED_KIB).or(positive(USED_KIB)).map(|kib| memory_each(kib * 1024.0, 1)).transpose()?,
        limit: positive(REQUESTED_TIME).and_then(seconds),
        user: names.of(fields[USER]),
        after: positive(PRECEDING_JOB).map(id).into_iter().collect(),
        partition: names.of(fields[PARTITION]).or_else(|| names.of(fields[QUEUE])),
        recorded_wait: seconds(fields[WAIT]),
        ..TraceJob::default()
    })
}

pub(super) fn id(number: f64) -> Arc<str> {
    itoa::Buffer::new().format(number as i64).into()
}

/// The format gives CPU time and memory as means over the processors.
pub(super) fn measured(fields: &[f64; FIELDS], names: &mut Names) -> Measured {
    let processors = Some(fields[PROCESSORS]).filter(|count| *count > 0.0);
    let in_all = |place: usize| Some(fields[place] * processors?).filter(|total| *total >= 0.0);
    Measured {
        outcome: names.of(fields[STATUS]),
        cpu_time: in_all(CPU_TIME).and_then(seconds),
        memory: in_all(USED_KIB).map(|kib| Bytes::from_f64(kib * 1024.0)),
        cpus: processors.map(|count| count as u32),
        queue: names.of(fields[QUEUE]),
        ..Measured::default()
    }
}
