//! Any chunk: what cannot be read passes through unchanged.

use crate::support::*;
use klog_filter::{Outcome, Source};
use rmpv::Value as Pack;
use serde_json::json;

fn body(text: &str) -> Pack {
    Pack::Map(vec![("log".into(), text.into())])
}

#[test]
fn a_chunk_with_no_klog_is_not_copied() {
    let (mut harness, mut out) = (Harness::new(&[("envelope", "auto")]), Vec::new());
    let events = chunk(["plain", "", r#"{"caller":"x"}"#]);
    assert_eq!(harness.engine.process(Source { input: 0, tag: b"" }, &events, 0, &mut out), Outcome::Unchanged);
    assert_eq!((out.capacity(), harness.engine.stats().passed_through), (0, 3));
}

#[test]
fn times_and_metadata_of_every_format_are_kept() {
    let metadata = Pack::Map(vec![("otlp".into(), Pack::Array(vec![1.into()]))]);
    for head in [time(READ_AT, 5), READ_AT.into(), 1778478060.5.into(), Pack::Array(vec![time(READ_AT, 5), metadata])] {
        let out = Harness::new(&[]).finish(&encode(&Pack::Array(vec![head.clone(), body(&klog('I', "x"))])));
        assert_eq!(decode(&out)[0][0], head);
        has(&bodies(&out)[0], json!({"time": "2026-05-11T05:40:09.000001Z"}));
    }
    let wide = [
        &b"\xdd\0\0\0\x02\xdc\0\x02\x07\xdf\0\0\0\0\xdf\0\0\0\x01\xdb\0\0\0\x03log"[..],
        &encode(&klog('I', "x").into()),
    ]
    .concat();
    has(&bodies(&Harness::new(&[]).finish(&wide))[0], json!({"message": "x"}));
}

#[test]
fn what_has_no_readable_text_passes_through_in_order() {
    let line = klog('I', "x");
    let with = |pairs| encode(&Pack::Array(vec![1.into(), Pack::Map(pairs)]));
    let deep = [&b"\x92\x01\x81\xa1a"[..], &[0x91; 1_000_000], b"\xc0"].concat();
    for odd in [
        event(&json!({"message": line})),
        event(&json!({"log": 7})),
        event(&json!({"log": {"log": line}})),
        event(&json!({"log": line, "klog": 1})),
        with(vec![("log".into(), Pack::Binary(line.clone().into()))]),
        with(vec![(Pack::Nil, Pack::Nil), (Pack::Array(vec![]), 1.into())]),
        encode(&Pack::Array(vec!["not a time".into(), body(&line)])),
        encode(&Pack::Array(vec![1.into(), 2.into(), 3.into()])),
        encode(&"a string".into()),
        deep,
    ] {
        let enriched = Harness::new(&[]).finish(&chunk([&line]));
        let out = Harness::new(&[]).finish(&[chunk([&line]), odd.clone(), chunk([&line])].concat());
        assert!(out == [&enriched[..], &odd, &enriched].concat(), "{:?}", &odd[..odd.len().min(40)]);
    }
}

#[test]
fn a_truncated_end_passes_through_after_the_records_before_it() {
    let (whole, enriched) = (chunk([klog('I', "x")]), Harness::new(&[]).finish(&chunk([klog('I', "x")])));
    for tail in (1..whole.len()).map(|length| &whole[..length]).chain([&b"\xc1"[..], b"\xdd\xff\xff\xff\xff"]) {
        assert_eq!(Harness::new(&[]).finish(&[&whole, tail].concat()), [&enriched, tail].concat());
    }
}

#[test]
fn invalid_utf8_stays_in_the_text_and_is_replaced_in_the_fields() {
    let line = [klog('I', "a\0").as_bytes(), b"\xff\xc3"].concat();
    let out = decode(&Harness::new(&[]).finish(&raw_event(&line)));
    assert_eq!(out[0][1]["log"].as_slice(), Some(&line[..]));
    assert_eq!(out[0][1]["klog"]["message"].as_str(), Some("a\0\u{fffd}\u{fffd}"));
}

#[test]
fn the_text_can_be_nested() {
    let options =
        [("key", "$a['b']['log']"), ("target_key", "k8s"), ("keep_original", "off"), ("stream_keys", "$a['pod']")];
    let record =
        |line: &str, pod: &str| event(&json!({"0": 0, "a": {"b": {"1": 1, "log": line, "z": 2}, "pod": pod}, "z": 3}));
    let [head, step, end] = trace(1);
    let out =
        bodies(&Harness::new(&options).finish(&[record(&head, "p"), record(&step, "q"), record(&end, "p")].concat()));
    assert_eq!(
        (&out[0]["a"], &out[0]["z"], &out[0]["k8s"]["latency_ms"]),
        (&json!({"b": {"1": 1, "z": 2}, "pod": "p"}), &json!(3), &json!(600.5))
    );
    assert_eq!(out[1]["a"]["b"], json!({"1": 1, "log": step, "z": 2}));
}

#[test]
fn no_line_crosses_a_group_marker() {
    let (start, end) = (event_at(u32::MAX, &json!({"resource": 1})), event_at(u32::MAX - 1, &json!({})));
    let mut harness = Harness::new(&[]);
    harness.call([&trace(1)[0]]);
    let out = harness.process("tag", &[start.clone(), chunk(trace(2)), chunk([&trace(3)[0]]), end].concat());
    let want = json!([{"trace.id": "1", "incomplete": true}, null, {"trace.id": "2", "incomplete": null}, {"trace.id": "3", "incomplete": true}, null]);
    all_have(&bodies(&out), want);
    assert_eq!(decode(&harness.process("tag", &[start, chunk([&trace(4)[0]])].concat())).len(), 2);
    assert_eq!((harness.engine.next_deadline(), harness.early("group")), (None, 3));
}
