//! Which region a zone lies in.

use std::borrow::Cow;

/// `us-east-1` of `us-east-1b` and of the zone id `use1-az4`, and `us-central1` of `us-central1-a`. Any other name stays.
pub(crate) fn region_of(zone: &str) -> Cow<'_, str> {
    let stem = zone.strip_suffix(|c: char| c.is_ascii_lowercase()).map(|stem| stem.trim_end_matches('-'));
    let named = stem.filter(|stem| stem.ends_with(|c: char| c.is_ascii_digit())).unwrap_or(zone);
    of_zone_id(zone).map_or(named.into(), Cow::Owned)
}

pub(super) fn is_zone_id(name: &str) -> bool {
    of_zone_id(name).is_some()
}

/// An id abbreviates its region: two letters for the area, and then the initials of a direction.
fn of_zone_id(id: &str) -> Option<String> {
    let (code, _) = id.split_once('-').filter(|_| id.contains("-az"))?;
    let letters = code.trim_end_matches(|c: char| c.is_ascii_digit());
    let ((area, initials), number) = (letters.split_at_checked(2)?, &code[letters.len()..]);
    let word = |initial| match initial {
        'n' => Some("north"),
        's' => Some("south"),
        'e' => Some("east"),
        'w' => Some("west"),
        'c' => Some("central"),
        'g' => Some("gov-"),
        _ => None,
    };
    let direction: String = initials.chars().map(word).collect::<Option<_>>()?;
    (!direction.is_empty() && !number.is_empty()).then(|| format!("{area}-{direction}-{number}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_known_by_its_name_or_its_id() {
        for (zone, region) in [
            ("us-east-1b", "us-east-1"),
            ("us-central1-a", "us-central1"),
            ("use1-az4", "us-east-1"),
            ("apne3-az1", "ap-northeast-3"),
            ("usgw1-az2", "us-gov-west-1"),
            ("eu-west-3", "eu-west-3"),
            ("eastus", "eastus"),
        ] {
            assert_eq!(region_of(zone), region);
        }
    }
}
