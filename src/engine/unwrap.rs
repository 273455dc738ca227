//! Takes off what is wrapped around a line, and finds the stream of its writer.

use super::feeder::Feeder;
use crate::config::{Config, Envelope};
use crate::envelope::prefix::{Cut, Prefixes};
use crate::envelope::{container, logrus, pasted};
use crate::line::Unwrapped;
use crate::merge::{Due, Reason, StreamId};
use crate::parse::line::{self, LineKind};
use bumpalo::Bump;

/// Returns the line's stream. If it has none yet, that stream's key is the one that was looked up last.
#[inline]
pub fn unwrap<'a>(
    feeder: &mut Feeder<'a>,
    line: &mut Unwrapped<'a>,
    writer: &[u8],
    is_unwrapped: bool,
    arena: &'a Bump,
) -> Option<StreamId> {
    let Config { envelope, formats, .. } = *feeder.emitter.config;
    let clock = &mut feeder.emitter.work.clock;
    if !feeder.keys.component.is_empty() {
        line.frame.component = feeder.keys.component.as_bytes();
        if !feeder.keys.node.is_empty() {
            line.frame.node = arena.alloc_slice_copy(&feeder.keys.node);
        }
    }
    if envelope != Envelope::None && !is_unwrapped {
        let stream = match line.text.first() {
            Some(b'0'..=b'9') if envelope != Envelope::Docker => container::cri(line, clock),
            Some(b'{') if envelope != Envelope::Cri => container::docker(line, clock, arena),
            _ => None,
        };
        if let Some(stream) = stream {
            line.kind = formats.kind_of(line.text);
            return feeder.keys.find(writer, stream, feeder.merger);
        }
    }
    // Inside a runtime's wrapper the text is the program's own, whoever took the wrapper off.
    let may_have_prefix = envelope == Envelope::Auto && !is_unwrapped;
    if may_have_prefix {
        line.text = line::trim(pasted::clean(line.text, arena));
    }
    line.kind = formats.kind_of(line.text);
    let is_bare = matches!(line.kind, LineKind::Header(_) | LineKind::Trace(_) | LineKind::Crash);
    let is_marked = line.kind == LineKind::Headerless { may_continue: false } && !logrus::is_supervisors(line.text);
    if !may_have_prefix || is_bare || is_marked || line.text.starts_with(b"{") {
        return feeder.keys.find(writer, &[], feeder.merger);
    }
    // The next steps ask what the streams expect, so these must have had every earlier line.
    feeder.feed_waiting(None);
    if let Some(title) = line::banner(line.text) {
        start_section(feeder, title, writer);
        return None;
    }
    let mut prefixes = std::mem::take(&mut feeder.keys.prefixes);
    prefixes.read(line.text, formats, &mut feeder.emitter.work.clock);
    let found = behind_prefix(feeder, line, writer, &mut prefixes, arena);
    feeder.keys.prefixes = prefixes;
    found
}

#[cold]
fn start_section(feeder: &mut Feeder, title: &[u8], writer: &[u8]) {
    feeder.interrupt(Some(writer));
    release_open_ended(feeder);
    feeder.keys.start_section(title);
}

/// Sends off this source's entries that are not known to be unfinished, so that the line in hand does not pass them.
fn release_open_ended(feeder: &mut Feeder) {
    let streams = feeder.of_this_source(feeder.merger.due(Due::OpenEnded));
    feeder.release(&streams, Due::OpenEnded, Reason::NotHeld);
}

/// A prefix counts if an entry starts behind it, or if its writer is known.
fn behind_prefix<'a>(
    feeder: &mut Feeder<'a>,
    line: &mut Unwrapped<'a>,
    writer: &[u8],
    prefixes: &mut Prefixes,
    arena: &'a Bump,
) -> Option<StreamId> {
    let formats = feeder.emitter.config.formats;
    let text = line.text;
    let last = prefixes.last();
    if let Some(wrapped) = logrus::read(&text[last.next..], arena) {
        last.take_off(line, last.next + wrapped.start, formats);
        line.prefix = text[..last.next + wrapped.start].trim_ascii();
        line.text = line::trim(wrapped.text);
        let inner = prefixes.key_with(&[wrapped.component, wrapped.stream]);
        let found = feeder.keys.find(writer, inner, feeder.merger);
        line.kind = formats.kind_of(line.text);
        line.frame.component = wrapped.component;
        if found.is_none() && !line.kind.stands_alone() {
            release_open_ended(feeder);
        }
        return found;
    }
    if logrus::is_supervisors(&text[last.next..]) {
        release_open_ended(feeder);
    }
    if prefixes.has_entry && !is_quoted(feeder, line, writer, prefixes) {
        last.take_off(line, last.next, formats);
        return feeder.keys.find(writer, prefixes.key(&last), feeder.merger);
    }
    if let Some((cut, kind)) = prefixes.before_headerless(text, formats) {
        cut.take_off(line, cut.next, formats);
        line.kind = kind;
        return feeder.keys.find(writer, prefixes.key(&cut), feeder.merger);
    }
    if line.kind != LineKind::Whole {
        // A journal's line of another unit is no part of an entry that has no prefix.
        let is_journal = prefixes.cuts().iter().any(|cut| cut.is_journal);
        for cut in prefixes.cuts()[usize::from(is_journal)..].iter().rev() {
            if let Some(id) = feeder.keys.find(writer, prefixes.key(cut), feeder.merger) {
                cut.take_off(line, cut.next.min(cut.end + feeder.merger.stream(id).gap), formats);
                return Some(id);
            }
        }
        if is_journal {
            line.kind = LineKind::Foreign;
        }
    }
    feeder.keys.find(writer, &[], feeder.merger)
}

/// Whether what looks like an entry behind a prefix is text inside another entry. It is if that entry can go on,
/// and the line is indented further than its first was, or the prefix may be prose.
fn is_quoted(feeder: &mut Feeder, line: &Unwrapped, writer: &[u8], prefixes: &Prefixes) -> bool {
    let last = prefixes.last();
    let own = feeder.keys.find(writer, prefixes.key(&last), feeder.merger);
    let mut is_inside = |cut: &Cut, may_be_prose: bool| {
        feeder.keys.find(writer, prefixes.key(cut), feeder.merger).is_some_and(|id| {
            let stream = feeder.merger.stream(id);
            (may_be_prose || cut.next - cut.end > stream.gap)
                && stream.can_continue(cut.moment(line), feeder.emitter.now, &feeder.emitter.config.merge)
        })
    };
    match own {
        Some(_) => is_inside(&last, false),
        None => prefixes.cuts().iter().any(|cut| is_inside(cut, last.may_be_prose)),
    }
}
