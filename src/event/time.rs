//! Instants, and their text.

use jiff::Timestamp;
use jiff::tz::Offset;
use std::fmt;

const MINUTE_MICROS: i64 = 60_000_000;
const TEMPLATE: [u8; 27] = *b"0000-00-00T00:00:00.000000Z";

/// An instant, in microseconds since the Unix epoch. It displays as RFC 3339 in UTC: `2026-05-11T05:40:09.272000Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    /// Whole seconds since the Unix epoch.
    pub fn seconds(self) -> i64 {
        self.0.div_euclid(1_000_000)
    }

    /// Nanoseconds since the start of that second.
    pub fn nanos(self) -> u32 {
        self.0.rem_euclid(1_000_000) as u32 * 1000
    }

    fn with_text<T>(self, take: impl FnOnce(&str) -> T) -> T {
        take(str::from_utf8(&TimePrinter::default().print(self)).unwrap_or_default())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.with_text(|text| formatter.pad(text))
    }
}

impl serde::Serialize for Time {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_text(|text| serializer.serialize_str(text))
    }
}

impl<'de> serde::Deserialize<'de> for Time {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl std::str::FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, jiff::Error> {
        Ok(Self(text.parse::<Timestamp>()?.as_microsecond()))
    }
}

/// Prints times. It remembers the last minute, which a log's entries mostly share.
#[derive(Clone, Debug)]
pub struct TimePrinter {
    minute_start: i64,
    minute_text: [u8; 27],
}

impl Default for TimePrinter {
    fn default() -> Self {
        Self { minute_start: 0, minute_text: *b"1970-01-01T00:00:00.000000Z" }
    }
}

impl TimePrinter {
    /// What [`Time`] displays as.
    #[inline]
    pub fn print(&mut self, Time(micros): Time) -> [u8; 27] {
        if !(0..MINUTE_MICROS).contains(&micros.wrapping_sub(self.minute_start)) {
            self.start_minute(micros.saturating_sub(micros.rem_euclid(MINUTE_MICROS)));
        }
        let mut text = self.minute_text;
        let rest = micros.wrapping_sub(self.minute_start) as u32;
        let (high, low) = (rest / 10_000, rest % 10_000);
        put_pairs(&mut text, [(17, high / 100), (20, high % 100), (22, low / 100), (24, low % 100)]);
        text
    }

    #[inline(never)]
    fn start_minute(&mut self, micros: i64) {
        let time = Offset::UTC.to_datetime(Timestamp::from_microsecond(micros).unwrap_or_default());
        let year = time.year() as u32;
        let rest = [(5, time.month()), (8, time.day()), (11, time.hour()), (14, time.minute())];
        self.minute_start = micros;
        self.minute_text = TEMPLATE;
        put_pairs(&mut self.minute_text, [(0, year / 100), (2, year % 100)]);
        put_pairs(&mut self.minute_text, rest.map(|(at, value)| (at, value as u32)));
    }
}

/// Writes numbers under 100 as two digits each, at their offsets.
#[inline]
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
