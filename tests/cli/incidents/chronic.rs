//! Failures that go on all the time, and logs of many days.

use super::logs::*;
use crate::*;

const REFUSED: &str = "dial tcp 192.0.2.9:443: connect: connection refused";
const DAY: u64 = 86_400_000;

/// A line of `make`'s, this many milliseconds after 05:00 on the first of May.
fn on_day(ms: u64, make: impl Fn(u64) -> String) -> String {
    make(ms % DAY).replacen("0511 ", &format!("05{:02} ", 1 + ms / DAY), 1)
}

fn closed(ms: u64) -> String {
    on_day(ms, |ms| failing(ms, "gate.example.com", "closed", REFUSED))
}

#[test]
fn a_chronic_failure_neither_hides_an_incident_nor_joins_two() {
    let mut lines: Vec<_> = (8..240).map(|n| failing(n * 5000, "always.example.com", "open", REFUSED)).collect();
    lines.extend([T, 800_000].map(|from| every(from, 500, 6, |ms| failing(ms, "gate.example.com", "closed", REFUSED))));
    lines.sort();
    let report = report(&[(1, API_SERVER, lines.concat())]);
    assert_eq!(causes(&report["chronic"]), ["webhook_failing always.example.com"]);
    assert_eq!(report["chronic"][0]["impact"], "none");
    assert_eq!(causes(&report["incidents"]), ["webhook_failing gate.example.com"; 2]);
    assert_eq!(report["incidents"][1]["failed_requests"], 6);
}

#[test]
fn a_stray_failure_each_day_hides_no_outage() {
    let report = pasted(every(0, DAY, 9, closed) + &every(8 * DAY + 3_600_000, 200, 3000, closed) + &closed(9 * DAY));
    assert_eq!(report["chronic"][0]["entries"], 10);
    let outage = only(report, "webhook_failing gate.example.com");
    assert_eq!((&outage["from"], &outage["failed_requests"]), (&json!("2026-05-09T06:00:00.000Z"), &json!(3000)));
}

#[test]
fn an_outage_that_recurs_is_an_incident_each_time() {
    let report = pasted(every(0, DAY, 10, |day| every(day, 1000, 60, closed)));
    assert_eq!((causes(&report["incidents"]).len(), &report["chronic"]), (10, &json!([])));
}

#[test]
fn an_outage_with_pauses_is_one_incident() {
    let log =
        every(T, 70_000, 4, |from| every(from, 1000, 10, |ms| failing(ms, "gate.example.com", "closed", REFUSED)));
    assert_eq!(only(report(&[(1, API_SERVER, log)]), "webhook_failing gate.example.com")["failed_requests"], 40);
}

#[test]
fn a_burst_on_top_of_a_chronic_failure_is_an_incident() {
    let refusal = |ms| {
        entry(ms, 'E', "authentication.go:73", r#""Unable to authenticate the request" err="invalid bearer token""#)
    };
    let report = report(&[(
        1,
        API_SERVER,
        every(40_000, 5000, 52, refusal) + &every(T, 50, 400, refusal) + &every(T + 20_000, 5000, 170, refusal),
    )]);
    assert_eq!(causes(&report["chronic"]), ["credentials"]);
    assert_has(&only(report, "credentials")["from"], "T05:05:00");
}

#[test]
fn no_incidents_is_said_only_when_nothing_is_wrong_and_all_was_understood() {
    let screen = |text: String| stdout(on_file(&["report"], text));
    assert!(screen(api_start(0)).starts_with("No incidents.\n"));
    assert!(!screen(every(0, 5000, 100, |ms| failing(ms, "a.example.com", "open", REFUSED))).contains("No incidents"));
    assert!(
        screen("who knows\n".repeat(9) + &api_start(0)).starts_with("Most of the input was not understood: 9 lines")
    );
}
