//! One line of a text, and what is found out about it once for all its hits.

use super::bytes::{Quote, find, find_all, head, is_name_byte, starts_with_any};
use crate::parse::header::{self, Header};
use crate::text::{run, starts_like};
use memchr::{memchr, memchr_iter, memrchr};
use std::ops::Range;

/// A write that was cut short can leave this in the middle of a line.
const AUDIT_EVENT: &str = r#"{"kind":"Event","apiVersion":"audit.k8s.io/"#;

#[derive(Debug, Default)]
pub struct Line {
    pub start: usize,
    /// Where the program's own text starts, after a prefix that the engine has left on it.
    pub content: usize,
    /// Where its text after a klog header starts.
    pub message: usize,
    /// Where it ends, before the line ending.
    pub end: usize,
    /// Where the next line starts.
    pub next: usize,
    pub is_json: bool,
    /// The content of the JSON string, or the stretch between two audit events, that was asked for last.
    enclosure: Range<usize>,
    /// How far it has been searched for an audit event's `objectRef`, and where the last one is.
    searched: usize,
    object_ref: Option<usize>,
    /// The place of the last `objectRef` that was judged, and whether its resource is harmless.
    pub judged_ref: Option<(usize, bool)>,
    /// Rules that look at all of the line, or of a string, do so once.
    pub is_searched_for_tokens: bool,
    pub checked_start: Option<usize>,
}

impl Line {
    /// The line that has `text[at]`. A text that is one JSON value counts as one line.
    pub fn around(text: &[u8], at: usize, is_all_json: bool) -> Self {
        if is_all_json {
            return Self { end: text.len(), next: text.len() + 1, is_json: true, ..Self::default() };
        }
        let start = memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let newline = memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
        let line = &text[start..newline];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let prefix = prefix_length(line);
        Self {
            start,
            content: start + prefix,
            message: start + prefix + Header::parse(&line[prefix..]).map_or(0, |header| header.length.into()),
            end: start + line.len(),
            next: newline + 1,
            is_json: line.len() - prefix < text.len() && is_json(&line[prefix..]),
            enclosure: start + prefix..start + prefix,
            searched: start,
            ..Self::default()
        }
    }

    /// The part of the line that a value at `at` cannot reach out of. `at` may not go back from call to call.
    pub fn enclosure(&mut self, text: &[u8], at: usize) -> Range<usize> {
        let text = &text[..self.end];
        while self.enclosure.end <= at && self.enclosure.end < self.end {
            let from = self.enclosure.end;
            self.enclosure = if self.is_json {
                next_string(text, from + usize::from(from > self.content))
            } else {
                from..find(&text[from + 1..], AUDIT_EVENT).map_or(self.end, |length| from + 1 + length)
            };
        }
        if self.enclosure.contains(&at) {
            self.enclosure.start.max(self.message)..self.enclosure.end
        } else {
            self.message..self.end
        }
    }

    /// Where the last `objectRef` before `at` is, in the same audit event.
    pub fn object_ref(&mut self, text: &[u8], at: usize) -> Option<usize> {
        if self.searched < at {
            let found = find_all(&text[self.searched..at], "\"objectRef").last().map(|length| self.searched + length);
            self.object_ref = found.or(self.object_ref);
            self.searched = at;
        }
        self.object_ref.filter(|found| self.is_json || *found >= self.enclosure.start)
    }
}

/// The content of the first string from `from` on, in valid JSON. It is empty at the end if there is none.
fn next_string(text: &[u8], from: usize) -> Range<usize> {
    let mut quotes = memchr_iter(b'"', &text[from..]).map(|length| from + length);
    let start = quotes.next().map_or(text.len(), |opening| opening + 1);
    start..quotes.find(|at| Quote::ending_at(text, *at).depth == 0).unwrap_or(text.len())
}

/// Whether `text` is one JSON object or array. serde_json does not recurse to pass over a value.
pub fn is_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..])
        && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_ok()
}

/// Whether a line is sure to be no part of a value that an earlier line left open.
pub fn starts_anew(line: &[u8]) -> bool {
    const STARTS: &[&str] = &[
        "Trace[",
        " > ",
        "time=\"",
        "ts=",
        "level=",
        "[INFO",
        "[WARN",
        "[ERROR",
        "INFO[",
        "WARN[",
        "ERRO[",
        "FATA[",
        r#"{"kind":"Event""#,
        r#"{"level":"#,
        r#"{"ts":"#,
        r#"{"time"#,
        r#"{"log":"#,
    ];
    header::clock(line).is_some()
        || line == b" >"
        || starts_with_any(line, STARTS)
        || starts_like(line, b"0000-00-00")
        || starts_like(line, b"0000/00/00")
}

/// The length of a journal's `May 11 05:40:11 host unit[812]: `, or of a container runtime's `… stderr F `.
fn prefix_length(line: &[u8]) -> usize {
    let is_syslog = |rest: &[u8]| starts_like(rest, b" 00 00:00:00") || starts_like(rest, b"  0 00:00:00");
    if !line.get(3..).is_some_and(is_syslog) && !starts_like(line, b"0000-00-00T00:00:00") {
        return 0;
    }
    // It has only words, so that no secret can hide in it.
    let words = &line[..run(head(line, 160), |byte| is_name_byte(byte) || b" :+[]".contains(&byte))];
    let ends = ["]: ", " stdout F ", " stderr F ", " stdout P ", " stderr P "];
    let length = ends.iter().filter_map(|end| find(words, end).map(|at| at + end.len())).min().unwrap_or(0);
    let spaces = words[..length].iter().filter(|byte| **byte == b' ').count();
    if spaces <= 6 { length } else { 0 }
}
