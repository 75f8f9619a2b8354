//! What can be read off a fleet: open leases, prices, and why it has no machines.

use super::fleet::{Fleet, PoolState, SlotState};
use crate::error::{AtKey, Result};
use crate::pool::{CommitmentBill, EndedBy, Lease, Pool};
use crate::units::{MachineId, Time};

impl Fleet {
    /// The leases that are still open, as they would be billed if the run ended now.
    pub(crate) fn open_leases<'a>(&'a self, now: Time, pools: &'a [Pool]) -> impl Iterator<Item = Lease> + 'a {
        (0..pools.len()).flat_map(move |index| self.open_leases_of(now, index, &pools[index]))
    }

    fn open_leases_of<'a>(&'a self, now: Time, index: usize, pool: &'a Pool) -> impl Iterator<Item = Lease> + 'a {
        let is_open = |machine: &MachineId| {
            matches!(self.slots[machine.index()].state, SlotState::Booting | SlotState::Up | SlotState::Leaving(_))
        };
        let machines = (self.pools[index].first..self.pools[index].first + pool.most).map(MachineId);
        machines.filter(is_open).map(move |machine| self.lease_of(now, pool, machine, EndedBy::End))
    }

    /// What they would cost, with no pass over the machines.
    pub(crate) fn open_cost(&mut self, now: Time, pools: &[Pool]) -> f64 {
        let pools = self.pools.iter_mut().zip(pools);
        pools.map(|(state, pool)| state.open_bills.cost(now, &pool.billing, &state.paid)).sum()
    }

    /// The bill so far, in which the open leases count by the time used.
    pub(crate) fn running_cost(&self, now: Time) -> f64 {
        let of_commitments = CommitmentBill::sum(&self.commitment_bills_with(now, &[])).unwrap_or_default();
        self.pools.iter().map(|pool| pool.spend.total(now)).sum::<f64>() + of_commitments.cost()
    }

    /// What a pool has cost so far at list price, in which the open leases count by the time used.
    pub(crate) fn spent_on(&self, now: Time, pool: usize) -> f64 {
        self.pools[pool].spend.total(now)
    }

    /// For each commitment, were the run to end now.
    pub(crate) fn commitment_bills(&self, now: Time, pools: &[Pool]) -> Vec<CommitmentBill> {
        if self.commitments.is_none() {
            return Vec::new();
        }
        let surcharge = |(index, pool): (usize, &Pool)| match pool.market {
            // No commitment covers it.
            Some(_) => 0.0,
            None => self
                .open_leases_of(now, index, pool)
                .map(|lease| pool.billing.surcharge(lease, &self.pools[index].paid))
                .sum(),
        };
        self.commitment_bills_with(now, &Vec::from_iter(pools.iter().enumerate().map(surcharge)))
    }

    fn commitment_bills_with(&self, now: Time, surcharges: &[f64]) -> Vec<CommitmentBill> {
        let spent = |pool: usize, time| self.pools[pool].spend.total(time);
        self.commitments.as_ref().map_or_else(Vec::new, |ledger| ledger.bills(now, spent, surcharges))
    }

    /// For each pool, since time 0: its machines that were booting or up, by nanoseconds.
    pub(crate) fn machine_time(&self, now: Time) -> Vec<u128> {
        self.pools.iter().map(|pool| pool.powered.area(now)).collect()
    }

    /// Whether any pool has a price.
    pub(crate) fn is_priced(&self) -> bool {
        self.pools.iter().any(|pool| !pool.paid.is_empty())
    }

    /// A pool's machines that are switched on, and its market's price.
    pub(crate) fn status(&self, pool: usize) -> (u64, Option<f64>) {
        let state = &self.pools[pool];
        (state.powered.level(), state.quote.as_ref().and_then(|quote| quote.price))
    }

    /// An error if a history ends before `time`. A market that can give no more machines has nothing left to say.
    #[inline]
    pub(crate) fn check_reaches(&self, pools: &[Pool], time: Time) -> Result<()> {
        if time <= self.known_until {
            return Ok(());
        }
        self.pools.iter().zip(pools).try_for_each(|(state, pool)| {
            pool.grid.check_reaches(time).at_key(&pool.table).at_key("pool")?;
            match state.quote.as_ref().zip(pool.market.as_ref()) {
                Some((quote, market)) if state.powered.level() > 0 || self.may_launch_again(state, pool) => {
                    quote.check_reaches(market, time)
                }
                _ => Ok(()),
            }
        })
    }

    fn may_launch_again(&self, state: &PoolState, pool: &Pool) -> bool {
        !state.closed && (!state.off.is_empty() || state.unused < state.first + pool.most)
    }

    /// Whether there is no machine, and no pool can ever have one again.
    pub(crate) fn has_run_dry(&self, pools: &[Pool]) -> bool {
        self.pools.iter().zip(pools).all(|(state, pool)| {
            let market = state.quote.as_ref().zip(pool.market.as_ref());
            let is_hopeless = market.is_some_and(|(quote, market)| quote.hopeless(market).is_some());
            state.powered.level() == 0 && (is_hopeless || !self.may_launch_again(state, pool))
        })
    }

    /// Why some pool has no machines and will get none.
    pub(crate) fn why_no_machines(&self, pools: &[Pool]) -> Option<String> {
        self.pools.iter().zip(pools).filter(|(state, pool)| state.powered.level() == 0 && pool.most > 0).find_map(
            |(state, pool)| {
                let market = state.quote.as_ref().zip(pool.market.as_ref());
                let why = market.and_then(|(quote, market)| {
                    let outbid = quote
                        .price
                        .is_some_and(|price| price > market.bid)
                        .then(|| format!("the price stays above its bid of {}", market.bid));
                    let spent =
                        (!market.relaunch).then(|| "its machines were revoked, and `relaunch` is false".to_owned());
                    quote.hopeless(market).or(outbid).or(spent).map(|why| match pool.covered_by {
                        Some(_) => format!("{why}; raise the bid, or give its fallback only types that the tasks fit"),
                        None => format!("{why}; raise the bid or add a `fallback` pool"),
                    })
                });
                let why = why.or_else(|| state.closed.then(|| "its `until` has passed".to_owned()));
                let why = why.or_else(|| (!state.open).then(|| "its `from` never comes".to_owned()))?;
                Some(format!("pool `{}` has no machines: {why}", pool.name))
            },
        )
    }
}
