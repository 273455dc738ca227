//! Records that the host has parsed, and keys beside the text.

use crate::cases::{self, SECRETS, expand};
use crate::support::{Harness, READ_AT, bodies, decode, encode, event, has, klog, time};
use crate::{assert_no_leak, assert_words_kept};
use rmpv::Value as Pack;
use serde_json::{Value, json};

fn output(options: &[(&str, &str)], chunk: &[u8]) -> Vec<u8> {
    let mut harness = Harness::new(options);
    let out = harness.finish(chunk);
    assert_eq!(harness.engine.stats().panics, 0);
    out
}

#[test]
fn a_parsed_line_loses_what_its_text_would() {
    let mut parsed = 0;
    for case in cases::planted() {
        let Ok(body) = serde_json::from_str::<Value>(&case.text()) else { continue };
        let record = bodies(&output(&[], &event(&body))).remove(0);
        assert_no_leak(&case, record.to_string(), "parsed");
        assert_words_kept(&case, &record.to_string(), "parsed");
        assert_eq!(record["klog"]["redacted"], true, "{}", case.name);
        parsed += 1;
    }
    assert!(parsed > 15);
}

#[test]
fn a_parsed_line_without_a_secret_keeps_its_keys() {
    for body in cases::harmless().iter().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let mut record = bodies(&output(&[], &event(&body))).remove(0);
        assert_eq!(record.as_object_mut().unwrap().remove("klog").unwrap().get("redacted"), None);
        assert_eq!(record, body);
    }
}

#[test]
fn a_secret_under_any_other_key_goes() {
    for case in cases::planted() {
        let text = case.text();
        for body in [
            json!({"log": klog('I', "a"), "other": text}),
            json!({"a": {"deep": [text]}, "log": "no entry"}),
            json!({"no_line": text}),
            json!({"log": text, "klog": {"kind": "log", "message": text}}),
        ] {
            assert_no_leak(&case, output(&[], &event(&body)), "another key");
        }
    }
}

#[test]
fn each_of_several_like_records_is_redacted() {
    let command_line = expand("/usr/local/bin/k3s server -t @S@");
    let record = event(&json!({"_CMDLINE": command_line, "log": klog('I', "a")}));
    let records = bodies(&output(&[], &record.repeat(3)));
    assert_eq!(records.len(), 3);
    for record in records {
        assert_eq!(record["_CMDLINE"], "/usr/local/bin/k3s REDACTED");
        has(&record, json!({"message": "a", "redacted": true}));
    }
}

#[test]
fn what_json_cannot_spell_is_kept() {
    let record = |password: &str| {
        let pairs = vec![
            (Pack::from(7), Pack::F32(1.5)),
            ("numbers".into(), Pack::Array(vec![u64::MAX.into(), (-3).into(), f64::INFINITY.into(), Pack::Nil])),
            ("extension".into(), Pack::Ext(9, vec![1, 2, 3])),
            ("odd".into(), "\0\"\\/\n\u{1f}µ".into()),
            ("password".into(), password.into()),
        ];
        Pack::Array(vec![Pack::Array(vec![time(READ_AT, 5), Pack::Map(vec![])]), Pack::Map(pairs)])
    };
    let got = decode(&output(&[], &encode(&record(SECRETS[0])))).remove(0);
    let want = record("REDACTED");
    assert_eq!(got[0], want[0]);
    assert_eq!(got[1].as_map().unwrap()[..5], want[1].as_map().unwrap()[..]);
}

#[test]
fn a_deep_record_needs_no_deep_stack() {
    let mut record = event(&json!({"log": "a", "z": null}));
    record.pop();
    record.extend([0x91].repeat(100_000));
    record.extend(encode(&expand("password=@S@").into()));
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    let out = small_stack.spawn(move || output(&[], &record)).unwrap().join().unwrap();
    assert_eq!(cases::leak(&out), None);
    assert!(String::from_utf8_lossy(&out).contains("password=REDACTED"));
}

#[test]
fn a_chunk_that_is_cut_short_is_redacted() {
    let record = event(&json!({"log": expand("@E@dial postgres://kine:@S@@db:5432 and more")}));
    let out = output(&[], &record[..record.len() - 5]);
    assert_eq!(cases::leak(&out), None);
    assert!(String::from_utf8_lossy(&out).contains("@db:5432"));
}
