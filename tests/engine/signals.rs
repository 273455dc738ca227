//! The table of signals against its own examples, and against lines in the words of upstream's source.

use crate::support::*;
use klog_filter::signal::{self, SIGNALS};
use klog_filter::{Config, Event, Line, Pipeline, Source};

/// The id of the row that decides the first entry of `text`, and its signal.
fn decided(text: &str) -> (Option<&'static str>, Option<&'static str>) {
    let mut found = Vec::new();
    let mut sink =
        |event: &Event| found.push((signal::row(event).map(|row| row.id), event.signal.map(|cause| cause.name())));
    let mut pipeline = Pipeline::new(Config::from_pairs([("envelope", "auto")]).unwrap());
    let mut batch = pipeline.batch(Source::default(), 0, &mut sink);
    text.lines().for_each(|line| batch.push(Line::new(line.as_bytes(), READ_AT.into())));
    drop(batch);
    pipeline.drain(0, &mut sink);
    *found.first().unwrap_or_else(|| panic!("no entry in {text}"))
}

#[test]
fn every_row_decides_its_examples_and_not_its_near_misses() {
    let mut wrong = Vec::new();
    for row in SIGNALS {
        assert!(!row.matches.is_empty() && !row.misses.is_empty(), "{}", row.id);
        let cause = Some(row.cause.name());
        let undecided = row.matches.iter().filter(|text| decided(text) != (Some(row.id), cause));
        let mistaken = row.misses.iter().filter(|text| decided(text).1 == cause);
        wrong.extend(undecided.chain(mistaken).map(|text| format!("{}: {:?} for {text}", row.id, decided(text))));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_phrase_counts_inside_a_name() {
    for phrase in SIGNALS.iter().flat_map(|row| row.phrases) {
        for severity in ['E', 'W'] {
            assert_eq!(decided(&klog(severity, &format!("configmaps {phrase:?} not found"))), (None, None), "{phrase}");
        }
    }
}

/// In `want`, `!x` is anything but x.
#[test]
fn lines_in_upstreams_words_have_their_labels() {
    for case in json_lines(&read("tests/fixtures/upstream-lines.jsonl")) {
        let record = one(case["line"].as_str().unwrap());
        for (name, want) in case["want"].as_object().unwrap() {
            match want.as_str().and_then(|want| want.strip_prefix('!')) {
                Some(wrong) => assert_ne!(field(&record, name), wrong, "{record:#}"),
                None => assert_eq!(field(&record, name), want, "{name} of {record:#}"),
            }
        }
    }
}
