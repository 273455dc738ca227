//! Paging, and the ways in which a reply with the status 200 can be partial.

use crate::stand_in::{Reply, StandIn, page, record, run};
use serde_json::{Value, json};

fn scrolling(pages: Vec<String>) -> StandIn {
    let mut pages = pages.into_iter();
    StandIn::opensearch(move |_| Reply::of(200, pages.next().unwrap()))
}

#[test]
fn every_page_is_read_and_the_scroll_is_freed() {
    let store = scrolling((1..=3).map(|number| page(&[record(number)], 3).to_string()).collect());
    assert_eq!(run(&["show", "--opensearch", &store.url()], &[]).succeeds().matches("entry").count(), 3);
    let requests = store.requests();
    let paths: Vec<_> = requests.iter().map(|request| format!("{} {}", request.method, request.path)).collect();
    let (next, free) = ("POST /_search/scroll", "DELETE /_search/scroll");
    assert_eq!(paths[1..], ["POST /klog-*/_search?scroll=5m", next, next, free]);
    assert!(requests[2..].iter().all(|request| request.body.contains("scroll-1")));
}

#[test]
fn a_partial_page_is_said_to_be_so() {
    let with = |key: &str, value: Value| {
        let mut page = page(&[record(2)], 2);
        page[key] = value;
        page.to_string()
    };
    let failure =
        json!({"total": 2, "successful": 1, "failed": 1, "failures": [{"reason": {"reason": "queue is full"}}]});
    let cases = [
        (with("timed_out", true.into()), "timed out"),
        (with("_shards", failure), "1 of 2 shards failed: queue is full"),
        (with("_shards", json!({"total": 2, "successful": 1, "failed": 0})), "1 of 2 shards"),
        (with("_clusters", json!({"total": 2, "skipped": 1})), "remote clusters"),
        (page(&[], 2).to_string(), "1 of the 2 records"),
        (page(&[record(2)], 2).to_string()[..150].into(), "broke off"),
    ];
    for (second, words) in cases {
        for command in ["show", "report"] {
            let store = scrolling(vec![page(&[record(1)], 2).to_string(), second.clone()]);
            let done = run(&[command, "--opensearch", &store.url()], &[]);
            done.assert_fails(1, words);
            assert!(
                done.err.contains("partial") && done.out.contains("entry") | done.out.contains("entries"),
                "{done:#?}"
            );
            assert!(command == "show" || done.out.contains("incomplete"), "{done:#?}");
            assert_eq!(store.requests().last().unwrap().method, "DELETE");
        }
    }
}

#[test]
fn a_partial_aggregation_is_said_to_be_so() {
    let store = StandIn::start(|request| match request.body.contains("\"aggs\"") {
        true => Reply::of(200, json!({"timed_out": true, "_shards": {}, "aggregations": {"groups": {"buckets": []}}})),
        false if request.path.contains("_search") => Reply::of(200, page(&[], 0)),
        false => Reply::of(200, json!({"indices": ["klog-1"], "fields": {"klog.kind": {"keyword": {}}}})),
    });
    run(&["clients", "--opensearch", &store.url()], &[]).assert_fails(1, "timed out");
}

#[test]
fn a_pattern_that_matches_no_index_is_an_error() {
    let store = StandIn::start(|_| Reply::of(200, json!({"indices": [], "fields": {}})));
    run(&["report", "--opensearch", &store.url(), "--index", "klgo-*"], &[]).assert_fails(1, "no index matches klgo-*");
}

#[test]
fn values_stay_values() {
    let (store, odd) = (StandIn::holding(Vec::new()), r#"a" OR *:* \ {}"#);
    run(&["show", "--opensearch", &store.url(), "--cluster", odd, "--index", "a/_doc?b#c"], &[]).succeeds();
    let search = &store.requests()[1];
    assert_eq!(search.path, "/a%2F_doc%3Fb%23c/_search?scroll=5m");
    assert!(search.body.contains(&json!({"match_phrase": {"klog.cluster": odd}}).to_string()), "{search:?}");
}
