//! Through the engine: no secret is in the text or in a field, however the lines come and go.

use crate::cases::{self, Case, expand};
use crate::support::{Harness, bodies, chunk, has, klog, one, raw_event, run, texts};
use crate::{assert_no_leak, assert_words_kept};
use serde_json::json;

/// All that comes of some lines, with a call for each and `pause` milliseconds after it.
fn output(options: &[(&str, &str)], lines: &[impl AsRef<[u8]>], pause: u64) -> Vec<u8> {
    let mut harness = Harness::new(options);
    let mut out = Vec::new();
    for line in lines {
        out.extend(harness.process("tag", &raw_event(line.as_ref())));
        out.extend(harness.wait(pause).into_iter().flat_map(|(_, events)| events));
    }
    out.extend(harness.drain());
    assert_eq!(harness.engine.stats().panics, 0);
    out
}

fn cri(part: &[u8], is_last: bool) -> Vec<u8> {
    [format!("2026-05-11T05:40:11.000000000Z stderr {} ", if is_last { 'F' } else { 'P' }).as_bytes(), part].concat()
}

/// A case's lines as a container runtime splits them.
fn in_parts(case: &Case, size: usize) -> Vec<Vec<u8>> {
    let parts = |line: &String| {
        let count = line.len().div_ceil(size);
        Vec::from_iter(line.as_bytes().chunks(size).enumerate().map(|(index, part)| cri(part, index + 1 == count)))
    };
    case.lines.iter().flat_map(parts).collect()
}

/// The texts of some records, joined so that a secret that was split shows.
fn joined(events: &[u8]) -> String {
    texts(&bodies(events)).concat()
}

#[test]
fn the_record_is_marked_and_keeps_its_other_words() {
    for case in cases::planted() {
        let records = run(&[], &case.text());
        assert_no_leak(&case, json!(records).to_string(), "defaults");
        assert_words_kept(&case, &texts(&records).join("\n"), "defaults");
        for record in records {
            let is_changed = record["log"].as_str().unwrap().contains("REDACTED");
            assert_eq!(record["klog"]["redacted"] == true, is_changed, "{}: {record}", case.name);
        }
    }
}

#[test]
fn no_option_or_limit_lets_a_secret_through() {
    let choices: &[&[(&str, &str)]] = &[
        &[("hold", "none")],
        &[("hold", "all"), ("keep_original", "off")],
        &[("max_entry_bytes", "90")],
        &[("max_held_bytes", "1K"), ("max_streams", "1")],
        &[("formats", "etcd")],
        &[("envelope", "auto"), ("split_joined", "on")],
        &[("collapse_after", "1"), ("collapse_routine", "on")],
        &[("collapse_after", "1"), ("collapse_by", "text"), ("cluster", "prod"), ("incidents", "secrets")],
    ];
    for case in cases::planted() {
        let repeated = [&case.lines[..]; 3].concat();
        for (options, pause) in choices.iter().flat_map(|options| [(options, 0), (options, 60_000)]) {
            let out = output(options, &repeated, pause);
            assert_no_leak(&case, &out, &format!("{options:?}, {pause} ms"));
            assert_eq!(
                cases::leak(bodies(&out).iter().filter_map(|body| body["log"].as_str()).collect::<String>().as_bytes()),
                None
            );
        }
    }
}

#[test]
fn a_line_in_any_wrapper_is_redacted() {
    let journal = |line: &String| format!("May 11 05:40:11 cp-1 k3s[812]: {line}").into_bytes();
    let docker = |line: &String| {
        let line = json!(format!("{line}\n"));
        format!(r#"{{"log":{line},"stream":"stderr","time":"2026-05-11T05:40:11.5Z"}}"#).into_bytes()
    };
    for case in cases::planted() {
        for (name, lines) in [
            ("CRI", in_parts(&case, 16_384)),
            ("CRI, in parts", in_parts(&case, 7)),
            ("Docker", case.lines.iter().map(docker).collect()),
            ("journal", case.lines.iter().map(journal).collect()),
        ] {
            assert_no_leak(&case, output(&[("envelope", "auto")], &lines, 0), name);
        }
    }
}

#[test]
fn a_line_whose_rest_comes_after_the_timeout_is_redacted_in_both_parts() {
    for case in cases::planted().iter().filter(|case| !case.looks_ahead) {
        let mut harness = Harness::new(&[("envelope", "cri")]);
        for (index, at) in
            case.lines.iter().enumerate().flat_map(|(index, line)| (1..line.len()).map(move |at| (index, at)))
        {
            let whole =
                |lines: &[String]| Vec::from_iter(lines.iter().flat_map(|line| raw_event(&cri(line.as_bytes(), true))));
            let (start, rest) = case.lines[index].as_bytes().split_at(at);
            let mut out =
                harness.process("tag", &[whole(&case.lines[..index]), raw_event(&cri(start, false))].concat());
            out.extend(harness.wait(60_000).into_iter().flat_map(|(_, events)| events));
            out.extend(harness.finish(&[raw_event(&cri(rest, true)), whole(&case.lines[index + 1..])].concat()));
            assert_no_leak(case, joined(&out), &format!("line {index} cut at {at}"));
        }
        assert_eq!(harness.engine.stats().panics, 0);
    }
}

#[test]
fn a_line_without_a_secret_loses_nothing_at_a_timeout() {
    let line = expand(
        r#"@A@"/api/v1/pods?limit=500","verb":"list","user":{"username":"dana"},"responseStatus":{"metadata":{},"code":200},@Z@"#,
    );
    for at in 1..line.len() {
        let (start, rest) = line.as_bytes().split_at(at);
        assert_eq!(joined(&output(&[("envelope", "cri")], &[cri(start, false), cri(rest, true)], 60_000)), line);
    }
}

#[test]
fn an_open_value_is_its_own_writers_and_ends_at_the_next_entry() {
    let mut harness = Harness::new(&[("hold", "none")]);
    let mut call = |tag, line: &str| joined(&harness.process(tag, &chunk([line])));
    assert_eq!(call("a", r#"password="first"#), r#"password="REDACTED"#);
    assert_eq!(call("b", "another writer"), "another writer");
    assert_eq!(call("a", "second"), "REDACTED");
    assert_eq!(call("a", &klog('I', "next")), klog('I', "next"));
    assert_eq!(call("a", "third"), "third");
}

#[test]
fn a_quote_that_never_closes_costs_another_program_only_a_few_lines() {
    let records = run(&[], &format!("password=\"a\n{}", "served a request\n".repeat(20)));
    assert_eq!(texts(&records)[1..], [["REDACTED"; 8].as_slice(), &["served a request"; 12]].concat());
}

#[test]
fn fields_are_read_from_the_redacted_text() {
    let line = r#"@E@"command failed" err="dial postgres://kine:@S@@db:5432: connection refused""#;
    let error = "dial postgres://kine:REDACTED@db:5432: connection refused";
    has(&one(&expand(line)), json!({"error": error, "error_class": "connection_refused", "redacted": true}));
    assert_eq!(one(&expand("password=@S@")), json!({"log": "password=REDACTED", "klog": {"redacted": true}}));
}

#[test]
fn it_can_be_turned_off() {
    for case in cases::planted() {
        let records = run(&[("redact", "off")], &case.text());
        assert_eq!(texts(&records).join("\n"), case.text());
        assert!(records.iter().all(|record| record["klog"]["redacted"].is_null()));
    }
}

#[cfg(feature = "fault-injection")]
#[test]
fn a_panic_lets_no_secret_through() {
    for place in ["text", "merge", "enrich"] {
        let lines =
            [expand("@E@dial postgres://kine:@S@@db"), expand(&format!("@E@password=@S@ INJECT-PANIC:{place}"))];
        let mut harness = Harness::new(&[("hold", "all")]);
        let out = harness.finish(&chunk(lines));
        assert_eq!(harness.engine.stats().panics, 1, "{place}");
        assert_eq!(bodies(&out).len(), 2, "{place}");
        assert_eq!(cases::leak(&out), None, "{place}");
    }
}
