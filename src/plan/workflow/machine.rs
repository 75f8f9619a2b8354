//! How long a task takes on a type of machine: an overhead, plus its operations and its bytes at the machine's rates.

use std::path::Path;

use super::settings::MachineSettings;
use crate::error::{AtKey, Error, Result, require};
use crate::scenario::{Inputs, Node};
use crate::stats::{LeastSquares, Summary};
use crate::table::Table;
use crate::units::{Quantity, Time};

#[derive(Clone)]
pub(super) struct MachineType {
    pub(super) name: String,
    pub(super) price: f64,
    pub(super) cpus: u32,
    /// Infinite where it is no limit, as is `network`.
    pub(super) memory: f64,
    /// Operations a second, of the whole machine.
    pub(super) flops: f64,
    pub(super) network: f64,
    pub(super) spread: f64,
    /// In seconds, as is `boot`.
    pub(super) overhead: f64,
    pub(super) boot: f64,
    /// The operations of the largest task, where its speed comes from `measurements`.
    pub(super) most_measured_flops: Option<f64>,
    /// As the plan wrote them, to go into pools.
    pub(super) billing: Option<Node>,
    pub(super) market: Option<Node>,
    /// Whether its pools give its name as their `instance`.
    pub(super) names_instance: bool,
}

/// What measured tasks show of one busy CPU.
#[derive(Clone, Copy)]
struct Fit {
    overhead: f64,
    flops: f64,
    network: f64,
    spread: f64,
    most_flops: f64,
}

impl MachineType {
    pub(super) fn check(name: &str, settings: &MachineSettings, written: &Node, inputs: &Inputs) -> Result<Self> {
        let cpus = settings.cpus.unwrap_or(1);
        require((1..=4096).contains(&cpus), "cpus", "must be from 1 to 4,096")?;
        require(settings.price > 0.0 && settings.price <= 1e9, "price", "must be above 0")?;
        let fitted = settings.measurements.as_ref().map(|file| inputs.cached(&[file], (), || fit(file)));
        let fitted = fitted.transpose().at_key("measurements")?;
        let Some(flops) =
            settings.gflops.map(|gflops| gflops * 1e9).or(fitted.as_ref().map(|fit| fit.flops * f64::from(cpus)))
        else {
            return Err(Error::input("`gflops` is missing")
                .with_help("give the whole machine's speed, or `measurements` to fit it from"));
        };
        require((1e3..=1e18).contains(&flops), "gflops", "must be from a millionth to a billion")?;
        let spread = settings.spread.or(fitted.as_ref().map(|fit| fit.spread)).unwrap_or(0.0);
        require((0.0..=10.0).contains(&spread), "spread", "must be from 0 to 10")?;
        let network =
            settings.network.map(Quantity::to_f64).or(fitted.as_ref().map(|fit| fit.network * f64::from(cpus)));
        Ok(Self {
            name: name.to_owned(),
            price: settings.price,
            cpus,
            memory: settings.memory.map_or(f64::INFINITY, |memory| memory.0 as f64),
            flops,
            network: network.unwrap_or(f64::INFINITY),
            spread,
            most_measured_flops: fitted.as_ref().filter(|_| settings.gflops.is_none()).map(|fit| fit.most_flops),
            overhead: settings.overhead.map(Time::as_secs_f64).or(fitted.map(|fit| fit.overhead)).unwrap_or(0.0),
            boot: settings.boot.map_or(0.0, Time::as_secs_f64),
            billing: written.get("billing").cloned(),
            market: written.get("market").filter(|_| settings.market.is_some()).cloned(),
            names_instance: false,
        })
    }
}

/// Least squares on the relative error. A term that comes out negative, or cannot be told apart, is dropped.
fn fit(file: &Path) -> Result<Fit> {
    let table = Table::read(file)?;
    let (flops, times) = (table.numbers(table.require("flops")?)?, table.numbers(table.require("runtime_s")?)?);
    let bytes = table.find("bytes").map(|column| table.numbers(column)).transpose()?;
    let rows = Vec::from_iter(
        (0..table.rows()).map(|row| ([1.0, flops[row] / 1e9, bytes.map_or(0.0, |bytes| bytes[row] / 1e9)], times[row])),
    );
    if let Some(row) = rows.iter().position(|(terms, time)| !(*time > 0.0 && terms.iter().all(|term| *term >= 0.0))) {
        let error = Error::input("needs a `runtime_s` above 0, and `flops` and `bytes` that are not negative");
        return Err(error.in_file(file).at_line(table.line(row)));
    }
    let solve = |kept: &[usize]| {
        let mut squares = LeastSquares::new(kept.len());
        rows.iter().for_each(|(terms, time)| {
            squares.add(&Vec::from_iter(kept.iter().map(|term| terms[*term])), *time, 1.0 / (time * time))
        });
        let mut all = [0.0; 3];
        kept.iter().zip(squares.solve()?).for_each(|(term, value)| all[*term] = value);
        (rows.len() > kept.len() && all[1] > 0.0 && all.iter().all(|value| *value >= 0.0)).then_some(all)
    };
    let too_few =
        || Error::input("shows no speed: it needs two or more tasks whose time grows with their `flops`").in_file(file);
    let weights = [&[0, 1, 2][..], &[1, 2], &[0, 1], &[1]].into_iter().find_map(solve).ok_or_else(too_few)?;
    let ratios = Vec::from_iter(
        rows.iter()
            .map(|(terms, time)| time / terms.iter().zip(weights).map(|(term, weight)| term * weight).sum::<f64>()),
    );
    // Weighing by the measured time favours the quick tasks, which the mean ratio undoes.
    let ratio =
        Summary::of(&Vec::from_iter(ratios.into_iter().filter(|ratio| ratio.is_finite()))).ok_or_else(too_few)?;
    let [overhead, per_gigaflop, per_gigabyte] = weights.map(|weight| weight * ratio.mean);
    Ok(Fit {
        overhead,
        flops: 1e9 / per_gigaflop,
        network: 1e9 / per_gigabyte,
        spread: ratio.sd.unwrap_or(0.0) / ratio.mean,
        most_flops: flops.iter().copied().fold(0.0, f64::max),
    })
}
