//! Any text, bare and after a header: valid records that hold every printable character.

#![no_main]

use klog_filter_fuzz::{check_records, events, run};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let text = [b"E0511 05:40:09.000001       1 a.go:1] ", data].concat();
    let text = if data.len().is_multiple_of(2) { data } else { &text };
    let left =
        check_records(&run(&[("timezone", "+05:30"), ("redact", "off")], events(text).iter().map(Vec::as_slice)));
    let printable = |bytes: &[u8]| {
        bytes.iter().filter(|byte| byte.is_ascii_graphic()).map(|byte| 1 << 32 | u64::from(*byte)).sum::<u64>()
    };
    assert_eq!(printable(&left), printable(text));
});
