//! The same as the fuzz target `secrets`, on generated text.

use crate::cases;
use crate::support::{Harness, chunk};
use klog_filter::redact;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

const PUNCTUATION: &[&str] =
    &["\"", "\\", "\\\"", "\\n", "\\u0026", "\n", " ", ":", "=", "{", "}", "[", "]", ",", "'", "@", "µ", ""];

/// Pieces of the cases, without their secrets, in any order. They start and end in the middle of anything.
fn noise() -> impl Strategy<Value = String> {
    let texts = cases::planted().iter().map(cases::Case::text).chain(cases::harmless()).collect::<Vec<_>>();
    let piece =
        (select(texts), any::<Index>(), 0..200_usize, select(PUNCTUATION)).prop_map(|(text, start, length, end)| {
            let text = cases::SECRETS.iter().fold(text, |text, secret| text.replace(secret, "Other7value"));
            text.chars().skip(start.index(text.len())).take(length).collect::<String>() + end
        });
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn redacting_twice_changes_nothing_more_and_keeps_the_header(message in noise()) {
        let header = cases::expand("@I@");
        if let Some(once) = redact::line(format!("{header}{message}").as_bytes()) {
            let once = String::from_utf8(once).unwrap();
            prop_assert!(once.starts_with(&header) && !once.contains("withheld"), "{once}");
            prop_assert_eq!(redact::line(once.as_bytes()), None);
        }
    }

    #[test]
    fn valid_json_stays_valid(key in noise(), first in noise(), second in noise()) {
        let json = json!({key: first, "list": [first, second]}).to_string();
        if let Some(redacted) = redact::line(json.as_bytes()) {
            prop_assert!(serde_json::from_slice::<Value>(&redacted).is_ok(), "{}", String::from_utf8_lossy(&redacted));
        }
    }

    #[test]
    fn a_planted_secret_never_comes_out(before in noise(), after in noise(), choices: [u8; 2]) {
        let (options, lines) = cases::plant(choices, &before, &after);
        let mut harness = Harness::new(options);
        let out = harness.finish(&chunk(lines));
        prop_assert_eq!(cases::leak(&out), None, "{}", String::from_utf8_lossy(&out));
        prop_assert_eq!(harness.engine.stats().panics, 0);
    }
}
