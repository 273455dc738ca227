//! The report as one page that loads nothing. The template escapes all text, and the script only ever sets text.

mod buckets;

use super::seen::{Observer, Seen};
use super::summary::Summary;
use super::words;
use crate::cli::terminal::printable;
use buckets::Buckets;
use klog_filter::event::Kind;
use klog_filter::facts::{self, SLOW_MS};
use minijinja::{AutoEscape, Environment, Value, context};
use serde_json::json;
use std::io;

const MAX_BYTES: usize = 4_800_000;

/// What the page draws on its timeline: warnings and errors by lane, class and fingerprint.
pub struct Tally {
    marks: Buckets<(String, String, u64)>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { marks: Buckets::new(1000, 6000) }
    }
}

impl Observer for Tally {
    fn add(&mut self, seen: &Seen) {
        let event = seen.event;
        let is_mark = facts::is_failure(event) || !event.echo && event.kind != Kind::Audit;
        if let Some((fingerprint, span)) = event.fingerprint.filter(|_| is_mark).zip(seen.span) {
            let name = if event.kind == Kind::Audit { "audit log" } else { facts::process(event).component };
            let keys = [fingerprint, 0].map(|key| (lane(name, event.node), event.error_class.to_owned(), key));
            self.marks.add(keys, span, seen.count(), 0.0, || Some(facts::line(event).text));
        }
    }
}

fn lane(name: &str, node: &str) -> String {
    format!("{} {node}", if name.is_empty() { "input" } else { name }).trim_end().to_owned()
}

pub fn render(summary: &Summary, tally: &Tally) -> io::Result<String> {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => minijinja::escape_formatter(out, state, &printable(text).into()),
        _ => minijinja::escape_formatter(out, state, value),
    });
    let template = templates.template_from_str(include_str!("page.html")).map_err(io::Error::other)?;
    // Text that is all escapes takes several times its length, so the size is known only afterwards.
    for halvings in 0.. {
        let page = template.render(content(summary, tally, halvings)?).map_err(io::Error::other)?;
        if page.len() <= MAX_BYTES {
            return Ok(page);
        }
    }
    unreachable!("a page with no rows is small")
}

/// With each halving, half as many items of each list are kept.
fn content(summary: &Summary, tally: &Tally, halvings: u32) -> io::Result<Value> {
    let room = 8192usize.checked_shr(halvings).unwrap_or(0);
    let incidents = summary.incidents.iter().take(room / 16).map(|incident| {
        context! { period => words::period(summary, incident.from, incident.to), start => incident.from.0, end => incident.to.0, ..Value::from_serialize(incident) }
    });
    let mut tables = words::harm(summary);
    tables.extend([words::latency(summary)].into_iter().chain(words::counts(summary)));
    let mut notes = words::notes(summary);
    let data = data(summary, tally, room);
    let is_cut =
        tables.iter().any(|table| table.rows.len() > room / 16) || summary.incidents.len() > room / 16 || halvings > 0;
    notes.extend(is_cut.then(|| "To stay small, this page leaves out some of the rows that --json has.".into()));
    tables.iter_mut().for_each(|table| table.rows.truncate(room / 16));
    let mut json = Vec::new();
    crate::cli::json::write(&data, &mut json)?;
    Ok(context! {
        overview => words::overview(summary),
        notes,
        incidents => incidents.collect::<Vec<_>>(),
        chronic => summary.chronic[..summary.chronic.len().min(room / 16)],
        time_spent => words::time_spent(summary),
        tables,
        // `<` can only be inside a string, where this escape keeps it from ending the element.
        data => Value::from_safe_string(String::from_utf8_lossy(&json).replace('<', r"\u003c")),
        style => Value::from_safe_string(include_str!("page.css").into()),
        script => Value::from_safe_string(include_str!("page.js").into()),
    })
}

/// What the script draws and filters. Times are Unix milliseconds.
fn data(summary: &Summary, tally: &Tally, room: usize) -> serde_json::Value {
    let series = tally.marks.series().into_iter();
    let mut marks: Vec<_> = series.flat_map(|(key, cells)| cells.into_iter().map(move |cell| (key, cell))).collect();
    marks.sort_by_key(|(_, cell)| std::cmp::Reverse(cell.count));
    marks.truncate(room);
    marks.sort_by_key(|(_, cell)| cell.span);
    let marks = marks.into_iter().map(|((lane, class, _), cell)| {
        let class = Some(class.as_str()).filter(|class| !class.is_empty()).unwrap_or("warning");
        let text = cell.quote.as_ref().map(|quote| printable(quote));
        json!({"from": cell.span.from, "to": cell.span.to, "count": cell.count, "lane": lane, "class": class, "text": text})
    });
    let slow = summary
        .kept_requests
        .iter()
        .enumerate()
        .filter(|(rank, request)| *rank < summary.slowest.len() || request.latency_ms >= SLOW_MS);
    let requests = slow.take(room / 4).map(|(_, request)| {
        let from = request.end - request.latency_ms as i64;
        json!({"from": from, "to": request.end, "lane": lane(facts::API_SERVER, &request.node), "class": "slow", "shares": request.shares, "request": request})
    });
    json!({
        "from": summary.first.map(|time| time.0),
        "to": summary.last.map(|time| time.0),
        "marks": marks.collect::<Vec<_>>(),
        "requests": requests.collect::<Vec<_>>(),
    })
}
