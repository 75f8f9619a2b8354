//! What spot prices leave out: EMR's fee, the master, and machines that are taken back for lack of capacity.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::cluster::EmrCluster;
use crate::error::{Result, require};
use crate::forecast::DAY;
use crate::formats::{Catalog, PriceSeries, SpotAdvisor};
use crate::report::percent;
use crate::scenario::Inputs;
use crate::units::Either;

/// A fee with an upper limit.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Fee {
    /// Of the on-demand price.
    share: f64,
    /// For a machine-hour.
    max: Option<f64>,
}

impl Fee {
    pub(super) fn check(written: Option<&Either<f64, Self>>) -> Result<Self> {
        let fee = match written {
            None => Self::default(),
            Some(Either::Word(share)) => Self { share: *share, max: None },
            Some(Either::Long(fee)) => *fee,
        };
        require((0.0..=1.0).contains(&fee.share), "share", "must be from 0 to 1: write 25% as 0.25")?;
        require(fee.max.is_none_or(|max| max >= 0.0), "max", "must be a price that is not negative").map(|()| fee)
    }

    /// For an hour of a machine with this on-demand price, however it is bought.
    pub(super) fn on(self, on_demand: f64) -> f64 {
        (self.share * on_demand).min(self.max.unwrap_or(f64::INFINITY))
    }
}

/// For an hour beside the workers of `series`, with its fee.
pub(super) fn master_price(catalog: &Catalog, master: &str, series: &PriceSeries, fee: Fee) -> Result<f64> {
    let price = catalog.price(catalog.find_in_zone(master, &series.zone)?)?;
    Ok(price + fee.on(price))
}

/// Gives each cluster its chance of losing a machine in one run, if machines are taken back one by one.
pub(super) fn add_interruptions(clusters: &mut [EmrCluster], file: &Path, inputs: &Inputs) -> Result<()> {
    let advisor = inputs.cached(&[file], (), || SpotAdvisor::read(file))?;
    let monthly = |cluster: &EmrCluster| {
        let place = if cluster.market.zone.is_empty() { &cluster.instance.region } else { &cluster.market.zone };
        advisor.monthly_interruption(&cluster.instance.name, place)
    };
    let Some(worst) = clusters.iter().filter_map(|cluster| monthly(cluster).ok()).reduce(f64::max) else {
        return monthly(&clusters[0]).map(drop);
    };
    for cluster in clusters {
        let share = monthly(cluster).unwrap_or_else(|_| {
            let worst_is = percent(worst);
            inputs.warn(format!(
                "the Spot Advisor lacks some types, which get the others' worst rate, {worst_is} a month"
            ));
            worst
        });
        let machine_months = cluster.machines as f64 * cluster.length as f64 / (30 * DAY) as f64;
        cluster.market.interruption = -libm::expm1(libm::log1p(-share) * machine_months);
    }
    Ok(())
}
