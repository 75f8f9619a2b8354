//! A stored value as the text that a CSV file would hold.

use std::fmt::Write;

use jiff::Timestamp;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::schema::types::ColumnDescriptor;

use crate::table::Cell;
use crate::table::csv_writer::push_plain;

const SECONDS_A_DAY: i128 = 86_400;
/// Of a decimal that fits 128 bits.
const MOST_DIGITS: u32 = 38;

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    /// With so many digits after the point. Lengths of time and times of day are seconds.
    Decimal(u32),
    /// Seconds since 1970, with so many digits after the point.
    Instant(u32),
    Date,
    Interval,
    Half,
    Uuid,
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor, duration_digits: Option<u32>) -> Self {
        use ConvertedType as Old;
        let digits = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 3,
            TimeUnit::MICROS => 6,
            TimeUnit::NANOS => 9,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) => Self::Instant(digits(&stamp.unit)),
            (Some(LogicalType::Time(time)), _) => Self::Decimal(digits(&time.unit)),
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, Old::TIMESTAMP_MILLIS) => Self::Instant(3),
            (_, Old::TIMESTAMP_MICROS) => Self::Instant(6),
            (_, Old::TIME_MILLIS) => Self::Decimal(3),
            (_, Old::TIME_MICROS) => Self::Decimal(6),
            (_, Old::DECIMAL) => Self::Decimal(column.type_scale().unsigned_abs()),
            (_, Old::DATE) => Self::Date,
            (_, Old::INTERVAL) => Self::Interval,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => duration_digits.map_or(Self::Plain, Self::Decimal),
        }
    }

    pub(super) fn push_integer(self, text: &mut String, value: i128) {
        match self {
            Self::Decimal(digits) => push_decimal(text, value, digits),
            Self::Instant(digits) => push_instant(text, value * 10i128.pow(9 - digits)),
            Self::Date => push_instant(text, value * SECONDS_A_DAY * 1_000_000_000),
            _ => text.push_str(itoa::Buffer::new().format(value)),
        }
    }

    pub(super) fn push_bytes(self, text: &mut String, bytes: &[u8]) {
        match (self, bytes.as_chunks::<4>()) {
            (Self::Decimal(digits), _) => match big_endian(bytes) {
                Some(value) => push_decimal(text, value, digits),
                None => push_too_long(text),
            },
            (Self::Interval, (&[months, days, millis], [])) => {
                let [months, days, millis] = [months, days, millis].map(|part| i128::from(u32::from_le_bytes(part)));
                // A month has no one length, so such a cell must not read as a number.
                if months > 0 {
                    let _ = write!(text, "{months} months and ");
                }
                push_decimal(text, days * SECONDS_A_DAY * 1000 + millis, 3);
            }
            (Self::Half, (_, &[low, high])) => push_float(text, half::f16::from_le_bytes([low, high]).to_f32()),
            (Self::Uuid, _) => {
                for (place, byte) in bytes.iter().enumerate() {
                    let _ = write!(text, "{}{byte:02x}", if [4, 6, 8, 10].contains(&place) { "-" } else { "" });
                }
            }
            _ => text.push_str(&String::from_utf8_lossy(bytes)),
        }
    }
}

/// With its own shortest decimals: 0.1, and not 0.10000000149.
pub(super) fn push_float(text: &mut String, value: f32) {
    push_plain(text, Cell::Number(value.to_string().parse().unwrap_or(f64::NAN)));
}

fn push_too_long(text: &mut String) {
    let _ = write!(text, "a decimal of over {MOST_DIGITS} digits");
}

fn big_endian(bytes: &[u8]) -> Option<i128> {
    let (first, rest) = bytes.split_first()?;
    rest.iter().try_fold(i128::from(*first as i8), |value, byte| Some(value.checked_mul(256)? + i128::from(*byte)))
}

fn push_decimal(text: &mut String, value: i128, digits: u32) {
    let Some(unit) = 10u128.checked_pow(digits) else { return push_too_long(text) };
    let (whole, fraction) = (value.unsigned_abs() / unit, value.unsigned_abs() % unit);
    let _ = write!(text, "{}{whole}", if value < 0 { "-" } else { "" });
    if fraction > 0 {
        let _ = write!(text, ".{fraction:0width$}", width = digits as usize);
        text.truncate(text.trim_end_matches('0').len());
    }
}

pub(super) fn push_instant(text: &mut String, nanos: i128) {
    let is_in_range = (Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond()).contains(&nanos);
    match is_in_range.then(|| Timestamp::from_nanosecond(nanos)) {
        Some(Ok(instant)) => text.push_str(&instant.to_string()),
        _ => text.push_str("a date beyond the year 9999"),
    }
}
