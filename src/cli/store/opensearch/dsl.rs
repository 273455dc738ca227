//! Request bodies in the query language that OpenSearch and Elasticsearch share. Values are only ever JSON values.

use crate::cli::store::search::{CLUSTER, Filter, LAST_TIME, LATENCY, REPEATS, Scope, TIME, Test};
use klog_filter::event::Time;
use serde_json::{Map, Value, json};

const TIMESTAMP: &str = "@timestamp";
/// The index template maps these as text, with a keyword subfield that leaves out values over 1,024 characters.
const TEXT_FIELDS: [&str; 2] = ["klog.message", "klog.error"];
const RECORDS_PER_PAGE: usize = 2000;
pub const GROUPS_PER_PAGE: usize = 2000;

pub fn records(scope: &Scope, filter: &Filter, is_in_time_order: bool) -> Value {
    let by_time = json!({TIMESTAMP: {"order": "asc", "unmapped_type": "date_nanos", "numeric_type": "date_nanos"}});
    let sort = if is_in_time_order { json!([by_time, "_doc"]) } else { json!(["_doc"]) };
    json!({"size": RECORDS_PER_PAGE, "track_total_hits": true, "sort": sort, "query": in_scope(scope, filter)})
}

/// A page of a composite aggregation. `after` is the `after_key` of the page before.
pub fn groups(scope: &Scope, filter: &Filter, paths: &[&str], after: &Value) -> Value {
    let source = |path: &&str| json!({*path: {"terms": {"field": path, "missing_bucket": true}}});
    let mut composite = json!({"size": GROUPS_PER_PAGE, "sources": paths.iter().map(source).collect::<Vec<_>>()});
    if !after.is_null() {
        composite["after"] = after.clone();
    }
    let measures = json!({
        "count": {"sum": {"field": REPEATS, "missing": 1}},
        "first": {"min": {"field": TIME}},
        "last": {"max": {"field": TIME}},
        "last_repeat": {"max": {"field": LAST_TIME}},
        "latency": {"max": {"field": LATENCY}},
    });
    json!({
        "size": 0,
        "track_total_hits": false,
        "query": in_scope(scope, filter),
        "aggs": {"groups": {"composite": composite, "aggs": measures}},
    })
}

pub fn clusters() -> Value {
    json!({"size": 0, "aggs": {"clusters": {"terms": {"field": CLUSTER, "size": 100}}}})
}

fn in_scope(scope: &Scope, filter: &Filter) -> Value {
    let mut clauses = vec![query(filter)];
    // On a keyword this is equality. Unlike `term`, it also finds the name in an index that has no template.
    clauses.extend(scope.cluster.iter().map(|cluster| json!({"match_phrase": {CLUSTER: cluster}})));
    if scope.since.is_some() || scope.until.is_some() {
        let has_no_time = all(vec![not(exists(TIME)), time_range(TIMESTAMP, scope)]);
        clauses.push(any(vec![time_range(TIME, scope), has_no_time]));
    }
    all(clauses)
}

fn time_range(path: &str, scope: &Scope) -> Value {
    // `date_nanos` holds the years from 1970 to 2262, and a bound outside them is an error.
    let clamp = |time: Time| Time(time.0.clamp(0, i64::MAX / 1000 - 1_000_000));
    let bound = |(name, time): (&str, Option<Time>)| Some((name.into(), clamp(time?).to_string().into()));
    let bounds: Map<_, _> = [("gte", scope.since), ("lte", scope.until)].into_iter().filter_map(bound).collect();
    json!({"range": {path: bounds}})
}

fn query(filter: &Filter) -> Value {
    match filter {
        Filter::All(filters) => all(filters.iter().map(query).collect()),
        Filter::Any(filters) => any(filters.iter().map(query).collect()),
        Filter::Not(filter) => not(query(filter)),
        Filter::Field(path, test) => field(path, test),
    }
}

fn field(path: &str, test: &Test) -> Value {
    let is_text = TEXT_FIELDS.contains(&path);
    let keyword = if is_text { &format!("{path}.keyword") } else { path };
    match test {
        Test::Exists => exists(path),
        Test::OneOf(values) => json!({"terms": {keyword: values}}),
        Test::StartsWith(prefixes) => {
            let mut clauses: Vec<_> = prefixes.iter().map(|prefix| json!({"prefix": {keyword: prefix}})).collect();
            // A text that is too long for the keyword may start with anything.
            clauses.extend(is_text.then(|| all(vec![exists(path), not(exists(keyword))])));
            any(clauses)
        }
        Test::Contains(words) => json!({"match_phrase": {path: words}}),
        Test::AtLeast(least) => json!({"range": {path: {"gte": least}}}),
        Test::AtMost(most) => json!({"range": {path: {"lte": most}}}),
    }
}

fn exists(path: &str) -> Value {
    json!({"exists": {"field": path}})
}

fn all(clauses: Vec<Value>) -> Value {
    json!({"bool": {"filter": clauses}})
}

/// A `bool` with no clause matches everything, so that case is spelt out.
fn any(clauses: Vec<Value>) -> Value {
    if clauses.is_empty() {
        json!({"match_none": {}})
    } else {
        json!({"bool": {"should": clauses, "minimum_should_match": 1}})
    }
}

fn not(clause: Value) -> Value {
    json!({"bool": {"must_not": clause}})
}
