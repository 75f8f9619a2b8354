//! runs.csv, summary.csv, breakdown.csv and the joined logs.

use std::fs::File;

use super::logs;
use super::parts::Part;
use crate::error::{Error, Result};
use crate::metrics::{GroupWaits, METRICS, MetricId};
use crate::results::{Outline, Results, csv};
use crate::scenario::Log;
use crate::store::Folder;
use crate::table::{Cell, Column, Kind, TableWriter};

/// The files that [`write`] makes.
pub(super) fn names(outline: &Outline) -> Vec<String> {
    let always = ["runs.csv", "summary.csv"].into_iter().chain((!outline.by.is_empty()).then_some("breakdown.csv"));
    always.map(str::to_owned).chain(outline.logs.iter().map(|log| outline.format.file_name(log.name()))).collect()
}

pub(super) fn write(folder: &Folder, results: &Results) -> Result<()> {
    results.outline.logs.iter().try_for_each(|log| join_log(folder, results, *log))?;
    if !results.outline.by.is_empty() {
        write_breakdown(folder, results)?;
    }
    write_runs(folder, results)?;
    write_summary(folder, results)
}

/// A CSV file whose columns are the axes and then `names`.
fn by_point<'a>(
    folder: &Folder,
    file: &str,
    results: &'a Results,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<TableWriter> {
    let names = Vec::from_iter(names.into_iter().map(|name| results.outline.column_name(name)));
    csv(folder, file, results.axes().iter().chain(&names).map(String::as_str))
}

fn write_runs(folder: &Folder, results: &Results) -> Result<()> {
    let mut table = by_point(
        folder,
        "runs.csv",
        results,
        ["replication", "workload"].into_iter().chain(METRICS.iter().map(|metric| metric.name)),
    )?;
    for record in &results.records {
        for (workload, values) in &record.metrics.rows {
            let keys = results
                .outline
                .axis_cells(record.key.point)
                .chain([Cell::Integer(record.key.replication as i64), Cell::Text(workload)]);
            table.row(keys.chain(values.iter().map(|value| Cell::from(*value))))?;
        }
    }
    table.commit()
}

fn write_summary(folder: &Folder, results: &Results) -> Result<()> {
    let mut table =
        by_point(folder, "summary.csv", results, ["workload", "metric", "n", "mean", "sd", "ci_low", "ci_high"])?;
    for runs in results.records.chunk_by(|a, b| a.key.point == b.key.point) {
        let point = runs[0].key.point;
        for workload in runs[0].metrics.workloads() {
            for (index, metric) in METRICS.iter().enumerate() {
                let summary = results.summary(point, workload, MetricId(index));
                let interval = summary.and_then(|summary| summary.interval);
                let figures = [
                    summary.map(|s| s.mean),
                    summary.and_then(|s| s.sd),
                    interval.map(|i| i.low),
                    interval.map(|i| i.high),
                ];
                let keys = [
                    Cell::Text(workload),
                    Cell::Text(metric.name),
                    Cell::Integer(summary.map_or(0, |summary| summary.n as i64)),
                ];
                table.row(results.outline.axis_cells(point).chain(keys).chain(figures.map(Cell::from)))?;
            }
        }
    }
    table.commit()
}

fn write_breakdown(folder: &Folder, results: &Results) -> Result<()> {
    let mut table = by_point(
        folder,
        "breakdown.csv",
        results,
        ["replication", "by", "group", "jobs"].into_iter().chain(GroupWaits::METRICS).chain(GroupWaits::POOL_METRICS),
    )?;
    for record in &results.records {
        for group in &record.groups {
            let keys = [
                Cell::Integer(record.key.replication as i64),
                group.by.name().into(),
                Cell::Text(&group.group),
                Cell::Integer(group.jobs as i64),
            ];
            let values = group.values.into_iter().chain(GroupWaits::POOL_METRICS.map(|metric| group.of_pool(metric)));
            table.row(results.outline.axis_cells(record.key.point).chain(keys).chain(values.map(Cell::from)))?;
        }
    }
    table.commit()
}

fn join_log(folder: &Folder, results: &Results, log: Log) -> Result<()> {
    let outline = &results.outline;
    let mut columns = outline.axis_columns();
    for column in [vec![Column::new("replication", Kind::Integer)], logs::columns(log)].concat() {
        columns.push(Column::new(outline.column_name(&column.name), column.kind));
    }
    let mut table = TableWriter::new(folder.create(&outline.format.file_name(log.name()))?, outline.format, &columns)?;
    for record in &results.records {
        let part = Part::of_log(folder.path(), log, record.key);
        table.append_part(File::open(part.path()).map_err(|cause| Error::reading(part.path(), &cause))?)?;
    }
    table.commit()
}
