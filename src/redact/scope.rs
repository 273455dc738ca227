//! What a rule sees of the text around a hit, and how it marks what is to go.

use super::bytes::{Quote, head, run_back, tail};
use super::edits::{Edits, MARK};
use super::end::{Brackets, End};
use super::line::Line;
use std::ops::Range;

/// It can take this many bytes after a bare value to see that it has ended.
const NEAR_CUT: usize = 80;

/// A value whose end was not in its line.
#[derive(Clone, Copy, Debug)]
pub struct Open {
    pub end: End,
    /// Where its part in the last line starts.
    pub start: usize,
}

/// What the rules have decided so far.
#[derive(Debug, Default)]
pub struct Findings {
    pub edits: Edits,
    /// The end of the last value that was removed. Hits before it need no rule.
    pub resume: usize,
    pub open: Option<Open>,
    /// No later hit needs a rule.
    pub is_done: bool,
}

/// All offsets count from the start of the whole text.
pub struct Scope<'a> {
    /// The text up to the end of the line, or of the JSON string that has the hit.
    pub text: &'a [u8],
    /// Where that line's message or that string's content starts.
    pub start: usize,
    /// The text up to the end of the line.
    pub whole: &'a [u8],
    pub line: &'a mut Line,
    /// The line goes on after `text`, in a part that has not come.
    pub is_cut: bool,
    /// An earlier part of the line has been redacted, so its start is not lost.
    pub is_continued: bool,
    pub findings: &'a mut Findings,
}

impl<'a> Scope<'a> {
    /// At most `limit` bytes before `at`.
    pub fn before(&self, at: usize, limit: usize) -> &'a [u8] {
        tail(&self.text[self.start.min(at)..at], limit)
    }

    /// At most `limit` bytes from `at` on.
    pub fn after(&self, at: usize, limit: usize) -> &'a [u8] {
        head(self.rest(at), limit)
    }

    pub fn rest(&self, at: usize) -> &'a [u8] {
        self.text.get(at..).unwrap_or_default()
    }

    /// Leaves what is before `at` as it is, without asking any other rule. What reaches a cut is read again with the rest.
    pub fn skip_to(&mut self, at: usize) {
        if self.is_cut && at + 1 >= self.text.len() {
            self.findings.is_done = true;
        } else {
            self.findings.resume = self.findings.resume.max(at);
        }
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, MARK);
    }

    pub fn replace(&mut self, range: Range<usize>, with: &[u8]) {
        let start = self.escape_around(range.start.max(self.start)).map_or(range.start, |escape| escape.end);
        let end = range.end.min(self.text.len());
        let end = self.escape_around(end).map_or(end, |escape| escape.end);
        if start < end {
            self.findings.edits.add(self.text, start.max(self.start)..end, with);
            self.findings.resume = self.findings.resume.max(end);
        }
    }

    /// The escape of valid JSON that `at` would cut in two.
    fn escape_around(&self, at: usize) -> Option<Range<usize>> {
        let near = (at.saturating_sub(5)..at.min(self.text.len())).rev().filter(|_| self.line.is_json);
        let start = near.into_iter().find(|start| self.text[*start] == b'\\')?;
        let is_escape = run_back(&self.text[..start], |byte| byte == b'\\').is_multiple_of(2);
        let length = if self.text.get(start + 1) == Some(&b'u') { 6 } else { 2 };
        (is_escape && at < start + length).then_some(start..start + length)
    }

    /// Removes a bare value. If it reaches a cut, it goes on in the next part.
    pub fn remove_word(&mut self, range: Range<usize>) {
        // The part may end in an escape or in punctuation, which cannot be told from the value yet.
        let is_near_cut = self.is_cut && self.rest(range.end).len() < NEAR_CUT;
        if is_near_cut && !range.is_empty() && End::Word.find(self.text, range.end).is_none() {
            return self.remove_until(range.start, End::Word);
        }
        self.remove(range);
    }

    pub fn remove_until(&mut self, start: usize, end: End) {
        let stop = self.find_end(start, end);
        self.remove(start..stop);
    }

    /// Replaces the list or the object that opens at `opening`. `kept` is a first item that stays.
    pub fn remove_bracketed(&mut self, opening: usize, quote: Option<Quote>, kept: Option<&[u8]>) {
        let bracket = self.text[opening];
        let brackets = Brackets::new(bracket, quote);
        let stop = self.find_end(opening + 1, End::Bracket(brackets));
        if self.text[opening + 1..stop].trim_ascii_start() == [brackets.closing()] {
            return;
        }
        let spell = |item: &[u8]| quote.map_or_else(|| item.to_vec(), |quote| quote.around(item));
        let mut with = vec![bracket];
        if let Some(kept) = kept {
            with.extend(spell(kept));
            with.push(if quote.is_some() { b',' } else { b' ' });
        }
        with.extend(spell(MARK));
        if bracket == b'{' && quote.is_some() && kept.is_none() {
            with.extend(b":true");
        }
        with.push(brackets.closing());
        self.replace(opening..stop, &with);
    }

    /// Where a value ends. If it does not in this line, it is left open for the next.
    fn find_end(&mut self, start: usize, mut end: End) -> usize {
        let start = start.min(self.text.len());
        // Among bare strings, what follows a bracket tells whether it is the last.
        let is_in_doubt = self.is_cut && matches!(end, End::Bracket(brackets) if !brackets.has_quotes());
        end.find(self.text, start).filter(|stop| !is_in_doubt || *stop < self.text.len()).unwrap_or_else(|| {
            let may_go_on = self.text.len() == self.line.end && !self.line.is_json;
            if may_go_on && (self.is_cut || !matches!(end, End::Word)) {
                self.findings.open = Some(Open { end, start });
            }
            self.text.len()
        })
    }
}
