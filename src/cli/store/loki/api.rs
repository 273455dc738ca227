//! Loki's HTTP API, and the limits that its errors tell of.

use crate::cli::store::http::Client;
use crate::cli::store::search::Problem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::cell::Cell;
use std::io::Read;
use std::ops::Range;
use std::rc::Rc;

/// Loki's default `max_entries_limit_per_query`.
const LINES_PER_PAGE: usize = 5000;
/// A page is held in memory to be sorted. A larger one is asked for again with fewer lines.
const MAX_REPLY_BYTES: u64 = 24 << 20;
const TOO_LARGE: &str = "the reply is larger than max";
/// This warning of Loki's does not mean that something is missing.
const HARMLESS_WARNING: &str = "Query was executed using the new experimental query engine";

pub type Labels = Map<String, Value>;

/// In Unix nanoseconds.
pub type Period = Range<i64>;

pub struct Entry {
    pub nanos: i64,
    pub labels: Rc<Labels>,
    pub line: String,
}

pub struct Page {
    /// In the order of time.
    pub entries: Vec<Entry>,
    /// There may be more.
    pub is_full: bool,
}

#[derive(Deserialize)]
struct Reply<T> {
    status: String,
    data: Option<T>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Results<T> {
    result: Vec<T>,
}

#[derive(Deserialize)]
struct Stream {
    stream: Labels,
    values: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct Sample {
    metric: Labels,
    value: (f64, String),
}

pub struct Api<'a> {
    pub client: Client<'a>,
    /// It falls when Loki's limit or the lines' size requires that.
    lines_per_page: Cell<usize>,
}

impl<'a> Api<'a> {
    pub fn new(client: Client<'a>) -> Self {
        Self { client, lines_per_page: Cell::new(LINES_PER_PAGE) }
    }

    /// The earliest lines of a period, as many as Loki gives at once.
    pub fn page(&self, query: &str, period: &Period) -> Result<Page, Problem> {
        loop {
            let limit = self.lines_per_page.get();
            match self.lines(query, period, "forward", limit) {
                Ok(entries) => return Ok(Page { is_full: entries.len() >= limit, entries }),
                Err(problem) => self.lines_per_page.set(smaller_page(&problem, limit).ok_or(problem)?),
            }
        }
    }

    pub fn lines(&self, query: &str, period: &Period, direction: &str, limit: usize) -> Result<Vec<Entry>, Problem> {
        let [start, end] = [period.start, period.end].map(timestamp);
        let limit = limit.to_string();
        let form = [("query", query), ("start", &start), ("end", &end), ("direction", direction), ("limit", &limit)];
        let mut entries = Vec::new();
        for stream in self.results::<Stream>("query_range", &form)? {
            let labels = Rc::new(stream.stream);
            for (nanos, line) in stream.values {
                let nanos = nanos.parse().map_err(|error| not_a_reply(&error))?;
                entries.push(Entry { nanos, labels: labels.clone(), line });
            }
        }
        entries.sort_by_key(|entry| entry.nanos);
        Ok(entries)
    }

    /// The labels and the value of each series of a metric query, at one instant.
    pub fn samples(&self, query: &str, nanos: i64) -> Result<Vec<(Labels, f64)>, Problem> {
        let samples = self.results::<Sample>("query", &[("query", query), ("time", &timestamp(nanos))])?;
        let read = |sample: Sample| Ok((sample.metric, sample.value.1.parse().map_err(|error| not_a_reply(&error))?));
        samples.into_iter().map(read).collect()
    }

    pub fn label_values(&self, name: &str, selector: &str, period: &Period) -> Result<Vec<String>, Problem> {
        let [start, end] = [period.start, period.end].map(timestamp);
        let form = [("query", selector), ("start", &start), ("end", &end)];
        Ok(self.post(&format!("label/{name}/values"), &form)?.unwrap_or_default())
    }

    fn results<T: DeserializeOwned>(&self, endpoint: &str, form: &[(&str, &str)]) -> Result<Vec<T>, Problem> {
        let results: Option<Results<T>> = self.post(endpoint, form)?;
        Ok(results.ok_or_else(|| not_a_reply(&"it has no data"))?.result)
    }

    /// The parameters go in the body, because a query can be longer than proxies allow for a URL.
    fn post<T: DeserializeOwned>(&self, endpoint: &str, form: &[(&str, &str)]) -> Result<Option<T>, Problem> {
        let pair = |(name, value): &(&str, &str)| format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        let form = form.iter().map(pair).collect::<Vec<_>>().join("&");
        let path = format!("/loki/api/v1/{endpoint}");
        let mut body = Vec::new();
        let mut reader = self.client.post(&path, "application/x-www-form-urlencoded", &form)?.take(MAX_REPLY_BYTES);
        reader.read_to_end(&mut body).map_err(|error| Problem::Partial(format!("it broke off: {error}")))?;
        if reader.limit() == 0 {
            return Err(Problem::Failed(format!("{TOO_LARGE} ({MAX_REPLY_BYTES} bytes)")));
        }
        let reply: Reply<T> = serde_json::from_slice(&body).map_err(|error| not_a_reply(&error))?;
        if reply.status != "success" {
            return Err(not_a_reply(&format!("its status is {}", reply.status)));
        }
        match reply.warnings.iter().find(|warning| !warning.starts_with(HARMLESS_WARNING)) {
            Some(warning) => Err(Problem::Partial(format!("Loki warns: {warning}"))),
            None => Ok(reply.data),
        }
    }
}

/// Loki takes a number of up to ten digits for seconds.
fn timestamp(nanos: i64) -> String {
    format!("{nanos:011}")
}

fn not_a_reply(why: &dyn std::fmt::Display) -> Problem {
    Problem::Failed(format!("the reply is not one of Loki: {why}"))
}

/// The number of lines to ask for next, if a smaller page would solve the problem.
fn smaller_page(problem: &Problem, limit: usize) -> Option<usize> {
    let message = problem.to_string();
    let smaller = match message.split_once("max entries limit per query exceeded") {
        // It ends as in `(5000 > 1000)`.
        Some((_, numbers)) => numbers.rsplit_once("> ")?.1.split(')').next()?.parse().ok()?,
        // gRPC's limit between Loki's own parts, or ours.
        None if message.contains("larger than max") || message.contains("larger than the max") => limit / 2,
        None => return None,
    };
    (1..limit).contains(&smaller).then_some(smaller)
}

/// Whether a shorter period would solve the problem: `max_query_length`, `max_query_range` or a limit on bytes.
pub fn is_period_too_long(problem: &Problem) -> bool {
    let limits = ["time range exceeds the limit", "value exceeds limit", "too many bytes", "too large to execute"];
    matches!(problem, Problem::Refused { reason, .. } if limits.iter().any(|limit| reason.contains(limit)))
}

/// Whether the problem is `max_query_series`.
pub fn has_too_many_series(problem: &Problem) -> bool {
    problem.to_string().contains("of series (")
}

/// The two halves of a period, cut at a whole second. It is `None` for a period of under two seconds.
pub fn halves(period: &Period) -> Option<[Period; 2]> {
    let second = 1_000_000_000;
    let middle = period.start + (period.end - period.start) / 2 / second * second;
    (middle > period.start).then_some([period.start..middle, middle..period.end])
}
