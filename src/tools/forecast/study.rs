//! The series and the models that are tried on them.

use super::markets::{self, DailySeries};
use super::options::Options;
use crate::error::Result;
use crate::forecast::Forecaster;

/// Price histories that have been read and found fit to forecast.
pub(crate) struct Study {
    pub(super) options: Options,
    pub(super) markets: Vec<DailySeries>,
    /// The first is the naive one.
    pub(super) models: Vec<(String, Forecaster)>,
    pub(super) warnings: Vec<String>,
}

impl Study {
    pub(crate) fn prepare(options: Options) -> Result<Self> {
        let mut warnings = Vec::new();
        let markets = markets::read(&options, &mut warnings)?;
        let windows = indexmap::IndexSet::<_>::from_iter(options.windows.iter().copied());
        let arima = |&window: &Option<usize>| {
            let name = window.filter(|_| windows.len() > 1).map_or("arima".to_owned(), |days| format!("arima-{days}d"));
            (name, Forecaster::Arima { window, order: options.order })
        };
        let models = [("naive".to_owned(), Forecaster::Naive)].into_iter().chain(windows.iter().map(arima)).collect();
        Ok(Self { options, markets, models, warnings })
    }

    /// How often [`Study::run`] reports progress.
    pub(crate) fn series(&self) -> usize {
        self.markets.len()
    }
}
