//! The shape of a sweep, as its results show it.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use crate::error::{Error, Result, suggestion};
use crate::results::{Results, RunKey, RunRecord};
use crate::scenario::axis_named;
use crate::stats::sorted;

/// That of an axis's labels.
pub(super) enum Unit {
    Seconds,
    Bytes,
}

fn text_with_unit(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => {
            Some(&**text).filter(|text| text.starts_with(char::is_numeric) && text.ends_with(char::is_alphabetic))
        }
        Value::Array(values) => values.iter().find_map(text_with_unit),
        // The tables of a named axis say nothing of its labels.
        Value::Object(keys) => keys.values().filter(|value| !value.is_object()).find_map(text_with_unit),
        _ => None,
    }
}

impl Results {
    pub(super) fn axis_named(&self, name: &str) -> Result<usize> {
        axis_named(self.axes(), name)
    }

    /// With `all` last.
    pub(super) fn workloads(&self) -> IndexSet<&str> {
        let own = self.records.iter().flat_map(|run| run.metrics.workloads()).filter(|name| *name != "all");
        own.chain(["all"]).collect()
    }

    /// Without `all`.
    pub(crate) fn own_workloads(&self) -> IndexSet<&str> {
        let mut workloads = self.workloads();
        workloads.pop();
        workloads
    }

    /// Those of `points` at which the mean wait of all jobs hides workloads whose waits are far apart.
    pub(crate) fn where_workloads_differ(&self, points: &[usize]) -> Vec<usize> {
        /// One is over this many times another, and by over this many seconds.
        const FAR: (f64, f64) = (2.0, 1.0);
        let workloads = self.own_workloads();
        let differ = |point: &usize| {
            let waits = workloads.iter().filter_map(|workload| self.estimate(*point, workload, "wait_mean_s"));
            match sorted(waits.map(|wait| wait.mean()))[..] {
                [least, .., most] => most > FAR.0 * least && most - least > FAR.1,
                _ => false,
            }
        };
        points.iter().copied().filter(differ).collect()
    }

    pub(super) fn check_workload(&self, name: &str) -> Result<()> {
        let known = self.workloads();
        if known.contains(name) {
            return Ok(());
        }
        Err(Error::input(format!("there is no workload `{name}`")).with_help(suggestion(name, known)))
    }

    /// Refuses a shard, whose points lack replications.
    pub(super) fn check_whole(&self) -> Result<()> {
        self.outline.shard.map_or(Ok(()), |shard| {
            Err(Error::input(format!("these results are only shard {shard}"))
                .with_help("join the shards with `stratosim merge` first"))
        })
    }

    /// The results of these points alone, which are in order and are numbered afresh.
    pub(super) fn only(&self, points: &[usize]) -> Self {
        let mut outline = self.outline.clone();
        outline.points = points.iter().map(|point| self.points()[*point].clone()).collect();
        let as_recorded = self.outline.as_recorded.as_deref().unwrap_or(&[0]).iter();
        outline.as_recorded = Some(as_recorded.filter_map(|point| points.binary_search(point).ok()).collect());
        let mut records = Vec::new();
        for (point, old) in points.iter().enumerate() {
            records
                .extend(self.at(*old).iter().map(|run| RunRecord { key: RunKey { point, ..run.key }, ..run.clone() }));
        }
        Self::new(outline, records)
    }

    /// An axis's labels, in the order of the sweep.
    pub(super) fn levels(&self, axis: usize) -> IndexSet<&str> {
        self.points().iter().map(|labels| labels[axis].as_str()).collect()
    }

    /// The axes with more than one label, but for the one that only numbers the points of a sample.
    pub(super) fn varied_axes(&self) -> Vec<usize> {
        let is_counter = |axis: usize| self.axes()[axis] == "sample";
        (0..self.axes().len()).filter(|axis| !is_counter(*axis) && self.levels(*axis).len() > 1).collect()
    }

    /// The sets of points that differ in `axis` alone. Of two with the same labels, the first stands for both.
    pub(super) fn slices(&self, axis: usize) -> Vec<Vec<usize>> {
        let mut slices: IndexMap<_, IndexMap<&str, usize>> = IndexMap::new();
        for (point, labels) in self.points().iter().enumerate() {
            slices.entry((&labels[..axis], &labels[axis + 1..])).or_default().entry(&labels[axis]).or_insert(point);
        }
        slices.into_values().map(|slice| slice.into_values().collect()).collect()
    }

    /// Each point's place on an axis, if all its labels are numbers.
    pub(super) fn numbers(&self, axis: usize) -> Option<Vec<f64>> {
        self.points().iter().map(|labels| labels[axis].parse().ok().filter(|x: &f64| x.is_finite())).collect()
    }

    /// What the scenario says of an axis under `section`, whether or not its path is quoted.
    pub(super) fn written(&self, section: &str, axis: usize) -> Option<&Value> {
        let (section, path) = (self.outline.scenario.get(section)?, &self.axes()[axis]);
        section.get(path).or_else(|| path.split('.').try_fold(section, |table, key| table.get(key)))
    }

    /// If the scenario wrote its values with one.
    pub(super) fn unit(&self, axis: usize) -> Option<Unit> {
        let text = self.written("sweep", axis).or_else(|| self.written("sample", axis)).and_then(text_with_unit)?;
        Some(if text.ends_with('B') { Unit::Bytes } else { Unit::Seconds })
    }

    /// A point in few words, by those of `axes`. A number alone would not say what it counts.
    pub(super) fn caption(&self, point: usize, axes: &[usize]) -> String {
        let word = |axis: &usize| {
            let (label, path) = (&self.points()[point][*axis], &self.axes()[*axis]);
            // A name with a space is a user's own wording, and no path.
            let tails = path.rmatch_indices('.').filter(|_| !path.contains(' ')).map(|(dot, _)| &path[dot + 1..]);
            let is_unique = |tail: &&str| self.axes().iter().filter(|other| other.ends_with(tail)).count() == 1;
            let name = tails.filter(|tail| *tail != "mean").find(is_unique).unwrap_or(path);
            let unit = self.unit(*axis).map_or("", |unit| if matches!(unit, Unit::Bytes) { " bytes" } else { " s" });
            match label.parse::<f64>() {
                Ok(value) if label.len() > 8 => format!("{name} = {}{unit}", crate::report::number(value)),
                Ok(_) => format!("{name} = {label}{unit}"),
                Err(_) if label != "true" && label != "false" => label.clone(),
                _ => format!("{name} = {label}"),
            }
        };
        Vec::from_iter(axes.iter().map(word)).join(", ")
    }
}
