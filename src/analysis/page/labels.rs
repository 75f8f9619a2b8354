//! `--label`: a user's own words for axes, values, workloads, pools and metrics.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::colours::pools;
use super::dimension::Dimension;
use crate::error::{Error, Result, suggestion};
use crate::metrics::{By, METRICS};
use crate::results::{Results, RunRecord};
use crate::scenario::{Selection, label_meant};

#[derive(PartialEq, Eq, Hash)]
enum Named {
    Axis(usize),
    Value(Dimension, String),
    Metric(&'static str),
    Pool(String),
}

#[derive(Default)]
pub(super) struct Labels(IndexMap<Named, String>);

fn dimensions(results: &Results) -> impl Iterator<Item = Dimension> {
    (0..results.axes().len()).map(Dimension::Axis).chain([Dimension::Workload])
}

impl Labels {
    /// `name` is that of an axis or a metric, or else a value, a workload or a pool, after `AXIS:`, `workload:` or `pool:` if need be.
    pub(super) fn add(&mut self, results: &Results, name: &str, text: &str) -> Result<()> {
        let axis = results.axis_named(name).ok().map(Named::Axis);
        let metric = || METRICS.iter().find(|metric| metric.name == name).map(|metric| Named::Metric(metric.name));
        let pool = || {
            let own = name.strip_prefix("pool:").unwrap_or(name);
            pools(results).contains(own).then(|| Named::Pool(own.to_owned()))
        };
        let named = match axis.or_else(metric) {
            Some(named) => named,
            None => value_named(results, name)?.or_else(pool).ok_or_else(|| unknown(results, name))?,
        };
        self.0.insert(named, text.to_owned());
        Ok(())
    }

    pub(super) fn of_metric(&self, name: &'static str) -> Option<&str> {
        self.0.get(&Named::Metric(name)).map(String::as_str)
    }

    pub(super) fn of_value<'a>(&'a self, dimension: Dimension, value: &'a str) -> &'a str {
        self.0.get(&Named::Value(dimension, value.to_owned())).map_or(value, String::as_str)
    }

    /// The same selection under the new names.
    pub(super) fn of_selection(&self, results: &Results, selection: &Selection) -> Result<Selection> {
        let mut renamed = Selection::default();
        for (name, wanted) in selection.labels() {
            let axis = results.axis_named(name)?;
            let value = label_meant(wanted, &Dimension::Axis(axis).values(results));
            let text = value.and_then(|value| self.0.get(&Named::Value(Dimension::Axis(axis), value.to_owned())));
            renamed
                .add(self.0.get(&Named::Axis(axis)).map_or(name, String::as_str), text.map_or(wanted, String::as_str));
        }
        Ok(renamed)
    }

    /// The same results under the new names.
    pub(super) fn applied_to<'a>(&self, results: &'a Results) -> Result<Cow<'a, Results>> {
        if self.0.is_empty() {
            return Ok(Cow::Borrowed(results));
        }
        let mut renamed = results.clone();
        for (axis, old) in results.axes().iter().enumerate() {
            for labels in &mut renamed.outline.points {
                labels[axis] = self.of_value(Dimension::Axis(axis), &labels[axis]).to_owned();
            }
            let Some(new) = self.0.get(&Named::Axis(axis)) else { continue };
            if results.axes().contains(new) && new != old || renamed.axes()[..axis].contains(new) {
                return Err(same_name(new));
            }
            renamed.outline.axes[axis].clone_from(new);
            // The scenario says how an axis was made, and in what unit.
            for section in ["sweep", "sample"] {
                if let Some(written) = results.written(section, axis) {
                    renamed.outline.scenario[section][new] = written.clone();
                }
            }
        }
        for run in &mut renamed.records {
            self.rename_workloads(run);
            self.rename_pools(run);
        }
        if pools(&renamed).len() < pools(results).len() {
            return Err(same_name("a pool"));
        }
        match dimensions(results).find(|dimension| dimension.values(&renamed).len() < dimension.values(results).len()) {
            Some(dimension) => Err(same_name(&format!("a value of {}", dimension.name(results)))),
            None => Ok(Cow::Owned(renamed)),
        }
    }

    fn rename_pools(&self, run: &mut RunRecord) {
        let mut names =
            Vec::from_iter(run.groups.iter_mut().filter(|group| group.by == By::Pool).map(|group| &mut group.group));
        if let Some(sketch) = run.sketch.as_deref_mut() {
            names.extend(&mut sketch.pools);
            names.extend(sketch.gantt.rows.iter_mut().map(|row| &mut row.pool));
            names.extend(sketch.grids.iter_mut().map(|(_, pool)| pool));
        }
        for name in names {
            if let Some(new) = self.0.get(&Named::Pool(name.clone())) {
                name.clone_from(new);
            }
        }
    }

    fn rename_workloads(&self, run: &mut RunRecord) {
        let new = |name: &str| self.of_value(Dimension::Workload, name).to_owned();
        run.metrics.rows.iter_mut().for_each(|(name, _)| *name = new(name));
        let Some(sketch) = run.sketch.as_deref_mut() else { return };
        let percentiles = std::mem::take(&mut sketch.wait_percentiles_of);
        sketch.wait_percentiles_of = percentiles.into_iter().map(|(name, waits)| (new(&name), waits)).collect();
        let of_tasks = sketch.gantt.rows.iter_mut().flat_map(|row| &mut row.tasks).map(|task| &mut task.workload);
        for name in sketch.jobs.iter_mut().map(|job| &mut job.workload).chain(of_tasks) {
            *name = new(name);
        }
    }
}

fn same_name(what: &str) -> Error {
    Error::input(format!("--label gives two things the same name: {what}")).with_help("give each a text of its own")
}

fn unknown(results: &Results, name: &str) -> Error {
    let values = dimensions(results).flat_map(|dimension| dimension.values(results));
    let known = results.axes().iter().map(String::as_str).chain(values).chain(pools(results));
    let help = suggestion(name, known.chain(METRICS.iter().map(|metric| metric.name)));
    Error::input(format!("--label names `{name}`, which is no axis, value, workload, pool or metric")).with_help(help)
}

fn value_named(results: &Results, name: &str) -> Result<Option<Named>> {
    let mut found = Vec::new();
    for dimension in dimensions(results) {
        let within = name.strip_prefix(dimension.name(results)).and_then(|rest| rest.strip_prefix(':'));
        let value = label_meant(within.unwrap_or(name), &dimension.values(results));
        found.extend(value.map(|value| (dimension, value)));
    }
    match found[..] {
        [(dimension, value)] => Ok(Some(Named::Value(dimension, value.to_owned()))),
        [] => Ok(None),
        _ => {
            let each = found.iter().map(|(dimension, _)| format!("`{}:{name}`", dimension.name(results)));
            let error = Error::input(format!("--label names `{name}`, which could be several things"));
            Err(error.with_help(format!("write {}", Vec::from_iter(each).join(" or "))))
        }
    }
}
