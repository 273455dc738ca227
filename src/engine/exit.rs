//! The one way to the sink. Each entry, line and added record goes through the stages here, and an entry is read.

use super::memory::Memories;
use crate::config::Config;
use crate::enrich::{Calendar, Fingerprints, Reading, limits};
use crate::event::{Event, Labels};
use crate::line::{Frame, Origin, Record, Sink, Unwrapped};
use crate::merge::{Entry, Part, Reason, Start, StreamKey};
use crate::parse::timestamp::Clock;
use crate::redact::WITHHELD;
use crate::stage::{Added, Context, Flow, Parsed, Stages, Text, Writer};
use crate::text::{floor_boundary, lossy};
use crate::{fault, format};
use bumpalo::Bump;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What one record needs on its way out.
pub struct Exit<'a> {
    pub config: &'a Config,
    pub origin: &'a Origin,
    pub arena: &'a Bump,
    pub now: u64,
    pub stages: &'a mut Stages,
    pub sink: &'a mut dyn Sink,
    pub clock: &'a mut Clock,
    pub memories: &'a mut Memories,
    pub calendar: &'a mut Calendar,
    pub fingerprints: &'a mut Fingerprints,
}

impl<'a> Exit<'a> {
    #[inline]
    fn context(&self, writer: Writer<'a>) -> Context<'a> {
        Context { config: self.config, origin: self.origin, writer, arena: self.arena, now: self.now }
    }

    #[inline]
    pub fn entry(mut self, stream: StreamKey<'a>, entry: &Entry<'a>) {
        let component = self.memories.of(stream).component;
        let cx = &self.context(Writer { key: stream.bytes, stream: Some(stream.id), component });
        let Entry { text: bytes, prefix, starts_mid_line, ends_mid_line, frame, .. } = *entry;
        let header_length = if let Start::Header(header) = entry.start { header.length.into() } else { 0 };
        let is_redacted = frame.is_redacted;
        let mut text = Text { bytes, header_length, prefix, starts_mid_line, ends_mid_line, is_redacted };
        if !self.change_text(&mut text, cx) {
            return self.pass(text.bytes, true, &Frame { added_header: 0, ..*frame }, cx);
        }
        let limit = self.config.merge.max_entry_bytes;
        let is_too_long = bytes.len() > limit && !frame.is_parsed;
        let (first, rest) = if is_too_long { split_part(text.bytes, limit) } else { (text.bytes, &[][..]) };
        match self.guarded_part(stream, entry, &text, first, cx) {
            Some(true) if !rest.is_empty() => self.later_parts(stream, entry, &Text { bytes: rest, ..text }, cx),
            Some(true) => {}
            Some(false) => self.pass(changed_line(entry, &text, self.arena), text.is_redacted, frame, cx),
            None => self.pass(text.bytes, text.is_redacted, frame, cx),
        }
    }

    /// Sends off the rest of a line that is longer than `max_entry_bytes`.
    #[cold]
    fn later_parts(&mut self, stream: StreamKey, entry: &Entry<'a>, text: &Text<'a>, cx: &Context<'a>) {
        let frame = &Frame { added_header: 0, ..*entry.frame };
        let entry = &Entry {
            start: &Start::Continuation,
            part: Part::Later,
            frame,
            starts_mid_line: true,
            is_incomplete: false,
            ..*entry
        };
        let mut rest = text.bytes;
        while !rest.is_empty() {
            let part;
            (part, rest) = split_part(rest, self.config.merge.max_entry_bytes);
            self.stages.stats_mut().count_early(Reason::EntryBytes);
            if self.guarded_part(stream, entry, &Text { bytes: part, ..*text }, part, cx).is_none() {
                self.pass(part, text.is_redacted, frame, cx);
            }
        }
    }

    /// Runs the stages on the text. Returns false if one panicked. The text may then hold a secret, and is withheld.
    #[inline]
    fn change_text<'t>(&mut self, text: &mut Text<'t>, cx: &Context<'t>) -> bool {
        let changed = catch_unwind(AssertUnwindSafe(|| {
            fault::strike(text.bytes, b"text");
            self.stages.text(text, cx);
        }));
        if changed.is_err() {
            self.stages.stats_mut().panics += 1;
            *text = Text { bytes: WITHHELD, header_length: 0, prefix: &[], is_redacted: true, ..*text };
        }
        changed.is_ok()
    }

    /// As [`Exit::part`]. `None` after a panic.
    #[inline]
    fn guarded_part(
        &mut self,
        stream: StreamKey,
        entry: &Entry,
        text: &Text,
        part: &[u8],
        cx: &Context,
    ) -> Option<bool> {
        let is_entry = catch_unwind(AssertUnwindSafe(|| self.part(stream, entry, text, part, cx))).ok();
        self.stages.stats_mut().panics += u64::from(is_entry.is_none());
        is_entry
    }

    /// Sends off `part`, which is all or the start of `text`, with the fields of all of it. This is where every entry
    /// becomes an event. Returns false, having done nothing, if a line that might have been an entry is none.
    fn part(&mut self, stream: StreamKey, entry: &Entry, text: &Text, part: &[u8], cx: &Context) -> bool {
        fault::strike(text.bytes, b"enrich");
        let Context { config, arena, .. } = *cx;
        let memory = self.memories.of(stream);
        let is_later = entry.part == Part::Later;
        let is_cut = part.len() < text.bytes.len();
        let mut reading = Reading::new(arena, &config.rules, self.calendar, self.clock);
        let log = format::Log {
            formats: config.formats,
            origin: cx.origin,
            component: memory.component,
            history: &mut memory.history,
            needs_time: config.needs.time,
        };
        let prefix = if text.prefix.is_empty() { "" } else { lossy(text.prefix, arena) };
        if format::read(&mut reading, entry, if is_later { part } else { text.bytes }, prefix, log).is_none() {
            return false;
        }
        reading.finish(config.needs.fingerprint.then_some(&mut *self.fingerprints));
        let event = &mut reading.event;
        event.incomplete |= entry.is_incomplete;
        event.redacted = text.is_redacted;
        event.prefix = prefix;
        if is_later {
            memory.lead(entry.trace_id).repeat(event, arena);
        } else if is_cut || entry.part != Part::Whole {
            memory.lead(entry.trace_id).remember(event);
        }
        limits::fit(event, text.bytes.len(), [part, entry.frame.before, entry.frame.after], arena);
        let is_partial = is_cut || entry.ends_mid_line;
        let parsed = &mut Parsed {
            needs_text: reading.needs_text || event.incomplete || event.continued || event.truncated || is_partial,
            event,
            text: part,
            frame: entry.frame,
            class_index: reading.class_index,
            is_new: !is_later,
            may_wait: !is_partial && matches!(entry.part, Part::Whole | Part::First(None | Some(Reason::NotHeld))),
        };
        send(self.stages, 0, parsed, cx, self.sink);
        true
    }

    pub fn line(mut self, writer: Writer<'a>, line: &Unwrapped<'a>) {
        let cx = &self.context(writer);
        let text = self.changed_text(line, cx);
        self.pass(text.bytes, text.is_redacted, &line.frame, cx);
    }

    fn changed_text(&mut self, line: &Unwrapped<'a>, cx: &Context<'a>) -> Text<'a> {
        let Unwrapped { original: bytes, starts_mid_line, ends_mid_line, frame, .. } = *line;
        let is_redacted = frame.is_redacted;
        let mut text = Text { bytes, header_length: 0, prefix: &[], starts_mid_line, ends_mid_line, is_redacted };
        self.change_text(&mut text, cx);
        text
    }

    /// Sends off text that has been through the stages, without an event.
    fn pass(&mut self, text: &[u8], redacted: bool, frame: &Frame, cx: &Context) {
        let mut labels = Labels { redacted, ..Labels::default() };
        self.stages.labels(&mut labels, frame, cx);
        self.stages.stats_mut().passed_through += 1;
        let labels = (labels.redacted || !labels.component.is_empty()).then_some(&labels);
        self.sink.pass(&Record { labels, ..Record::new(text, true, frame) });
    }

    pub fn stored(mut self, writer: Writer<'a>, mut event: Event<'a>, line: &'a Unwrapped<'a>) {
        let cx = &self.context(writer);
        let text = self.changed_text(line, cx);
        event.redacted |= text.is_redacted;
        let parsed = &mut Parsed {
            class_index: self.config.rules.classes().position(|class| class == event.error_class),
            is_new: !event.continued,
            event: &mut event,
            text: text.bytes,
            frame: &line.frame,
            needs_text: true,
            may_wait: false,
        };
        self.guarded_send(0, parsed, cx);
    }

    pub fn added(mut self, writer: Writer<'a>, next_stage: usize, added: &'a Added) {
        let parsed = &mut Parsed {
            event: &mut added.event(self.arena),
            text: &added.text,
            frame: self.arena.alloc(added.frame.get().0),
            needs_text: added.needs_text,
            class_index: None,
            is_new: false,
            may_wait: false,
        };
        self.guarded_send(next_stage, parsed, &self.context(writer));
    }

    fn guarded_send<'t>(&mut self, first_stage: usize, parsed: &mut Parsed<'t, '_>, cx: &Context<'t>) {
        if catch_unwind(AssertUnwindSafe(|| send(self.stages, first_stage, parsed, cx, self.sink))).is_err() {
            self.stages.stats_mut().panics += 1;
            self.pass(parsed.text, parsed.event.redacted, parsed.frame, cx);
        }
    }
}

/// Runs an event through the stages, and hands it to the sink unless one of them drops it.
#[inline]
fn send<'a>(
    stages: &mut Stages,
    first_stage: usize,
    parsed: &mut Parsed<'a, '_>,
    cx: &Context<'a>,
    sink: &mut dyn Sink,
) {
    if stages.event(first_stage, parsed, cx) == Flow::Forward {
        write(parsed.event, parsed.text, parsed.needs_text, parsed.frame, cx.config, sink);
    }
}

/// Hands a sink an event that has been through the stages, with the fields and the text that the options ask for.
#[inline]
pub fn write(event: &mut Event, text: &[u8], needs_text: bool, frame: &Frame, config: &Config, sink: &mut dyn Sink) {
    if event.incident.is_none() {
        config.fields.restrict(event);
    }
    sink.event(event, &Record::new(text, config.keep_original || needs_text, frame));
}

/// Splits after at most `limit` bytes, between characters. The first part is never empty.
#[inline]
fn split_part(text: &[u8], limit: usize) -> (&[u8], &[u8]) {
    if text.len() <= limit {
        return (text, &[]);
    }
    let length = Some(floor_boundary(text, limit)).filter(|length| *length > 0);
    text.split_at(length.unwrap_or(floor_boundary(text, 4)).max(1))
}

/// The whole of a line that turned out to be no entry, with the changes that the stages made to its text.
fn changed_line<'a>(entry: &Entry<'a>, text: &Text<'a>, arena: &'a Bump) -> &'a [u8] {
    if text.bytes == entry.text && text.prefix == entry.prefix {
        return entry.original;
    }
    let gap: &[u8] = if text.prefix.is_empty() { b"" } else { b" " };
    arena.alloc_slice_copy(&[text.prefix, gap, text.bytes].concat())
}
