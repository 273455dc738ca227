//! Gives klog's timestamps the year and the zone that they lack, and prints the result.

use crate::parse::header::Stamp;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

const DAY: i64 = 86_400;
const MINUTE_MICROS: i64 = 60_000_000;
/// How far after its record's timestamp an entry may lie, for clocks and zones that disagree.
const MAX_LEAD: i64 = 2 * DAY;
/// Leap years are at most this far apart.
const LEAP_GAP: i16 = 8;

/// What the year is inferred from, in Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reference {
    /// A date that the log itself gave: take the nearest year.
    Near(i64),
    /// When the line was read: take the latest year that is not in its future.
    Before(i64),
}

#[derive(Clone, Debug)]
pub struct Calendar {
    zone: TimeZone,
    /// The last minute that was resolved, what against, and its start in Unix seconds.
    resolved: Option<([u8; 4], Reference, Option<i64>)>,
    /// The start of the last minute that was printed, in microseconds, and its text.
    printed: (i64, [u8; 27]),
}

impl Calendar {
    pub fn new(zone: TimeZone) -> Self {
        Self { zone, resolved: None, printed: print_minute(0) }
    }

    /// Microseconds since the Unix epoch, or `None` for a date or time that does not exist.
    ///
    /// `anchor` is the last date that the stream itself gave. It moves on with the log, or half a year without a trace
    /// would give the wrong year. `read_at` is when the line was read.
    #[inline(always)]
    pub fn place(&mut self, stamp: Stamp, anchor: &mut Option<i64>, read_at: i64) -> Option<i64> {
        let micros = self.resolve(stamp, anchor.map_or(Reference::Before(read_at), Reference::Near))?;
        *anchor = anchor.map(|_| micros / 1_000_000);
        Some(micros)
    }

    #[inline(always)]
    fn resolve(&mut self, stamp: Stamp, reference: Reference) -> Option<i64> {
        let minute = [stamp.month, stamp.day, stamp.hour, stamp.minute];
        // Whole minutes are precise enough, and change seldom enough to be cached.
        let reference = match reference {
            Reference::Near(seconds) => Reference::Near(seconds - seconds % 60),
            Reference::Before(seconds) => Reference::Before(seconds - seconds % 60),
        };
        let start = match self.resolved {
            Some((last, against, start)) if (last, against) == (minute, reference) => start,
            _ => self.resolved.insert((minute, reference, self.minute_start(stamp, reference))).2,
        };
        (stamp.second < 60).then_some((start? + i64::from(stamp.second)) * 1_000_000 + i64::from(stamp.micros))
    }

    #[cold]
    fn minute_start(&self, stamp: Stamp, reference: Reference) -> Option<i64> {
        let (Reference::Near(around) | Reference::Before(around)) = reference;
        let year = Offset::UTC.to_datetime(Timestamp::from_second(around).ok()?).year();
        let reach = if (stamp.month, stamp.day) == (2, 29) { LEAP_GAP } else { 1 };
        let candidates = (year - reach..=year + reach).rev().filter_map(|year| self.in_year(stamp, year, around));
        match reference {
            Reference::Near(_) => candidates.min_by_key(|start| (start - around).abs()),
            Reference::Before(_) => { candidates }.find(|start| *start <= around + MAX_LEAD),
        }
    }

    fn in_year(&self, stamp: Stamp, year: i16, around: i64) -> Option<i64> {
        let Stamp { month, day, hour, minute, .. } = stamp;
        let local = DateTime::new(year, month as i8, day as i8, hour as i8, minute as i8, 0, 0)
            .ok()
            .filter(|_| year >= 1970)?;
        let at = |offset: Offset| offset.to_timestamp(local).ok().map(Timestamp::as_second);
        match self.zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => at(offset),
            // The hour that the end of summer time repeats.
            AmbiguousOffset::Fold { before, after } => {
                [at(before)?, at(after)?].into_iter().min_by_key(|start| (start - around).abs())
            }
        }
    }

    /// RFC 3339 in UTC, with microseconds.
    #[inline(always)]
    pub fn print(&mut self, micros: i64) -> [u8; 27] {
        if !(0..MINUTE_MICROS).contains(&micros.wrapping_sub(self.printed.0)) {
            self.printed = print_minute(micros - micros.rem_euclid(MINUTE_MICROS));
        }
        let (start, mut text) = self.printed;
        let rest = (micros - start) as u32;
        let (high, low) = (rest / 10_000, rest % 10_000);
        put_pairs(&mut text, [(17, high / 100), (20, high % 100), (22, low / 100), (24, low % 100)]);
        text
    }
}

#[cold]
fn print_minute(micros: i64) -> (i64, [u8; 27]) {
    let time = Offset::UTC.to_datetime(Timestamp::from_microsecond(micros).unwrap_or_default());
    let (year, mut text) = (time.year() as u32, *b"0000-00-00T00:00:00.000000Z");
    put_pairs(&mut text, [(0, year / 100), (2, year % 100)]);
    put_pairs(
        &mut text,
        [(5, time.month()), (8, time.day()), (11, time.hour()), (14, time.minute())]
            .map(|(at, value)| (at, value as u32)),
    );
    (micros, text)
}

#[inline(always)]
fn put_pairs<const N: usize>(text: &mut [u8; 27], pairs: [(usize, u32); N]) {
    const DIGITS: [[u8; 2]; 128] = {
        let (mut digits, mut value) = ([[0; 2]; 128], 0);
        while value < 100 {
            digits[value as usize] = [b'0' + value / 10, b'0' + value % 10];
            value += 1;
        }
        digits
    };
    for (at, value) in pairs {
        text[at..at + 2].copy_from_slice(&DIGITS[value as usize % 128]);
    }
}

#[cfg(test)]
mod tests {
    use super::{Reference::*, *};

    fn time(zone: &str, header: &str, reference: fn(i64) -> Reference, around: &str) -> Option<String> {
        let stamp =
            crate::parse::header::Header::parse(format!("I{header}:07.000123 1 a.go:1] x").as_bytes()).unwrap().stamp;
        let mut calendar = Calendar::new(TimeZone::get(zone).unwrap());
        let micros = calendar.resolve(stamp, reference(around.parse::<Timestamp>().unwrap().as_second()))?;
        let text = String::from_utf8(calendar.print(micros).to_vec()).unwrap();
        Some(text.strip_suffix(":07.000123Z").unwrap().to_owned())
    }

    #[test]
    fn the_year_holds_across_new_year_and_leap_days() {
        for (header, reference, around, want) in [
            ("1231 23:59", Before as fn(_) -> _, "2027-01-01T00:00:05Z", "2026-12-31T23:59"),
            ("0101 00:00", Before, "2026-12-31T23:59:58Z", "2027-01-01T00:00"),
            ("0513 05:00", Before, "2026-05-11T06:00:00Z", "2026-05-13T05:00"),
            ("0513 07:00", Before, "2026-05-11T06:00:00Z", "2025-05-13T07:00"),
            ("0229 12:00", Before, "2027-03-01T00:00:00Z", "2024-02-29T12:00"),
            ("0229 12:00", Before, "2104-01-01T00:00:00Z", "2096-02-29T12:00"),
            ("0101 00:00", Near, "2019-12-31T00:00:00Z", "2020-01-01T00:00"),
            ("0901 00:00", Near, "2019-06-01T00:00:00Z", "2019-09-01T00:00"),
        ] {
            assert_eq!(time("UTC", header, reference, around).as_deref(), Some(want));
        }
        assert_eq!(time("UTC", "0230 12:00", Before, "2026-05-11T06:00:00Z"), None);
    }

    #[test]
    fn a_repeated_hour_is_the_one_nearer_to_the_record() {
        let berlin = |around| time("Europe/Berlin", "1025 02:30", Before, around).unwrap();
        assert_eq!(berlin("2026-10-25T00:30:08Z"), "2026-10-25T00:30");
        assert_eq!(berlin("2026-10-25T01:30:08Z"), "2026-10-25T01:30");
    }
}
