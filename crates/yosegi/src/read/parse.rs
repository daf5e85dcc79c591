//! Stored text read as numbers, dates and times.

use arrow_array::timezone::Tz;
use arrow_cast::parse::{Parser, string_to_datetime};
use arrow_schema::TimeUnit;
use chrono::{DateTime, Offset, TimeDelta, TimeZone, Utc};

use crate::types::unit_digits;

/// Java's syntax for floats: spaces around, a type suffix, `NaN` and `Infinity`. Too large a number is no value.
pub(super) fn float<T: std::str::FromStr + Into<f64> + Copy>(text: &[u8]) -> Option<T> {
    let text = str::from_utf8(text).ok()?.trim_matches(|character| character <= ' ');
    if matches!(text.strip_prefix(['+', '-']).unwrap_or(text), "NaN" | "Infinity") {
        return text.parse().ok();
    }
    let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    digits.parse().ok().filter(|&number: &T| number.into().is_finite())
}

pub(super) fn integer(text: &[u8]) -> Option<i128> {
    str::from_utf8(text).ok()?.parse().ok()
}

/// Days since 1970 of an ISO date.
pub(super) fn date(text: &[u8]) -> Option<i32> {
    let text = str::from_utf8(text).ok()?.trim();
    // Arrow's parser would also take a timestamp, and drop its time.
    arrow_array::types::Date32Type::parse(text).filter(|_| !text.contains(':'))
}

/// Nanoseconds since 1970 of an ISO timestamp.
///
/// As in Spark's cast, text without an offset is in `zone`, and without a `zone` an offset in the text is ignored.
pub(super) fn timestamp(text: &[u8], zone: Option<&Tz>) -> Option<i128> {
    const DATE_LENGTH: usize = 10;
    let text = str::from_utf8(text).ok()?.trim();
    let is_zone = |character: char| !character.is_ascii_digit() && !matches!(character, ':' | '.');
    let zone_start = text.get(DATE_LENGTH + 1..).and_then(|time| time.find(is_zone)).map(|at| DATE_LENGTH + 1 + at);
    let as_written = string_to_datetime(&Utc, text).ok()?;
    let instant = match (zone, zone_start) {
        (None, Some(at)) => string_to_datetime(&Utc, &text[..at]).ok()?,
        (Some(zone), None) => in_zone(as_written, zone)?,
        _ => as_written,
    };
    Some(i128::from(instant.timestamp()) * 1_000_000_000 + i128::from(instant.timestamp_subsec_nanos()))
}

/// A time that occurs twice is the earlier one, and one that a clock change skips takes the offset from before it.
fn in_zone(wall_clock: DateTime<Utc>, zone: &Tz) -> Option<DateTime<Utc>> {
    let local = wall_clock.naive_utc();
    let offset = zone.offset_from_local_datetime(&local).earliest();
    let offset =
        offset.or_else(|| Some(zone.offset_from_utc_datetime(&local.checked_sub_signed(TimeDelta::days(1))?)))?;
    wall_clock.checked_sub_signed(TimeDelta::seconds(offset.fix().local_minus_utc().into()))
}

pub(super) fn nanoseconds_per(unit: TimeUnit) -> i128 {
    10i128.pow(9 - unit_digits(unit))
}
