//! Some points of a sweep, picked by their labels: a requirement's `where`, or the `--where` of a report.

use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::step::label_of_text;
use crate::error::{Error, Result, suggestion};

/// The labels that a point may have, by axis. An axis that is not named may have any.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "Value")]
pub(crate) struct Selection(IndexMap<String, Vec<String>>);

/// The values of a table as text, by their paths. As in a sweep, a name with dots needs no quotes.
pub(crate) fn flattened(table: Map<String, Value>) -> Vec<(String, Vec<String>)> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let entries = table.into_iter().flat_map(|(name, value)| match value {
        Value::Object(inner) => {
            flattened(inner).into_iter().map(|(rest, texts)| (format!("{name}.{rest}"), texts)).collect()
        }
        Value::Array(values) => vec![(name, values.iter().map(text).collect())],
        one => vec![(name, vec![text(&one)])],
    });
    entries.collect()
}

/// Which of an axis's labels a user means: the one that is spelt so, or else the same number, time or size.
pub(crate) fn label_meant<'a>(wanted: &str, labels: &IndexSet<&'a str>) -> Option<&'a str> {
    let is_equal = |label: &&&str| label.parse::<f64>().is_ok_and(|number| label_of_text(wanted).parse() == Ok(number));
    labels.get(wanted).or_else(|| labels.iter().find(is_equal)).copied()
}

pub(crate) fn axis_named(axes: &[String], name: &str) -> Result<usize> {
    axes.iter().position(|axis| axis == name).ok_or_else(|| {
        let help = match axes {
            [] => "there are no axes: add a [sweep] to the scenario".to_owned(),
            axes => suggestion(name, axes.iter().map(String::as_str)),
        };
        Error::input(format!("there is no axis `{name}`")).with_help(help)
    })
}

impl TryFrom<Value> for Selection {
    type Error = &'static str;

    fn try_from(written: Value) -> Result<Self, Self::Error> {
        let Value::Object(table) = written else {
            return Err(
                "expected a table of values by axis, such as { \"manager.kind\" = \"batch\" }; a bound is `at_most` or `at_least`",
            );
        };
        Ok(Self(flattened(table).into_iter().collect()))
    }
}

impl Selection {
    pub(crate) fn add(&mut self, axis: &str, label: &str) {
        self.0.entry(axis.to_owned()).or_default().push(label.to_owned());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn names(&self, axis: &str) -> bool {
        self.0.contains_key(axis)
    }

    /// Each label that it names, after its axis.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().flat_map(|(axis, labels)| labels.iter().map(move |label| (axis.as_str(), label.as_str())))
    }

    /// Whether it gives one label for each axis that it names.
    pub(super) fn is_single(&self) -> bool {
        self.0.values().all(|labels| labels.len() == 1)
    }

    /// The points that it picks. Every name in it must be that of an axis or a label, lest a slip pick too few.
    pub(crate) fn pick(&self, axes: &[String], points: &[Vec<String>]) -> Result<Vec<usize>> {
        let mut picked = Vec::from_iter(0..points.len());
        for (name, wanted) in &self.0 {
            let axis = axis_named(axes, name)?;
            let labels = IndexSet::<&str>::from_iter(points.iter().map(|labels| labels[axis].as_str()));
            let meant = |wanted: &String| {
                label_meant(wanted, &labels).ok_or_else(|| {
                    let error = Error::input(format!("the axis `{name}` has no value `{wanted}`"));
                    error.with_help(suggestion(wanted, labels.iter().copied()))
                })
            };
            let meant = wanted.iter().map(meant).collect::<Result<Vec<_>>>()?;
            picked.retain(|point| meant.contains(&points[*point][axis].as_str()));
        }
        if picked.is_empty() {
            return Err(Error::input("no point has all of these values").with_help("name fewer axes, or more values"));
        }
        Ok(picked)
    }

    /// Whether it picks the point with these labels.
    pub(super) fn includes(&self, axes: &[String], labels: &[String]) -> bool {
        self.0.iter().all(|(name, wanted)| {
            let Ok(axis) = axis_named(axes, name) else { return false };
            let own = IndexSet::from([labels[axis].as_str()]);
            wanted.iter().any(|wanted| label_meant(wanted, &own).is_some())
        })
    }

    /// Those of a point's labels on which it has nothing to say.
    pub(super) fn others<'a>(&self, axes: &[String], labels: &'a [String]) -> Vec<&'a str> {
        let open = axes.iter().zip(labels).filter(|(axis, _)| !self.0.contains_key(*axis));
        open.map(|(_, label)| label.as_str()).collect()
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.0.iter().map(|(axis, labels)| format!("{axis} = {}", labels.join(" or ")));
        f.write_str(&Vec::from_iter(each).join(", "))
    }
}
