//! PBS and Torque accounting: `date;type;job;key=value key=value ...`, of which the end records are jobs.

use super::Measured;
use super::builder::LogBuilder;
use super::fields::{amount, binary_size, cpus_each, duration, gpus_each, instant, memory_each, present, task_count};
use super::skip::Skip;
use crate::error::Result;
use crate::table::Text;
use crate::units::{Bytes, Quantity};
use crate::workload::trace::TraceJob;

/// The type, the job and the rest of a line that is a record.
pub(super) fn record(line: &str) -> Option<[&str; 3]> {
    let mut parts = line.trim_start().splitn(4, ';');
    let [date, kind, id, rest] = [parts.next()?, parts.next()?, parts.next()?, parts.next()?];
    let is_date = date.starts_with(|c: char| c.is_ascii_digit()) && date.contains(':');
    (is_date && kind.len() == 1 && kind.as_bytes()[0].is_ascii_alphabetic()).then_some([kind, id, rest])
}

pub(super) fn read(mut text: Text, log: &mut LogBuilder) -> Result<()> {
    let mut line = String::new();
    while let Some(next) = text.next_line()? {
        next.trim().clone_into(&mut line);
        let taken = match record(&line) {
            Some(["E", id, rest]) => take(id, &Attributes::of(rest), text.is_unterminated(), log),
            Some(_) => Err(Skip::Because("not an end record")),
            None if line.is_empty() || line.starts_with([';', '#']) => continue,
            None => Err(Skip::Malformed("it is not `date;type;job;attributes`".to_owned())),
        };
        taken.or_else(|why| log.skip(text.line(), why.or_cut_off(text.is_unterminated())))?;
    }
    Ok(())
}

struct Attributes<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Attributes<'a> {
    /// Values in quotes may hold spaces.
    fn of(mut rest: &'a str) -> Self {
        let mut pairs = Vec::new();
        while let Some((before, after)) = rest.split_once('=') {
            let quoted = ['"', '\''].into_iter().find_map(|quote| after.strip_prefix(quote)?.split_once(quote));
            let (value, after) = quoted.or_else(|| after.split_once(' ')).unwrap_or((after, ""));
            pairs.push((before.rsplit(' ').next().unwrap_or(before), value));
            rest = after;
        }
        Self(pairs)
    }

    fn text(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| *value)
    }

    fn value<T>(&self, key: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Skip> {
        self.text(key).map(|text| read(text).ok_or_else(|| Skip::bad_value(key, text, "readable"))).transpose()
    }
}

fn size(text: &str) -> Option<f64> {
    binary_size(text, Bytes(1))
}

/// What a job asks for in all, and in how many chunks or nodes.
#[derive(Default)]
struct Request {
    chunks: f64,
    cpus: Option<f64>,
    gpus: Option<f64>,
    memory: Option<f64>,
}

impl Request {
    /// `2:ncpus=8:mem=4gb+1:ncpus=2`, `4:ppn=8:gpus=1` or `node1:ppn=2+node2`.
    fn parse(text: &str) -> Option<Self> {
        let mut request = Self::default();
        let mut plain_chunks = 0.0;
        for chunk in text.split('#').next()?.split('+') {
            let count = amount(chunk.split(':').next()?).unwrap_or(1.0);
            let mut has_cpus = false;
            for (key, value) in chunk.split(':').filter_map(|part| part.split_once('=')) {
                let (total, each) = match key {
                    "ncpus" | "ppn" => (&mut request.cpus, amount(value)?),
                    "ngpus" | "gpus" | "gpu" => (&mut request.gpus, amount(value)?),
                    "mem" => (&mut request.memory, size(value)?),
                    _ => continue,
                };
                *total.get_or_insert(0.0) += count * each;
                has_cpus |= matches!(key, "ncpus" | "ppn");
            }
            request.chunks += count;
            plain_chunks += if has_cpus { 0.0 } else { count };
        }
        request.cpus = request.cpus.map(|cpus| cpus + plain_chunks);
        Some(request)
    }

    fn of(job: &Attributes<'_>) -> Result<Self, Skip> {
        let lists = ["Resource_List.select", "Resource_List.nodes", "Resource_List.nodect"];
        let list = lists.into_iter().find(|key| job.text(key).is_some());
        let mut request = list.map_or(Ok(None), |key| job.value(key, Self::parse))?.unwrap_or_default();
        let first = |keys: &[&str]| keys.iter().find_map(|key| amount(job.text(key)?).filter(|count| *count > 0.0));
        request.chunks = request.chunks.max(1.0);
        if request.cpus.is_none() && list.is_none() && job.text("Resource_List.ncpus").is_none() {
            // Torque's `procs` may land on any nodes.
            request.chunks = first(&["Resource_List.procs"]).unwrap_or(1.0);
        }
        let cpus = request.cpus.or_else(|| first(&["Resource_List.ncpus", "resources_used.ncpus"]));
        let cpus = cpus.unwrap_or(request.chunks).max(request.chunks);
        let each_process = job.text("Resource_List.pmem").and_then(size).map(|each| each * cpus);
        request.cpus = Some(cpus);
        request.gpus =
            request.gpus.or_else(|| first(&["Resource_List.ngpus", "Resource_List.gpus", "Resource_List.gpu"]));
        request.memory = job.text("Resource_List.mem").and_then(size).or(request.memory).or(each_process);
        Ok(request)
    }
}

fn take(id: &str, record: &Attributes<'_>, unterminated: bool, log: &mut LogBuilder) -> Result<(), Skip> {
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
    let runtime = used.or(start.zip(end).map(|(start, end)| end - start));
    let runtime = runtime.filter(|runtime| !runtime.is_zero()).ok_or(Skip::NO_RUN_TIME)?;
    let submit = present(date("etime")?.or(date("qtime")?).or(date("ctime")?).or(start), "submission time")?;
    let request = Request::of(record)?;
    let tasks = task_count(request.chunks)?;
    let limit = record.text("Resource_List.walltime").and_then(duration).filter(|limit| !limit.is_zero());
    let mut name = |key| log.name(record.text(key)?);
    let job = TraceJob {
        id: Some(id.into()),
        submit,
        runtime,
        tasks: Some(tasks),
        cpus: request.cpus.map(|total| cpus_each(total, tasks)).transpose()?,
        memory: request.memory.map(|total| memory_each(total, tasks)).transpose()?,
        gpus: request.gpus.map(|total| gpus_each(total, tasks)).transpose()?,
        limit: limit.map(|limit| limit.max(runtime)),
        user: name("user"),
        partition: name("queue"),
        recorded_wait: start.map(|start| start - submit),
        ..TraceJob::default()
    };
    let used_size = |key| record.text(key).and_then(size).map(Bytes::from_f64);
    let measured = Measured {
        name: name("jobname"),
        outcome: name("Exit_status"),
        cpu_time: record.text("resources_used.cput").and_then(duration),
        memory: used_size("resources_used.mem"),
        virtual_memory: used_size("resources_used.vmem"),
        cpus: record.text("resources_used.ncpus").and_then(amount).or(request.cpus).map(|cpus| cpus as u32),
    };
    for slot in record.text("exec_host").unwrap_or_default().split('+') {
        log.hosts.add("", slot.split('/').next().unwrap_or(slot));
    }
    log.keep_measured(job, measured)
}
