//! What is asked of a forecast.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::forecast::ArimaOrder;
use crate::units::Time;

pub(crate) const BACKTEST_DAYS: RangeInclusive<u64> = 0..=3650;
pub(crate) const HORIZON_DAYS: RangeInclusive<u64> = 1..=30;
pub(crate) const WINDOW_DAYS: RangeInclusive<u64> = 8..=3650;

pub(crate) fn whole_days(text: &str, allowed: RangeInclusive<u64>) -> Result<usize, String> {
    let nanos = text.parse::<Time>().ok().map(Time::nanos).filter(|nanos| nanos % Time::DAY.nanos() == 0);
    let days = nanos.map(|nanos| nanos / Time::DAY.nanos()).filter(|days| allowed.contains(days));
    let (least, most) = allowed.into_inner();
    days.map(|days| days as usize).ok_or_else(|| format!("give whole days with their unit, from {least}d to {most}d"))
}

pub(crate) struct Options {
    pub(crate) prices: Vec<PathBuf>,
    pub(crate) catalog: Option<PathBuf>,
    pub(crate) zone: Option<String>,
    pub(crate) instance: Option<String>,
    pub(crate) product: Option<String>,
    pub(crate) skip_quiet: bool,
    pub(crate) backtest_days: usize,
    pub(crate) horizon_days: usize,
    /// An ARIMA model for each, in days; `None` is all the history. One at least.
    pub(crate) windows: Vec<Option<usize>>,
    pub(crate) order: Option<ArimaOrder>,
}
