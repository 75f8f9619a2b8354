//! Prices by the whole UTC day.

/// In seconds.
pub(crate) const DAY: i64 = 86_400;
/// A longer time without a row is more likely a hole in the export, or a type that is not sold, than a steady price.
pub(crate) const LONGEST_SILENCE_DAYS: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Candle {
    /// The midnight at which the day starts.
    pub(crate) start: i64,
    /// The price carried in from the day before.
    pub(crate) open: f64,
    pub(crate) high: f64,
    pub(crate) low: f64,
    pub(crate) close: f64,
    /// How many of the history's rows fall in the day.
    pub(crate) volume: usize,
}

/// A candle for each whole day from the first of `steps`, which are (time, price) in order, until the time `end`.
pub(crate) fn candles(steps: &[(i64, f64)], end: i64) -> Vec<Candle> {
    let Some(&(first, first_price)) = steps.first() else { return Vec::new() };
    let before = |time: i64| steps.partition_point(|step| step.0 < time);
    let candle = |day: i64| {
        let (from, to) = (before(day * DAY), before((day + 1) * DAY));
        let open = from.checked_sub(1).map_or(first_price, |carried| steps[carried].1);
        let prices = || steps[from..to].iter().map(|step| step.1);
        let (high, low, close) = (prices().fold(open, f64::max), prices().fold(open, f64::min), prices().next_back());
        Candle { start: day * DAY, open, high, low, close: close.unwrap_or(open), volume: to - from }
    };
    ((first + DAY - 1).div_euclid(DAY)..end.div_euclid(DAY)).map(candle).collect()
}
