//! The report's content, which is also its JSON form.

use super::incidents::{self, Chronic, Excerpt, Findings, Incident};
use super::patterns::{self, Baseline, Change, Pattern};
use super::stalls::{self, Failed, Stall, TimeSpent};
use super::tally::Tally;
use super::tally::latency::Latency;
use super::tally::processes::{Ending, Exit};
use super::tally::requests::Request;
use super::tally::slowest::SlowRequest;
use super::time::{Millis, Span};
use crate::cli::survey::Survey;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MAX_BUCKETS: i64 = 80;
const BUCKET_SECONDS: [i64; 14] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400];

#[derive(Serialize)]
pub struct Summary {
    pub records: u64,
    pub entries: u64,
    pub first: Option<Millis>,
    pub last: Option<Millis>,
    pub slow_requests: u64,
    pub failed_requests: u64,
    /// Entries with a class, without echoes.
    pub failures: u64,
    pub incidents: Vec<Incident>,
    pub chronic: Vec<Chronic>,
    /// The most harmful kind first, and then by time.
    pub exits: Vec<ProcessExit>,
    pub stalls: Vec<Stall>,
    pub bucket_seconds: i64,
    pub timeline: Vec<Bucket>,
    /// `request_log` or `audit` if there are any, since they cover every request; otherwise `trace`.
    pub latency_from: &'static str,
    pub latency: Vec<Latency>,
    pub time_spent: TimeSpent,
    pub slowest: Vec<SlowRequest>,
    pub failed: Vec<Failed>,
    pub clients: Vec<Client>,
    pub errors: Vec<Error>,
    pub webhooks: Vec<Webhook>,
    pub patterns: Vec<Pattern>,
    /// Only with a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<Change>>,
    pub files: Survey,
    /// The records that the filters did not select.
    pub filtered_out: u64,
    /// What found no room in a table, by the table.
    pub left_out: BTreeMap<&'static str, u64>,
    /// Whether the lack of traces would be worth a word.
    #[serde(skip)]
    pub may_have_api_server: bool,
    /// All the slow requests that were kept, for the page.
    #[serde(skip)]
    pub kept_requests: Vec<SlowRequest>,
}

#[derive(Serialize)]
pub struct ProcessExit {
    pub kind: Exit,
    #[serde(flatten)]
    pub line: Excerpt,
}

#[derive(Serialize)]
pub struct Bucket {
    pub start: Millis,
    /// Those that were in flight during it.
    pub slow_requests: u64,
    pub failures: u64,
}

#[derive(Default, Serialize)]
pub struct Client {
    /// The user, or else the user agent.
    pub client: String,
    pub slow_requests: u64,
    pub failed_requests: u64,
    pub waited_ms: f64,
    /// What it asked for most often among those.
    pub operation: String,
}

#[derive(Serialize)]
pub struct Error {
    pub error_class: String,
    pub dependency: String,
    pub entries: u64,
    pub example: String,
}

#[derive(Serialize)]
pub struct Webhook {
    pub webhook: String,
    pub error_class: String,
    pub entries: u64,
    pub failed_open: u64,
    pub failed_closed: u64,
}

pub fn of(tally: &Tally, files: Survey, baseline: Option<&Baseline>) -> Summary {
    let (rows, requests, mut patterns) = (tally.rows, tally.requests.merged(), patterns::all(tally));
    let (endings, beginnings) = tally.processes.review(&tally.logs);
    let findings = Findings {
        tally,
        requests: &requests,
        has_traces: tally.requests.has_traces(),
        endings: &endings,
        beginnings: &beginnings,
    };
    let (incidents, chronic, episodes_left_out) = incidents::find(&findings);
    let (stalls, stalls_left_out) = stalls::find(&requests, tally);
    let slow = || requests.iter().filter(|request| request.is_slow());
    let (bucket_seconds, timeline) = tally.span.map_or((1, Vec::new()), |span| timeline(span, slow(), tally));
    let (kept_requests, [slow_left_out, failed_left_out]) =
        (tally.slowest.merged(&requests, &tally.labels), tally.requests.left_out());
    let (errors, mut changes) = (errors(tally, &patterns), baseline.map(|baseline| baseline.changes(&patterns, tally)));
    let left_out = [
        ("episodes", episodes_left_out),
        ("stalls", stalls_left_out as u64),
        ("slow_requests", slow_left_out),
        ("failed_requests", failed_left_out),
        ("exits", tally.processes.left_out),
        ("pattern_entries", tally.patterns.left_out),
        ("webhook_entries", tally.webhooks.left_out),
        ("culprit_names", tally.evidence.culprits.left_out.max(tally.evidence.strands.left_out)),
        ("client_names", tally.requests.clients.left_out),
        ("operation_names", tally.requests.operations.left_out),
        ("sampled_latencies", tally.latencies.is_sampled.into()),
        ("baseline_patterns", baseline.is_some_and(|baseline| baseline.is_partial).into()),
        ("changes", changes.as_mut().map_or(0, |changes| changes.drain(changes.len().min(4 * rows)..).count() as u64)),
    ];
    patterns.truncate(rows);
    Summary {
        records: tally.records,
        entries: tally.entries,
        first: tally.span.map(|span| Millis(span.from)),
        last: tally.span.map(|span| Millis(span.to)),
        slow_requests: slow().count() as u64 + slow_left_out,
        failed_requests: requests.iter().filter(|request| request.has_failed).count() as u64 + failed_left_out,
        failures: tally.errors.values().map(|(entries, _)| entries).sum(),
        incidents,
        chronic,
        exits: exits(&endings, tally),
        stalls,
        bucket_seconds,
        timeline,
        latency_from: tally.latencies.source().name(),
        latency: tally.latencies.rows(&tally.requests.operations, rows),
        time_spent: TimeSpent::of(slow()),
        slowest: kept_requests.iter().take(rows).cloned().collect(),
        failed: stalls::failed(requests.iter(), tally, rows),
        clients: clients(&requests, tally),
        errors,
        webhooks: webhooks(tally),
        patterns,
        changes,
        files,
        filtered_out: tally.filtered_out,
        left_out: left_out.into_iter().filter(|(_, count)| *count > 0).collect(),
        may_have_api_server: tally.logs.may_have_api_server(),
        kept_requests,
    }
}

fn exits(endings: &[Ending], tally: &Tally) -> Vec<ProcessExit> {
    let exit = |ending: &Ending| ProcessExit {
        kind: ending.exit,
        line: Excerpt { component: ending.component.clone(), ..Excerpt::of(&ending.quote, tally) },
    };
    let mut exits: Vec<_> = endings.iter().map(exit).collect();
    exits.sort_by_key(|exit| exit.kind);
    exits
}

/// The example is that of the commonest pattern.
fn errors(tally: &Tally, patterns: &[Pattern]) -> Vec<Error> {
    let mut counts: Vec<_> = tally
        .errors
        .iter()
        .map(|((class, dependency), row)| (tally.labels.name(*class), tally.labels.name(*dependency), row))
        .collect();
    counts.sort_by_key(|(class, dependency, (entries, _))| (Reverse(*entries), *class, *dependency));
    let webhooks = tally.webhooks.ranked();
    let row = |(class, dependency, (entries, first)): (&str, &str, &(u64, String))| {
        let commonest =
            patterns.iter().find(|pattern| pattern.error_class == class && pattern.dependency == dependency);
        // A pattern leaves names out, and a webhook's name is what the reader wants.
        let webhook =
            webhooks.iter().find(|((_, own), ..)| dependency == "webhook" && tally.labels.name(*own) == class);
        let example = webhook
            .map(|(.., outcomes)| &outcomes.example)
            .or(commonest.map(|pattern| &pattern.example))
            .unwrap_or(first)
            .clone();
        Error { error_class: class.into(), dependency: dependency.into(), entries: *entries, example }
    };
    counts.into_iter().take(tally.rows).map(row).collect()
}

/// Those that fail closed come first.
fn webhooks(tally: &Tally) -> Vec<Webhook> {
    let rows = tally.webhooks.ranked().into_iter().map(|((name, class), entries, outcomes)| {
        let [failed_closed, failed_open] = [0, 1].map(|index| outcomes.logged[index].max(outcomes.audited[index]));
        Webhook {
            webhook: name.clone(),
            error_class: tally.labels.name(*class).into(),
            entries,
            failed_open,
            failed_closed,
        }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.failed_closed));
    rows.truncate(tally.rows);
    rows
}

fn clients(requests: &[Request], tally: &Tally) -> Vec<Client> {
    let mut clients = BTreeMap::<_, (Client, BTreeMap<&str, u64>)>::new();
    for request in requests.iter().filter(|request| request.client != 0) {
        let (client, operations) = clients.entry(tally.requests.clients.name(request.client)).or_default();
        client.slow_requests += u64::from(request.is_slow());
        client.failed_requests += u64::from(request.has_failed);
        client.waited_ms += request.latency.round();
        *operations.entry(tally.requests.operations.name(request.operation)).or_default() += 1;
    }
    let row = |(name, (client, operations)): (&str, (Client, BTreeMap<&str, u64>))| {
        let commonest = operations.into_iter().max_by_key(|(_, requests)| *requests).unwrap_or_default().0;
        Client { client: name.into(), operation: commonest.trim().into(), ..client }
    };
    let mut rows: Vec<_> = clients.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.slow_requests + row.failed_requests, row.waited_ms as u64)));
    rows.truncate(tally.rows);
    rows
}

fn timeline<'a>(span: Span, slow: impl Iterator<Item = &'a Request>, tally: &Tally) -> (i64, Vec<Bucket>) {
    let (first, last) = (span.from.div_euclid(1000), span.to.div_euclid(1000));
    let fits = |width: &i64| last / width - first / width < MAX_BUCKETS;
    let width = BUCKET_SECONDS.into_iter().chain((2..).map(|days| days * 86_400)).find(fits).unwrap_or(1);
    let index = |ms: i64| ((ms / 1000).clamp(first, last) / width - first / width) as usize;
    let mut buckets: Vec<_> = (first / width..=last / width)
        .map(|n| Bucket { start: Millis(n * width * 1000), slow_requests: 0, failures: 0 })
        .collect();
    for span in slow.map(Request::span) {
        buckets[index(span.from)..=index(span.to)].iter_mut().for_each(|bucket| bucket.slow_requests += 1);
    }
    for cell in tally.failures.series().into_iter().flat_map(|(_, cells)| cells) {
        buckets[index(cell.span.from)].failures += cell.count;
    }
    (width, buckets)
}
