//! PBS and Torque accounting: `date;type;job;key=value key=value ...`. Each record of a run that ended is a job.

mod attributes;
mod size;

use rustc_hash::FxHashMap;

use self::attributes::{Attributes, size};
use self::size::Size;
use super::builder::LogBuilder;
use super::fields::{amount, cpus_each, duration, gpus_each, instant, memory_each, present, task_count};
use super::skip::Skip;
use super::{Measured, UNLIMITED};
use crate::error::Result;
use crate::report::count;
use crate::table::Text;
use crate::units::{Bytes, Cpus, Quantity, Time};
use crate::workload::trace::TraceJob;

const NO_END: Skip = Skip::Because("not an end record");

/// The type, the job and the rest of a line that is a record.
pub(super) fn record(line: &str) -> Option<[&str; 3]> {
    let mut parts = line.trim_start().splitn(4, ';');
    let [date, kind, id, rest] = [parts.next()?, parts.next()?, parts.next()?, parts.next()?];
    let is_date = date.starts_with(|c: char| c.is_ascii_digit()) && date.contains(':');
    (is_date && kind.len() == 1 && kind.as_bytes()[0].is_ascii_alphabetic()).then_some([kind, id, rest])
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Pending,
    Running,
    Over,
}

/// What the records so far say; a job's may be spread over several files.
#[derive(Default)]
pub(super) struct Records {
    states: FxHashMap<String, State>,
    /// When each run ended after which its job was queued again.
    requeued: FxHashMap<String, Vec<Time>>,
    most_on_a_host: f64,
}

impl Records {
    pub(super) fn read(&mut self, mut text: Text, log: &mut LogBuilder) -> Result<()> {
        let mut line = String::new();
        while let Some(next) = text.next_line()? {
            next.trim().clone_into(&mut line);
            let taken = match record(&line) {
                Some([kind, id, rest]) => {
                    self.follow(kind, id);
                    match kind {
                        "E" | "R" => self.take(kind == "R", id, &Attributes::of(rest), text.is_unterminated(), log),
                        _ => Err(NO_END),
                    }
                }
                None if line.is_empty() || line.starts_with([';', '#']) => continue,
                None => Err(Skip::Malformed("it is not `date;type;job;attributes`".to_owned())),
            };
            taken.or_else(|why| log.skip(text.line(), why.or_cut_off(text.is_unterminated())))?;
        }
        Ok(())
    }

    /// The most CPUs that one job had on one host.
    pub(super) fn largest_node(&self) -> Cpus {
        Cpus::from_f64(self.most_on_a_host)
    }

    pub(super) fn finish(&self, log: &mut LogBuilder) {
        let jobs = |wanted| self.states.values().filter(|state| **state == wanted).count();
        let (running, pending) = (jobs(State::Running), jobs(State::Pending));
        (log.still_running, log.still_pending) = (running as u64, pending as u64);
        if running + pending > 0 {
            let running = count(running, "job");
            log.notes.push(format!("{running} still running and {pending} still pending at the log's end, left out"));
        }
        let exclusive = log.measured.iter().filter(|measured| measured.is_exclusive).count();
        if exclusive > 0 {
            let exclusive = count(exclusive, "job");
            log.notes.push(format!("{exclusive} had whole nodes, so each task takes the CPUs of the largest node"));
        }
    }

    fn follow(&mut self, kind: &str, id: &str) {
        let state = match kind {
            _ if id.contains("[]") => return,
            "Q" | "R" => State::Pending,
            "S" => State::Running,
            // Ended, deleted, aborted, or moved to another server.
            "E" | "D" | "A" | "M" => State::Over,
            _ => return,
        };
        // The files may be named in any order.
        let known = self.states.entry(id.to_owned()).or_insert(state);
        if *known != State::Over {
            *known = state;
        }
    }

    fn take(
        &mut self,
        is_rerun: bool,
        id: &str,
        record: &Attributes<'_>,
        unterminated: bool,
        log: &mut LogBuilder,
    ) -> Result<(), Skip> {
        if id.contains("[]") {
            // Its members have end records of their own.
            return Err(Skip::Because("array parent"));
        }
        let date = |key| record.value(key, instant).map(|time| time.filter(|time| !time.is_zero()));
        let (start, end) = (date("start")?, date("end")?);
        let used = record.value("resources_used.walltime", duration)?;
        if unterminated && end.is_none() && used.is_none() {
            return Err(Skip::CutOff);
        }
        if is_rerun && end.is_none() && used.is_none() {
            // Torque's says only that it happened.
            return Err(NO_END);
        }
        let earlier_ends = self.requeued.get(id).into_iter().flatten().copied();
        let queued_again = earlier_ends.filter(|earlier| start.is_some_and(|start| *earlier <= start)).max();
        let runtime = match (used, start.zip(end).map(|(start, end)| end - start)) {
            // A run that went on from a checkpoint counts the time of those before it.
            (Some(used), Some(held)) if queued_again.is_some() => Some(used.min(held)),
            (used, held) => used.or(held),
        };
        let runtime = runtime.filter(|runtime| !runtime.is_zero()).ok_or(Skip::NO_RUN_TIME)?;
        let submit = present(date("etime")?.or(date("qtime")?).or(date("ctime")?).or(start), "submission time")?;
        let submit = submit.max(queued_again.unwrap_or_default());
        let own = Size::of(record)?;
        let tasks = task_count(own.chunks)?;
        let limit = record.text("Resource_List.walltime").and_then(duration).filter(|limit| !limit.is_zero());
        let mut name = |key| log.name(record.text(key)?);
        let job = TraceJob {
            id: Some(id.into()),
            submit,
            runtime,
            tasks: Some(tasks),
            cpus: own.cpus.map(|total| cpus_each(total, tasks)).transpose()?,
            memory: own.memory.map(|total| memory_each(total, tasks)).transpose()?,
            gpus: own.gpus.map(|total| gpus_each(total, tasks)).transpose()?,
            limit: Some(limit.unwrap_or(UNLIMITED).max(runtime)),
            user: name("user"),
            partition: name("queue"),
            recorded_wait: start.map(|start| start - submit),
            ..TraceJob::default()
        };
        let used_size = |key| record.text(key).and_then(size).map(Bytes::from_f64);
        let measured = Measured {
            name: name("jobname"),
            outcome: if is_rerun { log.name("REQUEUED") } else { name("Exit_status") },
            cpu_time: record.text("resources_used.cput").and_then(duration),
            memory: used_size("resources_used.mem"),
            virtual_memory: used_size("resources_used.vmem"),
            cpus: record.text("resources_used.ncpus").and_then(amount).or(own.cpus).map(|cpus| cpus as u32),
            is_exclusive: own.is_exclusive,
            ..Measured::default()
        };
        for slot in record.text("exec_host").unwrap_or_default().split('+') {
            log.hosts.add("", slot.split('/').next().unwrap_or(slot));
        }
        log.keep_measured(job, measured)?;
        self.most_on_a_host = self.most_on_a_host.max(own.most_on_a_host);
        if is_rerun {
            self.requeued.entry(id.to_owned()).or_default().extend(end.or(start.map(|start| start + runtime)));
        }
        Ok(())
    }
}
