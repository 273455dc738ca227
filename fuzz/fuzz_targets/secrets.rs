//! A secret that is planted among any other lines never comes out. Redaction is stable, and keeps JSON valid.

#![no_main]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/secrets/cases.rs"]
mod cases;

use klog_filter::redact;
use klog_filter_fuzz::{events, run};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choices, text)) = data.split_first_chunk() else { return };
    if let Some(once) = redact::line(text) {
        assert!(!once.ends_with(b"could not be removed)") || text.ends_with(b"could not be removed)"));
        assert_eq!(redact::line(&once), None);
    }

    let text = String::from_utf8_lossy(text);
    let (before, after) = text.split_once('\0').unwrap_or((&text, ""));
    let json = serde_json::json!({before: after, "list": [before, after]}).to_string();
    for json in [json.as_str(), &text].into_iter().filter(|json| is_json(json.as_bytes())) {
        assert!(redact::line(json.as_bytes()).is_none_or(|redacted| is_json(&redacted)));
    }

    // The fuzzer learns the secrets from comparisons. It may not write one itself, nor a part of one.
    if !["anary", "hush", "Q2Fu", "eyJzdWIi"].iter().any(|part| text.contains(part)) {
        let (options, lines) = cases::plant(*choices, before, after);
        let out = run(options, events(lines.join("\n").as_bytes()).iter().map(Vec::as_slice));
        assert_eq!(cases::leak(&out), None);
    }
});

fn is_json(text: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(text).is_ok_and(|value| value.is_object() || value.is_array())
}
