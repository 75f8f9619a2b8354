//! Improves a design along one axis after another, by one run of each that it tries.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::model::{Design, Mix};
use super::pilot::{Pilot, Terms};
use super::types::{TypeSet, covering, estimates};
use crate::error::Result;
use crate::plan::common::Progress;
use crate::units::{Cpus, Time};

const IDLE_S: [u64; 23] = [
    0, 30, 60, 120, 180, 300, 420, 600, 900, 1200, 1800, 2700, 3600, 5400, 7200, 10_800, 14_400, 21_600, 28_800,
    43_200, 86_400, 172_800, 604_800,
];
/// So many steps halve the cap.
const CAP_STEPS: i32 = 32;
/// A cap is tuned no further once a step either way changes the cost by less than this share.
const FLAT: f64 = 1e-3;
/// So often the gap below the best idle time is halved.
const HALVINGS: usize = 3;
const SPOT_STEP: i32 = 5;
const MOST_ROUNDS: usize = 4;
/// So many types are tried alone, and so many of those get an idle time of their own.
const TYPES_ALONE: usize = 12;
const TYPES_TUNED: usize = 3;
/// Costs that differ by less than this share differ by rounding.
const SAME_COST: f64 = 1e-9;

pub(super) struct Descent<'a> {
    mix: &'a Mix,
    progress: Progress<'a>,
    /// In the order of trying.
    pub(super) pilots: IndexMap<Design, Arc<Pilot>>,
    terms: Terms,
    /// How many pilots there may be by the end of this descent.
    allowed: usize,
    /// Whether some design went untried for lack of budget.
    pub(super) ran_out: bool,
}

impl<'a> Descent<'a> {
    pub(super) fn new(mix: &'a Mix, progress: Progress<'a>) -> Self {
        Self { mix, progress, pilots: IndexMap::new(), terms: Terms::OnDemand, allowed: 0, ran_out: false }
    }

    /// The best design that it finds on these terms. A later descent goes on from what the earlier ones have seen.
    pub(super) fn run(&mut self, terms: Terms, allowed: usize) -> Result<Arc<Pilot>> {
        (self.terms, self.allowed) = (terms, allowed.max(self.pilots.len() + 1));
        let idle =
            self.pilots.values().cloned().reduce(|a, b| self.better(a, b)).map_or(Time::ZERO, |best| best.design.idle);
        let all = Design { types: (0..self.mix.types.len()).collect(), spot: self.most_spot(), idle, cap: None };
        let mut best = self.try_all([all])?.remove(0);
        for _ in 0..MOST_ROUNDS {
            let before = best.design.clone();
            best = self.tune_idle(best)?;
            best = self.tune_types(best)?;
            best = self.tune_spot(best)?;
            best = self.tune_cap(best)?;
            let seen = self.pilots.values().filter(|pilot| pilot.design.spot <= self.most_spot()).cloned();
            best = seen.fold(best, |a, b| self.better(a, b));
            if best.design == before {
                break;
            }
        }
        // A longer idle time may leave the waits room for a cap.
        if !best.design.idle.is_zero()
            && let Some(start) = self.try_all([with_idle(&best.design, 2)])?.pop()
        {
            let capped = self.tune_cap(start)?;
            let tuned = self.tune_idle(capped)?;
            best = self.better(best, tuned);
        }
        self.allowed += 1 + HALVINGS;
        let plain = Design { types: self.covering(best.types_rented()), ..best.design.clone() };
        let best = self.best_of(best, [plain])?;
        self.trim_idle(best)
    }

    /// The shortest idle time that meets the goal mostly lies between two on the list.
    fn trim_idle(&mut self, mut best: Arc<Pilot>) -> Result<Arc<Pilot>> {
        let mut too_short = with_idle(&best.design, -1).idle;
        for _ in 0..HALVINGS {
            let idle = Time::from_secs(((too_short + best.design.idle).as_secs_f64() / 2.0).ceil() as u64);
            best = self.best_of(best.clone(), [Design { idle, ..best.design.clone() }])?;
            too_short = if best.design.idle == idle { too_short } else { idle };
        }
        Ok(best)
    }

    fn most_spot(&self) -> u32 {
        if self.terms == Terms::Any { self.mix.most_spot } else { 0 }
    }

    fn covering(&self, types: TypeSet) -> TypeSet {
        covering(types, &self.mix.types, &self.mix.demand)
    }

    fn better(&self, held: Arc<Pilot>, other: Arc<Pilot>) -> Arc<Pilot> {
        if other.cmp_promise(&held, self.terms).is_lt() { other } else { held }
    }

    /// The pilots of those that the budget allows.
    fn try_all(&mut self, designs: impl IntoIterator<Item = Design>) -> Result<Vec<Arc<Pilot>>> {
        let designs = indexmap::IndexSet::<Design>::from_iter(designs);
        let mut new = Vec::from_iter(designs.iter().filter(|design| !self.pilots.contains_key(*design)).cloned());
        let room = self.allowed.saturating_sub(self.pilots.len());
        self.ran_out |= new.len() > room;
        new.truncate(room);
        (self.progress)(self.pilots.len() as u64, self.mix.budget as u64);
        let pilots: Vec<Result<Pilot>> =
            new.into_par_iter().with_max_len(1).map(|design| Pilot::run(self.mix, design, 1)).collect();
        for pilot in pilots {
            let pilot = pilot?;
            self.pilots.insert(pilot.design.clone(), Arc::new(pilot));
        }
        Ok(designs.iter().filter_map(|design| self.pilots.get(design).cloned()).collect())
    }

    fn best_of(&mut self, held: Arc<Pilot>, designs: impl IntoIterator<Item = Design>) -> Result<Arc<Pilot>> {
        Ok(self.try_all(designs)?.into_iter().fold(held, |a, b| self.better(a, b)))
    }

    /// Steps either way while that helps, and halves the step when it does not. It gives up where the cost is `flat`.
    fn line(
        &mut self,
        mut best: Arc<Pilot>,
        (mut step, flat): (i32, f64),
        moved: impl Fn(&Pilot, i32) -> Option<Design>,
    ) -> Result<Arc<Pilot>> {
        while step > 0 {
            let designs = [moved(&best, -step), moved(&best, step)];
            let tried = self.try_all(designs.into_iter().flatten())?;
            let cost = best.cost(self.terms);
            let is_alike = |pilot: &Arc<Pilot>| (pilot.cost(self.terms) - cost).abs() < flat * cost;
            let is_flat = best.meets_goal() && tried.iter().all(is_alike);
            let next = tried.into_iter().fold(best.clone(), |a, b| self.better(a, b));
            if is_flat {
                return Ok(next);
            } else if Arc::ptr_eq(&next, &best) {
                step /= 2;
            }
            best = next;
        }
        Ok(best)
    }

    fn tune_idle(&mut self, best: Arc<Pilot>) -> Result<Arc<Pilot>> {
        let step = if best.meets_goal() { 2 } else { 8 };
        self.line(best, (step, 0.0), idle_moved)
    }

    fn tune_spot(&mut self, best: Arc<Pilot>) -> Result<Arc<Pilot>> {
        let most = self.most_spot() as i32;
        let with = |design: &Design, spot: i32| Design { spot: spot.clamp(0, most) as u32, ..design.clone() };
        let coarse = [0, most / 2, most].map(|spot| with(&best.design, spot));
        let best = self.best_of(best, coarse)?;
        self.line(best, (4, 0.0), |pilot, steps| {
            Some(with(&pilot.design, pilot.design.spot as i32 + SPOT_STEP * steps))
        })
    }

    fn tune_cap(&mut self, best: Arc<Pilot>) -> Result<Arc<Pilot>> {
        let mix = self.mix;
        let uncapped = Design { cap: None, ..best.design.clone() };
        let best = self.best_of(best, [uncapped])?;
        self.line(best, (CAP_STEPS, FLAT), |pilot, steps| {
            let smallest = pilot.design.types.iter().map(|at| mix.types[*at].capacity.cpus.0).min()?;
            // The machines that are owned take a part of the widest job.
            let least = if mix.owned == 0 { mix.demand.widest.0 } else { 0 }.max(smallest);
            let from = pilot.design.cap.or((steps < 0).then_some(pilot.usage.peak_cpus))?;
            let machines = from.0 as f64 * libm::exp2(f64::from(steps) / f64::from(CAP_STEPS)) / smallest as f64;
            let machines = if steps < 0 { machines.floor() } else { machines.ceil() } as u64;
            Some(Design {
                cap: Some(Cpus(machines.max(least.div_ceil(smallest)).checked_mul(smallest)?)),
                ..pilot.design.clone()
            })
        })
    }

    /// Tries the promising types alone, and then drops and adds one at a time.
    fn tune_types(&mut self, mut best: Arc<Pilot>) -> Result<Arc<Pilot>> {
        let with = |design: &Design, types: TypeSet| Design { types, ..design.clone() };
        let promising = self.promising_types(&best);
        let alone = Vec::from_iter(promising.iter().map(|at| with(&best.design, self.covering(TypeSet::from([*at])))));
        let mut alone = self.try_all(alone)?;
        // Machines of another size are empty for other times, so they may need another idle time to meet the goal.
        alone.sort_by(|a, b| a.cost(self.terms).total_cmp(&b.cost(self.terms)));
        // Sizes of one family that the jobs fill alike give the same run, so one of them stands for all.
        let mut costs = Vec::<f64>::new();
        for pilot in alone {
            let cost = pilot.cost(self.terms);
            let is_new = costs.last().is_none_or(|last| cost > last * (1.0 + SAME_COST));
            costs.extend(is_new.then_some(cost));
            let is_tuned = is_new && costs.len() <= TYPES_TUNED && !(pilot.meets_goal() && pilot.design.idle.is_zero());
            let pilot = if is_tuned { self.line(pilot, (2, 0.0), idle_moved)? } else { pilot };
            best = self.better(best, pilot);
        }
        let rented = self.covering(best.types_rented());
        let without = |dropped: &usize| self.covering(rented.iter().copied().filter(|at| at != dropped).collect());
        let added = promising.iter().take(TYPES_TUNED).map(|at| rented.iter().chain([at]).copied().collect());
        let sets = rented.iter().map(without).chain(added);
        let designs = Vec::from_iter(sets.map(|types| with(&best.design, types)));
        self.best_of(best, designs)
    }

    /// Those that could cost less than the best so far, most promising first.
    fn promising_types(&self, best: &Pilot) -> Vec<usize> {
        let (mix, on_spot) = (self.mix, best.design.spot > 0);
        let discount = mix.discount.filter(|_| self.terms == Terms::Any).unwrap_or(0.0);
        let estimates = estimates(&mix.types, &mix.demand, |own| own.least_price(discount, on_spot));
        // An estimate is of all the jobs to their ends, of which some may run on what is owned, or not at all.
        let is_bound =
            mix.owned == 0 && best.meets_goal() && best.usage.metrics.get("all", "jobs_unfinished") == Some(0.0);
        let mut types = Vec::from_iter(
            (0..mix.types.len()).filter(|at| !is_bound || estimates[*at] <= best.cost(self.terms) * 1.001),
        );
        types.sort_by(|a, b| estimates[*a].total_cmp(&estimates[*b]));
        types.truncate(TYPES_ALONE);
        types
    }
}

fn with_idle(design: &Design, steps: i32) -> Design {
    let at = IDLE_S.partition_point(|seconds| Time::from_secs(*seconds) < design.idle) as i32;
    let idle = Time::from_secs(IDLE_S[(at + steps).clamp(0, IDLE_S.len() as i32 - 1) as usize]);
    Design { idle, ..design.clone() }
}

fn idle_moved(pilot: &Pilot, steps: i32) -> Option<Design> {
    Some(with_idle(&pilot.design, steps))
}
