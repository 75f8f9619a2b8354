//! `[pool.NAME]`, and the checks that make the pools.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::billing::BillingSettings;
use super::checked::{Failures, Fallback, Moment, Outage, Pool, Power, Scale, When};
use super::files::{Files, Instance};
use super::market::Market;
use super::market_settings::MarketSettings;
use crate::cluster::{MAX_MACHINES, MAX_POOLS};
use crate::error::{AtKey, Error, Result, require, suggestion};
use crate::stats::distribution::{Distribution, Draw, Drawn};
use crate::units::{Bytes, Cpus, Gpus, Name, OneOrMore, Rate, Resources, Time};

/// Machines that are alike.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PoolSettings {
    /// How many are wanted; may be left out with `scale` or `fallback`.
    machines: Option<u32>,
    /// Of each machine.
    cpus: Option<Cpus>,
    /// Of each machine; left out, memory is not a limit.
    memory: Option<Bytes>,
    /// Of each machine.
    gpus: Option<Gpus>,
    /// Drawn once a machine: a task takes its run time over this. Default 1.
    speed: Option<Drawn<f64>>,
    /// Bytes a second for each machine; default no limit.
    network: Option<Rate>,
    /// What each task of a stage takes here beside its work.
    overhead: Option<Time>,
    /// How the tasks of stages vary here, where they have no `spread` of their own.
    spread: Option<f64>,
    /// When the pool is first wanted: a time, or the id of a job or stage whose end it follows.
    from: Option<Name>,
    /// When the pool is given back: a time, or the id of a job or stage whose end it follows.
    until: Option<Name>,
    /// For a machine-hour.
    price: Option<f64>,
    /// The instance type, in `catalog` and in a market's files.
    instance: Option<String>,
    /// A catalogue from which to take the instance's CPUs, memory, GPUs and on-demand price.
    catalog: Option<PathBuf>,
    /// The region, in `catalog` and in a Spot Advisor file.
    region: Option<String>,
    /// From launch until a machine can run tasks; default 0.
    boot: Option<Drawn<Time>>,
    billing: Option<BillingSettings>,
    scale: Option<Scale>,
    power: Option<Power>,
    failures: Option<FailureSettings>,
    /// Failures at set times.
    outages: Option<Vec<OutageSettings>>,
    market: Option<MarketSettings>,
    fallback: Option<FallbackSettings>,
}

/// Failures of each machine, drawn.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FailureSettings {
    /// From when a machine is ready until it fails.
    between: Drawn<Time>,
    /// Until it can be launched again.
    repair: Drawn<Time>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OutageSettings {
    /// Counted from 1.
    machine: u32,
    at: Time,
    /// Left out, the machine never comes back.
    repair: Option<Time>,
}

/// This pool's machines are launched in place of another's.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FallbackSettings {
    /// The pool or pools that it stands in for.
    r#for: OneOrMore<String>,
    when: Option<When>,
}

/// Errors are keyed from within `[pool]`. `start` is what the scenario's time 0 is.
pub(crate) fn check_pools(
    settings: &IndexMap<String, PoolSettings>,
    start: Option<Timestamp>,
    files: &dyn Files,
) -> Result<Vec<Pool>> {
    if settings.len() > MAX_POOLS {
        return Err(Error::input("there may be at most 10,000 pools"));
    }
    let mut pools =
        settings.iter().map(|(name, pool)| pool.check(name, start, files).at_key(name)).collect::<Result<Vec<_>>>()?;
    for (index, (name, pool)) in settings.iter().enumerate() {
        if let Some(fallback) = &pool.fallback {
            cover(&mut pools, index, fallback, settings).at_key("for").at_key("fallback").at_key(name)?;
        }
    }
    let (mut machines, mut total) = (0, Resources::NONE);
    for pool in &pools {
        let memory = if pool.capacity.memory == Bytes::UNLIMITED { Bytes(0) } else { pool.capacity.memory };
        machines += u64::from(pool.most);
        total += Resources { memory, ..pool.capacity } * pool.most;
        require(machines <= u64::from(MAX_MACHINES), "machines", "a scenario may have at most 10,000,000 machines")
            .at_key(&pool.name)?;
        let countable = total.cpus.0.max(total.memory.0).max(total.gpus.0) <= 1 << 62;
        require(countable, &pool.name, "the pools add up to over 4 EiB of memory or a trillion CPUs or GPUs")?;
        for (outage, position) in pool.outages.iter().zip(1..) {
            let exists = require(outage.machine < pool.most, "machine", format!("must be from 1 to {}", pool.most));
            exists.at_key(position).at_key("outages").at_key(&pool.name)?;
        }
    }
    Ok(pools)
}

fn cover(
    pools: &mut [Pool],
    index: usize,
    fallback: &FallbackSettings,
    settings: &IndexMap<String, PoolSettings>,
) -> Result<()> {
    let mut covers = Vec::new();
    for name in fallback.r#for.all() {
        let Some((other, _, pool)) = settings.get_full(name) else {
            let help = suggestion(name, settings.keys().map(String::as_str));
            return Err(Error::input(format!("there is no pool `{name}`")).with_help(help));
        };
        if pool.fallback.is_some() {
            return Err(
                Error::input(format!("`{name}` is itself a fallback")).with_help("name the pool that can run short")
            );
        }
        if pools[other].covered_by.replace(index).is_some() {
            return Err(
                Error::input(format!("`{name}` has a fallback already")).with_help("give each pool one at most")
            );
        }
        pools[index].most = pools[index].most.saturating_add(pools[other].most);
        covers.push(other);
    }
    pools[index].fallback = Some(Fallback { covers, when: fallback.when.unwrap_or_default() });
    Ok(())
}

impl PoolSettings {
    fn check(&self, name: &str, start: Option<Timestamp>, files: &dyn Files) -> Result<Pool> {
        let read = |file: &Path, column: &str| files.column(file, column);
        let instance = self.instance(files)?;
        let (machines, most) = self.counts()?;
        let listed = instance.as_ref().map(|instance| instance.capacity);
        let Some(cpus) = self.cpus.or(listed.map(|listed| listed.cpus)) else {
            return Err(Error::input("`cpus` is missing")
                .with_help("say how many each machine has, or give `instance` and `catalog`"));
        };
        require(cpus > Cpus(0), "cpus", "must be above 0")?;
        let capacity = Resources {
            cpus,
            memory: self.memory.or(listed.map(|listed| listed.memory)).unwrap_or(Bytes::UNLIMITED),
            gpus: self.gpus.or(listed.map(|listed| listed.gpus)).unwrap_or_default(),
        };
        require(capacity.memory > Bytes(0), "memory", "must be above 0; leave it out if memory is not a limit")?;
        require(self.spread.is_none_or(|spread| (0.0..=100.0).contains(&spread)), "spread", "must be from 0 to 100")?;
        let speed = self.speed.as_ref().map_or(Ok(Draw::Fixed(1.0)), |speed| speed.check(&read)).at_key("speed")?;
        require((1e-6..=1e9).contains(&speed.mean()), "speed", "must be above 0, and at most a billion")?;
        let region = self.region.as_deref().or(instance.as_ref().map(|instance| instance.region.as_str()));
        let market = self.market.as_ref().map(|market| market.check(self.instance.as_deref(), region, start, files));
        let market = market.transpose().at_key("market")?;
        let price = match (self.price, &instance) {
            (None, Some(instance)) if !market.as_ref().is_some_and(Market::has_prices) => {
                Some(instance.price.clone().at_key("instance")?)
            }
            (price, _) => price,
        };
        require(
            price.is_none_or(|price| (0.0..=1e12).contains(&price)),
            "price",
            "must be a number that is not negative",
        )?;
        if let Some(Power { idle, busy, off }) = self.power {
            require(
                [idle, busy, off].iter().all(|watts| (0.0..=1e12).contains(watts)),
                "power",
                "watts must not be negative",
            )?;
        }
        let (from, until) = (self.from.as_ref().map(moment), self.until.as_ref().map(moment));
        if let (Some(Moment::At(from)), Some(Moment::At(until))) = (&from, &until) {
            require(from < until, "until", "must be later than `from`")?;
        }
        Ok(Pool {
            name: name.to_owned(),
            region: region.filter(|region| !region.is_empty()).map(str::to_owned),
            most,
            capacity,
            network: self.network.map(|rate| rate.0).or(instance.and_then(|instance| instance.network)),
            overhead: self.overhead.unwrap_or_default(),
            spread: self.spread.map(|spread| Distribution::lognormal(1.0, spread)),
            machines,
            from,
            until,
            speed,
            price,
            boot: self.boot.as_ref().map_or(Ok(Draw::Fixed(Time::ZERO)), |boot| boot.check(&read)).at_key("boot")?,
            billing: self.billing.as_ref().map(BillingSettings::rule).unwrap_or_default(),
            scale: self.scale,
            power: self.power,
            failures: self.failures.as_ref().map(|failures| failures.check(files)).transpose().at_key("failures")?,
            outages: self.outages.iter().flatten().map(OutageSettings::outage).collect(),
            market,
            fallback: None,
            covered_by: None,
        })
    }

    fn instance(&self, files: &dyn Files) -> Result<Option<Instance>> {
        match (&self.catalog, &self.instance) {
            (Some(catalog), Some(name)) => {
                files.instance(catalog, name, self.region.as_deref()).map(Some).at_key("instance")
            }
            (Some(_), None) => Err(Error::input("`instance` is missing").with_help("name a type of the catalogue")),
            (None, _) => Ok(None),
        }
    }

    /// How many machines are wanted at first, and the most that there can be.
    fn counts(&self) -> Result<(u32, u32)> {
        require(
            self.scale.is_none() || self.fallback.is_none(),
            "scale",
            "cannot stand beside `fallback`, which sets the count",
        )?;
        match (self.machines, self.scale) {
            (machines, Some(Scale { min, max, .. })) => {
                require(min <= max, "max", "must not be less than `min`").at_key("scale")?;
                require(
                    machines.is_none_or(|machines| machines <= max),
                    "machines",
                    "must not be more than `scale.max`",
                )?;
                Ok((machines.unwrap_or(min).max(min), max))
            }
            (Some(machines), None) => Ok((machines, machines)),
            (None, None) if self.fallback.is_some() => Ok((0, 0)),
            (None, None) => {
                Err(Error::input("`machines` is missing").with_help("say how many there are, or give `scale`"))
            }
        }
    }
}

fn moment(Name(text): &Name) -> Moment {
    text.parse().map_or_else(|_| Moment::Named(text.clone()), Moment::At)
}

impl FailureSettings {
    fn check(&self, files: &dyn Files) -> Result<Failures> {
        let read = |file: &Path, column: &str| files.column(file, column);
        let between = self.between.check(&read).at_key("between")?;
        require(between.mean() >= 1.0, "between", "must be at least a second on average")?;
        Ok(Failures { between, repair: self.repair.check(&read).at_key("repair")? })
    }
}

impl OutageSettings {
    fn outage(&self) -> Outage {
        Outage { machine: self.machine.wrapping_sub(1), at: self.at, repair: self.repair.unwrap_or(Time::NEVER) }
    }
}
