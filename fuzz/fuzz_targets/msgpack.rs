//! Any bytes as a chunk: whole values give whole values, and the rest passes through.

#![no_main]

use klog_filter_fuzz::{events, readable_length, run};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // An entry first, so that there is state for the input to disturb.
    let chunk = [&events(b"I0511 05:40:09.000001       1 a.go:1] x")[0], data].concat();
    let (whole, tail) = chunk.split_at(readable_length(&chunk));
    for (key, envelope) in [("log", "none"), ("log", "auto"), ("$a['b']", "auto")] {
        let out = run(
            &[("key", key), ("hold", "none"), ("keep_original", "off"), ("envelope", envelope)],
            [&chunk[..]].into_iter(),
        );
        // The rest loses its secrets, like any text.
        let redacted = klog_filter::redact::line(tail);
        let records = out.strip_suffix(tail).or_else(|| out.strip_suffix(redacted.as_deref()?)).unwrap();
        assert_eq!(readable_length(records), records.len());
    }
    // The reference takes the reserved marker for nil.
    let mut rest = data;
    if !data.contains(&0xc1) && rmpv::decode::read_value_with_max_depth(&mut rest, 100).is_ok() {
        assert!(whole.len() >= chunk.len() - rest.len());
    }
});
