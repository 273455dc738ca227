//! Gives klog's timestamps the year and the zone that they lack.

use crate::event::Time;
use crate::line::Frame;
use crate::parse::header::Stamp;
use crate::text::two_digits;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use std::ops::Range;

const MINUTE: i64 = 60;
/// Every zone is a whole number of these from UTC.
const QUARTER: i64 = 900;
const HOUR: i64 = 3600;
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
    start: Option<Instants>,
}

/// When a clock shows a reading, in Unix seconds. It shows it twice in the hour that the end of summer time repeats.
#[derive(Clone, Copy, Debug)]
struct Instants {
    /// The reading itself, as if it were in UTC.
    local: i64,
    first: i64,
    second: Option<i64>,
}

impl Instants {
    fn of(local: DateTime, zone: &TimeZone) -> Option<Self> {
        let at = |offset: Offset| offset.to_timestamp(local).ok().map(Timestamp::as_second);
        Some(match zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
                Self { local: at(Offset::UTC)?, first: at(offset)?, second: None }
            }
            AmbiguousOffset::Fold { before, after } => {
                Self { local: at(Offset::UTC)?, first: at(before)?, second: at(after) }
            }
        })
    }

    /// The first, unless that would take the log back from its `previous` entry. If that entry is of another hour,
    /// the one nearer to when the line was read.
    #[inline]
    fn choose(self, previous: Option<i64>, read_at: i64) -> i64 {
        let Self { first, second: Some(second), .. } = self else { return self.first };
        let is_second = match previous.filter(|previous| (first - HOUR..second + HOUR).contains(previous)) {
            Some(previous) => first < previous - MINUTE,
            None => second.abs_diff(read_at) < first.abs_diff(read_at),
        };
        if is_second { second } else { first }
    }
}

/// A stamp that came with its zone.
#[derive(Clone, Copy, Debug)]
struct Zoned {
    /// What its clock showed, as if that were UTC.
    local: i64,
    offset: i32,
}

/// What a writer's earlier entries have shown about its clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dates {
    /// The last date that it gave, in Unix seconds.
    pub anchor: Option<i64>,
    /// When its last entry was, to the minute.
    previous: Option<i64>,
    /// How many seconds east of UTC it runs, once its log has proved that.
    offset: Option<i32>,
    zoned: Option<Zoned>,
}

impl Dates {
    /// When the writer's clock showed `reading`, in Unix seconds, for a line that was written `seconds` after that. A
    /// zone that the log proves comes before the one that was configured.
    #[inline]
    fn place(&mut self, reading: Instants, seconds: i64, frame: &Frame) -> i64 {
        if let Some(offset) = frame.offset {
            self.offset = zone_offset(reading.local + seconds - frame.seconds, offset, self.offset);
        }
        let instant = match self.offset {
            Some(offset) => reading.local - i64::from(offset),
            None => reading.choose(self.previous, frame.seconds),
        };
        self.previous = Some(instant);
        instant
    }
}

/// Places stamps in one zone. It remembers the last minute, which a log's entries mostly share.
#[derive(Clone, Debug)]
pub struct Calendar {
    zone: TimeZone,
    is_utc: bool,
    resolved: Resolved,
    /// The last such stamp of any unit of a journal.
    journal_zoned: Option<Zoned>,
}

impl Calendar {
    pub fn new(zone: TimeZone) -> Self {
        Self { is_utc: zone == TimeZone::UTC, zone, resolved: Resolved::default(), journal_zoned: None }
    }

    /// Takes note of an entry whose stamp is `offset` seconds east of UTC. k3s writes such stamps between its klog
    /// lines, by the same clock, and systemd writes its own lines by that clock too.
    pub fn note_zone(&mut self, time: Time, offset: i32, dates: &mut Dates, is_journal: bool) {
        dates.zoned = Some(Zoned { local: time.seconds() + i64::from(offset), offset });
        if is_journal {
            self.journal_zoned = dates.zoned;
        }
    }

    /// Forgets the zone that a journal has shown.
    pub fn forget_zone(&mut self) {
        self.journal_zoned = None;
    }

    /// The instant of a stamp in a line with this frame. `log_date` is a date that the log gives somewhere.
    ///
    /// A wrapper's true time gives the zone. Failing that, the configured zone does, or a recent stamp that had one.
    #[inline]
    pub fn time(
        &mut self,
        stamp: &Stamp,
        frame: &Frame,
        dates: &mut Dates,
        log_date: Option<i64>,
        is_journal: bool,
    ) -> Option<Time> {
        if frame.added_header > 0 {
            let minute = frame.seconds - frame.seconds.rem_euclid(MINUTE);
            return Some(Time(minute * 1_000_000 + i64::from(stamp.micros())));
        }
        if frame.offset.is_none() {
            dates.anchor = dates.anchor.or(log_date);
        }
        let minute = self.resolve(stamp, &mut dates.anchor, frame.seconds)?;
        if frame.offset.is_none()
            && self.is_utc
            && let Some(zoned) = dates.zoned.or(self.journal_zoned.filter(|_| is_journal))
            && (minute.local - zoned.local).abs() < QUARTER
        {
            dates.offset = Some(zoned.offset);
        }
        let micros = i64::from(stamp.micros());
        Some(Time(dates.place(minute, micros / 1_000_000, frame) * 1_000_000 + micros))
    }

    /// The instant of a clock reading that has its date but no zone.
    pub fn local_time(&self, local: DateTime, frame: &Frame, dates: &mut Dates) -> Option<Time> {
        let seconds = dates.place(Instants::of(local, &self.zone)?, 0, frame);
        Some(Time(seconds * 1_000_000 + i64::from(local.subsec_nanosecond() / 1000)))
    }

    /// The start of a stamp's minute, or `None` for a date or time that does not exist.
    ///
    /// `anchor` is the last date that the stream itself gave. It moves on with the log, or half a year without a trace
    /// would give the wrong year. `read_at` is when the line was read.
    #[inline]
    fn resolve(&mut self, stamp: &Stamp, anchor: &mut Option<i64>, read_at: i64) -> Option<Instants> {
        let last = &self.resolved;
        let around = anchor.unwrap_or(read_at);
        if last.minute != stamp.minute || last.is_near != anchor.is_some() || !last.around.contains(&around) {
            self.resolve_anew(stamp.minute, around, anchor.is_some());
        }
        let start = self.resolved.start.filter(|_| stamp.second[0] < b'6')?;
        *anchor = anchor.map(|_| start.first);
        Some(start)
    }

    #[cold]
    fn resolve_anew(&mut self, minute: [u8; 10], around: i64, is_near: bool) {
        // Whole minutes are precise enough.
        let around = around.saturating_sub(around.rem_euclid(MINUTE));
        let reference = if is_near { Reference::Near(around) } else { Reference::Before(around) };
        let start = self.minute_start([0, 2, 5, 8].map(|at| two_digits(&minute, at) as i8), reference);
        let wide = start.map(|start| start.first - DAY..start.first + SAME_YEAR);
        let around = wide.filter(|wide| wide.contains(&around)).unwrap_or(around..around.saturating_add(MINUTE));
        self.resolved = Resolved { minute, around, is_near, start };
    }

    /// `stamp` is the month, the day, the hour and the minute.
    fn minute_start(&self, stamp: [i8; 4], reference: Reference) -> Option<Instants> {
        let (Reference::Near(around) | Reference::Before(around)) = reference;
        let year = Offset::UTC.to_datetime(Timestamp::from_second(around).ok()?).year();
        let reach = if stamp.starts_with(&[2, 29]) { LEAP_GAP } else { 1 };
        let mut candidates = (year - reach..=year + reach).rev().filter_map(|year| self.in_year(stamp, year));
        match reference {
            Reference::Near(_) => candidates.min_by_key(|start| (start.first - around).abs()),
            Reference::Before(_) => candidates.find(|start| start.first <= around + MAX_LEAD),
        }
    }

    fn in_year(&self, [month, day, hour, minute]: [i8; 4], year: i16) -> Option<Instants> {
        Instants::of(DateTime::new(year, month, day, hour, minute, 0, 0).ok().filter(|_| year >= 1970)?, &self.zone)
    }
}

/// How many seconds east of UTC a writer's clock runs, going by a line whose wrapper has a true time.
///
/// `lead` is how far the writer's clock is ahead of that time. The wrapper's own `offset` is only a candidate, since a
/// runtime writes the node's zone and a container mostly runs in UTC. `last` is the answer for the line before.
#[inline]
fn zone_offset(lead: i64, offset: i32, last: Option<i32>) -> Option<i32> {
    if lead.abs() < QUARTER {
        return Some(0);
    }
    let whole = (lead + QUARTER / 2).div_euclid(QUARTER) * QUARTER;
    let is_zone = whole.abs() <= 14 * 3600 && (whole % 1800 == 0 || [23, 35, 51, 55].contains(&(whole / QUARTER)));
    if is_zone && (lead - whole).abs() <= 1 {
        return Some(whole as i32);
    }
    last.into_iter().chain([offset]).find(|candidate| (lead - i64::from(*candidate)).abs() < QUARTER)
}

#[cfg(test)]
mod tests {
    use super::{Reference::*, *};

    fn place(calendar: &mut Calendar, stamp: &Stamp, anchor: Option<i64>, read_at: i64) -> Option<Time> {
        let frame = Frame { seconds: read_at, ..Frame::default() };
        calendar.time(stamp, &frame, &mut Dates { anchor, ..Dates::default() }, None, false)
    }

    fn time(zone: &str, header: &str, reference: fn(i64) -> Reference, around: &str) -> Option<String> {
        let stamp =
            crate::parse::header::Header::parse(format!("I{header}:07.000123 1 a.go:1] x").as_bytes()).unwrap().stamp;
        let mut calendar = Calendar::new(TimeZone::get(zone).unwrap());
        let reference = reference(around.parse::<Timestamp>().unwrap().as_second());
        let (Near(around) | Before(around)) = reference;
        let time = place(&mut calendar, &stamp, Some(around).filter(|_| reference == Near(around)), around)?;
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
            let mut used = fresh.clone();
            let base = format!("{year}-01-01T00:00Z").parse::<Timestamp>().unwrap().as_second();
            for (seconds, is_near) in references {
                let anchor = is_near.then_some(base + seconds);
                let want = place(&mut fresh.clone(), &stamp, anchor, base + seconds);
                assert_eq!(place(&mut used, &stamp, anchor, base + seconds), want);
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
