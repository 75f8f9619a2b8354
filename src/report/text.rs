//! Text and numbers as people read them.

use std::fmt::{self, Write};

use crate::units::Time;

/// Text that stays text in HTML and in XML, in an element or an attribute.
pub(super) struct Escaped<'a>(pub(super) &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\n' | '\t' | '\r' => f.write_char(c),
            // XML has no way to write these.
            _ if c.is_control() || c == '\u{fffe}' || c == '\u{ffff}' => f.write_char('\u{fffd}'),
            _ => f.write_char(c),
        })
    }
}

/// About how many pixels a character takes in a chart's font.
fn advance(c: char) -> f64 {
    match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '(' | ')' | '/' | '-' => 3.8,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 10.7,
        'A'..='Z' => 8.6,
        '\u{2e80}'.. => 12.0,
        _ => 6.8,
    }
}

pub(super) fn width(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

/// Cuts the middle out of text that is wider than `room`: long names tend to differ at their ends.
pub(super) fn shortened(text: &str, room: f64) -> String {
    fn fitting(chars: impl Iterator<Item = char>, mut room: f64) -> Vec<char> {
        let fits = |&c: &char| {
            room -= advance(c);
            room >= 0.0
        };
        chars.take_while(fits).collect()
    }
    if width(text) <= room {
        return text.to_owned();
    }
    let (start, end) = (fitting(text.chars(), room / 2.0 - 6.0), fitting(text.chars().rev(), room / 2.0 - 6.0));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// Broken at its blanks into lines no wider than `room`, if `most` lines are enough for that.
pub(super) fn wrapped(text: &str, room: f64, most: usize) -> Option<Vec<String>> {
    let mut lines = Vec::<String>::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| width(line) + advance(' ') + width(word) <= room) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    (lines.len() <= most && lines.iter().all(|line| width(line) <= room)).then_some(lines)
}

/// A file's stem that is safe on every system.
pub(super) fn slug(title: &str) -> String {
    let words: Vec<&str> = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("-").to_lowercase().chars().take(80).collect();
    if stem.is_empty() { "chart".to_owned() } else { stem }
}

/// With commas between the thousands, and no zeros at the end of the fraction.
pub(super) fn decimal(value: f64, places: usize) -> String {
    let digits = format!("{:.places$}", value.abs());
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let fraction = fraction.trim_end_matches('0');
    let mut text = String::from(if value < 0.0 && (whole != "0" || !fraction.is_empty()) { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    if fraction.is_empty() { text } else { format!("{text}.{fraction}") }
}

/// The power of ten of the first digit.
pub(super) fn magnitude(value: f64) -> i32 {
    if value == 0.0 { 0 } else { (libm::log10(value.abs()) + 1e-12).floor() as i32 }
}

pub(super) fn significant(value: f64, figures: i32) -> String {
    match magnitude(value) {
        _ if !value.is_finite() => "–".to_owned(),
        power @ -5..=11 => decimal(value, (figures - 1 - power).max(0) as usize),
        _ => {
            let text = format!("{value:.*e}", (figures - 1).max(1) as usize);
            let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
            format!("{}e{power}", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

/// Four significant figures, such as `12,346`, `1.5` or `0.001235`.
pub(crate) fn number(value: f64) -> String {
    significant(value, 4)
}

/// A share as a percentage with three significant figures: 0.1234 is `12.3%`.
pub(crate) fn percent(share: f64) -> String {
    significant(share * 100.0, 3) + if share.is_finite() { "%" } else { "" }
}

/// Times in seconds that belong together, such as a mean and the ends of its interval, all in one unit.
pub(crate) fn durations<const N: usize>(seconds: [f64; N]) -> [String; N] {
    let (size, unit) = Time::SECOND.scaled(seconds.into_iter().map(f64::abs).fold(0.0, f64::max)).unit();
    seconds.map(|value| format!("{} {unit}", significant(value / size, 3)))
}

/// `1 run`, or `1,200 runs`.
pub(crate) fn count(how_many: usize, noun: &str) -> String {
    let ending = match noun {
        _ if how_many == 1 || noun.ends_with("series") => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", decimal(how_many as f64, 0))
}
