//! The report's content, which is also its JSON form.

use super::patterns::{self, Baseline, Change, Pattern};
use super::stalls::{self, Failed, Stall, TimeSpent};
use super::tally::latency::Latency;
use super::tally::requests::Request;
use super::tally::slowest::SlowRequest;
use super::tally::{Example, Tally};
use crate::cli::survey::Survey;
use klog_filter::facts::{API_SERVER, Millis, Span};
use klog_filter::incident::{self, Chronic, Evidence, Exit, Incident, Life};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The most exits and lives that are listed. The latest are kept.
const MAX_EXITS: usize = 2000;
const MAX_LIVES: usize = 5000;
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
    /// The clusters that the entries are of. One with no name is an empty string.
    pub clusters: Vec<String>,
    /// The most harmful kind first, and then by time.
    pub exits: Vec<Exit>,
    pub lives: Vec<Life>,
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
    /// The filters, as they were typed.
    pub filters: Vec<String>,
    /// The lines that are no part of any entry.
    pub other_lines: u64,
    /// How many rows each table would have, for those that `--top` has cut.
    pub total_rows: BTreeMap<&'static str, usize>,
    /// Some requests came collapsed, so the percentiles are upper bounds.
    pub latency_is_collapsed: bool,
    /// What found no room in a table, by the table.
    pub left_out: BTreeMap<&'static str, u64>,
    /// Whether the lack of traces would be worth a word.
    #[serde(skip)]
    pub may_have_api_server: bool,
    /// The requests that were kept with their steps, the slowest first, for the page.
    #[serde(skip)]
    pub kept_requests: Vec<SlowRequest>,
    /// Each slow or failed request in the order of their ends, for the page. The tally has their names.
    #[serde(skip)]
    pub requests: Vec<Request>,
}

/// What the report was made from.
pub struct Inputs {
    pub files: Survey,
    pub filters: Vec<String>,
    pub baseline: Option<Baseline>,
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

pub fn of(tally: &mut Tally, evidence: Evidence, inputs: Inputs) -> Summary {
    let mut findings = incident::analyze(&evidence);
    let evidence_left_out = evidence.left_out();
    drop(evidence);
    let components: BTreeSet<_> = findings.lives.iter().map(|life| life.component.clone()).collect();
    let clusters: BTreeSet<_> = findings.lives.iter().map(|life| life.cluster.clone()).collect();
    let (requests, requests_left_out) = tally.requests.take_merged();
    let kept_requests = tally.slowest.merged(&requests, &tally.labels);
    let tally = &*tally;
    let patterns = patterns::all(tally, components.first().filter(|_| components.len() == 1).map_or("", |name| name));
    let (stalls, stalls_left_out) = stalls::find(&requests, tally);
    let slow = || requests.iter().filter(|request| request.is_slow());
    let (bucket_seconds, timeline) = tally.totals.span.map_or((1, Vec::new()), |span| timeline(span, slow(), tally));
    let mut changes = inputs.baseline.as_ref().map(|baseline| baseline.changes(&patterns, tally));
    let left_out = [
        ("stalls", stalls_left_out as u64),
        ("slow_requests", requests_left_out.slow),
        ("failed_requests", requests_left_out.failed),
        ("exits", keep_latest(&mut findings.exits, MAX_EXITS, |exit| exit.line.time)),
        ("lives", keep_latest(&mut findings.lives, MAX_LIVES, |life| life.to)),
        ("pattern_entries", tally.patterns.left_out),
        ("webhook_entries", tally.webhooks.left_out),
        ("culprit_names", evidence_left_out),
        ("client_names", tally.requests.clients.left_out),
        ("operation_names", tally.requests.operations.left_out),
        ("baseline_patterns", inputs.baseline.is_some_and(|baseline| baseline.is_partial).into()),
        ("changes", changes.as_mut().map_or(0, |all| all.drain(all.len().min(4 * tally.rows)..).count() as u64)),
    ];
    let harm = ["crash", "killed", "lost_lease", "fatal", "start_failed", "restart"];
    findings.exits.sort_by_key(|exit| (harm.iter().position(|kind| *kind == exit.kind), exit.line.time));
    let mut top = Top { rows: tally.rows, total_rows: BTreeMap::new() };
    Summary {
        records: tally.totals.records,
        entries: tally.totals.entries,
        first: tally.totals.span.map(|span| Millis(span.from)),
        last: tally.totals.span.map(|span| Millis(span.to)),
        slow_requests: slow().count() as u64 + requests_left_out.slow,
        failed_requests: requests.iter().filter(|request| request.has_failed).count() as u64 + requests_left_out.failed,
        failures: tally.errors.values().map(|(entries, _)| entries).sum(),
        incidents: findings.incidents,
        chronic: findings.chronic,
        clusters: clusters.into_iter().collect(),
        exits: findings.exits,
        lives: findings.lives,
        stalls,
        bucket_seconds,
        timeline,
        latency_from: tally.latencies.source_name(),
        latency: top.cut("latency", tally.latencies.rows(&tally.requests.operations)),
        time_spent: TimeSpent::of(slow()),
        slowest: kept_requests.iter().take(tally.rows).cloned().collect(),
        failed: top.cut("failed", stalls::failed(requests.iter(), tally)),
        clients: top.cut("clients", clients(&requests, tally)),
        errors: top.cut("errors", errors(tally, &patterns)),
        webhooks: top.cut("webhooks", webhooks(tally)),
        patterns: top.cut("patterns", patterns),
        changes,
        files: inputs.files,
        filtered_out: tally.totals.filtered_out,
        filters: inputs.filters,
        other_lines: tally.totals.other_lines,
        total_rows: top.total_rows,
        latency_is_collapsed: tally.latencies.has_collapsed,
        left_out: left_out.into_iter().filter(|(_, count)| *count > 0).collect(),
        may_have_api_server: components
            .iter()
            .any(|name| matches!(name.as_str(), "" | API_SERVER | "k3s" | "kubelite")),
        kept_requests,
        requests,
    }
}

/// Cuts tables to `--top` rows, and remembers how many each had.
struct Top {
    rows: usize,
    total_rows: BTreeMap<&'static str, usize>,
}

impl Top {
    fn cut<T>(&mut self, table: &'static str, mut rows: Vec<T>) -> Vec<T> {
        if rows.len() > self.rows {
            self.total_rows.insert(table, rows.len());
            rows.truncate(self.rows);
        }
        rows
    }
}

/// Returns how many were removed. The others keep their order.
fn keep_latest<T>(items: &mut Vec<T>, most: usize, time: impl Fn(&T) -> Millis) -> u64 {
    let before = items.len();
    if before > most {
        let mut times: Vec<_> = items.iter().map(&time).collect();
        let earliest = *times.select_nth_unstable(before - most).1;
        items.retain(|item| time(item) >= earliest);
    }
    (before - items.len()) as u64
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
    let row = |(class, dependency, (entries, first)): (&str, &str, &(u64, Example))| {
        let commonest =
            patterns.iter().find(|pattern| pattern.error_class == class && pattern.dependency == dependency);
        // A pattern leaves names out, and a webhook's name is what the reader wants.
        let webhook = webhooks.iter().find(|((_, own), ..)| dependency == "webhook" && own == class);
        let example = webhook
            .map(|(.., outcomes)| &outcomes.example.text)
            .or(commonest.map(|pattern| &pattern.example))
            .unwrap_or(&first.text)
            .clone();
        Error { error_class: class.into(), dependency: dependency.into(), entries: *entries, example }
    };
    counts.into_iter().map(row).collect()
}

/// Those that fail closed come first.
fn webhooks(tally: &Tally) -> Vec<Webhook> {
    let rows = tally.webhooks.ranked().into_iter().map(|((name, class), entries, outcomes)| {
        let [failed_closed, failed_open] = [0, 1].map(|index| outcomes.logged[index].max(outcomes.audited[index]));
        Webhook { webhook: name.clone(), error_class: class.clone(), entries, failed_open, failed_closed }
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.failed_closed));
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
    for (second, count) in &tally.failures.by_second {
        buckets[index(second * 1000)].failures += count;
    }
    (width, buckets)
}
