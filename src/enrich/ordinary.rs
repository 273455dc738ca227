//! The short path. Most entries are short printf text that reports nothing, and this spares them the rest.

use super::{Calendar, limits};
use crate::classify::{self, UserRules};
use crate::parse::header::{Header, Severity};
use crate::parse::request_log;
use crate::scan::Roomy;

/// An entry with only the basic fields. They are the same as a [`Reading`](super::Reading) would give.
#[derive(Clone, Copy)]
pub struct Ordinary<'a> {
    pub header: &'a Header,
    /// All of it, which is ASCII.
    pub text: &'a [u8],
    /// Microseconds since the Unix epoch.
    pub time: Option<i64>,
}

impl<'a> Ordinary<'a> {
    /// `None` if the entry has to be read in full. It has no time yet.
    #[inline(always)]
    pub fn of(header: &'a Header, Roomy { bytes, length }: Roomy<'a>, rules: &UserRules) -> Option<Self> {
        let text = &bytes[..length];
        let message = header.message(text);
        let is_plain = matches!(header.severity, Severity::Info | Severity::Warning)
            && text.len() <= limits::SMALL
            && !matches!(message, [b'"', ..] | [.., b'\n'])
            && !message.starts_with(b"Trace[")
            && !request_log::may_start(message);
        let message = Roomy { bytes: header.message(bytes), length: message.len() };
        (is_plain && classify::is_silent_ascii(message, rules)).then_some(Self { header, text, time: None })
    }

    /// Gives it its time, as [`Calendar::place`] does.
    #[inline(always)]
    pub fn placed(self, calendar: &mut Calendar, anchor: &mut Option<i64>, read_at: i64) -> Self {
        Self { time: calendar.place(&self.header.stamp, anchor, read_at), ..self }
    }
}
