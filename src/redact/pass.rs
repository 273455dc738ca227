//! One pass over a text: gives each hit to its rule, and follows a value that goes on over several lines.

use super::bytes::{run_back, tail};
use super::edits::MARK;
use super::end::End;
use super::line::{Line, is_json, starts_anew};
use super::rules;
use super::scope::{Findings, Open, Scope};
use super::search::Hit;
use crate::parse::header;
use crate::text::run;

/// How many lines an open value may take outside a klog entry, where nothing else may ever end it.
/// A PEM block of an 8,192-bit key has 100.
const MAX_OPEN_LINES: usize = 128;
/// A line that is not indented may well be another message, so it counts as this many, unless it is in a PEM block.
const UNINDENTED_WEIGHT: usize = 16;
/// How much of the end of a line's part is read again with the next part.
const CONTEXT_BYTES: usize = 1024;
/// The same inside an open value, for a closing phrase or an escape that was cut in two.
const OPEN_CONTEXT_BYTES: usize = 64;

/// What a text leaves for the next of its writer.
#[derive(Clone, Debug, Default)]
pub struct Unfinished {
    /// What ends the value that is open.
    pub end: Option<End>,
    /// How many more lines that value may take.
    pub lines_left: usize,
    /// The end of a line's last part, if the rest of that line is still to come.
    pub context: Option<Vec<u8>>,
}

pub struct Pass<'a> {
    text: &'a [u8],
    ends_inside_line: bool,
    is_continued: bool,
    lines_left: usize,
    findings: Findings,
}

impl<'a> Pass<'a> {
    pub fn new(text: &'a [u8], ends_inside_line: bool) -> Self {
        Self { text, ends_inside_line, is_continued: false, lines_left: 0, findings: Findings::default() }
    }

    /// Goes on with what the last text left. If that has a context, this text starts with it.
    pub fn resume(&mut self, unfinished: &Unfinished) {
        self.is_continued = unfinished.context.is_some();
        self.lines_left = unfinished.lines_left;
        self.findings.open = unfinished.end.map(|end| Open { end, start: 0 });
        self.follow_open_value(0);
    }

    pub fn apply_rules(&mut self, hits: &[Hit]) {
        let is_all_json = !hits.is_empty() && !self.is_continued && is_json(self.text);
        let mut line = Line::default();
        for hit in hits {
            if hit.start < self.findings.resume || self.findings.is_done {
                continue;
            }
            if hit.start >= line.next {
                line = Line::around(self.text, hit.start, is_all_json);
            }
            if hit.start < line.message {
                continue;
            }
            let earlier = self.findings.open.take();
            rules::apply(hit, &mut self.scope(&mut line, hit.start));
            if self.findings.open.is_some() {
                // A later part of an entry's block starts with a tab.
                let is_in_entry = header::clock(self.text).is_some() || self.text.starts_with(b"\t");
                let is_in_entry = is_in_entry && !self.is_in_pem();
                self.lines_left = if is_in_entry { usize::MAX } else { MAX_OPEN_LINES };
                self.follow_open_value(line.next);
            } else {
                self.findings.open = earlier;
            }
        }
    }

    fn scope<'s>(&'s mut self, line: &'s mut Line, at: usize) -> Scope<'s> {
        let enclosure = line.enclosure(self.text, at);
        Scope {
            text: &self.text[..enclosure.end],
            start: enclosure.start,
            whole: &self.text[..line.end],
            is_cut: self.ends_inside_line && enclosure.end == self.text.len(),
            is_continued: self.is_continued && line.start == 0,
            line,
            findings: &mut self.findings,
        }
    }

    fn is_in_pem(&self) -> bool {
        matches!(self.findings.open, Some(Open { end: End::Pem, .. }))
    }

    /// Removes the lines from `start` on that belong to the open value.
    fn follow_open_value(&mut self, mut start: usize) {
        while let Some(Open { mut end, .. }) = self.findings.open.filter(|_| start < self.text.len()) {
            let line = Line::around(self.text, start, false);
            let text = &self.text[..line.end];
            let is_same_line = start == 0 && self.is_continued;
            start = if is_same_line { start } else { line.content };
            if !is_same_line && (self.lines_left == 0 || !may_continue(end, &text[start..])) {
                self.findings.open = None;
                return;
            }
            if !is_same_line {
                let is_likely = indentation(&text[start..]) > 0 || matches!(end, End::Pem);
                self.lines_left = self.lines_left.saturating_sub(if is_likely { 1 } else { UNINDENTED_WEIGHT });
            }
            let stop = if matches!(end, End::Pem) && !is_same_line {
                rules::remove_key_line(text, line.message, &mut self.findings.edits)
            } else {
                start += if is_same_line { 0 } else { indentation(&text[start..]) };
                let stop = end.find(text, start);
                self.findings.edits.add(text, start..stop.unwrap_or(line.end), MARK);
                self.findings.resume = stop.unwrap_or(line.end);
                stop
            };
            self.findings.open = stop.is_none().then_some(Open { end, start });
            start = line.next;
        }
    }

    /// Returns the text after its first `skipped` bytes if that has changed, and what is left for the next text.
    pub fn finish(mut self, skipped: usize) -> (Option<Vec<u8>>, Unfinished) {
        if self.ends_inside_line && self.findings.open.is_none() {
            let mut line = Line::around(self.text, self.text.len(), false);
            let at = line.end.saturating_sub(1).max(line.content);
            rules::remove_cut_password(&mut self.scope(&mut line, at));
        }
        let context = self.ends_inside_line.then(|| self.context().to_vec());
        let end = self.findings.open.map(|open| open.end);
        (self.findings.edits.apply(self.text, skipped), Unfinished { end, lines_left: self.lines_left, context })
    }

    fn context(&self) -> &[u8] {
        let context = match self.findings.open {
            // The brackets have been counted, and must not be counted again.
            Some(Open { end: End::Bracket(_), .. }) => {
                tail(self.text, run_back(tail(self.text, OPEN_CONTEXT_BYTES), |byte| byte == b'\\'))
            }
            Some(open) => tail(&self.text[open.start..], OPEN_CONTEXT_BYTES),
            None => tail(&self.text[self.findings.resume..], CONTEXT_BYTES),
        };
        tail(context, run_back(context, |byte| byte != b'\n'))
    }
}

fn indentation(line: &[u8]) -> usize {
    run(line, |byte| byte == b' ' || byte == b'\t')
}

/// Whether a line that follows an open value may be part of it.
fn may_continue(end: End, line: &[u8]) -> bool {
    let indent = indentation(line);
    let is_item = line[indent..].starts_with(b"- ");
    match end {
        End::Word => false,
        // Each line of a key may have been logged by itself, with a header of its own.
        End::Pem => true,
        End::List(outer) => is_item && indent >= outer,
        End::Indent(outer) => {
            !starts_anew(line) && (indent > outer || is_item && indent == outer || indent == line.len())
        }
        _ => !starts_anew(line),
    }
}
