//! The report of `forecast`.

use super::accuracy::{Accuracy, ErrorSample, MAPE, METRICS, ModelComparison};
use super::files::date;
use super::markets::DailySeries;
use super::{Outcome, Study, correlation};
use crate::forecast::{Backtest, Candle, DAY};
use crate::report::{Axis, Candlestick, Chart, Page, Series, Table, count, number, percent};
use crate::stats::Interval;

const MOST_DRAWN: usize = 6;
const MOST_CORRELATED: usize = 40;

pub(super) fn of(study: &Study, outcome: &Outcome) -> Page {
    let mut page = Page::new("Spot price forecast");
    let (series, last_day) = (count(study.markets.len(), "series"), date(study.markets[0].day(0)));
    page.subtitle(format!(
        "{series} up to {last_day}, back-tested on the last {}",
        count(study.options.backtest_days, "day")
    ));
    outcome.findings.iter().fold(&mut page, Page::finding);
    outcome.warnings.iter().fold(&mut page, Page::warning);

    let model = &study.models[1].0;
    let tests = || study.markets.iter().zip(outcome.backtests.iter().map(|tests| &tests[1]));
    page.section("The next day").paragraph(format!(
        "The highest price for a machine-hour that {model} expects on {}.",
        date(study.markets[0].day(1))
    ));
    let header = ["series", "order", "last high", "forecast", "95% interval", "of on-demand", "past error"];
    page.table(&Table::new(header, tests().map(|(market, test)| next_day(market, test)), 2));
    if !outcome.accuracy.rows().is_empty() {
        accuracy(&mut page, study, &outcome.accuracy);
    }

    let mut ranked: Vec<(&DailySeries, &Backtest, f64)> =
        tests().map(|(market, test)| (market, test, past_error(test).unwrap_or(0.0))).collect();
    ranked.sort_by(|a, b| b.2.total_cmp(&a.2));
    page.section("Prices");
    if ranked.len() > MOST_DRAWN {
        page.paragraph(format!(
            "The {MOST_DRAWN} series that were hardest to forecast. To see another, pass --instance and --zone."
        ));
    }
    for (market, test, _) in ranked.iter().take(MOST_DRAWN) {
        page.chart(&candlesticks(market)).chart(&forecast(market, model, test));
    }
    let moving: Vec<&DailySeries> = ranked.iter().map(|(market, ..)| *market).filter(|market| market.moves()).collect();
    if moving.len() > 1 {
        page.section("Correlation");
        if moving.len() > MOST_CORRELATED {
            page.paragraph(format!("Among the {MOST_CORRELATED} series that were hardest to forecast."));
        }
        page.chart(&correlation::chart(&moving[..moving.len().min(MOST_CORRELATED)]));
    }
    page
}

fn past_error(test: &Backtest) -> Option<f64> {
    Some(test.errors(1)?.mape? / 100.0)
}

fn next_day(market: &DailySeries, test: &Backtest) -> Vec<String> {
    let (high, ends) = test.future().days[0];
    vec![
        market.name.clone(),
        test.future().order.to_string(),
        market.highs().last().map(number).unwrap_or_default(),
        number(high),
        format!("{} to {}", number(ends.low), number(ends.high)),
        market.on_demand.map(|price| percent(high / price)).unwrap_or_default(),
        past_error(test).map(percent).unwrap_or_default(),
    ]
}

fn accuracy(page: &mut Page, study: &Study, accuracy: &Accuracy) {
    let unit =
        if study.options.catalog.is_some() { "a share of the on-demand price" } else { "in the prices' own unit" };
    page.section("Accuracy").paragraph(format!(
        "Each day was forecast from earlier days alone, by a model fitted afresh. Series whose highs never change are \
         left out. MAPE is the mean absolute error in percent, and RMSE is {unit}."
    ));
    page.table(&Table::new(Accuracy::header(), accuracy.rows(), 1));
    let mape = |title: &str| Axis::linear(title).unit("%").log_if_needed();
    let mut by_horizon = Chart::new("Error by horizon", Axis::linear("Days ahead"), mape("Mean MAPE").including(0.0));
    let mut by_series = Chart::new("Errors a day ahead", mape("MAPE"), Axis::share("Series with at most this error"));
    for ErrorSample { model, errors, .. } in accuracy.at(1) {
        let samples = accuracy.0.iter().filter(|sample| sample.model == *model);
        by_horizon.add(Series::line(model, samples.map(|sample| (sample.ahead as f64, sample.mean_mape()))));
        by_series.add(Series::cdf(model, &errors[MAPE]));
    }
    page.chart(&by_horizon).chart(&by_series);
    let row = |ModelComparison { a, b, metric, difference, test, .. }: ModelComparison<'_>| {
        let [difference, p] = [difference, test.map(|test| test.p)].map(|value| value.map(number).unwrap_or_default());
        vec![a.model.clone(), b.model.clone(), METRICS[metric].to_uppercase(), a.ahead.to_string(), difference, p]
    };
    let header = ["a", "b", "error", "days ahead", "median of a less b", "Wilcoxon's p"];
    page.table(&Table::new(header, accuracy.comparisons().map(row), 3));
}

fn noon(start: i64) -> f64 {
    (start + DAY / 2) as f64
}

fn prices(title: String) -> Chart {
    Chart::new(title, Axis::date("Day"), Axis::linear("Price").unit("per hour").log_if_needed())
}

fn candlesticks(market: &DailySeries) -> Chart {
    let stick = |&Candle { start, open, high, low, close, .. }: &Candle| Candlestick {
        at: noon(start),
        open,
        high,
        low,
        close,
    };
    prices(format!("{}: daily prices", market.name)).with(Series::candles(market.candles.iter().map(stick)))
}

fn forecast(market: &DailySeries, model: &str, test: &Backtest) -> Chart {
    let shown = &market.candles[market.candles.len().saturating_sub(test.days().max(31))..];
    let first_said = market.day(1) - test.days() as i64 * DAY;
    let said: Vec<(f64, Interval)> = test.said(1).chain(test.future().days.iter().copied()).collect();
    let points = (0..).zip(&said).map(|(day, (high, _))| (noon(first_said + day * DAY), *high));
    prices(format!("{}: forecast", market.name))
        .with(Series::line(format!("{model}, with 95% interval"), points).with_band(said.iter().map(|(_, ends)| *ends)))
        .with(Series::line("actual high", shown.iter().map(|candle| (noon(candle.start), candle.high))))
        .with(Series::threshold("end of history", market.day(1) as f64))
}
