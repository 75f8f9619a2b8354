//! A queue on which a job can run, and the table of them.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::table::Table;

const MOST_OFFERS: usize = 1000;
const MOST_MACHINES: f64 = 100_000.0;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(crate) struct Offer {
    pub(crate) provider: String,
    pub(crate) instance: String,
    pub(crate) machines: u32,
    /// For a machine-hour. One that is only in the history has none, and is never chosen.
    pub(crate) price: Option<f64>,
    /// Of each machine, as is `memory_gib`.
    pub(crate) cpus: Option<f64>,
    pub(crate) memory_gib: Option<f64>,
    /// The most that its queue runs at once.
    pub(crate) max_machines: Option<u32>,
    /// A reference job's run time there.
    pub(crate) score: Option<f64>,
}

impl Offer {
    pub(crate) fn name(&self) -> String {
        format!("{} x {} at {}", self.machines, self.instance, self.provider)
    }

    pub(crate) fn has_type_of(&self, other: &Self) -> bool {
        self.provider == other.provider && self.instance == other.instance
    }

    pub(crate) fn cost(&self, runtime_s: f64) -> Option<f64> {
        Some(self.price? * f64::from(self.machines) * runtime_s / 3600.0)
    }

    pub(super) fn total_cpus(&self) -> Option<f64> {
        Some(self.cpus? * f64::from(self.machines))
    }
}

/// The columns of a table that say where a job runs.
pub(crate) struct Placements<'a> {
    table: &'a Table,
    provider: usize,
    instance: usize,
    machines: Option<usize>,
}

impl<'a> Placements<'a> {
    pub(crate) fn of(table: &'a Table) -> Result<Self> {
        let (provider, instance) = (table.require("provider")?, table.require("instance")?);
        Ok(Self { table, provider, instance, machines: table.find("machines") })
    }

    /// A row's provider and instance, and its machines or else 0; `None` if either of the two is empty.
    pub(crate) fn at(&self, row: usize) -> Result<Option<Offer>> {
        let [provider, instance] = [self.provider, self.instance].map(|column| self.table.text(row, column).to_owned());
        let machines = machine_count(self.table, row, self.machines)?.unwrap_or(0);
        let offer = Offer { provider, instance, machines, ..Offer::default() };
        Ok(Some(offer).filter(|offer| !offer.provider.is_empty() && !offer.instance.is_empty()))
    }
}

fn refuse(table: &Table, row: usize, message: String) -> Error {
    Error::input(message).in_file(table.path()).at_line(table.line(row))
}

/// The cell's number, if it has one, which `fits` what is `expected`.
fn checked(
    table: &Table,
    row: usize,
    column: Option<usize>,
    expected: &str,
    fits: fn(f64) -> bool,
) -> Result<Option<f64>> {
    let Some(column) = column else { return Ok(None) };
    match table.numbers(column)?[row] {
        number if number.is_nan() => Ok(None),
        number if fits(number) && number < 1e15 => Ok(Some(number)),
        number => Err(refuse(table, row, format!("`{}` is {number}, but must be {expected}", table.header()[column]))),
    }
}

fn machine_count(table: &Table, row: usize, column: Option<usize>) -> Result<Option<u32>> {
    let fits = |count: f64| count.fract() == 0.0 && (1.0..=MOST_MACHINES).contains(&count);
    Ok(checked(table, row, column, "a whole number from 1 to 100,000", fits)?.map(|count| count as u32))
}

pub(crate) fn read_offers(path: &Path) -> Result<Vec<Offer>> {
    let table = Table::read(path)?;
    if table.rows() > MOST_OFFERS {
        let error = Error::input("it has over 1,000 offers").in_file(path);
        return Err(error.with_help("keep those that your jobs could use"));
    }
    let (placements, price) = (Placements::of(&table)?, table.require("machines").and(table.require("price"))?);
    let mut offers: Vec<Offer> = Vec::new();
    for row in 0..table.rows() {
        let positive = |name| checked(&table, row, table.find(name), "above 0", |number| number > 0.0);
        let price = checked(&table, row, Some(price), "at least 0", |price| price >= 0.0)?;
        let placement = placements.at(row)?.filter(|offer| offer.machines > 0 && price.is_some());
        let incomplete =
            || refuse(&table, row, "an offer needs a `provider`, an `instance`, `machines` and a `price`".into());
        let offer = Offer {
            price,
            cpus: positive("cpus")?,
            memory_gib: positive("memory_gib")?,
            max_machines: machine_count(&table, row, table.find("max_machines"))?,
            score: positive("score")?,
            ..placement.ok_or_else(incomplete)?
        };
        if offer.max_machines.is_some_and(|most| most < offer.machines) {
            return Err(refuse(&table, row, "`max_machines` is below `machines`, so no job could start".into()));
        }
        if let Some(twin) =
            offers.iter().position(|other| other.has_type_of(&offer) && other.machines == offer.machines)
        {
            let error = refuse(&table, row, format!("{} is on line {} too", offer.name(), table.line(twin)));
            return Err(error.with_help("remove one, or give it another `instance` name"));
        }
        offers.push(offer);
    }
    Ok(offers)
}
