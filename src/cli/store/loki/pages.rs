//! Every line of a log query, once.
//!
//! Loki has no cursor. The next page starts at a timestamp, and many lines can share one. So the lines at a full
//! page's last timestamp are left for the next page, and a timestamp that fills a page is read in parts.

use super::api::{Api, Entry, Period, halves, is_period_too_long};
use super::logql::TextRange;
use crate::cli::store::search::{Problem, Take};
use klog_filter::event::Time;

/// The parts into which the lines of one timestamp are cut at a time.
const PARTS: usize = 2;

pub fn read(api: &Api, query: &str, period: &Period, take: Take<Entry>) -> Result<(), Problem> {
    let mut rest = period.clone();
    while !rest.is_empty() {
        let page = match (api.page(query, &rest), halves(&rest)) {
            (Err(problem), Some(halves)) if is_period_too_long(&problem) => {
                return halves.iter().try_for_each(|half| read(api, query, half, take));
            }
            (page, _) => page?,
        };
        let edge = match page.entries.last() {
            Some(last) if page.is_full => last.nanos,
            _ => return page.entries.into_iter().try_for_each(take),
        };
        if !rest.contains(&edge) {
            return Err(Problem::Partial("it has lines from outside the time that was asked for".into()));
        }
        if page.entries[0].nanos == edge {
            read_instant(api, query, edge, page.entries, take)?;
            rest.start = edge + 1;
        } else {
            page.entries.into_iter().take_while(|entry| entry.nanos < edge).try_for_each(&mut *take)?;
            rest.start = edge;
        }
    }
    Ok(())
}

/// Reads the lines of one timestamp by ranges of their text. `sample` is a full page of them.
fn read_instant(api: &Api, query: &str, nanos: i64, sample: Vec<Entry>, take: Take<Entry>) -> Result<(), Problem> {
    let split = |range: &TextRange, sample: Vec<Entry>| {
        let parts = range.split(sample.iter().map(|entry| entry.line.as_str()).collect(), PARTS).ok_or_else(|| {
            let time = Time(nanos / 1000);
            Problem::Partial(format!("more streams have the same line at {time} than Loki gives lines at once"))
        });
        parts.map(|parts| parts.into_iter().rev())
    };
    let mut ranges: Vec<_> = split(&TextRange::default(), sample)?.collect();
    while let Some(range) = ranges.pop() {
        let page = api.page(&format!("{query} {}", range.stages("__line__")), &(nanos..nanos + 1))?;
        if page.is_full {
            ranges.extend(split(&range, page.entries)?);
        } else {
            page.entries.into_iter().try_for_each(&mut *take)?;
        }
    }
    Ok(())
}
