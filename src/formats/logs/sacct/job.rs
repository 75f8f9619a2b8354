//! From the cells of an sacct row to a job whose tasks are its nodes.

use super::super::Measured;
use super::super::builder::LogBuilder;
use super::super::fields::{
    amount, binary_size, cpus_each, duration, gpus_each, instant, memory_each, present, seconds, task_count,
};
use super::super::skip::Skip;
use super::columns::{Columns, Field, is_absent};
use crate::units::{Bytes, Quantity};
use crate::workload::trace::TraceJob;

/// Old versions print the flag for "per CPU", bit 31 of a number of MiB, as part of the size.
const PER_CPU_FLAG: f64 = (1u64 << 51) as f64;

struct Row<'a> {
    columns: &'a Columns,
    cells: &'a [&'a str],
}

pub(super) fn take(columns: &Columns, cells: &[&str], log: &mut LogBuilder) -> Result<(), Skip> {
    let row = Row { columns, cells };
    let id = row.text(Field::Job);
    if id.contains('.') {
        return Err(Skip::Because("job step"));
    }
    let date = |field| row.value(field, instant, "a date");
    let span = |field| row.value(field, duration, "a length of time");
    let (start, end) = (date(Field::Start)?, date(Field::End)?);
    let runtime = span(Field::Elapsed)?.or(start.zip(end).map(|(start, end)| end - start));
    let submit = date(Field::Eligible)?.filter(|time| !time.is_zero()).or(date(Field::Submit)?);
    let runtime = runtime.filter(|runtime| !runtime.is_zero()).ok_or(Skip::Because("no elapsed time"))?;
    let submit = present(submit, "submission time")?;
    let minutes = row.value(Field::LimitMinutes, |cell| seconds(amount(cell)? * 60.0), "a number of minutes")?;
    let tasks = task_count(row.count(Field::Nodes, "node")?.unwrap_or(1.0))?;
    let cpus = row.count(Field::Cpus, "cpu")?.unwrap_or(tasks.into());
    let size = |field| binary_size(row.text(field), Bytes(1)).map(Bytes::from_f64);
    let job = TraceJob {
        id: (!id.is_empty()).then(|| id.into()),
        submit,
        runtime,
        tasks: Some(tasks),
        cpus: Some(cpus_each(cpus, tasks)?),
        memory: row.memory(tasks, cpus)?.map(|total| memory_each(total, tasks)).transpose()?,
        gpus: row.gpus(tasks).map(|total| gpus_each(total, tasks)).transpose()?,
        // Slurm lets a job run a little past its limit, where the simulator would kill it.
        limit: span(Field::Limit)?.or(minutes).filter(|limit| !limit.is_zero()).map(|limit| limit.max(runtime)),
        user: log.name(row.text(Field::User)),
        priority: row.value(Field::Priority, amount, "a number")?.map(|priority| priority as i64),
        partition: log.name(row.text(Field::Partition)),
        recorded_wait: start.map(|start| start - submit),
        ..TraceJob::default()
    };
    let measured = Measured {
        name: log.name(row.text(Field::Name)),
        // `CANCELLED by 7` is `CANCELLED`.
        outcome: log.name(row.text(Field::State).split(' ').next().unwrap_or_default()),
        cpu_time: duration(row.text(Field::CpuTime)),
        memory: size(Field::MaxRss),
        virtual_memory: size(Field::MaxVmSize),
        cpus: Some(cpus as u32),
    };
    log.hosts.add(row.text(Field::Partition), row.text(Field::NodeList));
    log.keep_measured(job, measured)
}

impl Row<'_> {
    fn text(&self, field: Field) -> &str {
        self.columns.cell(self.cells, field)
    }

    fn value<T>(&self, field: Field, read: impl Fn(&str) -> Option<T>, expected: &str) -> Result<Option<T>, Skip> {
        match self.text(field) {
            cell if is_absent(cell) => Ok(None),
            cell => read(cell).map(Some).ok_or_else(|| Skip::bad_value(&format!("{field:?}"), cell, expected)),
        }
    }

    /// The entries of `cpu=8,mem=24000M,gres/gpu=2`: as allocated, and then as requested.
    fn resources(&self) -> [impl Iterator<Item = (&str, &str)> + Clone; 2] {
        let entries = |field| self.text(field).split(',').filter_map(|entry| entry.split_once('='));
        [Field::AllocatedTres, Field::RequestedTres].map(entries)
    }

    fn resource(&self, name: &str) -> Option<&str> {
        self.resources().into_iter().flatten().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    /// A positive count from its own column, or else from TRES. sacct writes 2048 as `2K`.
    fn count(&self, field: Field, resource: &str) -> Result<Option<f64>, Skip> {
        let read = |cell: &str| amount(cell).or_else(|| binary_size(cell, Bytes(1)).map(f64::round));
        // A job may ask for a range of nodes, such as `2-4`.
        let least = |cell: &str| read(cell.split('-').next()?);
        let own = self.value(field, least, "a count")?.filter(|count| *count > 0.0);
        Ok(own.or_else(|| read(self.resource(resource)?)).filter(|count| *count > 0.0))
    }

    /// Of the whole job. `4000Mc` is for each CPU and `62.5Gn` for each node.
    fn memory(&self, nodes: u32, cpus: f64) -> Result<Option<f64>, Skip> {
        let read = |cell: &str| {
            let size = binary_size(cell.trim_end_matches(['c', 'n', '?']), Bytes::MIB)?;
            Some(match cell.as_bytes().last() {
                _ if size >= PER_CPU_FLAG => (size - PER_CPU_FLAG) * cpus,
                Some(b'c') => size * cpus,
                Some(b'n') => size * f64::from(nodes),
                _ => size,
            })
        };
        let total = match self.resource("mem").and_then(read) {
            None => self.value(Field::RequestedMemory, read, "a size")?,
            from_tres => from_tres,
        };
        Ok(total.filter(|total| *total > 0.0))
    }

    /// Of the whole job. The count of each model stands beside the total, when that is tracked at all.
    fn gpus(&self, nodes: u32) -> Option<f64> {
        let from_tres = self.resources().into_iter().find_map(|entries| {
            let sum = |wanted: fn(&str) -> bool| {
                entries
                    .clone()
                    .filter(|(key, _)| wanted(key))
                    .filter_map(|(_, count)| amount(count))
                    .reduce(|a, b| a + b)
            };
            sum(|key| key == "gres/gpu").or_else(|| sum(|key| key.starts_with("gres/gpu:")))
        });
        from_tres.or_else(|| Some(super::super::sinfo::gres_gpus(self.text(Field::Gres))? * f64::from(nodes)))
    }
}
