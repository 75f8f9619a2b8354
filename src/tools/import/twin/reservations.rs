//! A site's reservations, as the replay meets them.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use crate::formats::JobLog;
use crate::formats::slurm::{ROOT, Reservation, Site, Unmodelled};
use crate::tools::import::document::{Document, time};
use crate::tools::import::names::TableNames;
use crate::units::Time;

pub(super) struct Met {
    from: Time,
    until: Time,
    repeat: Option<Time>,
    /// If one of its repeats is under way at time 0: the name of the table for what is left of that, and its end.
    pub(super) under_way: Option<(String, Time)>,
}

/// The reservations that had not ended when the log begins. One that repeats is taken to have done so all along.
pub(super) fn met(site: &Site, log: &JobLog, unmodelled: &mut Unmodelled) -> IndexMap<String, Met> {
    let (mut met, mut names) = (IndexMap::new(), TableNames::beside(site.reservations.keys()));
    for (name, reservation) in &site.reservations {
        let Some(start) = log.start else {
            unmodelled.add("a reservation, since the log has no dates", name);
            continue;
        };
        let (mut from, length) = (
            reservation.from.as_second() - start.as_second(),
            reservation.until.as_second() - reservation.from.as_second(),
        );
        let repeat = reservation.repeat.filter(|repeat| repeat.as_secs_f64() > length as f64);
        if repeat != reservation.repeat {
            unmodelled.add("a reservation that repeats with no gap, taken once", name);
        }
        let since_start = |seconds: i64| (Time::SECOND * seconds.max(0) as u64).min(Time::LIMIT);
        let mut under_way = None;
        if let Some(period) = repeat.map(|repeat| repeat.as_secs_f64() as i64) {
            from = from.rem_euclid(period);
            // A scenario's times are not negative, so the repeat that began before time 0 needs a table of its own.
            let left = since_start(from - period + length);
            under_way = (!left.is_zero()).then(|| (names.fresh(&format!("{name}-at-start")), left));
        }
        let (from, until) = (since_start(from), since_start(from + length));
        met.extend((from < until).then(|| (name.clone(), Met { from, until, repeat, under_way })));
    }
    met
}

/// `pools` are the names of each one's.
pub(super) fn write(
    toml: &mut Document,
    site: &Site,
    met: &IndexMap<String, Met>,
    pools: &IndexMap<String, Vec<String>>,
    log: &JobLog,
    unmodelled: &mut Unmodelled,
) {
    for (name, own_pools) in pools {
        let (Met { from, until, repeat, under_way }, reservation) = (&met[name], &site.reservations[name]);
        let tables = Vec::from_iter([name].into_iter().chain(under_way.iter().map(|(name, _)| name)));
        let (users, accounts) = admitted(reservation, &tables, log, unmodelled);
        let for_whom = |toml: &mut Document| {
            toml.names("pools", own_pools);
            toml.names("users", &users);
            toml.names("accounts", &accounts);
        };
        toml.table("reservation", name);
        let date = reservation.from.strftime(if repeat.is_some() { "as on %Y-%m-%d %H:%M" } else { "%Y-%m-%d %H:%M" });
        toml.line(format!("from = {}  # {date}\nuntil = {}", time(*from), time(*until)));
        toml.line_if(repeat.map(|repeat| format!("repeat = {}", time(repeat))));
        for_whom(toml);
        if let Some((own_name, until)) = under_way {
            toml.table("reservation", own_name);
            toml.comment(&format!("What is left of the repeat of `{name}` that began before time 0."));
            toml.line(format!("from = {}\nuntil = {}", time(Time::ZERO), time(*until)));
            for_whom(toml);
        }
    }
}

/// The users and accounts that may use it: those that it names, and those whose jobs did run in one of its `tables`.
fn admitted<'a>(
    reservation: &'a Reservation,
    tables: &[&String],
    log: &'a JobLog,
    unmodelled: &mut Unmodelled,
) -> (Vec<&'a str>, Vec<&'a str>) {
    let known = BTreeSet::from_iter(log.jobs.iter().filter_map(|job| job.user.as_deref()));
    let mut users =
        BTreeSet::from_iter(reservation.users.iter().map(String::as_str).filter(|user| known.contains(user)));
    let mut accounts =
        BTreeSet::from_iter(reservation.accounts.iter().map(String::as_str).filter(|name| *name != ROOT));
    // Slurm wants a job to match both lists, where a scenario admits one that matches either.
    if !reservation.users.is_empty() && !accounts.is_empty() && !known.is_empty() {
        unmodelled
            .add("both Users and Accounts, taken as those users in any account", &format!("reservation {}", tables[0]));
        accounts.clear();
    }
    for job in &log.jobs {
        let Some(terms) = job.terms.as_deref() else { continue };
        let ran_in_it = tables.iter().any(|name| terms.reservation.as_deref() == Some(name));
        if ran_in_it && !terms.account.as_deref().is_some_and(|account| accounts.contains(account)) {
            match job.user.as_deref() {
                Some(user) => drop(users.insert(user)),
                None => accounts.extend(terms.account.as_deref()),
            }
        }
    }
    (Vec::from_iter(users), Vec::from_iter(accounts))
}
