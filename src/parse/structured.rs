//! Structured messages: `"message" key="quoted" key=bare key=<` and a block of lines up to ` >`.

use super::quote;
use crate::scan::{self, Block};
use crate::text::{cut, run, split, until};
use bumpalo::Bump;
use bumpalo::collections::String;

const MAX_KEY: usize = 256;

/// Whether a message is structured. A leading quote is not enough: `"tokencleaner" is disabled` is printf text.
#[inline]
pub fn is_structured(message: &[u8]) -> bool {
    let [b'"', content @ ..] = message else { return false };
    quote::closing(content).is_some_and(|end| starts_pairs(&content[end + 1..]))
}

/// The message of a structured entry, and its pairs.
#[inline]
pub fn parse<'a>(text: &'a str, arena: &'a Bump) -> Option<(&'a str, Pairs<'a>)> {
    let (message, rest) = quote::quoted(text, arena)?;
    starts_pairs(rest.as_bytes()).then_some((message, Pairs { rest, arena }))
}

/// Pairs with no message before them.
pub fn bare_pairs<'a>(text: &'a str, arena: &'a Bump) -> Pairs<'a> {
    Pairs { rest: bumpalo::format!(in arena, " {}", text).into_bump_str(), arena }
}

/// What follows is the end of the line, or a key of up to three words.
fn starts_pairs(text: &[u8]) -> bool {
    match text {
        _ if after_blank(text).is_some() => true,
        [b' ', rest @ ..] => {
            let length = scan::first(rest, 0, |block| !(key_bytes(block) | block.equals(b' '))).unwrap_or(rest.len());
            let spaces = || scan::all(&rest[..length], |block| block.equals(b' ')).count();
            length > 0 && rest.get(length) == Some(&b'=') && (length < 3 || spaces() < 3)
        }
        _ => false,
    }
}

/// If only spaces are left of the line, what follows it.
#[inline]
fn after_blank(text: &[u8]) -> Option<&[u8]> {
    match &text[run(text, |byte| byte == b' ')..] {
        [] => Some(&[]),
        [b'\n', rest @ ..] => Some(rest),
        _ => None,
    }
}

#[inline]
fn key_bytes(block: Block) -> u32 {
    block.word_bytes() | block.within(b'.', b'/') | block.beyond_ascii()
}

/// Whether a line of pairs ends by opening a block.
#[inline]
pub fn opens_block(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"=<")
}

/// What follows the `>`, if this line closes a block. The block's own lines start with a tab or several spaces.
pub fn closes_block(line: &[u8]) -> Option<&[u8]> {
    let rest = line.strip_prefix(b" >").or_else(|| line.strip_prefix(b">"))?;
    matches!(rest, [] | [b' ' | b'\n', ..]).then_some(rest)
}

/// The pairs of an entry, decoded.
pub struct Pairs<'a> {
    rest: &'a str,
    arena: &'a Bump,
}

impl<'a> Iterator for Pairs<'a> {
    type Item = (&'a str, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        let text = self.rest.strip_prefix(' ')?;
        let length = scan::first(text.as_bytes(), 0, |block| block.equals(b'=') | block.equals(b'\n'))?;
        let key = &text[..length];
        let text = text[length..].strip_prefix('=').filter(|_| length <= MAX_KEY)?;
        let (value, rest) = match text.as_bytes() {
            [b'"', ..] => {
                quote::quoted(text, self.arena).unwrap_or_else(|| (quote::unescape(&text[1..], self.arena), ""))
            }
            [b'<', rest @ ..] if matches!(rest, [] | [b' ' | b'\n', ..]) => match after_blank(rest) {
                Some(lines) => self.block(&text[text.len() - lines.len()..]),
                None => collapsed_block(&text[2..]),
            },
            _ => text.split_at(bare_length(text)),
        };
        self.rest = rest;
        Some((key, value))
    }
}

impl<'a> Pairs<'a> {
    /// The text that is no pair, once the pairs have been read.
    pub fn leftover(&self) -> &'a str {
        self.rest.trim_ascii()
    }

    fn block(&self, mut text: &'a str) -> (&'a str, &'a str) {
        let mut value = String::new_in(self.arena);
        let rest = loop {
            if let Some(rest) = closes_block(text.as_bytes()) {
                break &text[text.len() - rest.len()..];
            }
            let (line, next) = cut(text, b'\n').unwrap_or((text, ""));
            // klog indents even an empty line, so a line with nothing on it was added later.
            if !line.is_empty() {
                value.push_str(unindent(line));
                value.push('\n');
            }
            if next.is_empty() {
                break "";
            }
            text = next;
        };
        (value.into_bump_str().trim_matches('\n'), rest)
    }
}

/// Takes off klog's tab, or what a journal or syslog made of it.
fn unindent(line: &str) -> &str {
    line.strip_prefix('\t')
        .or_else(|| line.strip_prefix("#011"))
        .unwrap_or_else(|| &line[run(line.as_bytes(), |byte| byte == b' ').min(8)..])
}

/// A block whose newlines were collapsed ends at the first ` >` that a pair or nothing follows.
fn collapsed_block(text: &str) -> (&str, &str) {
    let mut rest = text;
    while let Some((_, after)) = split(rest, " >") {
        if starts_pairs(after.as_bytes()) {
            return (&text[..text.len() - after.len() - 2], after);
        }
        rest = after;
    }
    (text, "")
}

/// A number, `%+v` or JSON has no delimiter: it runs to the next ` key=` outside brackets.
fn bare_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut depth = 0usize;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\n' => break,
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            b'"' if depth > 0 => match quote::closing(&bytes[at + 1..]) {
                Some(end) => at += end + 1,
                None => return until(text, b'\n').len(),
            },
            b' ' if depth == 0 && ends_value(&bytes[..at], &bytes[at..]) => break,
            _ => {}
        }
        at += 1;
    }
    until(&text[..at], b'\n').trim_ascii_end().len()
}

fn ends_value(value: &[u8], rest: &[u8]) -> bool {
    // A Go time ends in its monotonic reading, which looks like a pair.
    if rest.starts_with(b" m=+") || rest.starts_with(b" m=-") {
        return false;
    }
    let word = scan::first(&rest[1..], 0, |block| !key_bytes(block)).unwrap_or(0);
    if word > 0 && rest.get(word + 1) == Some(&b'=') {
        return true;
    }
    // Only after a value that is plainly whole can several words be one key.
    let is_number = value.len() < 24 && value.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    let is_whole = is_number || matches!(value, b"true" | b"false" | b"null" | [.., b'}' | b']']);
    is_whole && starts_pairs(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pairs(text: &str) -> std::string::String {
        let arena = Bump::new();
        let (_, pairs) = parse(text, &arena).unwrap();
        pairs.map(|(key, value)| format!("{key}→{value}")).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn values_without_a_delimiter_end_at_the_next_key() {
        assert_eq!(pairs(r#""m" a=map[IPv4:10.96.0.1 b=c] d=1"#), "a→map[IPv4:10.96.0.1 b=c]|d→1");
        assert_eq!(pairs(r#""m" a={"k":"} x=1"} b=two words c=null"#), r#"a→{"k":"} x=1"}|b→two words|c→null"#);
        assert_eq!(pairs(r#""m" hint=0 unschedulable plugins={"A":{}}"#), r#"hint→0|unschedulable plugins→{"A":{}}"#);
        assert_eq!(
            pairs(r#""m" t=2026-12-25 09:06:38 +0000 UTC m=+7.9 n=1"#),
            "t→2026-12-25 09:06:38 +0000 UTC m=+7.9|n→1"
        );
        assert_eq!(pairs(r#""m" err=<nil> n=1"#), "err→<nil>|n→1");
    }

    #[test]
    fn pairs_and_blocks_can_follow_a_block() {
        assert_eq!(
            pairs("\"m\" a=<\n\tone\n\t\n\t > two\n > b=<\n        three\n > c=1"),
            "a→one\n\n > two|b→three|c→1"
        );
        assert_eq!(pairs(r#""m" a=< x > y, z > c=1"#), "a→x > y, z|c→1");
    }

    #[test]
    fn printf_text_may_start_with_a_quote() {
        for text in [r#""tokencleaner" is disabled"#, r#""a": x=1"#, r#""a" was set to the value x=1"#, r#""open"#] {
            assert!(!is_structured(text.as_bytes()), "{text}");
        }
    }
}
