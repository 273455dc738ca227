//! What one line is, as far as the line itself can say.

use super::header::Header;
use crate::text::{leading_number, run, starts_like};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineKind {
    Header(Header),
    /// `Trace[id]:` with no header before it.
    Trace(u64),
    /// It may be a whole entry in one of the formats that have an entry a line. Only reading it can tell.
    Whole,
    /// It has no header, but may be an entry if its writer is a part of the control plane. One that `may_continue`
    /// only sounds like an error, and could as well be a later line of the last entry.
    Headerless {
        may_continue: bool,
    },
    /// The first line of a Go crash, if a stack follows.
    Crash,
    /// Another logger's line.
    Foreign,
    /// Anything else: it may continue an entry.
    #[default]
    Unmarked,
}

impl LineKind {
    /// Whether a line of this kind can be ours with no entry before it.
    pub fn stands_alone(self) -> bool {
        !matches!(self, Self::Foreign | Self::Unmarked)
    }
}

/// logrus on a terminal, `ERRO[0000] `, gRPC's own logger, `WARNING: 2026/05/11 `, and `[INFO] `.
pub fn starts_with_level(text: &[u8]) -> bool {
    match text.split_at(run(text, |byte| byte.is_ascii_uppercase())) {
        (
            b"TRAC" | b"DEBU" | b"INFO" | b"WARN" | b"ERRO" | b"FATA" | b"PANI",
            [b'[', b'0'..=b'9' | b'A'..=b'Z', ..],
        ) => true,
        (b"INFO" | b"WARNING" | b"ERROR", rest) => starts_like(rest, b": 0000/00/00 "),
        (b"", [b'[', rest @ ..]) => {
            [&b"INFO] "[..], b"WARN] ", b"WARNING] ", b"ERROR] "].iter().any(|level| rest.starts_with(level))
        }
        _ => false,
    }
}

/// The title of a line that starts a section: `==> title <==`, `==== title ====`, or a journal's `-- Boot … --`.
pub fn banner(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_prefix(b"* ").unwrap_or(text).trim_ascii_end();
    if let Some(title) = text.strip_prefix(b"-- ").and_then(|rest| rest.strip_suffix(b" --")) {
        let notices = [&b"Boot "[..], b"Reboot", b"Logs begin", b"Journal begins", b"No entries"];
        return notices.iter().any(|notice| title.starts_with(notice)).then_some(title);
    }
    let inner = text.strip_prefix(b"==")?.strip_suffix(b"==")?;
    let is_title = |byte: &u8| !b"=<> ".contains(byte);
    Some(&inner[inner.iter().position(is_title)?..=inner.iter().rposition(is_title)?])
}

/// Whether a line is the first of a Go crash, if a stack follows.
pub fn starts_crash(text: &[u8]) -> bool {
    text.starts_with(b"panic: ") || text.starts_with(b"fatal error: ") || is_signal(text)
}

/// `SIGQUIT: quit` and the like.
pub fn is_signal(text: &[u8]) -> bool {
    text.strip_prefix(b"SIG").is_some_and(|name| {
        let length = run(name, |byte| byte.is_ascii_uppercase());
        (3..=6).contains(&length) && name[length..].starts_with(b": ")
    })
}

/// `goroutine 7 [running]:`, or `goroutine 0 gp=0x… m=0 [idle]:` since Go 1.23.
pub fn starts_stack(text: &[u8]) -> bool {
    text.strip_prefix(b"goroutine ")
        .and_then(leading_number)
        .is_some_and(|(_, rest)| rest.starts_with(b" [") || rest.starts_with(b" gp="))
}

/// A line without a byte-order mark before it or a line ending after it.
#[inline]
pub fn trim(text: &[u8]) -> &[u8] {
    if let [0..0xef, .., b' '..=0xff] = text { text } else { trim_ends(text) }
}

#[inline(never)]
fn trim_ends(mut text: &[u8]) -> &[u8] {
    if let [0xef, 0xbb, 0xbf, rest @ ..] = text {
        text = rest;
    }
    if let [rest @ .., b'\n'] = text {
        text = rest;
    }
    while let [rest @ .., b'\r'] = text {
        text = rest;
    }
    text
}
