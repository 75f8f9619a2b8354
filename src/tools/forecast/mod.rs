//! `forecast`, from price histories to forecasts and their back-test.

mod accuracy;
mod correlation;
mod files;
mod markets;
mod options;
mod outcome;
mod page;
mod study;

use std::path::Path;

use rayon::prelude::*;
use serde_json::{Map, json};

pub(crate) use self::accuracy::Accuracy;
use self::markets::{DailySeries, some_of};
pub(crate) use self::options::{BACKTEST_DAYS, HORIZON_DAYS, Options, WINDOW_DAYS, whole_days};
use self::outcome::Outcome;
pub(crate) use self::study::Study;
use crate::error::Result;
use crate::forecast::Backtest;
use crate::store::{Claim, Folder, hash_bytes};
use crate::table::hash_input;

impl Study {
    fn claim(&self) -> Result<Claim> {
        let options = &self.options;
        let inputs = json!({
            "prices_sha256": options.prices.iter().map(|path| hash_input(path)).collect::<Result<Vec<_>>>()?,
            "catalog_sha256": options.catalog.as_deref().map(hash_input).transpose()?,
            "zone": options.zone,
            "instance": options.instance,
            "product": options.product,
            "skip_quiet": options.skip_quiet,
            "backtest_days": options.backtest_days,
            "horizon_days": options.horizon_days,
            "window_days": options.windows,
            "order": options.order.map(|order| order.to_string()),
        });
        let details = Map::from_iter([("forecast".to_owned(), inputs.clone())]);
        Ok(Claim { command: "forecast", fingerprint: hash_bytes(inputs.to_string()), details })
    }

    pub(crate) fn run(&self, out: &Path, overwrite: bool, series_done: &(dyn Fn() + Sync)) -> Result<Outcome> {
        let folder = Folder::claim(out, &self.claim()?, overwrite)?;
        let Options { backtest_days, horizon_days, .. } = self.options;
        let test = |market: &DailySeries| {
            let highs: Vec<f64> = market.highs().collect();
            let tests = self
                .models
                .iter()
                .map(|&(_, model)| Backtest::run(model, &highs, backtest_days, horizon_days))
                .collect();
            series_done();
            tests
        };
        let backtests: Vec<Vec<Backtest>> = self.markets.par_iter().map(test).collect();
        let accuracy = Accuracy::of(self, &backtests);
        let warnings = self.warnings.iter().cloned().chain(self.doubts(&backtests)).collect();
        let outcome = Outcome { findings: accuracy.findings(), backtests, accuracy, warnings };
        files::write(&folder, self, &outcome)?;
        page::of(self, &outcome).write(&folder)?;
        Ok(outcome)
    }

    /// Reasons not to trust the results.
    fn doubts(&self, backtests: &[Vec<Backtest>]) -> impl Iterator<Item = String> {
        const HUGE_MAPE: f64 = 15.0;
        let named = |has: &dyn Fn(&[Backtest]) -> bool| {
            let markets = self.markets.iter().zip(backtests).filter(|(_, tests)| has(tests));
            some_of(&markets.map(|(market, _)| market.name.clone()).collect::<Vec<_>>())
        };
        let asked = self.options.backtest_days;
        let short = named(&|tests| tests[0].days() < asked);
        let spiky = named(&|tests| {
            tests.iter().any(|test| test.errors(1).and_then(|e| e.mape).is_some_and(|mape| mape > HUGE_MAPE))
        });
        let short = short.map(|which| {
            format!("{which}: too short for a back-test of {asked} days; errors.csv gives the days scored, if any")
        });
        let spiky = spiky.map(|which| {
            format!(
                "{which}: the errors are huge, above {HUGE_MAPE}% a day ahead. These prices have spikes, as AWS's had \
                 before 2018, and nothing here predicts a spike: do not budget by these forecasts"
            )
        });
        spiky.into_iter().chain(short)
    }
}
