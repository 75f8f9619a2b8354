//! How Slurm spells its values.

use crate::units::Time;

/// Whether a value says that there is none, or no limit.
pub(super) fn is_none(value: &str) -> bool {
    is_unlimited(value) || ["", "(null)", "none", "n/a"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

pub(super) fn is_unlimited(value: &str) -> bool {
    ["unlimited", "infinite", "-1"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// A whole number, which `scontrol` may follow with a unit.
pub(super) fn count(value: &str) -> Option<u32> {
    value.split(' ').next()?.parse().ok()
}

pub(super) fn flag(value: &str) -> Option<bool> {
    match value.to_ascii_lowercase().as_str() {
        "yes" | "true" | "up" | "1" => Some(true),
        "no" | "false" | "0" => Some(false),
        _ => None,
    }
}

/// `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
pub(super) fn minutes(value: &str) -> Option<Time> {
    let (days, clock) = value.split_once('-').map_or((None, value), |(days, clock)| (Some(days), clock));
    let parts = clock.split(':').map(|part| part.parse::<u32>().ok()).collect::<Option<Vec<_>>>()?;
    let units: &[u64] = match (days, parts.len()) {
        (None, 1 | 2) => &[60, 1],
        (_, 1..=3) => &[3600, 60, 1],
        _ => return None,
    };
    let days: u32 = days.map_or(Some(0), |days| days.parse().ok())?;
    let seconds =
        parts.iter().zip(units).map(|(part, unit)| u64::from(*part) * unit).sum::<u64>() + u64::from(days) * 86_400;
    Some(Time::SECOND * seconds).filter(|time| *time <= Time::LIMIT)
}

/// The items of a list with commas.
pub(super) fn items(value: &str) -> impl Iterator<Item = &str> {
    value.split(',').map(str::trim).filter(|item| !is_none(item))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_read_in_all_six_forms_of_the_manual() {
        let forms = [
            ("15", 900),
            ("1:30", 90),
            ("01:02:03", 3723),
            ("0-4", 14_400),
            ("1-0:30", 88_200),
            ("7-00:00:01", 604_801),
        ];
        for (text, seconds) in forms {
            assert_eq!(minutes(text), Some(Time::from_secs(seconds)), "{text}");
        }
        assert_eq!(["", "1:2:3:4", "-5", "1h", "4000000000-0"].map(minutes), [None; 5]);
    }
}
