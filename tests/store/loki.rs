//! Paging by timestamp, Loki's limits, and its warnings.

use crate::stand_in::{Reply, Request, StandIn, record, run};
use serde_json::json;

/// 2026-05-11T05:40:09Z.
const START: i64 = 1_778_478_009_000_000_000;
const TIMES: [&str; 4] = ["--since", "2026-05-01", "--until", "2026-05-20"];
const DAY: i64 = 86_400_000_000_000;

/// A Loki with a record at each of these nanoseconds after `START`. It allows four lines and two days in a query.
fn answer(request: &Request, offsets: &[i64], warnings: &[&str]) -> Reply {
    let [start, end] = ["start", "end"].map(|name| request.field(name).parse::<i64>().unwrap());
    if end - start > 2 * DAY {
        return Reply::of(400, "the query time range exceeds the limit (query length: 456h, limit: 2d)");
    }
    if request.path.ends_with("/values") {
        return Reply::of(200, json!({"status": "success"}));
    }
    let limit: usize = request.field("limit").parse().unwrap();
    if limit > 4 {
        let limits = format!("limit > max_entries_limit_per_query ({limit} > 4)");
        return Reply::of(400, format!("max entries limit per query exceeded, {limits}"));
    }
    let lines = offsets.iter().enumerate().filter(|(_, offset)| (start..end).contains(&(START + **offset)));
    let mut values: Vec<_> = lines.map(|(n, offset)| [(START + offset).to_string(), record(n).to_string()]).collect();
    if request.field("direction") == "backward" {
        values.reverse();
    }
    // Each line is a stream of its own, and the streams are in no order.
    let streams = values.iter().take(limit).rev().map(|value| json!({"stream": {"job": "klog"}, "values": [value]}));
    let data = json!({"resultType": "streams", "result": streams.collect::<Vec<_>>()});
    Reply::of(200, json!({"status": "success", "data": data, "warnings": warnings}))
}

fn show(store: &StandIn, variables: &[(&str, &str)]) -> crate::stand_in::Run {
    run(&[&["show", "--loki", &store.url()], &TIMES[..]].concat(), variables)
}

#[test]
fn each_line_comes_once_within_the_limits() {
    let offsets = [0, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 3 * DAY, 3 * DAY, 8 * DAY];
    let store = StandIn::start(move |request| answer(request, &offsets, &[]));
    let out = show(&store, &[("STORE_TENANT", "team-a")]).succeeds();
    let mut numbers: Vec<usize> =
        out.lines().map(|line| line.split("entry ").nth(1).unwrap().parse().unwrap()).collect();
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter(0..offsets.len()));
    assert!(store.requests().iter().all(|request| request.headers["x-scope-orgid"] == "team-a"));
}

/// This stand-in ignores the stages with which the lines of one timestamp are read in parts.
#[test]
fn a_timestamp_that_cannot_be_read_whole_is_said_to_be_partial() {
    let store = StandIn::start(|request| answer(request, &[0; 9], &[]));
    show(&store, &[]).assert_fails(1, "partial");
}

#[test]
fn a_warning_makes_the_reply_partial() {
    let store = StandIn::start(|request| answer(request, &[0], &["returning partial results"]));
    show(&store, &[]).assert_fails(1, "Loki warns: returning partial results");
}

#[test]
fn a_missing_tenant_is_explained() {
    let store = StandIn::start(|_| Reply::of(401, "no org id\n"));
    show(&store, &[]).assert_fails(1, "no org id (check STORE_USER, STORE_PASSWORD, STORE_API_KEY and STORE_TENANT)");
}
