//! An entry as one line of text, written from its fields.

use super::request::{SLOW_MS, client};
use crate::event::{Event, Kind};
use std::borrow::Cow;
use std::fmt::Write;

/// The most characters that are kept of an entry's words, and of its pairs.
const MAX_WORDS: usize = 800;
const MAX_PAIRS: usize = 240;

/// An entry as one line: `file.go:71] message: error key=value`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The whole line.
    pub text: String,
    /// Where in it the message and the error are, without the source and the pairs.
    pub words: std::ops::Range<usize>,
}

/// Writes an entry as one line. A very long one is shortened in its middle. A request's query is left out.
pub fn line(event: &Event) -> Line {
    let words = on_one_line(&words(event));
    let mut text = String::with_capacity(words.len().min(MAX_WORDS) + 64);
    if !event.source.is_empty() {
        text.extend([&shorten_middle(event.source, 60), "] "]);
    }
    let start = text.len();
    text += &shorten_middle(&words, MAX_WORDS);
    let words = start..text.len();
    let pairs = event.kv.iter().filter(|(key, _)| !matches!(*key, "logger" | "stacktrace") && event.kind == Kind::Log);
    let pairs: String = pairs.map(|(key, value)| format!(" {key}={}", shorten_middle(value, 80))).collect();
    text += &shorten_middle(&pairs.replace('\n', " "), MAX_PAIRS);
    Line { text, words }
}

/// `text` with one space for each run of white space, and none at its ends.
fn on_one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len() + 1);
    text.split_ascii_whitespace().for_each(|word| line.extend([word, " "]));
    line.pop();
    line
}

fn words(event: &Event) -> String {
    let path = event.url.split('?').next().unwrap_or_default();
    let is_request = matches!(event.kind, Kind::Audit | Kind::RequestLog | Kind::Trace) && !path.is_empty();
    let mut words = match event.message {
        _ if is_request => format!("{} {path}", event.request.verb),
        "Unhandled Error" if !event.error.is_empty() => String::new(),
        message if event.file == "timeout.go" || event.file == "wrap.go" => {
            if message.contains(path) {
                message.into()
            } else {
                format!("{message} {path}")
            }
        }
        message => message.split("\ngoroutine ").next().unwrap_or_default().into(),
    };
    if is_request && !client(event).is_empty() {
        words.extend([" by ", client(event)]);
    }
    if let Some(status) = event.status.filter(|_| is_request) {
        let _ = write!(words, ", status {status}");
    }
    if let Some(latency) = event.latency_ms.filter(|latency| *latency >= SLOW_MS) {
        let _ = write!(words, ", took {:.3}s", latency / 1000.0);
    }
    if let Some((step, _)) = event.trace.and_then(|trace| trace.slowest_step) {
        let _ = write!(words, ", slowest step \"{step}\"");
    }
    if !words.contains(event.error) {
        words.extend([if words.is_empty() { "" } else { ": " }, event.error]);
    }
    words.trim_start_matches(", ").into()
}

/// `text` with at most `width` characters. Its middle is left out, because Go puts the cause at the end of an error.
pub fn shorten_middle(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width || text.chars().count() <= width {
        return text.into();
    }
    let head = width * 2 / 5;
    let tail = width.saturating_sub(head + 1);
    let head_end = text.char_indices().nth(head).map_or(0, |(at, _)| at);
    let tail_start = text.char_indices().rev().take(tail).last().map_or(text.len(), |(at, _)| at);
    format!("{}…{}", &text[..head_end], &text[tail_start..]).into()
}

#[cfg(test)]
mod tests {
    use super::shorten_middle;

    #[test]
    fn a_long_text_keeps_its_start_and_its_end() {
        assert_eq!(shorten_middle("äbcdefghijklmnö", 10), "äbcd…klmnö");
        assert_eq!(shorten_middle("äbcdefghiö", 10), "äbcdefghiö");
    }
}
