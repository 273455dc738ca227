//! The two grammars of `k8s.io/utils/trace`.
//!
//! ```text
//! Trace[1]: "name" fields (started: 2019-06-01 06:00:00.44 +0000 UTC) (total time: 812.5ms):     up to 1.18
//! Trace[1]: [812.4ms] [812.3ms] step fields                                                      END is optional
//!
//! Trace[1]: "name" fields (11-May-2026 05:40:04.272) (total time: 5003ms):                       from 1.19
//! Trace[1]: ["nested" fields 5002ms (05:40:04.272)
//! Trace[1]:  ---"step" fields 4997ms (05:40:09.272)]
//! Trace[1]: [5.003081965s] [5.003081965s] END
//! ```
//!
//! Field values are raw and partly a client's choice. So an item runs to the next line with the trace's mark,
//! and its numbers are read from its end.

use super::{duration, quote, timestamp};
use crate::event::{Step, When};
use crate::scan;
use crate::text::{concat, cut, is_equal, long_number, number, rcut, rsplit, split};
use bumpalo::Bump;
use bumpalo::collections::Vec;
use memchr::{memchr_iter, memrchr};

/// The length of `(11-May-2026 05:40:04.272)`.
const START_LENGTH: usize = 26;
/// The length of ` (05:40:04.272)`.
const CLOCK_LENGTH: usize = 15;

#[derive(Default)]
pub struct Head<'a> {
    pub name: &'a str,
    pub fields: &'a str,
    /// Midnight of the start date, in Unix seconds.
    pub date: Option<i64>,
    /// When it started, in milliseconds since midnight. The old grammar has no use for it.
    pub start: Option<u32>,
}

/// A trace as it was printed.
pub struct Printed<'a> {
    pub head: Option<Head<'a>>,
    pub total: Option<f64>,
    pub items: Vec<'a, Step<'a>>,
    /// Some text fitted no grammar.
    pub has_leftover: bool,
}

/// The id in a leading `Trace[id]:`, and what follows it.
#[inline]
pub fn mark(text: &[u8]) -> Option<(u64, &[u8])> {
    let digits = text.strip_prefix(b"Trace[").filter(|digits| !matches!(digits, [b'0', b'0'..=b'9', ..]))?;
    let (id, rest) = long_number(digits)?;
    Some((id, rest.strip_prefix(b"]:")?))
}

/// The id of the trace that a message starts.
#[inline]
pub fn starts(message: &[u8]) -> Option<u64> {
    Some(message)
        .filter(|message| message.starts_with(b"Trace["))
        .and_then(mark)
        .and_then(|(id, rest)| rest.starts_with(b" \"").then_some(id))
}

/// Whether a trace's first line is in the grammar that may omit `END`.
pub fn is_old_head(line: &[u8]) -> bool {
    let Some(total) = memrchr(b'(', line).filter(|&at| line[at..].starts_with(b"(total time: ")) else { return false };
    memrchr(b'(', &line[..total]).is_some_and(|start| line[start..].starts_with(b"(started: "))
}

/// Whether a marked line is a step of the old grammar.
pub fn is_old_step(line: &[u8]) -> bool {
    mark(line).is_some_and(|(_, rest)| matches!(rest, [b' ', b'[', b'0'..=b'9', ..]))
}

/// The length of the `Trace[id]: [d] [d] END` that starts `text`.
pub fn end_line_length(text: &[u8]) -> Option<usize> {
    Some(text.len() - after_end(mark(text)?.1)?.len())
}

/// What follows the ` [d] [d] END` that starts `body`.
fn after_end(mut body: &[u8]) -> Option<&[u8]> {
    for _ in 0..2 {
        let duration = body.strip_prefix(b" [")?;
        body = duration[scan::first(duration, 0, |block| block.equals(b']') | block.equals(b' '))?..]
            .strip_prefix(b"]")?;
    }
    body.strip_prefix(b" END").filter(|rest| matches!(rest, [] | [b' ', ..]))
}

pub fn is_end(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b" END") && mark(line).is_some_and(|(_, body)| is_end_body(body))
}

/// Like [`is_end`], for what follows the mark.
#[inline]
pub fn is_end_body(body: &[u8]) -> bool {
    let body = body.trim_ascii_end();
    body.ends_with(b" END") && after_end(body).is_some_and(<[u8]>::is_empty)
}

/// Parses a trace from its first mark on. With `has_head` it [`starts`] trace `id`; without, it is a run of later lines.
pub fn parse<'a>(text: &'a str, id: u64, has_head: bool, arena: &'a Bump) -> Printed<'a> {
    let items = Vec::with_capacity_in(4, arena);
    let mut trace = Printed { head: None, total: None, items, has_leftover: false };
    let bytes = text.as_bytes();
    let own_mark = mark_of(id, text, has_head, arena);
    let is_own = |at: usize| bytes.get(at..at + own_mark.len()).is_some_and(|found| is_equal(found, own_mark));
    let mut newlines = memchr_iter(b'\n', bytes);
    let mut start = 0;
    let mut depth = 0;
    let mut is_old = false;
    while start <= text.len() {
        let end = loop {
            match newlines.next() {
                Some(at) if !is_own(at + 1) => {}
                end => break end.unwrap_or(text.len()),
            }
        };
        match (start > 0 || is_own(0)).then(|| text[start + own_mark.len()..end].trim_ascii()) {
            Some(body) if start == 0 && has_head => is_old = trace.read_head(body, arena),
            Some(body) if trace.read_item(body, &mut depth, is_old, arena).is_some() => {}
            _ => trace.has_leftover = true,
        }
        start = end + 1;
    }
    trace
}

/// `Trace[id]:`, with which `text` nearly always starts.
#[inline]
fn mark_of<'a>(id: u64, text: &'a str, has_head: bool, arena: &'a Bump) -> &'a [u8] {
    if has_head && let Some(colon) = scan::find(text.as_bytes(), b':') {
        return &text.as_bytes()[..=colon];
    }
    match mark(text.as_bytes()) {
        Some((found, rest)) if found == id => &text.as_bytes()[..text.len() - rest.len()],
        _ => bumpalo::format!(in arena, "Trace[{}]:", id).into_bump_str().as_bytes(),
    }
}

impl<'a> Printed<'a> {
    /// Returns whether the grammar is the old one.
    fn read_head(&mut self, text: &'a str, arena: &'a Bump) -> bool {
        let (name, rest) = quote::quoted(text, arena).unwrap_or((text.trim_start_matches('"'), ""));
        let mut head = Head { name, ..Head::default() };
        let timed = rsplit(rest, "(total time: ").and_then(|(before, after)| {
            let total = cut(after, b')').and_then(|(total, after)| Some((total, after.strip_prefix(':')?)));
            Some((before, total.or_else(|| split(after, "):"))?))
        });
        let mut is_old = false;
        if let Some((before, (total, after))) = timed {
            let before = before.trim_ascii_end();
            let start = before.len().saturating_sub(START_LENGTH);
            if let [b'(', stamp @ .., b')'] = &before.as_bytes()[start..]
                && let Some(date) = timestamp::named_date(stamp)
            {
                head.date = Some(date);
                head.start = stamp.get(12..).and_then(timestamp::time_of_day);
                head.fields = before[..start].trim_ascii();
            } else if let Some((fields, stamp)) = rsplit(before, "(started: ") {
                head.date = timestamp::iso_date(stamp.as_bytes());
                head.fields = fields.trim_ascii();
                is_old = true;
            } else {
                head.fields = before.trim_ascii();
            }
            self.total = duration::millis(total).filter(|total| *total >= 0.0);
            self.has_leftover |= !after.is_empty();
        } else {
            head.fields = rest.trim_ascii();
            self.has_leftover = true;
        }
        self.head = Some(head);
        is_old
    }

    fn read_item(&mut self, text: &'a str, depth: &mut u32, is_old: bool, arena: &'a Bump) -> Option<()> {
        let (is_nested, text) = match text.as_bytes() {
            [b'-', b'-', b'-', ..] => (false, &text[3..]),
            [b'[', b'"', ..] => (true, &text[1..]),
            _ => return self.read_old_step(text, is_old, arena),
        };
        let (name, rest) = quote::quoted(text, arena)?;
        let open = &rest[..rest.len() - rest.bytes().rev().take_while(|byte| *byte == b']').count()];
        let (fields, duration, when, closed) = match timing(open) {
            Some((fields, duration, when)) => (fields, Some(duration), When::TimeOfDay(when), rest.len() - open.len()),
            None => (rest, None, When::Unknown, 0),
        };
        self.has_leftover |= duration.is_none();
        // A nested trace's fields hold object names and never an error.
        let (fields, error) =
            if is_nested { (fields.trim_ascii(), "") } else { split_error(fields.trim_ascii(), arena) };
        self.items.push(Step {
            name,
            depth: *depth,
            is_nested,
            duration_ms: duration,
            when,
            fields,
            error,
            span: None,
        });
        *depth = (*depth + u32::from(is_nested)).saturating_sub(closed as u32);
        Some(())
    }

    /// `[since start] [this step] text fields`, which is also the form of every `END`.
    fn read_old_step(&mut self, text: &'a str, is_old: bool, arena: &'a Bump) -> Option<()> {
        let (since_start, rest) = cut(text.strip_prefix('[')?, b']')?;
        let (own, text) = cut(rest.strip_prefix(" [")?, b']')?;
        let is_same = is_equal(own.as_bytes(), since_start.as_bytes());
        let since_start = duration::millis(since_start)?;
        let own = if is_same { since_start } else { duration::millis(own)? };
        let text = text.trim_ascii();
        if text == "END" && !is_old {
            // The head has the total cut to whole milliseconds.
            self.total = Some(since_start).filter(|total| *total >= 0.0);
            return Some(());
        }
        // The name is not quoted: the fields start at the first word with a colon inside it.
        let name =
            cut(text, b':').filter(|(_, value)| !value.starts_with(' ')).and_then(|(start, _)| rcut(start, b' '));
        let name = name.map_or(text, |(name, _)| name);
        let (fields, error) = split_error(text[name.len()..].trim_ascii(), arena);
        let when = When::SinceStart(since_start);
        self.items.push(Step { name, duration_ms: Some(own), when, fields, error, ..Step::default() });
        Some(())
    }
}

/// Splits `fields 4997ms (05:40:09.272)`.
#[inline]
fn timing(text: &str) -> Option<(&str, f64, u32)> {
    let (rest, [b' ', b'(', clock @ .., b')']) = text.as_bytes().split_last_chunk::<CLOCK_LENGTH>()? else {
        return None;
    };
    let when = timestamp::time_of_day(clock)?;
    let (fields, duration) = rcut(&text[..rest.len()], b' ')?;
    Some((fields, duration::millis(duration)?, when))
}

/// Splits a step's other fields from its error.
#[inline]
fn split_error<'a>(fields: &'a str, arena: &'a Bump) -> (&'a str, &'a str) {
    if fields.is_empty() {
        return ("", "");
    }
    let mut commas = scan::all(fields.as_bytes(), |block| block.equals(b','));
    let mut at = 0;
    loop {
        if let Some(rest) = fields[at..].strip_prefix("err:").or_else(|| fields[at..].strip_prefix("error:")) {
            let (error, after) = rest.split_at(error_length(rest));
            let others = match (&fields[..at.saturating_sub(1)], after) {
                (before, "") => before,
                ("", after) => &after[1..],
                (before, after) => concat(&[before, after], arena),
            };
            return (others, if error == "<nil>" { "" } else { error });
        }
        let Some(comma) = commas.next() else { return (fields, "") };
        at = comma + 1;
    }
}

/// An error can say anything, so only `<nil>` is known to end at a comma. After any other error, only counts such as
/// `,count:50` are taken for further fields.
fn error_length(mut text: &str) -> usize {
    if text.starts_with("<nil>,") {
        return "<nil>".len();
    }
    let is_key = |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_count =
        |field| cut(field, b':').is_some_and(|(key, value)| is_key(key) && number(value.as_bytes()).is_some());
    while let Some((before, _)) = rcut(text, b',').filter(|(_, last)| is_count(last)) {
        text = before;
    }
    text.len()
}
