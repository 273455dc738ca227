//! An event as the report's tables take it, and the hook through which the page sees each one.

use crate::cli::terminal::duration;
use klog_filter::Event;
use klog_filter::event::Kind;
use klog_filter::facts::{self, Span, shorten_middle};

/// The most characters that a table keeps of an example, and of a name.
pub const MAX_TEXT: usize = 600;
pub const MAX_NAME: usize = 160;

/// An event that the filters select.
pub struct Seen<'a> {
    pub event: &'a Event<'a>,
    /// From its first entry to its last, in Unix milliseconds. One with no time has that of the entry before it.
    pub span: Option<Span>,
}

/// Sees every selected event, from one thread at a time and in no fixed order.
pub trait Observer: Send {
    fn add(&mut self, seen: &Seen);
}

impl Seen<'_> {
    /// When it was logged.
    pub fn time(&self) -> Option<i64> {
        self.span.map(|span| span.from)
    }

    /// How many entries it stands for.
    pub fn count(&self) -> u64 {
        facts::count(self.event)
    }

    /// What went wrong, in the entry's own words. An audit event is described and never quoted: it can hold secrets.
    pub fn example(&self) -> String {
        let Event { kind, message, error, url, request, .. } = *self.event;
        let path = shorten_middle(url.split('?').next().unwrap_or_default(), 100);
        let text = match (kind, error) {
            (Kind::Audit, _) => {
                let took = self.event.latency_ms.map(|ms| format!(" in {}", duration(ms))).unwrap_or_default();
                let status = self.event.status.unwrap_or(0);
                format!("{} {path} by {}: {status}{took} {error}", request.verb, facts::client(self.event))
            }
            (Kind::RequestLog, "") => format!("{} {path}", request.verb),
            (_, "") => message.into(),
            _ => error.into(),
        };
        shorten_middle(text.trim().lines().next().unwrap_or_default(), MAX_TEXT).into_owned()
    }
}
