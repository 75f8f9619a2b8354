//! The series to forecast, as daily candles.

use super::options::Options;
use crate::error::{Error, Result};
use crate::forecast::{Candle, DAY, LONGEST_SILENCE_DAYS, candles};
use crate::formats::{Catalog, PriceHistory, PriceSeries, SeriesChoice};
use crate::report::count;
use crate::stats::Summary;

const LONGEST_YEARS: i64 = 20;

pub(super) struct DailySeries {
    pub(super) name: String,
    pub(super) zone: String,
    pub(super) instance: String,
    pub(super) product: String,
    /// One at least.
    pub(super) candles: Vec<Candle>,
    pub(super) on_demand: Option<f64>,
}

impl DailySeries {
    pub(super) fn highs(&self) -> impl Iterator<Item = f64> {
        self.candles.iter().map(|candle| candle.high)
    }

    pub(super) fn moves(&self) -> bool {
        self.highs().any(|high| high != self.candles[0].high)
    }

    /// When the day starts that is `ahead` days after the last candle.
    pub(super) fn day(&self, ahead: usize) -> i64 {
        self.candles[self.candles.len() - 1].start + ahead as i64 * DAY
    }

    fn has_holes(&self) -> bool {
        self.candles.split(|candle| candle.volume > 0).any(|silence| silence.len() > LONGEST_SILENCE_DAYS)
    }
}

/// The filter of the paper on spot forecasting.
fn is_quiet(series: &PriceSeries) -> bool {
    let prices: Vec<f64> = series.steps.iter().map(|step| step.1).collect();
    prices.len() < 100 || Summary::of(&prices).and_then(|summary| summary.sd).is_none_or(|sd| sd < 0.01)
}

pub(super) fn read(options: &Options, warnings: &mut Vec<String>) -> Result<Vec<DailySeries>> {
    let history = PriceHistory::read(&options.prices)?;
    let catalog = options.catalog.as_deref().map(Catalog::read).transpose()?;
    let [zone, instance, product] = [&options.zone, &options.instance, &options.product].map(Option::as_deref);
    let end = history
        .series
        .iter()
        .filter_map(|series| series.steps.last())
        .map(|step| step.0.as_second())
        .max()
        .unwrap_or(0);
    let refusal = |message: String, help: &str| Error::input(message).in_file(&options.prices[0]).with_help(help);

    let (mut markets, mut quiet, mut brief, mut unpriced, mut last_fault) = (vec![], vec![], vec![], vec![], None);
    for series in history.matching(SeriesChoice { zone, instance, product })? {
        let name =
            Some(format!("{} {}", series.instance, series.zone).trim().to_owned()).filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| "the series".to_owned());
        let steps: Vec<(i64, f64)> = series.steps.iter().map(|(at, price)| (at.as_second(), *price)).collect();
        if end - steps[0].0 > LONGEST_YEARS * 366 * DAY {
            let message =
                format!("{name} starts at {}, over {LONGEST_YEARS} years before the newest row", series.steps[0].0);
            return Err(refusal(message, "look for a wrong date"));
        }
        let candles = candles(&steps, end);
        match catalog
            .as_ref()
            .map(|catalog| catalog.price(catalog.find_in_zone(&series.instance, &series.zone)?))
            .transpose()
        {
            _ if options.skip_quiet && is_quiet(series) => quiet.push(name),
            _ if candles.is_empty() => brief.push(name),
            Err(fault) => {
                unpriced.push(name);
                last_fault = Some(fault);
            }
            Ok(on_demand) => {
                let [zone, instance, product] = [&series.zone, &series.instance, &series.product].map(String::clone);
                markets.push(DailySeries { name, zone, instance, product, candles, on_demand });
            }
        }
    }
    if markets.is_empty() {
        return Err(last_fault.unwrap_or_else(|| match quiet.len() {
            0 => refusal(
                "the history is too short: no series covers a whole UTC day".to_owned(),
                "export several weeks of it",
            ),
            _ => refusal("every series is quiet, so none is left".to_owned(), "leave out --skip-quiet"),
        }));
    }
    let holed: Vec<String> =
        markets.iter().filter(|market| market.has_holes()).map(|market| market.name.clone()).collect();
    let silence = format!("no row for over {LONGEST_SILENCE_DAYS} days on end, so the last price was carried on");
    let reasons = [
        (quiet, "left out as quiet"),
        (brief, "left out, with no whole UTC day of prices"),
        (unpriced, "left out, with no on-demand price in the catalogue"),
        (holed, &silence),
    ];
    warnings.extend(reasons.iter().filter_map(|(names, reason)| Some(format!("{}: {reason}", some_of(names)?))));
    Ok(markets)
}

/// The first few names and how many there are, if there are any.
pub(super) fn some_of(names: &[String]) -> Option<String> {
    const MOST: usize = 3;
    match names.len() {
        0 => None,
        1..=MOST => Some(names.join(", ")),
        all => Some(format!("{} and {}", names[..MOST].join(", "), count(all - MOST, "more series"))),
    }
}
