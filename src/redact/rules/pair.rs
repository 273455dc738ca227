//! A name and its value, in any of the notations that logs have: JSON, YAML, Go, protobuf, flags and queries.

use crate::redact::bytes::{
    Quote, ampersand, ends_with_any, escape, head, is_name_byte, run_back, starts_pair, starts_with_any,
    starts_with_word_end,
};
use crate::redact::edits::MARK;
use crate::redact::end::End;
use crate::redact::names::last_name;
use crate::redact::scope::Scope;
use crate::text::run;

/// How much of a value is read to decide about it.
pub const PREVIEW: usize = 256;

/// How a value is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Quoted(Quote),
    SingleQuoted,
    /// A list or an object, whose opening bracket is here. A Go type may come before it.
    Bracketed(usize),
    Bare,
    /// The lines after a YAML key.
    Block,
    Missing,
}

pub struct Pair<'a> {
    pub name: &'a [u8],
    pub name_start: usize,
    /// The quote after the name, as JSON has.
    pub quote: Option<Quote>,
    pub separator: u8,
    /// White space follows the separator.
    pub is_spaced: bool,
    pub value: usize,
    pub shape: Shape,
}

impl<'a> Pair<'a> {
    pub fn new(scope: &Scope<'a>, name_end: usize, separator: usize) -> Self {
        let name = last_name(scope.before(name_end, PREVIEW));
        let spaces = run(scope.after(separator + 1, PREVIEW), |byte| byte.is_ascii_whitespace());
        let mut pair = Self {
            name,
            name_start: name_end - name.len(),
            quote: Quote::starting(&scope.text[name_end..separator.max(name_end)]),
            separator: scope.text[separator],
            is_spaced: spaces > 0,
            value: separator + 1 + spaces,
            shape: Shape::Missing,
        };
        let is_empty = pair.separator == b'=' && pair.is_spaced && name_end == separator;
        if !is_empty {
            pair.shape = pair.find_shape(scope);
        }
        pair
    }

    fn find_shape(&self, scope: &Scope) -> Shape {
        let value = scope.after(self.value, PREVIEW);
        if self.quote.is_none() && self.separator == b':' && self.indent(scope).is_some() {
            let rest = &value[run(value, |byte| b"|>-".contains(&byte))..];
            if rest.is_empty() && !scope.is_cut || escape(rest, "n").is_some() {
                return Shape::Block;
            }
        }
        match (Quote::starting(value), value) {
            (Some(quote), _) if self.quote.is_none() && closes_string(&value[quote.width()..]) => Shape::Missing,
            (Some(quote), _) if self.quote.is_some_and(|outer| quote.depth < outer.depth) => Shape::Missing,
            (Some(quote), _) => Shape::Quoted(quote),
            (_, [b'\'', rest @ ..]) if !closes_string(rest) => Shape::SingleQuoted,
            _ if starts_with_word_end(value) => Shape::Missing,
            _ => opening(value).map_or(Shape::Bare, |length| Shape::Bracketed(self.value + length)),
        }
    }

    /// The indentation of the name, if it is the first thing on its line. That line may be inside a string.
    pub fn indent(&self, scope: &Scope) -> Option<usize> {
        let before = scope.before(self.name_start, PREVIEW);
        let indent = run_back(before, |byte| b" \t-+".contains(&byte));
        let starts_line = self.name_start - indent == scope.line.content;
        (starts_line || ends_with_any(&before[..before.len() - indent], &["\\n", "\\n\\t"])).then_some(indent)
    }

    /// Whether a part of a line ends before it shows how the value is written. The next part then decides.
    pub fn is_cut_before_content(&self, scope: &Scope) -> bool {
        let rest = scope.after(self.value, 64);
        let is_type = starts_with_any(rest, &["[]", "map[string"]) || b"map[string".starts_with(rest);
        let type_length = if is_type { run(rest, |byte| is_name_byte(byte) || b"[]*".contains(&byte)) } else { 0 };
        scope.is_cut && rest.len() < 64 && rest[type_length..].iter().all(|byte| b" \\\"'[{".contains(byte))
    }

    /// Where the value's content starts, after its quote or bracket.
    pub fn content(&self) -> usize {
        match self.shape {
            Shape::Quoted(quote) => self.value + quote.width(),
            Shape::SingleQuoted => self.value + 1,
            Shape::Bracketed(opening) => opening + 1,
            Shape::Bare | Shape::Block | Shape::Missing => self.value,
        }
    }

    /// The start of a quoted or a bare value.
    pub fn preview(&self, scope: &Scope<'a>) -> &'a [u8] {
        let content = scope.after(self.content(), PREVIEW);
        let length = match self.shape {
            Shape::Quoted(quote) => End::Quote(quote).find(content, 0),
            Shape::SingleQuoted => End::Phrase(&["'"]).find(content, 0),
            Shape::Bare => Some(bare_length(content, false)),
            _ => Some(0),
        };
        &content[..length.unwrap_or(content.len())]
    }

    /// The quote of the strings in a bracketed value.
    pub fn inner_quote(&self, scope: &Scope) -> Option<Quote> {
        let content = scope.after(self.content(), PREVIEW);
        let first = Quote::starting(&content[run(content, |byte| b" [{".contains(&byte))..]);
        let is_json = self.shape == Shape::Bracketed(self.value);
        self.quote.filter(|_| is_json).or(first)
    }

    /// Removes the whole value, whatever its shape.
    pub fn remove(&self, scope: &mut Scope) {
        match self.shape {
            Shape::Quoted(quote) => scope.remove_until(self.content(), End::Quote(quote)),
            Shape::SingleQuoted => scope.remove_until(self.content(), End::Phrase(&["'"])),
            Shape::Bracketed(opening) => scope.remove_bracketed(opening, self.inner_quote(scope), None),
            Shape::Bare => match self.quote {
                Some(quote) if self.separator == b':' => {
                    let length = run(scope.rest(self.value), |byte| is_name_byte(byte) || byte == b'+');
                    scope.replace(self.value..self.value + length, &quote.around(MARK));
                }
                _ if self.is_spaced && self.indent(scope).is_some() => self.remove_lines(usize::MAX, scope),
                _ => scope.remove_word(self.value..self.value + bare_length(scope.rest(self.value), false)),
            },
            Shape::Block => self.remove_block(End::Indent, scope),
            Shape::Missing => {}
        }
    }

    /// Removes the lines after a YAML key. `end` is given the key's indentation.
    pub fn remove_block(&self, end: fn(usize) -> End, scope: &mut Scope) {
        let indent = self.indent(scope).unwrap_or(0);
        if scope.rest(self.value).len() <= "|-".len() {
            scope.remove_until(scope.text.len(), end(indent));
        } else {
            self.remove_lines(indent, scope);
        }
    }

    /// Removes the rest of the line. Inside a string, the next lines go too if they are indented beyond `outer`.
    fn remove_lines(&self, outer: usize, scope: &mut Scope) {
        let rest = scope.rest(self.value);
        let is_in_string = self.name_start - self.indent(scope).unwrap_or(0) != scope.line.content;
        let ends = |rest: &[u8]| match escape(rest, "n") {
            Some(length) => run(&rest[length..], |byte| byte == b' ' || byte == b'-') <= outer,
            None => rest.starts_with(b"\"") && starts_with_word_end(rest),
        };
        let is_end = |at: &usize| is_in_string && !rest[..*at].ends_with(b"\\") && ends(&rest[*at..]);
        match (0..rest.len()).find(is_end) {
            Some(length) => scope.remove(self.value..self.value + length),
            None if scope.is_cut && is_in_string => scope.remove_until(self.value, End::Entry),
            None if scope.is_cut => scope.remove_until(self.value, End::Indent(outer)),
            None => scope.remove(self.value..scope.text.len()),
        }
    }
}

/// Whether what follows a quote shows that it closes a string, as in `err="no password=" pod="web"`.
fn closes_string(after: &[u8]) -> bool {
    matches!(after, [] | [b'}' | b']' | b')'])
        || after.starts_with(b" ") && starts_pair(&after[1..], b"=")
        || starts_with_any(after, &[",\"", ",\\", "},", "}}", "],", "]}", ": "])
}

/// Where the bracket is that opens a list or an object, after a Go type such as `[]string` or `map[string][]uint8`.
fn opening(value: &[u8]) -> Option<usize> {
    let start = run(value, |byte| byte == b'*' || byte == b'&');
    match &value[start..] {
        [b'[', b']', b'*' | b'A'..=b'Z' | b'a'..=b'z', ..] => {}
        rest if rest.starts_with(b"map[string]") => {}
        [b'[' | b'{', ..] => return Some(start),
        [b'm', b'a', b'p', b'[', ..] => return Some(start + 3),
        _ => return None,
    }
    let end = start + run(&value[start..], |byte| is_name_byte(byte) || b"[]*".contains(&byte));
    let end = end + if value[end..].starts_with(b" {}{") { 3 } else { 0 };
    (value.get(end) == Some(&b'{')).then_some(end)
}

/// The length of the bare value that starts `text`. Punctuation ends it only where another name or item follows.
pub fn bare_length(text: &[u8], may_have_spaces: bool) -> usize {
    let ends = |rest: &[u8]| match rest {
        [b',' | b';', after @ ..] => starts_pair(after, b":=") || matches!(after, [] | [b' ' | b'}' | b'{' | b'"', ..]),
        [b' ', after @ ..] if may_have_spaces => starts_pair(after, b":="),
        [b'}' | b':', b' ', ..] => true,
        _ => starts_with_word_end(rest) || ampersand(rest).is_some_and(|length| starts_pair(&rest[length..], b"=")),
    };
    let length = (0..text.len()).find(|at| ends(&text[*at..])).unwrap_or(text.len());
    length - run_back(head(text, length), |byte| b")]}".contains(&byte))
}
