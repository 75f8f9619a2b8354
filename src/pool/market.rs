//! Spot markets: what a machine costs, and how many there are, as a run goes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::engine::Seed;
use crate::error::{AtKey, Error, Result};
use crate::forecast::{PriceModel, PricePath};
use crate::stats::distribution::Draw;
use crate::units::Time;

/// Values that each hold until the next, from time 0.
pub(crate) type Steps<T> = Arc<[(Time, T)]>;

pub(crate) struct Market {
    pub(crate) prices: Option<Prices>,
    /// That of its price history, or else the one that it names.
    pub(crate) zone: Option<String>,
    pub(crate) bid: f64,
    pub(crate) availability: Option<Replay<u32>>,
    pub(crate) lifetime: Option<Draw<Time>>,
    pub(crate) notice: Time,
    pub(crate) relaunch: bool,
    /// Whether each replication meets another stretch.
    pub(crate) random: bool,
}

pub(crate) enum Prices {
    Replayed(Replay<f64>),
    /// `start` is in seconds since 1970.
    Fitted {
        model: Arc<PriceModel>,
        series: String,
        start: i64,
    },
}

/// Steps, and where in them a run begins.
pub(crate) struct Replay<T> {
    steps: Steps<T>,
    offset: Time,
    /// The file, if they come from one: it ends, whereas a list's last value holds for ever.
    file: Option<PathBuf>,
    length: Time,
    first: Option<Timestamp>,
    /// Whether a `start` says where the run begins.
    has_start: bool,
}

fn between(earlier: Timestamp, later: Timestamp) -> Time {
    Time::from_nanos(later.duration_since(earlier).as_nanos().clamp(0, u64::MAX.into()) as u64)
}

impl<T: Copy> Replay<T> {
    pub(crate) fn of_file(file: &Path, steps: Steps<T>, length: Time, first: Option<Timestamp>) -> Self {
        Self { steps, offset: Time::ZERO, file: Some(file.to_owned()), length, first, has_start: false }
    }

    pub(crate) fn of_list(steps: Steps<T>) -> Self {
        Self { length: steps[steps.len() - 1].0, steps, offset: Time::ZERO, file: None, first: None, has_start: false }
    }

    pub(crate) fn starting_at(self, start: Option<Timestamp>) -> Result<Self> {
        let Some((first, start)) = self.first.zip(start) else { return Ok(self) };
        if start < first || between(first, start) >= self.length {
            let error = Error::input(format!(
                "the history runs from {first} to {}, but the run starts at {start}",
                self.date(self.length)
            ));
            return Err(error.with_help("choose a `start` within it"));
        }
        Ok(Self { offset: between(first, start), has_start: true, ..self })
    }

    fn date(&self, time: Time) -> String {
        let date = self.first.and_then(|first| first.checked_add(SignedDuration::from_nanos(time.nanos() as i64)).ok());
        date.map_or_else(|| time.rounded(), |date| date.to_string())
    }

    /// The error for a run that needs the steps until `needed` of its own time.
    fn overrun(&self, offset: Time, needed: Time) -> Error {
        let file = self.file.as_deref().unwrap_or(Path::new("")).display();
        let (ends, needed) = (self.date(self.length), self.date(offset + needed));
        Error::input(format!("{file} ends at {ends}, but the run needs it until {needed}"))
            .with_help("start earlier, shorten the run, or use a longer history; `prices = { fit = FILE }` never ends")
            .past_history()
    }

    fn cursor(&self, shift: Time) -> ReplayCursor {
        let offset = self.offset + shift;
        ReplayCursor { offset, at: self.steps.partition_point(|(time, _)| *time <= offset).saturating_sub(1) }
    }

    /// Makes all dated steps count from the same day.
    fn align(&mut self, first: Timestamp) {
        self.offset = self.first.map_or(Time::ZERO, |own| between(own, first));
    }

    /// How much later it could start and still hold `needed`.
    fn leeway(&self, needed: Time) -> Result<Time> {
        match self.file {
            Some(_) if self.offset + needed > self.length => Err(self.overrun(self.offset, needed)),
            Some(_) => Ok(self.length - self.offset - needed),
            None => Ok(self.length - needed),
        }
    }
}

#[derive(Clone, Copy)]
struct ReplayCursor {
    offset: Time,
    at: usize,
}

impl ReplayCursor {
    fn value_at<T: Copy>(&mut self, replay: &Replay<T>, now: Time) -> T {
        while replay.steps.get(self.at + 1).is_some_and(|(time, _)| *time <= now + self.offset) {
            self.at += 1;
        }
        replay.steps[self.at].1
    }

    fn next_change<T>(&self, replay: &Replay<T>) -> Time {
        replay.steps.get(self.at + 1).map_or(Time::NEVER, |(time, _)| *time - self.offset)
    }

    fn ends<T>(&self, replay: &Replay<T>) -> Time {
        if replay.file.is_some() { replay.length - self.offset } else { Time::NEVER }
    }

    fn remaining<'a, T: Copy>(&self, replay: &'a Replay<T>) -> impl Iterator<Item = T> + 'a {
        replay.steps[self.at..].iter().map(|(_, value)| *value)
    }
}

/// How far the markets with a random start may be shifted. One shift serves them all.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RandomStart {
    leeway: Time,
    whole_days: bool,
}

impl RandomStart {
    /// Checks that every history is long enough. Each market comes with its pool's name, by which errors are keyed.
    pub(crate) fn check(
        mut markets: Vec<(&str, &mut Market)>,
        start: Option<Timestamp>,
        duration: Option<Time>,
        last_deadline: Option<Time>,
    ) -> Result<Self> {
        share_clocks(&mut markets);
        let random = markets.iter().map(|(_, market)| market).filter(|market| market.random);
        let latest = random.filter_map(|market| market.replayed_prices()?.first).max();
        // With a `start`, every stretch begins at its time of day.
        let day = Time::DAY.nanos() as i128;
        let to_time_of_day =
            |(latest, start): (Timestamp, Timestamp)| start.duration_since(latest).as_nanos().rem_euclid(day) as i64;
        let first = latest.map(|first| first + SignedDuration::from_nanos(latest.zip(start).map_or(0, to_time_of_day)));
        let mut leeway = Time::NEVER;
        for (pool, market) in markets {
            if let Some((Prices::Replayed(prices), first)) = market.prices.as_mut().zip(first).filter(|_| market.random)
            {
                prices.align(first);
            }
            let needed = if market.random { duration.or(last_deadline) } else { duration.or(Some(Time::ZERO)) };
            let unknown = || {
                Error::input("cannot tell how long a stretch must be")
                    .with_help("give a `duration`, or a job a `deadline`")
            };
            let own = needed.ok_or_else(unknown).at_key("start").and_then(|needed| market.leeway(needed));
            let own = own.at_key("market").at_key(pool)?;
            leeway = if market.random { leeway.min(own) } else { leeway };
        }
        Ok(Self { leeway: if leeway == Time::NEVER { Time::ZERO } else { leeway }, whole_days: start.is_some() })
    }

    pub(crate) fn draw(self, seed: Seed) -> Time {
        let step = if self.whole_days { Time::DAY } else { Time::SECOND };
        step * seed.stream("market", "start").below((self.leeway.nanos() / step.nanos()) as usize + 1) as u64
    }
}

/// With no `start`, time 0 is the first instant at which all the series that are used of one file have a price.
fn share_clocks(markets: &mut [(&str, &mut Market)]) {
    let mut replays = Vec::new();
    for (_, market) in markets.iter_mut().filter(|(_, market)| !market.random) {
        if let Some(Prices::Replayed(replay)) = &mut market.prices
            && !replay.has_start
        {
            replays.push(replay);
        }
    }
    let mut latest = BTreeMap::new();
    for replay in &replays {
        let first = latest.entry(replay.file.clone()).or_insert(replay.first);
        *first = replay.first.max(*first);
    }
    for replay in replays {
        if let Some(first) = latest[&replay.file] {
            replay.align(first);
        }
    }
}

impl Market {
    pub(crate) fn has_prices(&self) -> bool {
        self.prices.is_some()
    }

    fn replayed_prices(&self) -> Option<&Replay<f64>> {
        if let Some(Prices::Replayed(replay)) = &self.prices { Some(replay) } else { None }
    }

    fn leeway(&self, needed: Time) -> Result<Time> {
        let prices = self.replayed_prices().map_or(Ok(Time::NEVER), |replay| replay.leeway(needed)).at_key("prices")?;
        let counts = self
            .availability
            .as_ref()
            .map_or(Ok(Time::NEVER), |replay| replay.leeway(needed))
            .at_key("availability")?;
        Ok(prices.min(counts))
    }
}

/// One run's place in a market.
#[derive(Clone)]
pub(crate) struct Quote {
    pub(crate) price: Option<f64>,
    count: u32,
    prices: Option<ReplayCursor>,
    /// A fitted path, with its next change.
    path: Option<Box<(PricePath, Time, f64)>>,
    counts: Option<ReplayCursor>,
}

impl Quote {
    /// `price` is the pool's own, which is paid where the market has none.
    pub(crate) fn new(market: &Market, price: Option<f64>, shift: Time, seed: Seed) -> Self {
        let shift = if market.random { shift } else { Time::ZERO };
        let path = match &market.prices {
            Some(Prices::Fitted { model, series, start }) => {
                let path = PricePath::new(model.clone(), *start, seed.stream(series, "prices"));
                let opening = path.price();
                Some(Box::new((path, Time::ZERO, opening)))
            }
            _ => None,
        };
        let prices = market.replayed_prices().map(|replay| replay.cursor(shift));
        let mut quote = Self {
            price,
            count: u32::MAX,
            prices,
            path,
            counts: market.availability.as_ref().map(|replay| replay.cursor(shift)),
        };
        quote.move_to(market, Time::ZERO);
        quote
    }

    pub(crate) fn move_to(&mut self, market: &Market, now: Time) {
        if let Some((cursor, replay)) = self.prices.as_mut().zip(market.replayed_prices()) {
            self.price = Some(cursor.value_at(replay, now));
        }
        if let (Some(path), Some(Prices::Fitted { start, .. })) = (&mut self.path, &market.prices) {
            while path.1 <= now {
                self.price = Some(path.2);
                let (second, price) = path.0.next_change();
                (path.1, path.2) = (Time::from_secs((second - start).max(0) as u64), price);
            }
        }
        if let Some((cursor, replay)) = self.counts.as_mut().zip(market.availability.as_ref()) {
            self.count = cursor.value_at(replay, now);
        }
    }

    /// How many machines the market lets the pool have now.
    pub(crate) fn allowance(&self, market: &Market) -> u32 {
        if self.price.is_some_and(|price| price > market.bid) { 0 } else { self.count }
    }

    pub(crate) fn next_change(&self, market: &Market) -> Time {
        let prices = self.prices.zip(market.replayed_prices()).map(|(cursor, replay)| cursor.next_change(replay));
        let counts = self.counts.zip(market.availability.as_ref()).map(|(cursor, replay)| cursor.next_change(replay));
        [prices, counts, self.path.as_ref().map(|path| path.1)].into_iter().flatten().min().unwrap_or(Time::NEVER)
    }

    /// An error if a history ends before `time`.
    pub(crate) fn check_reaches(&self, market: &Market, time: Time) -> Result<()> {
        fn check<T: Copy>(place: Option<(ReplayCursor, &Replay<T>)>, time: Time) -> Result<()> {
            place
                .filter(|(cursor, replay)| cursor.ends(replay) < time)
                .map_or(Ok(()), |(cursor, replay)| Err(replay.overrun(cursor.offset, time)))
        }
        check(self.prices.zip(market.replayed_prices()), time)
            .and(check(self.counts.zip(market.availability.as_ref()), time))
    }

    /// When the first of its histories ends.
    pub(crate) fn ends(&self, market: &Market) -> Time {
        let prices =
            self.prices.zip(market.replayed_prices()).map_or(Time::NEVER, |(cursor, replay)| cursor.ends(replay));
        self.counts.zip(market.availability.as_ref()).map_or(prices, |(cursor, replay)| prices.min(cursor.ends(replay)))
    }

    /// Why the market will never again allow a machine, if that is known.
    pub(crate) fn hopeless(&self, market: &Market) -> Option<String> {
        let replayed = self.prices.zip(market.replayed_prices());
        let outbid = match replayed {
            Some((cursor, replay)) => cursor.remaining(replay).all(|price| price > market.bid),
            None => self.path.is_none() && self.price.is_some_and(|price| price > market.bid),
        };
        let counts = self.counts.zip(market.availability.as_ref());
        let sold_out = counts.is_some_and(|(cursor, replay)| cursor.remaining(replay).all(|count| count == 0));
        let outbid = outbid.then(|| format!("the price never comes down to its bid of {}", market.bid));
        outbid.or(sold_out.then(|| "its market has no machine left to give".to_owned()))
    }
}
