//! What an axis means, and the scale that it takes on once the data is known.

use super::text::{number, percent};
use super::ticks::{self, Ticks};
use crate::stats::{median, sorted};

const MOST_MARKED: usize = 8;

#[derive(Clone, Debug, PartialEq)]
enum Kind {
    Number,
    Share,
    Duration,
    Date,
    Category(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Spacing {
    Linear,
    LogIfNeeded,
    Log,
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    title: String,
    unit: String,
    kind: Kind,
    spacing: Spacing,
    included: Vec<f64>,
    /// In order. If there are any, a linear scale has its ticks there.
    marked: Vec<f64>,
}

impl Axis {
    fn new(title: impl Into<String>, kind: Kind) -> Self {
        Self {
            title: title.into(),
            unit: String::new(),
            kind,
            spacing: Spacing::Linear,
            included: Vec::new(),
            marked: Vec::new(),
        }
    }

    pub(crate) fn linear(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Number)
    }

    /// Zeros get a tick of their own below the rest. Negative values make the axis linear.
    pub(crate) fn log(title: impl Into<String>) -> Self {
        Self { spacing: Spacing::Log, ..Self::linear(title) }
    }

    /// Values are fractions, shown as percentages.
    pub(crate) fn share(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Share)
    }

    /// Values are seconds, shown in the unit that suits them.
    pub(crate) fn duration(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Duration)
    }

    /// Values are unix seconds, shown in UTC.
    pub(crate) fn date(title: impl Into<String>) -> Self {
        Self::new(title, Kind::Date)
    }

    /// Values are positions in `labels`, from 0. They run from the left, or from the top.
    pub(crate) fn category(title: impl Into<String>, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(title, Kind::Category(labels.into_iter().map(Into::into).collect()))
    }

    /// Shown in brackets after the title.
    pub(crate) fn unit(self, unit: impl Into<String>) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// Logarithmic if a linear scale would crush most of the values into a corner.
    pub(crate) fn log_if_needed(self) -> Self {
        Self { spacing: Spacing::LogIfNeeded, ..self }
    }

    /// Stretches the axis to reach `value`. A logarithmic one does not stretch to zero.
    pub(crate) fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    /// Has its ticks at these values if they are few and evenly spaced, as those of a sweep often are.
    pub(crate) fn ticked_at(self, values: Vec<f64>) -> Self {
        let mut marked = sorted(values);
        marked.dedup();
        let gaps = range(marked.windows(2).map(|pair| pair[1] - pair[0]));
        let suits = marked.len() <= MOST_MARKED && gaps.is_some_and(|(least, most)| most < least * 1.001);
        Self { marked: if suits { marked } else { Vec::new() }, ..self }
    }

    pub(super) fn categories(&self) -> Option<&[String]> {
        match &self.kind {
            Kind::Category(labels) => Some(labels),
            _ => None,
        }
    }

    /// One value in words.
    pub(super) fn describe(&self, value: f64) -> String {
        match &self.kind {
            Kind::Number => format!("{} {}", number(value), self.unit).trim_end().to_owned(),
            Kind::Share => percent(value),
            Kind::Duration => format!("{} s", number(value)),
            Kind::Date => ticks::utc(value).map(|date| date.strftime("%F %R").to_string()).unwrap_or_default(),
            Kind::Category(labels) => labels.get(value.round() as usize).cloned().unwrap_or_default(),
        }
    }

    fn titled(&self, unit: &str, log: bool) -> String {
        let notes: Vec<&str> =
            [unit, if log { "log scale" } else { "" }].into_iter().filter(|n| !n.is_empty()).collect();
        if notes.is_empty() { self.title.clone() } else { format!("{} ({})", self.title, notes.join(", ")) }
    }

    /// The scale that holds `extent`, with about `most` ticks at most.
    pub(super) fn fit(&self, extent: &Extent, most: f64) -> Scale {
        if let Some(labels) = self.categories() {
            let ticks = labels.iter().enumerate().map(|(index, label)| (index as f64, label.clone())).collect();
            return Scale {
                low: -0.5,
                high: labels.len().max(1) as f64 - 0.5,
                log: false,
                ticks,
                title: self.title.clone(),
            };
        }
        if self.is_log(extent) { self.fit_log(extent, most) } else { self.fit_linear(extent, most) }
    }

    fn is_log(&self, extent: &Extent) -> bool {
        let positive = || extent.values.iter().copied().filter(|value| *value > 0.0);
        let Some((low, high)) = range(positive()).filter(|_| extent.values.iter().all(|value| *value >= 0.0)) else {
            return false;
        };
        match self.spacing {
            Spacing::Linear => false,
            Spacing::Log => true,
            Spacing::LogIfNeeded => {
                !extent.measures_length && high >= 50.0 * low && median(positive()).is_some_and(|m| m < high / 5.0)
            }
        }
    }

    fn fit_log(&self, extent: &Extent, most: f64) -> Scale {
        let highs = extent.values.iter().chain(&self.included).copied().filter(|value| *value > 0.0);
        let (low, high) = range(highs).unwrap_or((1.0, 10.0));
        // An interval that all but reaches zero would otherwise take over the axis.
        let ends = extent.ends.iter().copied().filter(|end| *end > low / 10.0);
        let (low, high) = range(ends.chain([low, high])).unwrap_or((low, high));
        let (low, high) = (libm::log10(low.max(1e-280)), libm::log10(high.max(1e-280)));
        let padding = ((high - low) * 0.04).clamp(0.05, 1.0);
        let (mut low, high) = (low - padding, high + padding);
        let (from, to) = (libm::exp10(low), libm::exp10(high));
        let (mut ticks, unit) = match self.kind {
            Kind::Duration => ticks::logarithmic_times(from, to)
                .map_or_else(|| (ticks::logarithmic(from, to, most, 1.0), "s"), |ticks| (ticks, "")),
            Kind::Share => (ticks::logarithmic(from, to, most, 0.01), "%"),
            _ => (ticks::logarithmic(from, to, most, 1.0), self.unit.as_str()),
        };
        if extent.values.contains(&0.0) {
            low -= (high - low) * 0.1;
            ticks.insert(0, (0.0, "0".to_owned()));
        }
        Scale { low, high, log: true, ticks, title: self.titled(unit, true) }
    }

    fn fit_linear(&self, extent: &Extent, most: f64) -> Scale {
        let all = || extent.values.iter().chain(&extent.ends).chain(&self.included).copied();
        let (least, greatest) = range(all()).unwrap_or((0.0, 1.0));
        let size = greatest.max(-least);
        let (mut low, mut high) = match greatest - least {
            _ if size < 1e-280 => (0.0, 1.0),
            spread if spread > size * 1e-11 => (least, greatest),
            _ if self.kind == Kind::Date && ticks::utc(size).is_some() => (least - 43_200.0, greatest + 43_200.0),
            _ => (least - size * 0.1, greatest + size * 0.1),
        };
        let (unit_size, unit) = match self.kind {
            Kind::Duration if size > 0.0 => ticks::time_unit(size),
            Kind::Duration => (1.0, "s"),
            Kind::Share => (0.01, "%"),
            _ => (1.0, self.unit.as_str()),
        };
        let mut step = ticks::clock_step((high - low) / unit_size / most, unit_size);
        if self.kind == Kind::Number && extent.values.iter().all(|value| value.fract() == 0.0) && high - low >= 1.0 {
            step = step.max(1.0);
        }
        let padding = if extent.padded { (high - low) * 0.04 } else { 0.0 };
        // Zero, the whole of a share and whatever was asked for are natural ends.
        let is_end = |value: f64| {
            let whole = self.kind == Kind::Share && value == 1.0;
            (value == 0.0 && extent.measures_length) || whole || self.included.contains(&value)
        };
        low -= if is_end(low) { 0.0 } else { padding };
        high += if is_end(high) { 0.0 } else { padding };
        let dates = if self.kind == Kind::Date { ticks::dates(low, high, most) } else { None };
        let marked = ticks::exact(&self.marked, unit_size).filter(|ticks| ticks.len() as f64 <= most + 1.0);
        let plain = || marked.unwrap_or_else(|| ticks::linear(low, high, step, unit_size));
        let (ticks, unit) = dates.unwrap_or_else(|| (plain(), unit.to_owned()));
        Scale { low, high, log: false, ticks, title: self.titled(&unit, false) }
    }
}

/// Nothing larger is drawn, which keeps all the arithmetic of scales finite.
pub(super) fn drawable(value: f64) -> bool {
    value.abs() < 1e290
}

pub(super) fn range(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let each = values.into_iter().filter(|value| drawable(*value)).map(|value| (value, value));
    each.reduce(|(low, high), (value, _)| (low.min(value), high.max(value)))
}

/// What the series of a chart need of one axis.
#[derive(Default)]
pub(super) struct Extent {
    pub(super) values: Vec<f64>,
    /// The ends of intervals and bars: they need room, but have no say in the choice of scale.
    pub(super) ends: Vec<f64>,
    /// Whether marks at the ends need room around them.
    pub(super) padded: bool,
    /// Whether lengths carry meaning, as those of bars do.
    pub(super) measures_length: bool,
}

pub(super) struct Scale {
    low: f64,
    high: f64,
    log: bool,
    pub(super) ticks: Ticks,
    pub(super) title: String,
}

impl Scale {
    /// How far along the axis `value` lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let value = if self.log { libm::log10(value.max(0.0)) } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }
}
