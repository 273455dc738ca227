//! Removes secrets from each text before it is read, and from the keys that a host's record has beside its line.

use super::traits::{Context, Stage, Text};
use crate::config::Config;
use crate::line::{HostRecord, Source};
use crate::redact::{self, Carry, Cut, Search};
use bumpalo::Bump;
use foldhash::HashMap;

/// How many writers can have a value open at once. Each takes its key and up to 1 KiB.
const MAX_OPEN_WRITERS: usize = 1024;

#[derive(Debug, Default)]
pub struct Redact {
    search: Search,
    /// The writers whose last text left something open, such as a key of several lines. There is seldom one.
    ///
    /// They are known by their keys: a writer that has had no entry has no stream, and an evicted one may write on.
    open: HashMap<Vec<u8>, Open>,
    sequence: u64,
}

#[derive(Debug)]
struct Open {
    carry: Carry,
    sequence: u64,
}

impl Stage for Redact {
    fn host_record<'a>(&mut self, record: HostRecord<'a>, config: &Config, arena: &'a Bump) -> Option<&'a [u8]> {
        let redacted = match record {
            _ if !config.redacts => None,
            HostRecord::MessagePack { bytes, line } => redact::keys(bytes, line, &mut self.search),
            HostRecord::Json(json) => redact::alone(json, &mut self.search),
        };
        Some(arena.alloc_slice_copy(&redacted?))
    }

    #[inline]
    fn text<'a>(&mut self, text: &mut Text<'a>, cx: &Context<'a>) {
        if !cx.config.redacts {
            return;
        }
        let earlier = if self.open.is_empty() { None } else { self.open.remove(cx.writer.key) };
        let mut carry = earlier.map_or_else(Carry::default, |open| open.carry);
        let cut = Cut { starts_inside_line: text.starts_mid_line, ends_inside_line: text.ends_mid_line };
        if let Some(redacted) = redact::text(text.bytes, text.header_length, cut, &mut carry, &mut self.search) {
            text.bytes = cx.arena.alloc_slice_copy(&redacted);
            text.is_redacted = true;
        }
        if !text.prefix.is_empty()
            && let Some(redacted) = redact::alone(text.prefix, &mut self.search)
        {
            text.prefix = cx.arena.alloc_slice_copy(&redacted);
            text.is_redacted = true;
        }
        if !carry.is_empty() {
            self.keep(cx.writer.key, carry);
        }
    }

    /// One source is drained after every call if nothing may be held, so only the end of all input closes a value.
    fn drain(&mut self, source: Option<Source>, _now: u64) {
        if source.is_none() {
            self.open.clear();
        }
    }
}

impl Redact {
    /// At the limit, the writer that has been silent longest is evicted.
    #[cold]
    fn keep(&mut self, key: &[u8], carry: Carry) {
        if self.open.len() >= MAX_OPEN_WRITERS {
            let oldest = self.open.values().map(|open| open.sequence).min();
            self.open.retain(|_, open| Some(open.sequence) != oldest);
        }
        self.sequence += 1;
        self.open.insert(key.to_vec(), Open { carry, sequence: self.sequence });
    }
}
