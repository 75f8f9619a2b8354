//! Round values to mark along an axis, and their labels.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::text::{magnitude, significant};

pub(super) type Ticks = Vec<(f64, String)>;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 86_400.0;

/// The least of 1, 2 or 5 times a power of ten that is at least `least`.
pub(super) fn round_step(least: f64) -> f64 {
    let power = libm::exp10(f64::from(magnitude(least)));
    [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least * 0.999).unwrap_or(10.0 * power)
}

/// Like [`round_step`], for a number of minutes or hours.
pub(super) fn clock_step(least: f64, unit: f64) -> f64 {
    let steps: &[f64] = match unit {
        MINUTE => &[1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0],
        HOUR => &[1.0, 2.0, 3.0, 6.0, 12.0, 24.0, 48.0],
        _ => &[],
    };
    steps.iter().copied().find(|step| least > 0.5 && *step >= least).unwrap_or_else(|| round_step(least))
}

/// The size in seconds and the name of the unit that suits times up to `longest`.
pub(super) fn time_unit(longest: f64) -> (f64, &'static str) {
    let units = [(4.0 * DAY, DAY, "days"), (3.0 * HOUR, HOUR, "h"), (10.0 * MINUTE, MINUTE, "min"), (0.1, 1.0, "s")];
    units.into_iter().find(|(from, ..)| longest >= *from).map_or((1e-3, "ms"), |(_, size, name)| (size, name))
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    let (first, last) = ((low / step - 1e-6).ceil() as i64, (high / step + 1e-6).floor() as i64);
    (first..=last).take(200).map(move |multiple| multiple as f64 * step)
}

/// With as many figures as tell it from its neighbours at `step`, and a prefix that suits the `largest` label.
fn label(value: f64, step: f64, largest: f64) -> String {
    let suits = |(size, _): &(f64, &str)| (size.max(1e5)..1e15).contains(&largest) && step >= size / 100.0;
    let prefix = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(suits).filter(|_| value != 0.0);
    let (size, prefix) = prefix.unwrap_or((1.0, ""));
    significant(value / size, (magnitude(value) - magnitude(step) + 1).max(1)) + prefix
}

/// `step` and the labels are in units of the size `unit`.
pub(super) fn linear(low: f64, high: f64, step: f64, unit: f64) -> Ticks {
    let (low, high) = (low / unit, high / unit);
    multiples(low, high, step).map(|value| (value * unit, label(value, step, high.max(-low)))).collect()
}

/// At these values, if there are any and each is a round number of `unit`s.
pub(super) fn exact(values: &[f64], unit: f64) -> Option<Ticks> {
    let tick = |value: &f64| {
        let label = super::text::number(value / unit);
        (label.replace(',', "").parse() == Ok(value / unit)).then_some((*value, label))
    };
    values.iter().map(tick).collect::<Option<Ticks>>().filter(|ticks| !ticks.is_empty())
}

pub(super) fn logarithmic(low: f64, high: f64, most: f64, unit: f64) -> Ticks {
    let (from, to) = (low / unit, high / unit);
    let decades = libm::log10(to) - libm::log10(from);
    if decades < 1.0 {
        return linear(low, high, round_step((to - from) / most.min(5.0)), unit);
    }
    let choices: [&[f64]; 2] = [&[1.0, 2.0, 5.0], &[1.0, 3.0]];
    let digits = choices.into_iter().find(|digits| decades * digits.len() as f64 <= most.max(4.0)).unwrap_or(&[1.0]);
    let stride = (decades / most).ceil() as i32;
    let powers = (magnitude(from)..=magnitude(to)).filter(|power| power % stride == 0);
    let values = powers.flat_map(|power| digits.iter().map(move |digit| digit * libm::exp10(f64::from(power))));
    values.filter(|value| (from..=to).contains(value)).map(|value| (value * unit, label(value, value, value))).collect()
}

/// Landmarks of time for a log axis, each with its own unit, if enough of them are in range.
pub(super) fn logarithmic_times(low: f64, high: f64) -> Option<Ticks> {
    let units: [(f64, &str, &[f64]); 5] = [
        (1e-3, "ms", &[0.001, 0.01, 0.1, 1.0, 10.0, 100.0]),
        (1.0, "s", &[1.0, 10.0]),
        (MINUTE, "min", &[1.0, 10.0]),
        (HOUR, "h", &[1.0, 6.0]),
        (DAY, "d", &[1.0, 7.0, 30.0, 365.0]),
    ];
    let landmarks =
        units.iter().flat_map(|(size, name, counts)| counts.iter().map(move |n| (n * size, format!("{n} {name}"))));
    let ticks: Ticks = landmarks.filter(|(value, _)| (low..=high).contains(value)).collect();
    (ticks.len() >= 3 && low > 1e-7 && high < 3650.0 * DAY).then_some(ticks)
}

pub(super) fn utc(seconds: f64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?))
}

/// Ticks for unix seconds, and words for the part of the date that their labels leave out.
pub(super) fn dates(low: f64, high: f64, most: f64) -> Option<(Ticks, String)> {
    let (first, last, least) = (utc(low)?, utc(high)?, (high - low) / most);
    let labelled = |seconds: f64, pattern: &str| Some((seconds, utc(seconds)?.strftime(pattern).to_string()));
    if least > 14.0 * DAY {
        let months = [1.0, 2.0, 3.0, 6.0].into_iter().find(|months| months * 31.0 * DAY >= least);
        let months = months.unwrap_or_else(|| 12.0 * round_step(least / (366.0 * DAY)).max(1.0));
        let index = |date: &DateTime| f64::from(date.year()) * 12.0 + f64::from(date.month() - 1);
        let start = |index: f64| {
            let date = Date::new((index / 12.0).floor() as i16, index.rem_euclid(12.0) as i8 + 1, 1).ok()?;
            let seconds = Offset::UTC.to_timestamp(date.into()).ok()?.as_second() as f64;
            labelled(seconds, if months < 12.0 { "%b %Y" } else { "%Y" }).filter(|_| seconds >= low)
        };
        return Some((multiples(index(&first), index(&last), months).filter_map(start).collect(), "UTC".to_owned()));
    }
    let step = match least {
        _ if least > DAY => [2.0, 4.0, 7.0].into_iter().find(|days| days * DAY >= least).unwrap_or(14.0) * DAY,
        _ if least > HOUR => clock_step(least / HOUR, HOUR) * HOUR,
        _ if least > 30.0 => clock_step(least / MINUTE, MINUTE) * MINUTE,
        _ => clock_step(least.max(1.0), MINUTE),
    };
    let time = if step < MINUTE { "%H:%M:%S" } else { "%H:%M" };
    let tick = |seconds: f64| labelled(seconds, if seconds % DAY == 0.0 { "%-d %b" } else { time });
    let context = match step < DAY || first.year() != last.year() {
        true => first.strftime("UTC, from %-d %b %Y"),
        false => first.strftime("UTC, %Y"),
    };
    Some((multiples(low, high, step).filter_map(tick).collect(), context.to_string()))
}
