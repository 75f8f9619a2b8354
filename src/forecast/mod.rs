//! What is to come: spot prices, by the day or as random paths, and run times.
//! It knows nothing of simulations. Times are unix seconds.

mod arima;
mod arma;
mod backtest;
mod candles;
mod forecaster;
mod price_model;
mod runtime;
#[cfg(test)]
mod tests;

pub(crate) use arima::ArimaOrder;
pub(crate) use backtest::{Backtest, Errors};
pub(crate) use candles::{Candle, DAY, LONGEST_SILENCE_DAYS, candles};
pub(crate) use forecaster::{Forecast, Forecaster};
pub(crate) use price_model::{PriceModel, PricePath};
pub(crate) use runtime::{Curve, Family, LEAST_VOLUMES, RuntimeFit};
