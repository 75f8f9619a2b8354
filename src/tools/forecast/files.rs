//! The CSV files of `forecast`.

use jiff::Timestamp;

use super::accuracy::{Accuracy, METRICS, ModelComparison, STATISTICS, scaled_errors};
use super::markets::DailySeries;
use super::{Outcome, Study};
use crate::error::Result;
use crate::forecast::Backtest;
use crate::store::Folder;
use crate::table::{Cell, Column, Format, Kind, TableWriter};

const SERIES: [&str; 3] = ["zone", "instance", "product"];

pub(super) fn date(seconds: i64) -> String {
    Timestamp::from_second(seconds).map(|time| time.strftime("%F").to_string()).unwrap_or_default()
}

fn create(folder: &Folder, name: &str, columns: &[&[&str]]) -> Result<TableWriter> {
    let columns: Vec<Column> = columns.concat().into_iter().map(|name| Column::new(name, Kind::Text)).collect();
    TableWriter::new(folder.create(name)?, Format::Csv, &columns)
}

fn whole(count: usize) -> Cell<'static> {
    Cell::Integer(count as i64)
}

fn of_series<'a>(market: &'a DailySeries, cells: impl IntoIterator<Item = Cell<'a>>) -> impl Iterator<Item = Cell<'a>> {
    [&market.zone, &market.instance, &market.product].into_iter().map(|name| Cell::Text(name)).chain(cells)
}

pub(super) fn write(folder: &Folder, study: &Study, outcome: &Outcome) -> Result<()> {
    candles(folder, &study.markets)?;
    forecasts_and_errors(folder, study, &outcome.backtests)?;
    accuracy(folder, &outcome.accuracy)?;
    comparisons(folder, &outcome.accuracy)
}

fn candles(folder: &Folder, markets: &[DailySeries]) -> Result<()> {
    let mut file = create(folder, "candles.csv", &[&SERIES, &["day", "open", "high", "low", "close", "volume"]])?;
    for market in markets {
        for candle in &market.candles {
            let (day, prices) =
                (date(candle.start), [candle.open, candle.high, candle.low, candle.close].map(Cell::Number));
            file.row(of_series(market, [Cell::Text(&day)]).chain(prices).chain([whole(candle.volume)]))?;
        }
    }
    file.commit()
}

fn forecasts_and_errors(folder: &Folder, study: &Study, backtests: &[Vec<Backtest>]) -> Result<()> {
    let keys = [&SERIES[..], &["model", "days_ahead"]].concat();
    let mut forecasts =
        create(folder, "forecast.csv", &[&keys, &["day", "order", "high", "ci_low", "ci_high", "over_on_demand"]])?;
    let mut errors = create(folder, "errors.csv", &[&keys, &["days", "rmse", "mape", "coverage"]])?;
    for (market, tests) in study.markets.iter().zip(backtests) {
        for ((model, _), test) in study.models.iter().zip(tests) {
            let order = test.future().order.to_string();
            for (ahead, &(high, ends)) in (1..).zip(&test.future().days) {
                let (keys, day) = (|| of_series(market, [Cell::Text(model), whole(ahead)]), date(market.day(ahead)));
                let prices = [Some(high), Some(ends.low), Some(ends.high), market.on_demand.map(|price| high / price)];
                forecasts.row(keys().chain([Cell::Text(&day), Cell::Text(&order)]).chain(prices.map(Cell::from)))?;
                let scored = scaled_errors(market, test, ahead);
                let figures = scored.map_or([None; 3], |e| [Some(e.rmse), e.mape, Some(e.coverage)]);
                errors.row(keys().chain([whole(test.days())]).chain(figures.map(Cell::from)))?;
            }
        }
    }
    forecasts.commit().and_then(|()| errors.commit())
}

fn accuracy(folder: &Folder, accuracy: &Accuracy) -> Result<()> {
    let names = METRICS.map(|metric| STATISTICS.map(|statistic| format!("{metric}_{statistic}"))).concat();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut file = create(folder, "accuracy.csv", &[&["model", "days_ahead", "series"], &names, &["coverage"]])?;
    for sample in &accuracy.0 {
        let figures = (0..METRICS.len()).flat_map(|metric| sample.statistics(metric)).chain([sample.coverage]);
        file.row(
            [Cell::Text(&sample.model), whole(sample.ahead), whole(sample.series())]
                .into_iter()
                .chain(figures.map(Cell::from)),
        )?;
    }
    file.commit()
}

fn comparisons(folder: &Folder, accuracy: &Accuracy) -> Result<()> {
    let columns = ["a", "b", "metric", "days_ahead", "series", "median_difference", "statistic", "p", "shapiro_p"];
    let mut file = create(folder, "wilcoxon.csv", &[&columns])?;
    for ModelComparison { a, b, metric, difference, test, normality } in accuracy.comparisons() {
        let keys = [
            Cell::Text(&a.model),
            Cell::Text(&b.model),
            Cell::Text(METRICS[metric]),
            whole(a.ahead),
            whole(a.series()),
        ];
        let figures = [difference, test.map(|test| test.statistic), test.map(|test| test.p), normality];
        file.row(keys.into_iter().chain(figures.map(Cell::from)))?;
    }
    file.commit()
}
