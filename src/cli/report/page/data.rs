//! What the script counts and draws, as JSON. `script/data.js` has the same types.

use super::activity::Activity;
use super::content::Card;
use super::lanes::{Lane, Lanes};
use super::messages::Messages;
use super::requests;
use crate::cli::json;
use crate::cli::report::summary::Summary;
use crate::cli::report::tally::Tally;
use crate::cli::report::tally::slowest::SlowRequest;
use foldhash::HashMap;
use klog_filter::facts::SLOW_MS;
use serde::Serialize;
use std::io;

/// Times are Unix milliseconds. A `usize` is the number of a text, unless it is a lane's.
#[derive(Serialize)]
struct Data<'a> {
    first: Option<i64>,
    last: Option<i64>,
    is_filtered: bool,
    /// Some entry says how long a request took.
    has_latencies: bool,
    /// No slow or failed request was left out for lack of room.
    has_all_requests: bool,
    /// What no view can show.
    notes: Vec<String>,
    incidents: Vec<Period<'a>>,
    lanes: Vec<Lane>,
    texts: Vec<String>,
    variants: Vec<Variant>,
    requests: Vec<Requests>,
    slowest: Vec<Slow<'a>>,
}

#[derive(Serialize)]
struct Period<'a> {
    from: i64,
    to: i64,
    impact: &'a str,
    is_chronic: bool,
    cluster: &'a str,
    nodes: &'a [String],
}

#[derive(Serialize)]
struct Variant {
    lane: usize,
    /// Empty for the messages that found no room.
    fingerprint: usize,
    class: usize,
    is_audit: bool,
    client: usize,
    text: usize,
    /// Empty if all its entries have the same text.
    example: usize,
    cells: Vec<i64>,
}

#[derive(Serialize)]
struct Requests {
    lane: usize,
    operation: usize,
    client: usize,
    class: usize,
    dependency: usize,
    is_slow: bool,
    has_failed: bool,
    cells: Vec<i64>,
}

#[derive(Serialize)]
struct Slow<'a> {
    lane: usize,
    end: i64,
    shares: [f64; 3],
    #[serde(flatten)]
    request: &'a SlowRequest,
}

/// Numbers for texts, so that the page has each text once.
#[derive(Default)]
struct Texts(HashMap<String, usize>);

impl Texts {
    fn number(&mut self, text: &str) -> usize {
        let next = self.0.len();
        *self.0.entry(text.into()).or_insert(next)
    }

    fn into_list(self) -> Vec<String> {
        let mut texts: Vec<_> = self.0.into_iter().collect();
        texts.sort_unstable_by_key(|(_, number)| *number);
        texts.into_iter().map(|(text, _)| text).collect()
    }
}

/// JSON that is safe inside a `script` element. Its lists are limited in proportion to `rows`.
pub fn json(
    summary: &Summary,
    tally: &Tally,
    messages: &Messages,
    activity: &Activity,
    cards: &[Card],
    rows: usize,
) -> io::Result<String> {
    let mut lanes = Lanes::new(&summary.lives, 10 * rows);
    activity.series().for_each(|(writer, entries)| lanes.add_activity(writer, entries));
    let mut texts = Texts::default();
    let variants = variants(messages, &mut lanes, &mut texts);
    let groups = requests::groups(&summary.requests, tally, 4 * rows, 80 * rows);
    let requests = groups.iter().map(|(group, series)| Requests {
        lane: lanes.of_requests(group.cluster, group.node),
        operation: texts.number(group.operation),
        client: texts.number(group.client),
        class: texts.number(group.class),
        dependency: texts.number(group.dependency),
        is_slow: group.is_slow,
        has_failed: group.has_failed,
        cells: series.numbers(),
    });
    let requests = requests.collect();
    let slow = summary.kept_requests.iter().filter(|request| request.latency_ms >= SLOW_MS).take(2 * rows);
    let slowest = slow.map(|request| Slow {
        lane: lanes.of_requests(&request.cluster, &request.node),
        end: request.end,
        shares: request.shares,
        request,
    });
    let slowest = slowest.collect();
    let periods = cards.iter().map(|card| Period {
        from: card.from,
        to: card.to,
        impact: card.impact,
        is_chronic: card.is_chronic,
        cluster: card.cluster,
        nodes: card.nodes,
    });
    let data = Data {
        first: summary.first.map(|time| time.0),
        last: summary.last.map(|time| time.0),
        is_filtered: !summary.filters.is_empty(),
        has_latencies: !summary.latency.is_empty() || summary.slow_requests > 0,
        has_all_requests: left_out(summary, "slow_requests") + left_out(summary, "failed_requests") == 0,
        notes: notes(summary, messages, &lanes, cards),
        incidents: periods.collect(),
        lanes: lanes.lanes,
        texts: texts.into_list(),
        variants,
        requests,
        slowest,
    };
    let mut text = Vec::new();
    json::write(&data, &mut text)?;
    // `<` can only be inside a string, where this escape keeps it from ending the element.
    Ok(String::from_utf8_lossy(&text).replace('<', r"\u003c"))
}

fn variants(messages: &Messages, lanes: &mut Lanes, texts: &mut Texts) -> Vec<Variant> {
    let variants = messages.variants().into_iter().map(|(key, variant)| Variant {
        lane: lanes.of_writer(&key.writer),
        fingerprint: texts.number(&key.fingerprint.map(|own| format!("{own:016x}")).unwrap_or_default()),
        class: texts.number(&key.class),
        is_audit: key.is_audit,
        client: texts.number(&variant.client),
        text: texts.number(&variant.wording.text()),
        example: texts.number(variant.wording.example().unwrap_or_default()),
        cells: variant.series.numbers(),
    });
    variants.collect()
}

fn left_out(summary: &Summary, table: &str) -> u64 {
    summary.left_out.get(table).copied().unwrap_or(0)
}

fn notes(summary: &Summary, messages: &Messages, lanes: &Lanes, cards: &[Card]) -> Vec<String> {
    let mut notes = Vec::new();
    if let [slow, failed] = ["slow_requests", "failed_requests"].map(|table| left_out(summary, table))
        && slow + failed > 0
    {
        notes.push(format!(
            "Another {slow} slow and {failed} failed requests found no room, and are in no view. A report of a shorter \
             time has them."
        ));
    }
    if messages.collapsed > 0 {
        notes.push(format!(
            "{} of the input's errors and warnings came collapsed, each group with one text for all.",
            messages.collapsed
        ));
    }
    if let lives @ 1.. = left_out(summary, "lives") + lanes.left_out as u64 {
        notes.push(format!("The earliest {lives} runs of processes are not drawn."));
    }
    if cards.len() < summary.incidents.len() + summary.chronic.len() {
        notes.push(format!("Only the worst {} incidents are listed and drawn.", cards.len()));
    }
    notes
}
