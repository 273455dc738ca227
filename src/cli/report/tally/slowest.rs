//! The slowest requests, with their steps.

use super::requests::{self, Identity};
use super::table::Names;
use crate::cli::report::seen::{MAX_NAME, MAX_TEXT, Seen};
use crate::cli::terminal::fit;
use klog_filter::facts::{self, SLOW_MS, Source, shorten_middle};
use serde::Serialize;
use std::cmp::Reverse;

/// The most that are kept, and how many of their steps.
const MAX_KEPT: usize = 900;
const MAX_STEPS: usize = 32;
/// For the page, the slowest of each stretch this long come first, so that every incident has some.
const STRETCH_MS: i64 = 15_000;

#[derive(Clone, Serialize)]
pub struct SlowRequest {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub node: String,
    pub time: String,
    pub latency_ms: f64,
    pub operation: String,
    pub object: String,
    pub bottleneck: &'static str,
    pub failed: bool,
    pub error_class: String,
    pub error: String,
    pub audit_id: String,
    pub client: String,
    pub user: String,
    pub user_agent: String,
    pub steps: Vec<Step>,
    #[serde(skip)]
    pub end: i64,
    /// Milliseconds in storage, webhooks and the response.
    #[serde(skip)]
    pub shares: [f64; 3],
    #[serde(skip)]
    identity: Identity,
    #[serde(skip)]
    source: Source,
}

#[derive(Clone, Serialize)]
pub struct Step {
    pub name: String,
    pub depth: u32,
    pub start_ms: f64,
    pub end_ms: f64,
    pub error: String,
}

/// The slowest request has the lowest rank. Of equally slow ones, the earliest has.
type Rank = (Reverse<u64>, i64);

fn rank(latency_ms: f64, end: i64) -> Rank {
    (Reverse(latency_ms.to_bits()), end)
}

fn sort(requests: &mut [SlowRequest]) {
    requests.sort_by_key(|request| (rank(request.latency_ms, request.end), request.source, request.identity));
}

pub struct Slowest {
    kept: Vec<SlowRequest>,
    rows: usize,
    is_for_page: bool,
    /// No request that ranks after this can be among the rows.
    floor: Option<Rank>,
}

impl Slowest {
    pub fn new(rows: usize, is_for_page: bool) -> Self {
        // Up to three entries tell of one request.
        Self { kept: Vec::new(), rows: (3 * rows).min(MAX_KEPT), is_for_page, floor: None }
    }

    pub fn add(&mut self, seen: &Seen, source: Source, latency_ms: f64) {
        let is_too_fast = self.floor.is_some_and(|floor| rank(latency_ms, seen.time().unwrap_or(0)) > floor);
        // A collapsed event is no one request.
        if self.rows == 0 || seen.count() > 1 || is_too_fast && !(self.is_for_page && latency_ms >= SLOW_MS) {
            return;
        }
        self.kept.push(SlowRequest::new(seen, source, latency_ms));
        if self.kept.len() >= 2 * self.wanted() {
            self.keep(self.wanted());
        }
    }

    fn wanted(&self) -> usize {
        if self.is_for_page { MAX_KEPT } else { self.rows }
    }

    fn keep(&mut self, wanted: usize) {
        sort(&mut self.kept);
        self.floor = self.kept.get(self.rows - 1).map(|last| rank(last.latency_ms, last.end));
        let mut ranks = foldhash::HashMap::<i64, u32>::default();
        let mut ranked: Vec<_> = self
            .kept
            .drain(self.rows..)
            .filter(|request| request.latency_ms >= SLOW_MS)
            .map(|request| (*ranks.entry(request.end / STRETCH_MS).and_modify(|rank| *rank += 1).or_default(), request))
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        self.kept.extend(ranked.into_iter().map(|(_, request)| request).take(wanted - self.rows));
    }

    /// Each request once, the slowest first. `all` says which have failed, in the order of their ends.
    pub fn merged(&mut self, all: &[requests::Request], labels: &Names) -> Vec<SlowRequest> {
        if self.kept.len() > self.rows {
            self.keep(self.wanted());
        }
        let mut kept: Vec<_> = self.kept.iter().collect();
        kept.sort_by_key(|request| (request.source, request.end, request.identity));
        let mut merged: Vec<SlowRequest> = Vec::new();
        for request in kept {
            let is_same = |other: &&mut SlowRequest| {
                other.source != request.source
                    && other.identity.is_same(request.identity, (other.end - request.end).abs())
            };
            match merged.iter_mut().find(is_same) {
                Some(other) if other.user.is_empty() => other.user.clone_from(&request.user),
                Some(_) => {}
                None => merged.push(request.clone()),
            }
        }
        for request in &mut merged {
            let near = &all[all.partition_point(|other| other.end < request.end - 1000)..];
            let mut near = near.iter().take_while(|other| other.end <= request.end + 1000);
            if let Some(failed) = near.find(|other| {
                other.has_failed && other.identity.is_same(request.identity, (other.end - request.end).abs())
            }) {
                request.failed = true;
                if request.error_class.is_empty() {
                    request.error_class = labels.name(failed.labels.0).into();
                }
            }
        }
        sort(&mut merged);
        merged
    }
}

impl SlowRequest {
    fn new(seen: &Seen, source: Source, latency_ms: f64) -> Self {
        let event = seen.event;
        let operation = facts::operation(event);
        let step = |step: &klog_filter::event::Step| {
            let (start_ms, end_ms) = step.span?;
            Some(Step { name: fit(step.name, 80), depth: step.depth, start_ms, end_ms, error: fit(step.error, 80) })
        };
        let object = match (event.request.resource, event.request.namespace, event.request.name) {
            ("", ..) => fit(event.url, MAX_NAME),
            (_, "", name) | (_, name, "") | ("namespaces", _, name) => fit(name, MAX_NAME),
            (_, namespace, name) => fit(&format!("{namespace}/{name}"), MAX_NAME),
        };
        let shares = event.trace.and_then(|trace| trace.shares);
        let [operation, audit_id, client, user, user_agent] =
            [operation.trim(), event.audit_id, event.client, event.user, event.user_agent]
                .map(|text| fit(text, MAX_NAME));
        Self {
            cluster: fit(event.cluster, MAX_NAME),
            node: fit(event.node, MAX_NAME),
            time: event.time.map(|time| time.to_string()).unwrap_or_default(),
            latency_ms,
            operation,
            object,
            bottleneck: shares.map_or("", |shares| shares.bottleneck.name()),
            failed: false,
            error_class: fit(event.error_class, MAX_NAME),
            error: shorten_middle(event.error, MAX_TEXT).into_owned(),
            audit_id,
            client,
            user,
            user_agent,
            steps: event.trace.iter().flat_map(|trace| trace.steps).take(MAX_STEPS).filter_map(step).collect(),
            end: seen.time().unwrap_or(0),
            shares: shares.map_or([0.0; 3], |shares| [shares.storage_ms, shares.webhook_ms, shares.response_ms]),
            identity: Identity::of(event),
            source,
        }
    }
}
