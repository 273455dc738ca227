//! Gives klog's timestamps the year and the zone that they lack.

use crate::event::Time;
use crate::line::Frame;
use crate::parse::header::Stamp;
use crate::text::two_digits;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use std::ops::Range;

const DAY: i64 = 86_400;
/// How far after its record's timestamp an entry may lie, for clocks and zones that disagree.
const MAX_LEAD: i64 = 2 * DAY;
/// How long after a time its year is surely still the nearest.
const SAME_YEAR: i64 = 90 * DAY;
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

/// A minute that has been given its year.
#[derive(Clone, Debug, Default)]
struct Resolved {
    minute: [u8; 10],
    /// The references that give this answer.
    around: Range<i64>,
    is_near: bool,
    /// In Unix seconds.
    start: Option<i64>,
}

/// What a writer's earlier entries have shown about its clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dates {
    /// The last date that it gave, in Unix seconds.
    pub anchor: Option<i64>,
    /// How many seconds east of UTC it runs.
    offset: i32,
}

/// Places stamps in one zone. It remembers the last minute, which a log's entries mostly share.
#[derive(Clone, Debug)]
pub struct Calendar {
    zone: TimeZone,
    is_utc: bool,
    resolved: Resolved,
}

impl Calendar {
    pub fn new(zone: TimeZone) -> Self {
        Self { is_utc: zone == TimeZone::UTC, zone, resolved: Resolved::default() }
    }

    /// The instant of a stamp in a line with this frame. `log_date` is a date that the log gives somewhere.
    ///
    /// Unless a zone has been configured, a wrapper's true time gives the zone.
    #[inline]
    pub fn time(&mut self, stamp: &Stamp, frame: &Frame, dates: &mut Dates, log_date: Option<i64>) -> Option<Time> {
        if frame.added_header > 0 {
            let minute = frame.seconds - frame.seconds.rem_euclid(60);
            return Some(Time(minute * 1_000_000 + i64::from(stamp.micros())));
        }
        let Some(offset) = frame.offset else {
            dates.anchor = dates.anchor.or(log_date);
            return self.place(stamp, &mut dates.anchor, frame.seconds);
        };
        let time = self.place(stamp, &mut dates.anchor, frame.seconds)?;
        if self.is_utc {
            dates.offset = zone_offset(time.seconds() - frame.seconds, offset, dates.offset);
        }
        Some(Time(time.0 - i64::from(dates.offset) * 1_000_000))
    }

    /// The instant of a stamp, or `None` for a date or time that does not exist.
    ///
    /// `anchor` is the last date that the stream itself gave. It moves on with the log, or half a year without a trace
    /// would give the wrong year. `read_at` is when the line was read.
    #[inline]
    fn place(&mut self, stamp: &Stamp, anchor: &mut Option<i64>, read_at: i64) -> Option<Time> {
        Some(Time(self.resolve(stamp, anchor, read_at)? * 1_000_000 + i64::from(stamp.micros())))
    }

    /// The instant of a clock reading that has its date, given as if it were in UTC.
    pub fn place_local(&self, local: Timestamp) -> Option<Time> {
        Some(Time(self.zone.to_timestamp(Offset::UTC.to_datetime(local)).ok()?.as_microsecond()))
    }

    /// The start of the stamp's minute.
    #[inline]
    fn resolve(&mut self, stamp: &Stamp, anchor: &mut Option<i64>, read_at: i64) -> Option<i64> {
        let (last, around) = (&self.resolved, anchor.unwrap_or(read_at));
        if last.minute != stamp.minute || last.is_near != anchor.is_some() || !last.around.contains(&around) {
            self.resolve_anew(stamp.minute, around, anchor.is_some());
        }
        let start = self.resolved.start.filter(|_| stamp.second[0] < b'6')?;
        *anchor = anchor.map(|_| start);
        Some(start)
    }

    #[cold]
    fn resolve_anew(&mut self, minute: [u8; 10], around: i64, is_near: bool) {
        // Whole minutes are precise enough.
        let around = around.saturating_sub(around.rem_euclid(60));
        let reference = if is_near { Reference::Near(around) } else { Reference::Before(around) };
        let found = self.minute_start([0, 2, 5, 8].map(|at| two_digits(&minute, at) as i8), reference);
        let wide = found.filter(|(_, is_repeated)| !is_repeated).map(|(start, _)| start - DAY..start + SAME_YEAR);
        let around = wide.filter(|wide| wide.contains(&around)).unwrap_or(around..around.saturating_add(60));
        let start = found.map(|(start, _)| start);
        self.resolved = Resolved { minute, around, is_near, start };
    }

    /// `stamp` is the month, the day, the hour and the minute. Also tells whether the clock shows it twice.
    fn minute_start(&self, stamp: [i8; 4], reference: Reference) -> Option<(i64, bool)> {
        let (Reference::Near(around) | Reference::Before(around)) = reference;
        let year = Offset::UTC.to_datetime(Timestamp::from_second(around).ok()?).year();
        let reach = if stamp.starts_with(&[2, 29]) { LEAP_GAP } else { 1 };
        let candidates = (year - reach..=year + reach).rev().filter_map(|year| self.in_year(stamp, year, around));
        match reference {
            Reference::Near(_) => candidates.min_by_key(|(start, _)| (start - around).abs()),
            Reference::Before(_) => { candidates }.find(|(start, _)| *start <= around + MAX_LEAD),
        }
    }

    fn in_year(&self, [month, day, hour, minute]: [i8; 4], year: i16, around: i64) -> Option<(i64, bool)> {
        let local = DateTime::new(year, month, day, hour, minute, 0, 0).ok().filter(|_| year >= 1970)?;
        let at = |offset: Offset| offset.to_timestamp(local).ok().map(Timestamp::as_second);
        match self.zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                Some((at(offset)?, false))
            }
            // The hour that the end of summer time repeats.
            AmbiguousOffset::Fold { before, after } => {
                [(at(before)?, true), (at(after)?, true)].into_iter().min_by_key(|(start, _)| (start - around).abs())
            }
        }
    }
}

/// How many seconds east of UTC a writer's clock runs, going by a line whose wrapper has a true time.
///
/// `lead` is how far the writer's clock is ahead of that time. The wrapper's own `offset` is only a candidate, since a
/// runtime writes the node's zone and a container mostly runs in UTC. `last` is the answer for the line before.
#[inline]
fn zone_offset(lead: i64, offset: i32, last: i32) -> i32 {
    const QUARTER: i64 = 900;
    if lead.abs() < QUARTER {
        return 0;
    }
    let whole = (lead + QUARTER / 2).div_euclid(QUARTER) * QUARTER;
    let is_zone = whole.abs() <= 14 * 3600 && (whole % 1800 == 0 || [23, 35, 51, 55].contains(&(whole / QUARTER)));
    if is_zone && (lead - whole).abs() <= 1 {
        return whole as i32;
    }
    [last, offset].into_iter().find(|candidate| (lead - i64::from(*candidate)).abs() < QUARTER).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::{Reference::*, *};

    fn time(zone: &str, header: &str, reference: fn(i64) -> Reference, around: &str) -> Option<String> {
        let stamp =
            crate::parse::header::Header::parse(format!("I{header}:07.000123 1 a.go:1] x").as_bytes()).unwrap().stamp;
        let mut calendar = Calendar::new(TimeZone::get(zone).unwrap());
        let reference = reference(around.parse::<Timestamp>().unwrap().as_second());
        let (Near(around) | Before(around)) = reference;
        let time = calendar.place(&stamp, &mut Some(around).filter(|_| reference == Near(around)), around)?;
        Some(time.to_string().strip_suffix(":07.000123Z").unwrap().to_owned())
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

    proptest::proptest! {
        #[test]
        fn what_is_remembered_changes_no_answer(
            zone in proptest::sample::select(&["UTC", "Europe/Berlin", "Africa/Monrovia"][..]),
            minute in "(1025 02:30|0229 12:00|1231 23:59|0230 00:00)",
            year in proptest::sample::select(&[1971i64, 2026][..]),
            references in proptest::collection::vec((
                proptest::prop_oneof![0..2 * 365 * DAY, 297 * DAY..297 * DAY + 7200],
                proptest::bool::ANY,
            ), 1..20),
        ) {
            let stamp = crate::parse::header::clock(format!("I{minute}:07.000123 ").as_bytes()).unwrap().1;
            let fresh = Calendar::new(TimeZone::get(zone).unwrap());
            let (mut used, base) = (fresh.clone(), format!("{year}-01-01T00:00Z").parse::<Timestamp>().unwrap().as_second());
            for (seconds, is_near) in references {
                let anchor = is_near.then_some(base + seconds);
                let want = fresh.clone().place(&stamp, &mut { anchor }, base + seconds);
                assert_eq!(used.place(&stamp, &mut { anchor }, base + seconds), want);
            }
        }
    }

    #[test]
    fn a_repeated_hour_is_the_one_nearer_to_the_record() {
        let berlin = |around| time("Europe/Berlin", "1025 02:30", Before, around).unwrap();
        assert_eq!(berlin("2026-10-25T00:30:08Z"), "2026-10-25T00:30");
        assert_eq!(berlin("2026-10-25T01:30:08Z"), "2026-10-25T01:30");
    }
}
