//! The page says what it covers, and claims nothing of the rest.

use crate::browser::Browser;
use crate::logs::{audit, entry, no_space};
use crate::report::{self, page, page_of};
use crate::stand_in::{self, Reply, StandIn};
use crate::support::process::output;
use crate::support::{json_lines, klog, project, trace};
use serde_json::json;
use std::io::Write;
use std::process::Command;

pub fn a_filter_is_named_and_nothing_claims_the_whole_input(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    assert!(browser.texts("header .warning").is_empty() && browser.visible_text().contains("the whole input"));
    for [flag, value] in [["--where", "component=etcd"], ["--since", "13:23"]] {
        browser.open(&page(&project("examples/cluster"), &[flag, value]));
        assert!(browser.text("header .warning").contains(value) && browser.shows("header .warning"));
        assert!(!browser.visible_text().contains("whole"), "{}", browser.visible_text());
        assert!(browser.text("#totals").contains("failed requests in this view of the filtered logs"));
    }
}

pub fn an_input_that_breaks_off_is_named(browser: &Browser) {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    (0..3000).for_each(|at| packed.write_all(audit(60 + at, 2, "ann", 200).as_bytes()).unwrap());
    let packed = packed.finish().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.log.gz");
    std::fs::write(&path, &packed[..packed.len() / 2]).unwrap();
    let run = report::command().arg(&path).output().unwrap();
    assert_eq!(run.status.code(), Some(1));
    browser.open(&String::from_utf8(run.stdout).unwrap());
    assert!(browser.text("h1").starts_with("Not all of the input was read"));
    assert!(browser.text("header .warning").starts_with("Incomplete"));
    assert!(browser.text("#notes").contains("audit.log.gz"));
    assert!(!browser.visible_text().contains("whole"));
}

pub fn a_cut_table_says_so(browser: &Browser) {
    browser.open(&page_of(&(0..33).map(|at| audit(60 + at, 2, &format!("user-{at}"), 500)).collect::<String>()));
    assert!(browser.text("#clients h3").starts_with("33 requests by 33 users"));
    assert!(browser.text("#clients .note").starts_with("And 13 more."));
    assert!(browser.text("#by-client .note").starts_with("8 of 33 rows."));
    browser.click("#by-client .more");
    assert_eq!(browser.texts("#by-client tbody tr").len(), 33);
}

pub fn a_healthy_log_has_no_slow_request(browser: &Browser) {
    browser.open(&page_of(&(0..200).map(|at| audit(60 + at, 2, "ann", 200)).collect::<String>()));
    assert_eq!(browser.text("h1"), "No incidents.");
    assert_eq!(browser.totals(), ["0"; 4]);
    assert!(browser.texts(".request").is_empty() && !browser.visible_text().contains("Slow"));
    assert_eq!(browser.texts("#clients td")[..2], ["ann", "200"]);
}

pub fn an_empty_log_has_no_timeline(browser: &Browser) {
    for (log, overview) in [("", "No klog entries in 0 lines."), ("hello\n", "No klog entries in 1 line.")] {
        browser.open(&page_of(log));
        assert_eq!(browser.text("#overview"), overview);
        assert!(browser.texts("#chart, #totals, table").is_empty() && !browser.visible_text().contains("No incidents"));
    }
}

pub fn entries_without_a_time_are_listed_and_not_drawn(browser: &Browser) {
    browser.open(&page_of(
        "panic: runtime error: index out of range [1] with length 1\n\ngoroutine 1 [running]:\nmain.main()\n",
    ));
    assert!(browser.text(".message").contains("index out of range"));
    assert!(!browser.shows("#chart") && !browser.visible_text().contains("1970"));
}

pub fn a_store_is_asked_for_its_clients_and_named(browser: &Browser) {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, audit(60, 900, "ann", 500) + &no_space(61)).unwrap();
    let parse = ["parse", "--cluster", "prod", "--node", "cp-1"];
    let records = json_lines(&output(Command::new(report::PROGRAM).args(parse).arg(log.path())));
    let store = StandIn::holding(records.clone());
    browser.open(&output(report::command().args(["--opensearch", &store.url()])));
    assert!(browser.text("#notes").contains("Read from a store") && browser.texts("header .warning").is_empty());
    assert!(browser.text("#clients h3").starts_with("1 request by 1 user"));
    assert!(store.requests().iter().any(|request| request.body.contains("aggs") && request.body.contains("klog.user")));

    // The search for the report succeeds, and that for the clients is refused.
    let mut replies = vec![Reply::of(200, stand_in::page(&records, records.len()))];
    let store = StandIn::opensearch(move |_| replies.pop().unwrap_or(Reply::of(403, "{}")));
    let run = report::command().args(["--opensearch", &store.url()]).output().unwrap();
    assert_eq!(run.status.code(), Some(1));
    browser.open(&String::from_utf8(run.stdout).unwrap());
    assert!(browser.text("header .warning").contains("tables of clients"));
    assert_eq!(browser.text("#slow-count"), "1");
}

pub fn log_text_stays_text(browser: &Browser) {
    let markup = "</script><img src=x onerror=document.title=1><!--<script>";
    let [head, step, end] = trace(1);
    let failure = klog('E', &format!("etcdserver: mvcc: database space exceeded {markup}"));
    browser.open(&page_of(&[head, step.replace("About", markup), end, failure].join("\n")));
    browser.click(".request summary");
    browser.click(".incident");
    let is_intact = || {
        assert_eq!(browser.value("[document.images.length, document.title]"), json!([0, "Control-plane log report"]))
    };
    let has_markup = |place: &str| assert!(browser.texts(place).iter().any(|text| text.contains(markup)), "{place}");
    [".reason", "#evidence code", ".message"].into_iter().for_each(has_markup);
    browser.click(".request summary");
    has_markup(".step");
    browser.go(&format!("search={markup}"));
    has_markup(".message mark");
    is_intact();

    browser.open(&page_of(&(audit(60, 900, markup, 500) + &entry(61, 'I', "a.go:1", "done"))));
    ["#clients td", "#by-client td", ".request"].into_iter().for_each(has_markup);
    is_intact();
}
