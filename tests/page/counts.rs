//! A view's numbers, against counts that are taken from the logs here.

use crate::browser::Browser;
use crate::logs::{self, DAY, NODES, OUTAGE, OUTAGE_SECONDS, WEBHOOK_SECONDS, audit, between, entry, trace, word};
use crate::report::page_of;
use crate::support::{json_lines, project, read};
use std::collections::BTreeMap;

pub fn each_users_failures_are_those_in_the_audit_logs(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    let audit_log = |node| json_lines(&read(project(&format!("examples/cluster/{node}/kubernetes/audit.log"))));
    let events = NODES.map(audit_log).concat();
    for [from, to] in [["13:00:00", "14:00:00"], ["13:23:05", "13:23:20"]] {
        let [from, to] = [from, to].map(|time| format!("2026-12-27T{time}"));
        let mut failures = BTreeMap::<_, u64>::new();
        for event in &events {
            let status = event["responseStatus"]["code"].as_u64();
            let is_in_view = (&*from..&*to).contains(&event["stageTimestamp"].as_str().unwrap());
            let user = event["user"]["username"].as_str().unwrap_or_default();
            if is_in_view && matches!(status, Some(429 | 500..)) && user.starts_with("system:serviceaccount:") {
                *failures.entry(user).or_default() += 1;
            }
        }
        assert!(failures.len() >= 3, "{failures:?}");
        for (user, count) in failures {
            browser.go(&format!("from={from}Z&to={to}Z&search={user}"));
            assert_eq!(browser.text("#failed-count"), count.to_string(), "{user} from {from}");
            assert_eq!(browser.texts("#by-client td")[..2], [format!("{user} "), count.to_string()]);
        }
    }
}

pub fn a_search_finds_a_user_among_entries_of_one_message(browser: &Browser) {
    // There are more texts than a message keeps, since each request is for another object.
    let users = ["ann", "bob", "cyd"];
    let log: String = (0..6000).map(|at| audit(60 + at, 5, users[at as usize % 3], 500)).collect();
    browser.open(&page_of(&log));
    browser.go(&between(120, 141));
    assert_eq!(browser.totals(), ["21", "0", "21", "0"]);
    let row = browser.text(".message summary");
    assert!(row.contains("3 clients") && !users.iter().any(|user| row.contains(user)), "{row}");
    for user in users {
        browser.go(&format!("{}&search={user}", between(120, 141)));
        assert_eq!(browser.totals(), ["7", "0", "7", "0"], "{user}");
    }
}

pub fn merged_wordings_show_only_the_words_that_they_share(browser: &Browser) {
    let failure = |at: i64| entry(at, 'E', "sync.go:9", &format!("sync of volume-{at} failed: i/o timeout"));
    browser.open(&page_of(&(0..50).map(failure).collect::<String>()));
    browser.go("search=volume-4");
    assert_eq!(browser.text("#error-count"), "11");
    assert_eq!(browser.text("#caveats"), "");

    browser.open(&page_of(&(0..5000).map(failure).collect::<String>()));
    assert_eq!(browser.text(".message code"), "sync.go:9] sync of … failed: i/o timeout");
    browser.go("search=failed: i/o");
    assert_eq!(browser.text("#error-count"), "5,000");
    browser.go("search=volume-4");
    assert!(browser.text("#caveats").contains("5,000 entries had too many wordings"));
}

pub fn where_the_time_went_follows_the_view(browser: &Browser) {
    let log =
        [trace(100, 4000, 4000, "kubelet/v1"), trace(200, 10_000, 1000, "helm/v3"), trace(300, 2000, 2000, "helm/v3")];
    browser.open(&page_of(&log.concat()));
    let parts = || browser.texts("#time-spent .parts > span");
    assert_eq!(parts(), ["storage 7.0 s (44%)", "not accounted for 9.0 s (56%)"]);
    browser.go("search=helm");
    assert_eq!(parts(), ["storage 3.0 s (25%)", "not accounted for 9.0 s (75%)"]);
    browser.go(&between(100, 150));
    assert_eq!(parts(), ["storage 4.0 s (100%)"]);
    assert_eq!(browser.texts(".request .count"), ["4.0 s"]);
}

pub fn a_requests_rows_add_up_to_its_latency(browser: &Browser) {
    browser.open(&page_of(&trace(100, 12_000, 1, "kubelet/v1")));
    browser.click(".request summary");
    assert_eq!(browser.texts(".step .number"), ["1.0 ms", "1.0 ms", "12.0 s"]);
    assert!(browser.text(".step.rest").starts_with("In none of these steps"));

    browser.open_report(&project("plugin-conf/sample.log"));
    browser.click(".request summary");
    assert!(browser.texts(".step.failed").iter().any(|step| step.contains("Txn call failed")));
    assert!(browser.boxes(".step.failed i").iter().any(|[_, _, width, _]| *width > 100.0));
}

pub fn a_week_is_counted_exactly_or_says_by_how_much_it_is_not(browser: &Browser) {
    browser.open_report(logs::week().path());
    let webhook_errors =
        |from, to| 3 * (0..7 * DAY).step_by(WEBHOOK_SECONDS).filter(|at| (from..to).contains(at)).count();
    assert_eq!(browser.totals()[2], (webhook_errors(0, 7 * DAY) + 3 * OUTAGE_SECONDS as usize).to_string());
    browser.go(&between(DAY, 2 * DAY));
    assert_eq!(browser.totals()[2], webhook_errors(DAY, 2 * DAY).to_string());

    // The rare message keeps its seconds.
    browser.go(&format!("{}&class=no_space&node=cp-2", between(OUTAGE + 3, OUTAGE + 10)));
    assert_eq!(browser.totals(), ["7", "–", "7", "0"]);

    // A message with more seconds than it has room for.
    let seconds = || (DAY..DAY + 42_000).filter(|at| at % 7 != 0);
    browser.open(&page_of(&seconds().map(|at| entry(at, 'W', "a.go:1", "slow clock")).collect::<String>()));
    browser.go(&between(DAY + 17, DAY + 1003));
    let estimate: usize = browser.totals()[3].strip_prefix('≈').unwrap().parse().unwrap();
    let caveat = browser.text("#caveats");
    let bound: usize = caveat.split_once("at most ").unwrap().1.split(':').next().unwrap().parse().unwrap();
    let count = seconds().filter(|at| (DAY + 17..DAY + 1003).contains(at)).count();
    assert!(estimate.abs_diff(count) <= bound && bound < 10, "{estimate} for {count}: {caveat}");
}

pub fn requests_of_too_many_clients_are_counted_as_others(browser: &Browser) {
    browser.open(&page_of(&(0..2500).map(|at| audit(60 + at, 5, &word(at), 500)).collect::<String>()));
    assert_eq!(browser.texts("#by-client td")[..2], ["(others) ", "452"]);
    assert_eq!(browser.texts("#by-operation td")[..2], ["update configmaps internal", "2,500"]);
    assert!(browser.text("#caveats").starts_with("452 requests"));
}

pub fn no_entry_is_lost_among_too_many_messages(browser: &Browser) {
    let log: String = (0..9000).map(|at| entry(at, 'W', "a.go:1", &format!("cannot {}", word(at)))).collect();
    browser.open(&page_of(&log));
    assert_eq!(browser.text("#warning-count"), "9,000");
    assert!(browser.text(".message").contains("found no room"));
}
