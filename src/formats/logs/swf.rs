//! The Standard Workload Format: 18 numbers a job, and -1 for what is not known.

use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::MachineGroup;
use super::builder::LogBuilder;
use super::fields::{memory_each, seconds, task_count};
use super::skip::Skip;
use crate::error::Result;
use crate::table::Text;
use crate::units::Cpus;
use crate::workload::trace::TraceJob;

const FIELDS: usize = 18;
/// A row may lack the fields after the requested time.
const LEAST_FIELDS: usize = 9;

// Places from 0; the format's own description counts from 1.
const JOB: usize = 0;
const SUBMIT: usize = 1;
const WAIT: usize = 2;
const RUN_TIME: usize = 3;
const PROCESSORS: usize = 4;
const USED_KIB: usize = 6;
const REQUESTED_PROCESSORS: usize = 7;
const REQUESTED_TIME: usize = 8;
const REQUESTED_KIB: usize = 9;
const USER: usize = 11;
const PARTITION: usize = 15;

pub(super) fn is_row(line: &str) -> bool {
    split(line, &mut [0.0; FIELDS]).is_ok_and(|count| count >= LEAST_FIELDS)
}

pub(super) fn is_header(line: &str) -> bool {
    ["MaxProcs", "MaxNodes", "MaxJobs"].iter().any(|key| header_number(line, key).is_some())
}

/// The number of `; MaxProcs: 100 (at first)`.
fn header_number(line: &str, key: &str) -> Option<u64> {
    let (name, value) = line.trim_start().strip_prefix(';')?.split_once(':')?;
    let number = value.trim_start().split(|c: char| !c.is_ascii_digit()).next()?;
    name.trim().eq_ignore_ascii_case(key).then(|| number.parse().ok())?
}

pub(super) fn read(mut text: Text, log: &mut LogBuilder) -> Result<()> {
    let (mut processors, mut nodes) = (None, None);
    let (mut names, mut met_full_row) = (Names::default(), false);
    while let Some(line) = text.next_line()? {
        let mut fields = [-1.0; FIELDS];
        let job = match split(line, &mut fields) {
            Ok(0) => {
                processors = processors.or_else(|| header_number(line, "MaxProcs"));
                nodes = nodes.or_else(|| header_number(line, "MaxNodes"));
                let start = header_number(line, "UnixStartTime").and_then(|start| i64::try_from(start).ok());
                log.start = log.start.or_else(|| Timestamp::from_second(start?).ok());
                continue;
            }
            Ok(..FIELDS) if text.is_unterminated() && met_full_row => Err(Skip::CutOff),
            Ok(count @ ..LEAST_FIELDS) => Err(Skip::Malformed(format!("it has {count} fields, not {FIELDS}"))),
            Ok(count) => {
                met_full_row |= count >= FIELDS;
                job(&fields, &mut names)
            }
            Err(why) => Err(why),
        };
        match job {
            Ok(job) => log.keep(job),
            Err(why) => log.skip(text.line(), why.or_cut_off(text.is_unterminated()))?,
        }
    }
    if let Some(processors) = processors.or(nodes).filter(|processors| *processors > 0) {
        let count = nodes.filter(|nodes| processors.is_multiple_of(*nodes)).unwrap_or(processors);
        log.set_machines(MachineGroup { count, cpus: Some(Cpus::whole(processors / count)), ..Default::default() });
    }
    Ok(())
}

/// Reads the numbers before any comment, and counts them. Whole numbers, which nearly all are, take the short way.
#[inline]
fn split(line: &str, fields: &mut [f64; FIELDS]) -> Result<usize, Skip> {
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
struct Names {
    by_number: FxHashMap<u64, Arc<str>>,
}

impl Names {
    fn of(&mut self, number: f64) -> Option<Arc<str>> {
        let name = || number.to_string().into();
        (number >= 0.0).then(|| self.by_number.entry(number as u64).or_insert_with(name).clone())
    }
}

#[inline]
fn job(fields: &[f64; FIELDS], names: &mut Names) -> Result<TraceJob, Skip> {
    let positive = |place: usize| Some(fields[place]).filter(|value| *value > 0.0);
    let time = |place: usize| {
        let bad = || Skip::bad_value(&format!("field {}", place + 1), &fields[place].to_string(), "a time in seconds");
        seconds(fields[place]).ok_or_else(bad)
    };
    positive(RUN_TIME).ok_or(Skip::NO_RUN_TIME)?;
    let size = positive(REQUESTED_PROCESSORS).or(positive(PROCESSORS)).ok_or(Skip::Because("no processors"))?;
    Ok(TraceJob {
        id: Some(itoa::Buffer::new().format(fields[JOB] as i64).into()),
        submit: time(SUBMIT)?,
        runtime: time(RUN_TIME)?,
        tasks: Some(task_count(size).or_else(|_| task_count(size.ceil()))?),
        cpus: Some(Cpus::whole(1)),
        memory: positive(REQUESTED_KIB).or(positive(USED_KIB)).map(|kib| memory_each(kib * 1024.0, 1)).transpose()?,
        limit: positive(REQUESTED_TIME).and_then(seconds),
        user: names.of(fields[USER]),
        partition: names.of(fields[PARTITION]),
        recorded_wait: seconds(fields[WAIT]),
        ..TraceJob::default()
    })
}
