//! A site's reservations.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::keys::is_among;
use super::nodes::{Node, members};
use super::records::Records;
use super::unmodelled::Unmodelled;
use super::values::items;
use crate::error::Result;
use crate::table::parse_timestamp;
use crate::units::Time;

const INERT: &str = "duration nodecnt corecnt tres state features partitionname watts comment nodename coreids";
const INERT_FLAGS: &str = "MAINT SPEC_NODES ALL_NODES IGNORE_JOBS OVERLAP PART_NODES STATIC* NO_HOLD_JOBS*";

#[derive(Clone, Debug)]
pub(crate) struct Reservation {
    pub(crate) from: Timestamp,
    pub(crate) until: Timestamp,
    pub(crate) repeat: Option<Time>,
    /// Places among the site's nodes.
    pub(crate) nodes: BTreeSet<usize>,
    pub(crate) users: Vec<String>,
    pub(crate) accounts: Vec<String>,
}

pub(super) fn reservations(
    records: &Records,
    nodes: &IndexMap<String, Node>,
    unmodelled: &mut Unmodelled,
) -> Result<IndexMap<String, Reservation>> {
    let mut all = IndexMap::new();
    for (name, record) in &records.reservations {
        let (mut record, of) = (record.clone(), format!("reservation {name}"));
        let Some(head) = record.take("reservationname") else { continue };
        let flags = record.text("flags").unwrap_or_default();
        let mut date = |key: &str| record.read(key, parse_timestamp, "a date such as 2026-03-01T08:00:00");
        let Some((from, until)) = date("starttime")?.zip(date("endtime")?) else {
            return Err(head.error("whole: it lacks a StartTime or an EndTime").with_help("export it again"));
        };
        let mut repeat = None;
        for flag in items(&flags).filter(|flag| !is_among(flag, INERT_FLAGS)) {
            match flag {
                "HOURLY" => repeat = Some(Time::HOUR),
                "DAILY" => repeat = Some(Time::DAY),
                "WEEKLY" => repeat = Some(Time::DAY * 7),
                _ => unmodelled.add(format!("Flags={flag}"), &of),
            }
        }
        if record.has("coreids") {
            unmodelled.add("a reservation of some cores, taken as one of their whole nodes", &of);
        }
        let mut names = |key: &str| {
            let list = record.text(key).unwrap_or_default();
            if list.starts_with('-') {
                unmodelled.add(format!("a reservation for all {key} but {}", list.replace('-', "")), &of);
            }
            Vec::from_iter(items(&list).filter(|name| !name.starts_with('-')).map(str::to_owned))
        };
        let (users, accounts) = (names("users"), names("accounts").iter().map(|name| name.to_lowercase()).collect());
        let nodes = record.given("nodes").map(|list| members(&list, records, nodes)).transpose()?.unwrap_or_default();
        record.leave(&of, unmodelled, |key, _| is_among(key, INERT));
        // A floating one is always some time ahead, and so has no window to keep.
        if !nodes.is_empty() && from < until && !flags.contains("TIME_FLOAT") {
            all.insert(name.clone(), Reservation { from, until, repeat, nodes, users, accounts });
        }
    }
    Ok(all)
}
