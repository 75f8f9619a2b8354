//! The models' errors over all the series that move, and tests of their differences.

use super::Study;
use super::markets::DailySeries;
use crate::forecast::{Backtest, Errors};
use crate::report::{count, number, percent};
use crate::stats::{CONFIDENCE, Test, mean, median, quantile, shapiro_wilk, sorted, wilcoxon};

/// The order of [`ErrorSample::errors`].
pub(super) const METRICS: [&str; 2] = ["rmse", "mape"];
/// The order of [`ErrorSample::statistics`].
pub(super) const STATISTICS: [&str; 4] = ["median", "mean", "q3", "max"];
pub(super) const MAPE: usize = 1;

/// With the RMSE as a share of the on-demand price, where that is known.
pub(super) fn scaled_errors(market: &DailySeries, test: &Backtest, ahead: usize) -> Option<Errors> {
    test.errors(ahead).map(|errors| Errors { rmse: errors.rmse / market.on_demand.unwrap_or(1.0), ..errors })
}

/// One model's errors at one horizon, with a value for each series.
pub(super) struct ErrorSample {
    pub(super) model: String,
    pub(super) ahead: usize,
    pub(super) errors: [Vec<f64>; 2],
    pub(super) coverage: Option<f64>,
}

impl ErrorSample {
    pub(super) fn series(&self) -> usize {
        self.errors[MAPE].len()
    }

    pub(super) fn statistics(&self, metric: usize) -> [Option<f64>; 4] {
        let values = sorted(self.errors[metric].iter().copied());
        [quantile(&values, 0.5), mean(&values), quantile(&values, 0.75), quantile(&values, 1.0)]
    }

    pub(super) fn mean_mape(&self) -> f64 {
        mean(&self.errors[MAPE]).unwrap_or(f64::NAN)
    }
}

pub(super) struct ModelComparison<'a> {
    pub(super) a: &'a ErrorSample,
    pub(super) b: &'a ErrorSample,
    pub(super) metric: usize,
    /// The median of `a`'s error less `b`'s.
    pub(super) difference: Option<f64>,
    pub(super) test: Option<Test>,
    /// Shapiro and Wilk's p for the differences. A small one is the reason to test ranks.
    pub(super) normality: Option<f64>,
}

impl<'a> ModelComparison<'a> {
    fn of(a: &'a ErrorSample, b: &'a ErrorSample, metric: usize) -> Self {
        let differences: Vec<f64> = a.errors[metric].iter().zip(&b.errors[metric]).map(|(a, b)| a - b).collect();
        let (test, normality) =
            (wilcoxon(&a.errors[metric], &b.errors[metric]), shapiro_wilk(&differences).map(|test| test.p));
        Self { a, b, metric, difference: median(differences), test, normality }
    }
}

/// By horizon, and within one by model, the naive one first.
pub(crate) struct Accuracy(pub(super) Vec<ErrorSample>);

impl Accuracy {
    pub(super) fn of(study: &Study, backtests: &[Vec<Backtest>]) -> Self {
        let sample = |ahead: usize, model: usize| {
            let moving = study.markets.iter().zip(backtests).filter(|(market, _)| market.moves());
            let errors = moving.filter_map(|(market, tests)| scaled_errors(market, &tests[model], ahead));
            let (rmse, mape, coverage): (Vec<_>, Vec<_>, Vec<_>) =
                errors.filter_map(|e| Some((e.rmse, e.mape?, e.coverage))).collect();
            ErrorSample { model: study.models[model].0.clone(), ahead, errors: [rmse, mape], coverage: mean(&coverage) }
        };
        let pairs =
            (1..=study.options.horizon_days).flat_map(|ahead| (0..study.models.len()).map(move |model| (ahead, model)));
        Self(pairs.map(|(ahead, model)| sample(ahead, model)).collect())
    }

    pub(super) fn at(&self, ahead: usize) -> impl Iterator<Item = &ErrorSample> {
        self.0.iter().filter(move |sample| sample.ahead == ahead)
    }

    /// Every two models, at each horizon and by each metric.
    pub(super) fn comparisons(&self) -> impl Iterator<Item = ModelComparison<'_>> {
        let pairs = self.0.iter().enumerate().flat_map(|(index, a)| self.0[index + 1..].iter().map(move |b| (a, b)));
        let pairs = pairs.filter(|(a, b)| a.ahead == b.ahead && a.series() > 0);
        pairs.flat_map(|(a, b)| (0..METRICS.len()).map(move |metric| ModelComparison::of(a, b, metric)))
    }

    pub(super) fn findings(&self) -> Vec<String> {
        let naive = &self.0[0];
        let best = self.at(1).skip(1).min_by(|a, b| a.mean_mape().total_cmp(&b.mean_mape()));
        let Some(best) = best.filter(|best| best.series() > 0) else {
            return vec!["There is no accuracy to report: no series both moves and has days to back-test.".to_owned()];
        };
        let mut findings = vec![format!(
            "A day ahead, {} misses the day's highest price by {} on average and the naive forecast by {}, over the {} whose price moves.",
            best.model,
            percent(best.mean_mape() / 100.0),
            percent(naive.mean_mape() / 100.0),
            count(best.series(), "series")
        )];
        let ModelComparison { test, difference, .. } = ModelComparison::of(naive, best, MAPE);
        findings.extend(test.map(|Test { p, .. }| {
            let verdict = match difference {
                _ if p >= 1.0 - CONFIDENCE => "The difference could be chance".to_owned(),
                Some(0.0..) => format!("Series by series, {} is the better", best.model),
                _ => "Series by series, the naive forecast is the better".to_owned(),
            };
            format!("{verdict} (Wilcoxon's signed-rank test, p = {}).", number(p))
        }));
        findings.extend(
            best.coverage
                .map(|share| format!("The 95% intervals of {} held on {} of the days.", best.model, percent(share))),
        );
        findings
    }

    pub(crate) fn header() -> Vec<String> {
        ["model", "days ahead", "series", "mean RMSE", "median MAPE", "mean MAPE", "3rd quartile", "worst MAPE"]
            .map(String::from)
            .into()
    }

    /// None if no series was scored.
    pub(crate) fn rows(&self) -> Vec<Vec<String>> {
        let row = |sample: &ErrorSample| {
            let rmse = mean(&sample.errors[0]).map(number).unwrap_or_default();
            let mape = sample.statistics(MAPE).into_iter().flatten().map(|mape| percent(mape / 100.0));
            [sample.model.clone(), sample.ahead.to_string(), sample.series().to_string(), rmse]
                .into_iter()
                .chain(mape)
                .collect()
        };
        self.0.iter().filter(|sample| sample.series() > 0).map(row).collect()
    }
}
