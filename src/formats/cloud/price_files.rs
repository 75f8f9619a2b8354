//! The layouts of `aws ec2 describe-spot-price-history`: JSON, text, and tables with or without a header.

use std::fmt;
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::regions::is_zone_id;
use super::{is_json, loose_number};
use crate::error::{Error, Result};
use crate::table::{Header, Reader, Text, parse_timestamp};

const WHAT: &str = "a spot price history";
const EXPORT: &str = "export one with: aws ec2 describe-spot-price-history --output json";
const TIME: &[&str] = &["Timestamp", "time", "datetime", "date"];
const PRICE: &[&str] = &["SpotPrice", "price", "price_usd"];
const NAMES: [&[&str]; 3] = [
    &["AvailabilityZone", "zone", "az", "AvailabilityZoneId", "zone_id", "region"],
    &["InstanceType", "instance", "type"],
    &["ProductDescription", "product", "OS type", "os", "OperatingSystem"],
];

/// Takes a row's zone, instance and product, its time, and its price.
type Sink<'a> = &'a mut dyn FnMut([String; 3], Timestamp, f64);

pub(super) fn read(path: &Path, sink: Sink<'_>) -> Result<()> {
    if Reader::is_parquet(path) {
        return read_table(Reader::open(path)?, sink);
    }
    let text = Text::open(path)?;
    if !is_json(&text) {
        return read_table(Reader::over(text, Header::Optional(&[TIME, PRICE].concat()))?, sink);
    }
    for page in text.json_documents::<Page>(WHAT) {
        for Record { zone, zone_id, instance, product, at, price } in page?.0 {
            sink([zone.or(zone_id).unwrap_or_default(), instance, product], at, price);
        }
    }
    Ok(())
}

/// The answer of AWS, or the bare list of its records.
struct Page(Vec<Record>);

impl<'de> Deserialize<'de> for Page {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(PageVisitor)
    }
}

struct PageVisitor;

impl<'de> Visitor<'de> for PageVisitor {
    type Value = Page;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`SpotPriceHistory`, or a list of its records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, records: A) -> Result<Page, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(records)).map(Page)
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<Page, A::Error> {
        #[derive(Deserialize)]
        struct Answer {
            #[serde(rename = "SpotPriceHistory")]
            records: Vec<Record>,
        }
        Answer::deserialize(de::value::MapAccessDeserializer::new(keys)).map(|answer| Page(answer.records))
    }
}

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "AvailabilityZone")]
    zone: Option<String>,
    #[serde(rename = "AvailabilityZoneId")]
    zone_id: Option<String>,
    #[serde(rename = "InstanceType", default)]
    instance: String,
    #[serde(rename = "ProductDescription", default)]
    product: String,
    #[serde(rename = "Timestamp", deserialize_with = "json_time")]
    at: Timestamp,
    #[serde(rename = "SpotPrice", deserialize_with = "json_price")]
    price: f64,
}

/// Seconds or milliseconds since 1970. Smaller numbers, such as a spreadsheet's days, are no such time.
fn since_1970(number: f64) -> Option<Timestamp> {
    let millis = if number < 1e11 { number * 1000.0 } else { number };
    Timestamp::from_millisecond(millis as i64).ok().filter(|_| (1e11..1e13).contains(&millis))
}

fn json_time<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
    let value = Value::deserialize(from)?;
    let at = value.as_str().and_then(parse_timestamp).or_else(|| since_1970(loose_number(&value)?));
    at.ok_or_else(|| de::Error::custom(format!("{:.60} is not a time", value.to_string())))
}

fn json_price<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let value = Value::deserialize(from)?;
    let price = loose_number(&value).filter(|price| *price >= 0.0);
    price.ok_or_else(|| de::Error::custom(format!("{:.60} is not a price", value.to_string())))
}

#[derive(Clone, Copy)]
struct Columns {
    time: usize,
    price: usize,
    names: [Option<usize>; 3],
}

impl Columns {
    fn by_name(table: &Reader) -> Result<Self> {
        let required = |names: &[&str]| table.find_any(names).map_or_else(|| table.require(names[0]), Ok);
        Ok(Self { time: required(TIME)?, price: required(PRICE)?, names: NAMES.map(|names| table.find_any(names)) })
    }

    /// With no header, each column is known by the look of its cell in the first row.
    fn by_look(row: &Reader) -> Result<Self> {
        let all = || 0..row.header().len();
        let time = all().find(|column| row.is_date(*column));
        let price = all().rfind(|column| row.is_number(*column));
        let words = || all().filter(|column| Some(*column) != time && !row.is_number(*column));
        let word_with =
            |mark: char| words().find(|column| row.text(*column).contains(mark) && !row.text(*column).contains(' '));
        let instance = word_with('.');
        let is_zone = |column: &usize| {
            let text = row.text(*column);
            Some(*column) != instance && text.contains('-') && !text.contains(' ')
        };
        // The CLI prints a zone's name and then its id, and `None` for what it lacks.
        let zone = words().filter(is_zone).min_by_key(|column| is_zone_id(row.text(*column)));
        let is_filler = |text: &str| text.starts_with("SPOT") || text == "None";
        let product =
            words().find(|column| Some(*column) != instance && !is_zone(column) && !is_filler(row.text(*column)));
        let unknown = || row.error(format!("it is not {WHAT}: the row has no time and price")).with_help(EXPORT);
        time.zip(price).map(|(time, price)| Self { time, price, names: [zone, instance, product] }).ok_or_else(unknown)
    }
}

fn read_table(mut table: Reader, sink: Sink<'_>) -> Result<()> {
    let mut known = table.has_header().then(|| Columns::by_name(&table)).transpose()?;
    let mut time_length = 0;
    while table.advance()? {
        if table.text(0) == "NEXTTOKEN" {
            continue;
        }
        table.check_width()?;
        let columns = *known.insert(known.map_or_else(|| Columns::by_look(&table), Ok)?);
        if time_length == 0 {
            table.reads_numbers_in([columns.price]);
        }
        let length_before = std::mem::replace(&mut time_length, table.text(columns.time).len());
        let is_last_cell = columns.time + 1 == table.header().len();
        if table.is_unterminated()
            && is_last_cell
            && time_length < length_before
            && table.text(columns.time).contains('T')
        {
            return Err(table.cut_off());
        }
        let bad = |column, what| -> Error { table.error(format!("{}, which is not {what}", table.describe(column))) };
        let at = match table.is_number(columns.time) {
            true => table.number(columns.time)?.and_then(since_1970),
            false => table.timestamp(columns.time)?,
        };
        let at = at.ok_or_else(|| bad(columns.time, "a time"))?;
        let price =
            table.number(columns.price)?.filter(|price| *price >= 0.0).ok_or_else(|| bad(columns.price, "a price"))?;
        sink(columns.names.map(|column| column.map_or("", |column| table.text(column)).to_owned()), at, price);
    }
    Ok(())
}
