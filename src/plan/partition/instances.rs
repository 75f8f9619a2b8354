//! The plan's `[pool]`, and the scenario in which some of its instances each work through a share.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use crate::error::{AtKey, Error, Result, require};
use crate::experiment::replicate;
use crate::plan::common::Common;
use crate::pool::Files;
use crate::scenario::{Loader, Node, Scenario};
use crate::stats::distribution::{Distribution, Draw, Drawn};
use crate::units::{Cpus, Quantity, Time};

const POOL: &str = "instances";
/// A share that would take longer is cut to this, which the simulator's clock can hold.
const LONGEST_SHARE: Time = Time::from_secs(10 * 365 * 86_400);

pub(super) struct Instances {
    pool: Node,
    cpus: Cpus,
    loader: Loader,
    pub(super) speed: Distribution,
    /// In seconds.
    pub(super) boot: Distribution,
    /// What the shortest lease costs; 0 on a market.
    pub(super) least_bill: f64,
    /// What a second of work at speed 1 costs on average, before any rounding up; 0 on a market.
    pub(super) cost_of_a_second: f64,
}

impl Instances {
    pub(super) fn check(pool: &Node, common: &Common) -> Result<Self> {
        for key in ["machines", "scale", "fallback", "from", "until"] {
            let why = "the plan decides how many instances there are, and when: remove it, or give `max_machines`";
            require(pool.get(key).is_none(), key, why).at_key("pool")?;
        }
        let mut pool = pool.clone();
        if pool.get("cpus").is_none() && pool.get("catalog").is_none() {
            pool.merge(Node::from_toml(&toml::toml! { cpus = 1 }.into(), &pool.origin));
        }
        let mut instances = Self {
            speed: distribution(&pool, "speed", 1.0, common)?,
            boot: distribution(&pool, "boot", Time::ZERO, common)?,
            pool,
            cpus: Cpus(1),
            loader: common.loader.clone(),
            least_bill: 0.0,
            cost_of_a_second: 0.0,
        };
        let setup = instances.scenario(&[1.0], 0.0)?.setup(0)?;
        require(
            setup.pools[0].is_priced(),
            "pool",
            "has no price, so there is no cost to minimize: give it a `price`",
        )?;
        instances.cpus = setup.pools[0].capacity.cpus;
        if instances.pool.get("market").is_none() {
            let slowness =
                (0..1000).map(|step| 1e-3 / instances.speed.quantile((f64::from(step) + 0.5) / 1e3).max(1e-6));
            let long = LONGEST_SHARE.as_secs_f64();
            instances.cost_of_a_second = instances.bill(long)? / long * slowness.sum::<f64>();
            instances.least_bill = instances.bill(1e-3)?;
        }
        Ok(instances)
    }

    /// What a steady instance costs for so long.
    fn bill(&self, seconds: f64) -> Result<f64> {
        let mut steady = self.pool.clone();
        for key in ["speed", "boot", "failures", "outages"] {
            steady.take(key);
        }
        let metrics = replicate(&Arc::new(self.on(steady, &[seconds], 0.0)?.setup(0)?), 1)?;
        metrics.get("all", "cost").ok_or_else(|| Error::input("has no price").at_key("pool"))
    }

    /// An instance for each of `seconds`, released when its share is done. `spread` varies each share's time.
    pub(super) fn scenario(&self, seconds: &[f64], spread: f64) -> Result<Scenario> {
        self.on(self.pool.clone(), seconds, spread)
    }

    fn on(&self, mut pool: Node, seconds: &[f64], spread: f64) -> Result<Scenario> {
        let (count, cpus, origin) = (seconds.len() as i64, self.cpus.to_f64(), &self.pool.origin);
        let jobs = Vec::from_iter(seconds.chunk_by(|a, b| a == b).map(|alike| {
            let (tasks, runtime) = (alike.len() as i64, format!("{}s", Time::from_f64(alike[0]).min(LONGEST_SHARE)));
            toml::toml! { tasks = tasks runtime = runtime }
        }));
        pool.merge(Node::from_toml(&toml::toml! { machines = count scale = { max = count, idle = 0 } }.into(), origin));
        let workload = toml::toml! { workload.shares = { cpus = cpus, spread = spread, jobs = jobs } };
        let mut document = Node::from_toml(&workload.into(), origin);
        document.set(&["pool", POOL].map(str::to_owned), pool)?;
        self.loader.assemble(document)
    }
}

fn distribution<Q>(pool: &Node, key: &str, default: Q, common: &Common) -> Result<Distribution>
where
    Q: Quantity + DeserializeOwned,
{
    let draw = match pool.get(key) {
        None => Draw::Fixed(default),
        Some(node) => {
            let drawn = node.read::<Drawn<Q>>(&["pool", key])?;
            drawn.check(&|file, column| common.inputs.column(file, column)).at_key(key).at_key("pool")?
        }
    };
    Ok(draw.distribution().into_owned())
}
