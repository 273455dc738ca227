//! Redacts an entry, a part of one or a single line, and withholds the text if that cannot be finished.

use super::pass::{Pass, Unfinished};
use super::search::{Hit, Search};
use crate::parse::header::Header;
use std::panic::catch_unwind;

/// What is sent in place of text that could not be redacted.
pub const WITHHELD: &[u8] = b"(withheld, because its secrets could not be removed)";
/// Removing a value can bring a name and another value together, so the result is searched again until it is stable.
const MAX_PASSES: usize = 8;

/// Whether a text is only a part of a line. The default is neither.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    /// It is the rest of a line whose start has been redacted before.
    pub starts_inside_line: bool,
    /// The rest of its last line is still to come.
    pub ends_inside_line: bool,
}

/// What one writer's last text left open, such as a key of several lines. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Carry(Option<Box<Unfinished>>);

impl Carry {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

/// One writer's next text without its secrets, or `None` if it has none. After a panic, the caller withholds it.
///
/// `header_length` is that of a klog header at its start, which needs no search, or else 0.
#[inline]
pub fn text(text: &[u8], header_length: usize, cut: Cut, carry: &mut Carry, search: &mut Search) -> Option<Vec<u8>> {
    let hits = search.hits(text, header_length);
    let is_plain = hits.is_empty() && carry.is_empty() && !cut.ends_inside_line;
    if is_plain { None } else { redact(text, hits, cut, carry) }
}

/// The same for text that has no writer. After a panic, the caller withholds it.
pub fn alone(whole: &[u8], search: &mut Search) -> Option<Vec<u8>> {
    text(whole, 0, Cut::default(), &mut Carry::default(), search)
}

/// `text` without its secrets, or `None` if it has none. It may have several lines, or be JSON.
///
/// ```
/// let redacted = klog_filter::redact::line(b"cannot reach postgres://kine:hunter2@db:5432");
/// assert_eq!(redacted.unwrap(), b"cannot reach postgres://kine:REDACTED@db:5432");
/// ```
pub fn line(text: &[u8]) -> Option<Vec<u8>> {
    catch_unwind(|| alone(text, &mut Search::default())).unwrap_or_else(|_| Some(withheld(text)))
}

#[inline(never)]
fn redact(text: &[u8], hits: &[Hit], cut: Cut, carry: &mut Carry) -> Option<Vec<u8>> {
    let mut earlier = carry.0.take().map_or_else(Unfinished::default, |unfinished| *unfinished);
    earlier.context.take_if(|_| !cut.starts_inside_line);
    let joined = earlier.context.as_ref().map(|context| [context, text].concat());
    let mut search = Search::default();
    let hits = joined.as_ref().map_or(hits, |joined| search.hits(joined, 0));
    let searched = joined.as_deref().unwrap_or(text);
    let mut pass = Pass::new(searched, cut.ends_inside_line);
    pass.resume(&earlier);
    pass.apply_rules(hits);
    let (redacted, unfinished) = pass.finish(searched.len() - text.len());
    if unfinished.end.is_some() || unfinished.context.is_some() {
        carry.0 = Some(Box::new(unfinished));
    }
    // A later part of a line means nothing by itself.
    if joined.is_some() { redacted } else { Some(until_stable(redacted?)).filter(|stable| stable != text) }
}

fn until_stable(mut text: Vec<u8>) -> Vec<u8> {
    let mut search = Search::default();
    for _ in 1..MAX_PASSES {
        let mut pass = Pass::new(&text, false);
        pass.apply_rules(search.hits(&text, 0));
        match pass.finish(0).0 {
            Some(redacted) if redacted != text => text = redacted,
            _ => return text,
        }
    }
    withheld(&text)
}

#[cold]
fn withheld(text: &[u8]) -> Vec<u8> {
    [&text[..Header::parse(text).map_or(0, |header| header.length.into())], WITHHELD].concat()
}
