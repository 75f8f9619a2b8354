//! A checked recurring plan, and the scenario of one run of its job.

use super::cluster::EmrCluster;
use super::market::PriceOutlook;
use super::sizing::JobSize;
use super::window::{Opening, Window};
use crate::error::Result;
use crate::plan::search::{Candidate, Judge};
use crate::scenario::{Loader, Node, Origin, Scenario};
use crate::units::{Quantity, Time};

pub(super) struct Recurring {
    pub(super) job: JobSize,
    pub(super) window: Window,
    pub(super) boot: Time,
    /// One at least.
    pub(super) clusters: Vec<EmrCluster>,
    /// The first window after the newest price.
    pub(super) next: Opening,
    /// The windows of the back-test.
    pub(super) past: Vec<Opening>,
    pub(super) master: String,
    pub(super) billing: Option<Node>,
    /// The plan, at which errors in its scenarios point.
    pub(super) origin: Origin,
    pub(super) loader: Loader,
    pub(super) judge: Judge,
}

impl Recurring {
    /// The job on a cluster that bids the on-demand price. `prices` begin at `start`.
    pub(super) fn scenario(&self, cluster: &EmrCluster, start: i64, prices: &[(i64, f64)]) -> Result<Scenario> {
        let prices =
            Vec::from_iter(prices.iter().map(|(at, price)| vec![toml::Value::from(at - start), (*price).into()]));
        let (machines, cpus, bid) = (cluster.machines as i64, cluster.instance.cpus.to_f64(), cluster.market.on_demand);
        let (instance, start) = (cluster.instance.name.as_str(), self.window.local(start));
        let (boot, runtime) = (format!("{}s", self.boot), format!("{}s", cluster.runtime));
        let scenario = toml::toml! {
            start = start
            pool.spot = { instance = instance, machines = machines, cpus = cpus, boot = boot, market = { bid = bid, prices = prices } }
            workload.job.jobs = [{ tasks = machines, cpus = cpus, runtime = runtime }]
        };
        let mut document = Node::from_toml(&scenario.into(), &self.origin);
        if let Some(billing) = &self.billing {
            document.set(&["pool", "spot", "billing"].map(str::to_owned), billing.clone())?;
        }
        self.loader.assemble(document)
    }

    pub(super) fn candidate(&self, cluster: &EmrCluster, outlook: &PriceOutlook) -> Result<Candidate> {
        let scenario = self.scenario(cluster, outlook.start, &[(outlook.start, outlook.price)])?;
        Ok(Candidate::new(&scenario, 0)
            .label("zone", &cluster.market.zone)
            .label("instance", &cluster.instance.name)
            .label("machines", cluster.machines)
            .label("start", self.window.local(outlook.start)))
    }
}
