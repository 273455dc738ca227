//! Loki. Each cluster's streams are read apart, and only for the time in which they have lines.

mod api;
mod groups;
mod logql;
mod pages;

use super::http::Client;
use super::search::{CLUSTER, Document, Filter, Group, Key, Problem, Scope, Store, Take};
use api::{Api, Entry, Period};
use groups::Grouping;
use klog_filter::event::Time;
use logql::Fields;
use std::collections::BTreeSet;

const SECOND: i64 = 1_000_000_000;
/// Loki needs a start. This is just under its default `max_query_length`.
const DEFAULT_DAYS: i64 = 30;
/// A line is stored under the time of its container runtime or its journal, which is a little after its own.
const MARGIN: i64 = 60 * SECOND;
/// Loki accepts lines that are this far ahead of its clock.
const FUTURE: i64 = 600 * SECOND;
const CLUSTER_LABEL: &str = "cluster";

pub struct Loki<'a> {
    api: Api<'a>,
    scope: &'a Scope,
    selector: &'a str,
    clusters: BTreeSet<String>,
    parts: Vec<Part>,
}

/// The streams with one value of the label `cluster`, during a period.
struct Part {
    selector: String,
    /// Streams without the label can still have records of the cluster that is asked for.
    filter: Filter,
    period: Period,
}

impl<'a> Loki<'a> {
    pub fn new(client: Client<'a>, scope: &'a Scope, selector: &'a str) -> Result<Self, String> {
        if !selector.starts_with('{') || !selector.ends_with('}') {
            return Err(format!(r#"bad --selector {selector:?}: expected only labels, as in '{{job="klog"}}'"#));
        }
        Ok(Self { api: Api::new(client), scope, selector, clusters: BTreeSet::new(), parts: Vec::new() })
    }

    fn add_parts(&mut self, period: &Period) -> Result<(), Problem> {
        let clusters = match (self.api.label_values(CLUSTER_LABEL, self.selector, period), api::halves(period)) {
            (Err(problem), Some(halves)) if api::is_period_too_long(&problem) => {
                return halves.iter().try_for_each(|half| self.add_parts(half));
            }
            (clusters, _) => clusters?,
        };
        self.clusters.extend(clusters.iter().cloned());
        let wanted = self.scope.cluster.as_ref();
        let labels = wanted.map_or(clusters, |wanted| vec![wanted.clone()]);
        for label in labels.iter().map(String::as_str).filter(|label| !label.is_empty()).chain([""]) {
            let filter = match wanted {
                Some(wanted) if label.is_empty() => Filter::one_of(CLUSTER, &[wanted]),
                _ => Filter::EVERYTHING,
            };
            self.add_part(&logql::with_label(self.selector, CLUSTER_LABEL, label), &filter, period)?;
        }
        Ok(())
    }

    /// Adds the period from the streams' first line to their last, in whole seconds.
    fn add_part(&mut self, selector: &str, filter: &Filter, period: &Period) -> Result<(), Problem> {
        let first = match (self.api.lines(selector, period, "forward", 1), api::halves(period)) {
            (Err(problem), Some(halves)) if api::is_period_too_long(&problem) => {
                return halves.iter().try_for_each(|half| self.add_part(selector, filter, half));
            }
            (first, _) => first?,
        };
        if let Some(first) = first.first() {
            let start = whole_second(first.nanos).max(period.start);
            let last = self.api.lines(selector, &(start..period.end), "backward", 1)?;
            let end = last.last().map_or(period.end, |last| whole_second(last.nanos) + SECOND).min(period.end);
            self.parts.push(Part { selector: selector.into(), filter: filter.clone(), period: start..end });
        }
        Ok(())
    }
}

impl Store for Loki<'_> {
    fn open(&mut self, notes: &mut Vec<String>) -> Result<bool, Problem> {
        let nanos = |time: Time| time.0.saturating_mul(1000);
        let latest = jiff::Timestamp::now().as_second() * SECOND + FUTURE;
        let end = self.scope.until.map_or(latest, |until| nanos(until).saturating_add(MARGIN).clamp(0, latest));
        let start = self.scope.since.map_or_else(
            || {
                notes.push(format!("Loki was searched {DEFAULT_DAYS} days back; --since gives another start."));
                end - DEFAULT_DAYS * 86_400 * SECOND
            },
            |since| nanos(since).saturating_sub(MARGIN),
        );
        let period = whole_second(start.max(0))..whole_second(end);
        if !period.is_empty() {
            self.add_parts(&period)?;
        }
        Ok(true)
    }

    fn records(&self, filter: &Filter, _: bool, take: Take<Document>) -> Result<(), Problem> {
        self.parts.iter().try_for_each(|part| {
            let stages = Fields::default().stages(&Filter::All(vec![part.filter.clone(), filter.clone()]));
            // Without `keep`, each line would come as a stream of its own, with the extracted fields as its labels.
            let query = format!("{} {stages} | keep cluster, node, component, level", part.selector);
            pages::read(&self.api, &query, &part.period, &mut |entry| take(document(entry)))
        })
    }

    fn groups(&self, filter: &Filter, keys: &[Key], take: Take<Group>) -> Result<(), Problem> {
        self.parts.iter().try_for_each(|part| {
            let filter = Filter::All(vec![part.filter.clone(), filter.clone()]);
            Grouping::new(&self.api, &part.selector, self.scope, &filter, keys).read(&part.period, take)
        })
    }

    fn clusters(&self) -> Result<Vec<String>, Problem> {
        Ok(self.clusters.iter().cloned().collect())
    }
}

fn whole_second(nanos: i64) -> i64 {
    nanos / SECOND * SECOND
}

/// A line that is not a JSON object is the text of a record.
fn document(entry: Entry) -> Document {
    let Entry { nanos, labels, line } = entry;
    let body = serde_json::from_str(&line).unwrap_or_else(|_| [("log".into(), line.into())].into_iter().collect());
    Document { body, timestamp: Some(Time(nanos / 1000)), labels: (*labels).clone() }
}
