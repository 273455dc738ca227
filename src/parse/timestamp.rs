//! Full dates: RFC 3339 in envelopes, and the start dates that traces print.

use crate::text::{billionths, eight_digits, number, starts_like, two_digits};
use jiff::civil::{Date, Time};

const EPOCH: Date = Date::constant(1970, 1, 1);
const MONTHS: &[[u8; 3]] = b"JanFebMarAprMayJunJulAugSepOctNovDec".as_chunks().0;

/// An instant, and how many bytes spelled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rfc3339 {
    pub seconds: i64,
    pub nanos: u32,
    /// The seconds east of UTC that it was written with.
    pub offset: i32,
    pub length: usize,
}

impl Rfc3339 {
    pub fn time(self) -> crate::event::Time {
        crate::event::Time(self.seconds * 1_000_000 + i64::from(self.nanos / 1000))
    }
}

/// Reads RFC 3339 times. It remembers the last minute, which a log's lines mostly share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock(Option<([u8; 16], i64)>);

impl Clock {
    /// Reads `2026-05-11T05:40:09.000000001Z` from the start of `text`. An offset may lack its colon, as in journals.
    #[inline]
    pub fn rfc3339(&mut self, text: &[u8]) -> Option<Rfc3339> {
        let (minute, [b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9', rest @ ..]) = text.split_first_chunk()? else {
            return None;
        };
        let start = match self.0 {
            Some((last, start)) if last == *minute => start,
            _ => self.0.insert((*minute, minute_start(minute)?)).1,
        };
        let (nanos, zone) = match rest {
            [b'.', digits @ ..] => fraction(digits)?,
            zone => (0, zone),
        };
        let (offset, rest) = offset(zone)?;
        let seconds = start + i64::from(two_digits(&[*tens, *ones], 0)) - offset;
        Some(Rfc3339 { seconds, nanos, offset: offset as i32, length: text.len() - rest.len() })
    }
}

/// The nanoseconds whose digits start `text`, and what follows them. Container runtimes print nine digits, and audit
/// events and etcd six.
#[inline(always)]
fn fraction(text: &[u8]) -> Option<(u32, &[u8])> {
    let eight = |digits: [u8; 8]| starts_like(&digits, b"00000000").then(|| eight_digits(digits));
    let usual = match *text {
        [a, b, c, d, e, f, b'Z' | b'+' | b'-', ..] => {
            eight([b'0', b'0', a, b, c, d, e, f]).map(|micros| (micros * 1000, &text[6..]))
        }
        [a, b, c, d, e, f, g, h, last @ b'0'..=b'9', b'Z' | b'+' | b'-', ..] => {
            eight([a, b, c, d, e, f, g, h]).map(|tens| (tens * 10 + u32::from(last - b'0'), &text[9..]))
        }
        _ => None,
    };
    usual.or_else(|| billionths(text))
}

/// `2026-05-11T05:40`, in Unix seconds.
fn minute_start(text: &[u8; 16]) -> Option<i64> {
    let pair = |at| two_digits(text, at) as i8;
    let time = starts_like(text, b"0000-00-00T00:00").then(|| Time::new(pair(11), pair(14), 0, 0))?.ok()?;
    Some(iso_date(text)? + time.duration_since(Time::MIN).as_secs())
}

/// The seconds east of UTC, and what follows them.
#[inline(always)]
fn offset(zone: &[u8]) -> Option<(i64, &[u8])> {
    match zone {
        [b'Z', rest @ ..] => Some((0, rest)),
        [sign @ (b'+' | b'-'), a, b, b':', c, d, rest @ ..] | [sign @ (b'+' | b'-'), a, b, c, d, rest @ ..] => {
            let seconds = (number(&[*a, *b])? * 3600 + number(&[*c, *d])? * 60) as i64;
            Some((if *sign == b'-' { -seconds } else { seconds }, rest))
        }
        _ => None,
    }
}

/// Midnight UTC of the `2026-05-11` that starts `text`, in Unix seconds.
#[inline]
pub fn iso_date(text: &[u8]) -> Option<i64> {
    starts_like(text, b"0000-00-00").then(|| midnight(text, two_digits(text, 5), two_digits(text, 8)))?
}

/// Midnight UTC of the `11-May-2026` that starts `text`, in Unix seconds.
#[inline]
pub fn named_date(text: &[u8]) -> Option<i64> {
    let [d0, d1, b'-', a, b, c, b'-', y0, y1, y2, y3] = *text.first_chunk()? else { return None };
    let month = MONTHS.iter().position(|name| *name == [a, b, c])?;
    let digits = [y0, y1, y2, y3, b'0', b'0', d0, d1];
    starts_like(&digits, b"00000000").then(|| midnight(&digits, month as u8 + 1, two_digits(&digits, 6)))?
}

/// `year` starts with four digits.
#[inline]
fn midnight(year: &[u8], month: u8, day: u8) -> Option<i64> {
    let year = i16::from(two_digits(year, 0)) * 100 + i16::from(two_digits(year, 2));
    Some(Date::new(year, month as i8, day as i8).ok()?.duration_since(EPOCH).as_secs())
}

/// Milliseconds since midnight of the `05:40:04.272` that starts `text`.
#[inline]
pub fn time_of_day(text: &[u8]) -> Option<u32> {
    let text = text.first_chunk::<12>().filter(|text| starts_like(*text, b"00:00:00.000"))?;
    let digit = |at: usize| u32::from(text[at] & 0x0f);
    let pair = |at| digit(at) * 10 + digit(at + 1);
    Some(((pair(0) * 60 + pair(3)) * 60 + pair(6)) * 1000 + pair(9) * 10 + digit(11))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rfc3339_agrees_with_jiff() {
        let mut clock = Clock::default();
        for text in [
            "2026-05-11T05:40:09.000000001Z",
            "2026-05-11T05:40:59.5+01:00",
            "2026-05-11T05:40:59.012345Z",
            "2024-02-29T23:59:59+05:30",
            "2021-02-16T12:42:36.059-0100",
        ] {
            let want: jiff::Timestamp = text.parse().unwrap();
            let got = clock.rfc3339(format!("{text} rest").as_bytes()).unwrap();
            assert_eq!(
                (got.seconds, got.nanos as i32, got.length),
                (want.as_second(), want.subsec_nanosecond(), text.len())
            );
        }
        for text in [
            "2026-02-30T00:00:00Z",
            "2026-05-11T25:00:00Z",
            "2026-05-11T05:40:09",
            "2026-05-11T05:40:09.Z",
            "2026-05-11T05:40:60Z",
        ] {
            assert_eq!(clock.rfc3339(text.as_bytes()), None, "{text}");
        }
    }
}
