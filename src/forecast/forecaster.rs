//! The ways to forecast a daily price.

use super::arima::{Arima, ArimaOrder};
use crate::stats::{CONFIDENCE, Interval, normal_quantile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Forecaster {
    /// Every day will be as the last.
    Naive,
    /// Fitted to the last `window` days, or to all; with the given order, or the one that suits best.
    Arima { window: Option<usize>, order: Option<ArimaOrder> },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Forecast {
    pub(crate) order: ArimaOrder,
    /// From the next day on: the expected price, and its 95% interval.
    pub(crate) days: Vec<(f64, Interval)>,
}

impl Forecaster {
    /// `history` has a price for each day so far, and one at least.
    pub(crate) fn forecast(self, history: &[f64], days: usize) -> Forecast {
        let (window, order) = match self {
            Self::Naive => (None, Some(ArimaOrder::RANDOM_WALK)),
            Self::Arima { window, order } => (window, order),
        };
        let history = &history[window.map_or(0, |window| history.len().saturating_sub(window))..];
        let arima = Arima::fit(history, order);
        // A linear model knows no floor, and after a spike it can swing below zero.
        let floor = history.iter().copied().fold(f64::INFINITY, f64::min) / 2.0;
        let z = normal_quantile(f64::midpoint(1.0, CONFIDENCE));
        let day = |(expected, sd): (f64, f64)| {
            let [low, expected, high] = [-z, 0.0, z].map(|z| (expected + z * sd).max(floor));
            (expected, Interval { low, high })
        };
        Forecast { order: arima.order(), days: arima.ahead().take(days).map(day).collect() }
    }
}
