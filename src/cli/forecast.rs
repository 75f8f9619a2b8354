//! `stratosim forecast`.

use std::path::PathBuf;

use super::options::{Destination, Threads};
use super::{Status, terminal};
use crate::experiment::on_threads;
use crate::forecast::ArimaOrder;
use crate::report::count;
use crate::tools::forecast::{Accuracy, BACKTEST_DAYS, HORIZON_DAYS, Options, Study, WINDOW_DAYS, whole_days};

/// Forecast each day's highest spot price, and back-test the forecasts
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  stratosim forecast prices.json --catalog instances.json --backtest 60d --horizon 3d"
)]
pub(super) struct Args {
    /// Price histories, as `aws ec2 describe-spot-price-history` gives them
    #[arg(required = true)]
    prices: Vec<PathBuf>,
    /// A catalogue of on-demand prices, which makes errors comparable between instance types
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// How many of the last days to forecast again from their past
    #[arg(long, value_name = "DAYS", default_value = "60d", value_parser = |text: &str| whole_days(text, BACKTEST_DAYS))]
    backtest: usize,
    /// How far ahead to forecast
    #[arg(long, value_name = "DAYS", default_value = "3d", value_parser = |text: &str| whole_days(text, HORIZON_DAYS))]
    horizon: usize,
    /// Fit ARIMA to only this much of the past. Several, such as 20d,40d,all, are compared
    #[arg(long, value_name = "DAYS", default_value = "all", value_delimiter = ',', value_parser = window)]
    window: Vec<Window>,
    /// Fix ARIMA's order [default: chosen for each fit]
    #[arg(long, value_name = "P,D,Q")]
    order: Option<ArimaOrder>,
    /// Only this availability zone
    #[arg(long)]
    zone: Option<String>,
    /// Only this instance type
    #[arg(long)]
    instance: Option<String>,
    /// The product [default: Linux/UNIX, or the only one]
    #[arg(long)]
    product: Option<String>,
    /// Leave out series with under 100 rows, or whose prices have a standard deviation under 0.01
    #[arg(long)]
    skip_quiet: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy)]
struct Window(Option<usize>);

fn window(text: &str) -> Result<Window, String> {
    if text == "all" { Ok(Window(None)) } else { whole_days(text, WINDOW_DAYS).map(|days| Window(Some(days))) }
}

pub(super) fn run(args: Args) -> anyhow::Result<Status> {
    let Args {
        prices,
        catalog,
        backtest,
        horizon,
        window,
        order,
        zone,
        instance,
        product,
        skip_quiet,
        threads,
        destination,
    } = args;
    let out = destination.path("forecast", &prices[0])?;
    let windows = window.into_iter().map(|Window(days)| days).collect();
    let study = Study::prepare(Options {
        prices,
        catalog,
        zone,
        instance,
        product,
        skip_quiet,
        backtest_days: backtest,
        horizon_days: horizon,
        windows,
        order,
    })?;
    let progress = terminal::progress(study.series() as u64, "series");
    let outcome = on_threads(threads.count(), || study.run(&out, destination.overwrite, &|| progress.inc(1)))?;
    progress.finish_and_clear();
    outcome.warnings.iter().for_each(terminal::warn);
    if !outcome.accuracy.rows().is_empty() {
        terminal::table(Accuracy::header(), outcome.accuracy.rows(), 1);
        terminal::say("");
    }
    terminal::say(outcome.findings.join("\n"));
    let series = count(study.series(), "series");
    terminal::say(format_args!(
        "Wrote forecast.csv for {series}, its back-test and report.html in {}",
        terminal::quoted(&out)
    ));
    Ok(Status::Done)
}
