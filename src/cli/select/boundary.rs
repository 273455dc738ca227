//! A time as people type it.

use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, Zoned, civil};
use klog_filter::event::Time;
use regex::Regex;
use std::cmp::Ordering;
use std::sync::LazyLock;

const SECOND: i64 = 1_000_000;
const MINUTE: i64 = 60 * SECOND;
const DAY: i64 = 24 * 60 * MINUTE;

const EXPECTED: &str = "expected a time such as 2026-05-11T05:40:00Z, '2026-05-11 05:40', 05:40 or 07:40+02:00, \
                        a day such as 2026-05-11, or an age such as 10m or 2h";

/// An instant or a whole day. All numbers are microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boundary {
    /// Since the Unix epoch, or since midnight in UTC if it is daily.
    start: i64,
    /// How long it lasts: 1 for an instant.
    length: i64,
    /// The smallest unit that was typed.
    precision: i64,
    /// It has no date, and so applies on every day.
    is_daily: bool,
}

impl Boundary {
    pub fn parse(text: &str, now: Timestamp) -> Result<Self, &'static str> {
        let text = text.trim();
        let today = now.as_microsecond() - now.as_microsecond().rem_euclid(DAY);
        match text.to_lowercase().as_str() {
            "now" => Ok(Self::instant(now, 1)),
            "today" => Ok(Self::day(today)),
            "yesterday" => Ok(Self::day(today - DAY)),
            _ if text.contains(':') => Self::with_clock(text).ok_or(EXPECTED),
            _ => Self::with_date_only(text).or_else(|| Self::with_age(text, now)).ok_or(EXPECTED),
        }
    }

    fn instant(time: Timestamp, precision: i64) -> Self {
        Self { start: time.as_microsecond(), length: 1, precision, is_daily: false }
    }

    fn day(start: i64) -> Self {
        Self { start, length: DAY, precision: DAY, is_daily: false }
    }

    fn with_date_only(text: &str) -> Option<Self> {
        let text = text.trim_end_matches(" UTC");
        // jiff also takes `2026-05-11T05`, an hour with no colon, and `20260511T054000Z`.
        let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
        let start = text.parse().ok().or_else(in_utc).filter(|_| !text.contains('['))?;
        Some(if text.len() <= "2026-05-11".len() { Self::day(start.as_microsecond()) } else { Self::instant(start, 1) })
    }

    fn with_age(text: &str, now: Timestamp) -> Option<Self> {
        let text = text.strip_prefix("now").unwrap_or(text);
        let age: Span = text.parse().ok().filter(|_| !text.starts_with('+'))?;
        let age = age.abs().to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Some(Self::instant(now.checked_sub(age).ok()?, 1))
    }

    /// A time of day, with or without a date before it and a zone after it.
    fn with_clock(text: &str) -> Option<Self> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            let date = r"(?:(?<date>\d{4}-\d\d-\d\d)(?:T| +))?";
            let clock = r"(?<hour>\d\d?)(?<minute>:\d\d)(?<second>:\d\d(?<fraction>[.,]\d+)?)?";
            let zone = r" *(?:Z|UTC|GMT)?(?<offset>[+-]\d\d(?::?\d\d)?)?(?: UTC)?(?<name>\[.+\])?";
            Regex::new(&format!("(?i)^{date}{clock}{zone}$")).expect("it is valid")
        });
        let parts = PARTS.captures(text)?;
        let part = |name| parts.name(name).map_or("", |part| part.as_str());
        let is_daily = part("date").is_empty();
        let date = if is_daily { "1970-01-01" } else { part("date") };
        let typed = format!("{date}T{:0>2}{}{}{}", part("hour"), part("minute"), part("second"), part("offset"));
        let time = match (part("name"), part("offset")) {
            ("", "") => format!("{typed}Z").parse().ok()?,
            ("", _) => typed.parse().ok()?,
            // A named zone's offset depends on the day.
            _ if is_daily => return None,
            (name, _) => (typed + name).parse::<Zoned>().ok()?.timestamp(),
        };
        let precision = match (part("second"), part("fraction")) {
            ("", _) => MINUTE,
            (_, "") => SECOND,
            (_, fraction) => 10_i64.pow(7_usize.saturating_sub(fraction.len()) as u32),
        };
        let instant = Self::instant(time, precision);
        Some(if is_daily { Self { start: instant.start.rem_euclid(DAY), is_daily, ..instant } } else { instant })
    }

    /// The whole minute or second that was typed.
    pub fn widened(self) -> Self {
        Self { length: self.precision, ..self }
    }

    /// Its first and last microsecond. `None` if it is daily.
    pub fn span(self) -> Option<(Time, Time)> {
        (!self.is_daily).then_some((Time(self.start), Time(self.start + self.length - 1)))
    }

    /// Whether both are daily, and the range from this to `end` crosses midnight in UTC.
    pub fn crosses_midnight_to(self, end: Self) -> bool {
        self.is_daily && end.is_daily && self.start > end.start
    }

    /// Where `time` lies: before it, in it, or after it.
    pub fn locate(self, time: Time) -> Ordering {
        let time = if self.is_daily { time.0.rem_euclid(DAY) } else { time.0 };
        if time < self.start {
            Ordering::Less
        } else if time < self.start + self.length {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AT_05_40: i64 = 1_778_478_000 * SECOND;

    fn read(text: &str) -> Result<Boundary, &'static str> {
        Boundary::parse(text, "2026-05-11T06:00:00Z".parse().unwrap())
    }

    #[test]
    fn absolute_and_relative_times_are_read() {
        for text in [
            "2026-05-11T05:40:00Z",
            "2026-05-11T07:40+02:00",
            "2026-05-11 07:40:00 +0200",
            "2026-05-11 07:40 UTC+02:00",
            "2026-05-11T07:40[Europe/Berlin]",
            "2026-05-11 05:40:00 +0000 UTC",
            "2026-05-11 5:40",
            "20260511T054000Z",
            "20m",
            "-20m",
            "now-20m",
            "20 minutes ago",
            "1200s",
        ] {
            assert_eq!(read(text).unwrap().span(), Some((Time(AT_05_40), Time(AT_05_40))), "{text}");
        }
        assert_eq!(read("1d").unwrap().span(), read("2026-05-10 06:00:00 UTC").unwrap().span());
        assert_eq!(read("yesterday"), read("2026-05-10"));
    }

    #[test]
    fn a_time_of_day_keeps_its_offset() {
        for text in ["5:40", "05:40:00", "05:40Z", "06:40+01:00", "06:40 +0100", "21:40-08", "05:40 UTC"] {
            assert_eq!(read(text).unwrap().locate(Time(AT_05_40 + 3 * DAY)), Ordering::Equal, "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused() {
        for text in ["yesterdayish", "10", "25:00", "+10m", "05:40 CET", "5:40pm", "05/11/2026", "05:40[Europe/Berlin]"]
        {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
