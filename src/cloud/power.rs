//! The energy that the machines draw.

use super::fleet::Fleet;
use crate::pool::Pool;
use crate::units::{Integral, Time};

#[derive(Clone)]
pub(crate) struct PowerMeter {
    /// By pool.
    busy_cpus: Vec<Integral>,
}

impl PowerMeter {
    /// There is one if any pool has a `power`.
    pub(crate) fn new(pools: &[Pool]) -> Option<Self> {
        pools
            .iter()
            .any(|pool| pool.power.is_some())
            .then(|| Self { busy_cpus: vec![Integral::default(); pools.len()] })
    }

    /// Notes how busy each pool is from `now` on.
    pub(crate) fn read(&mut self, now: Time, used_cpus_by_pool: &[u64]) {
        for (busy, used) in self.busy_cpus.iter_mut().zip(used_cpus_by_pool) {
            busy.set(now, *used);
        }
    }

    /// By pool, where it has a `power`.
    pub(crate) fn joules<'a>(
        &'a self,
        now: Time,
        pools: &'a [Pool],
        fleet: &'a Fleet,
    ) -> impl Iterator<Item = Option<f64>> + 'a {
        pools.iter().enumerate().map(move |(index, pool)| {
            let power = pool.power?;
            let on = fleet.pools[index].powered.area(now) as f64 / 1e9;
            let busy = self.busy_cpus[index].area(now) as f64 / 1e9 / pool.capacity.cpus.0 as f64;
            let off = f64::from(pool.most) * now.as_secs_f64() - on;
            Some(power.idle * on + (power.busy - power.idle) * busy + power.off * off)
        })
    }
}
