//! The short path. Most entries are short printf text that reports nothing, and this spares them the rest.

use super::{Calendar, Start, Text, limits};
use crate::classify::{self, UserRules};
use crate::parse::header::{Header, Severity};
use crate::parse::request_log;

/// An entry with only the basic fields. They are the same as a [`Reading`](super::Reading) would give.
#[derive(Clone, Copy)]
pub struct Ordinary<'a> {
    pub header: Header,
    /// All of it, which is ASCII.
    pub text: &'a [u8],
    pub message: &'a [u8],
    /// Microseconds since the Unix epoch.
    pub time: Option<i64>,
}

impl<'a> Ordinary<'a> {
    /// `None` if the entry has to be read in full.
    #[inline(always)]
    pub fn of(entry: &Text<'a>, rules: &UserRules, calendar: &mut Calendar, anchor: &mut Option<i64>) -> Option<Self> {
        let Start::Header(header @ Header { severity: Severity::Info | Severity::Warning, .. }) = entry.start else {
            return None;
        };
        let (text, message) = (entry.bytes, header.message(entry.bytes));
        let is_plain = !matches!(message, [b'"', ..] | [.., b'\n']) && !request_log::may_start(message);
        let is_bare = entry.trace_id.is_none() && entry.prefix.is_empty() && text.len() <= limits::SMALL;
        (is_plain && is_bare && classify::is_silent_ascii(message, rules)).then(|| Self {
            header,
            text,
            message,
            time: calendar.place(header.stamp, anchor, entry.seconds),
        })
    }
}
