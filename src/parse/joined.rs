//! Finds the lines again in text whose newlines were collapsed to spaces.

use super::header::Header;
use super::trace;
use memchr::memchr_iter;

/// How the zap logger of the API server's etcd client starts a line.
const ZAP_LINE: &[u8] = br#"{"level":""#;

/// The lines of `text`, each without the space that stood for its newline.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = first_line_end(text);
        rest = end.map(|end| &text[end + 1..]).filter(|rest| !rest.is_empty());
        Some(&text[..end.unwrap_or(text.len())])
    })
}

fn first_line_end(text: &[u8]) -> Option<usize> {
    if let Some(end) = trace::end_line_length(text) {
        return (end < text.len()).then_some(end);
    }
    // The space that ends a header belongs to it, and a trace mark directly after it starts the message.
    let message = Header::parse(text).map_or(0, |header| header.length.into());
    memchr_iter(b' ', text).filter(|&space| space + 1 >= message).find(|&space| {
        let next = &text[space + 1..];
        Header::parse(next).is_some() || space + 1 > message && (trace::mark(next).is_some() || is_zap_line(next))
    })
}

fn is_zap_line(text: &[u8]) -> bool {
    text.strip_prefix(ZAP_LINE).is_some_and(|rest| {
        let level = crate::text::run(rest, |byte| byte.is_ascii_lowercase());
        rest[level..].starts_with(br#"","ts":"#)
    })
}
