//! Reads JSON from left to right without building a tree. `None` always means malformed, or not what was asked for.
//!
//! A log line has a few members that matter and many that do not. serde_json takes several times as long to pass
//! over those, and is the reference in the tests.

use super::quote;
use crate::scan::{self, Block};
use bumpalo::Bump;

/// A position in JSON text.
#[derive(Clone)]
pub struct Cursor<'a> {
    /// What has not been read yet.
    rest: &'a str,
    /// The length of the whole text.
    length: usize,
    arena: &'a Bump,
}

/// Calls `member` with each key of the object that is all of `text`. It has to read the key's value.
#[inline]
pub fn object<'a>(
    text: &'a str,
    arena: &'a Bump,
    member: impl FnMut(&'a str, &mut Cursor<'a>) -> Option<()>,
) -> Option<()> {
    let mut cursor = Cursor::new(text, arena);
    cursor.object(member)?;
    cursor.peek().is_none().then_some(())
}

/// Whether a line starts as a JSON object does.
pub fn starts_object(line: &[u8]) -> bool {
    matches!(line, [b'{', rest @ ..] if rest.trim_ascii_start().starts_with(b"\"") || rest.starts_with(b"}"))
}

/// `{"name":"web","namespace":"shop"}` as `shop/web`.
#[inline]
pub fn reference<'a>(value: &'a str, arena: &'a Bump) -> Option<&'a str> {
    if !value.starts_with(r#"{"name"#) {
        return None;
    }
    let mut name = None;
    let mut namespace = "";
    object(value, arena, |key, value| match key {
        "name" => value.string().map(|text| name = Some(text)),
        "namespace" => value.string().map(|text| namespace = text),
        _ => None,
    })?;
    if namespace.is_empty() { name } else { Some(crate::text::concat(&[namespace, "/", name?], arena)) }
}

impl<'a> Cursor<'a> {
    /// Strings with escapes are decoded into `arena`.
    pub fn new(text: &'a str, arena: &'a Bump) -> Self {
        Self { rest: text, length: text.len(), arena }
    }

    /// The offset of what comes next.
    pub fn position(&mut self) -> usize {
        self.peek();
        self.length - self.rest.len()
    }

    /// The first byte of what comes next.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        self.rest.as_bytes().first().copied().filter(|byte| *byte > b' ').or_else(|| self.peek_past_space())
    }

    /// Logs have no white space between their tokens.
    #[cold]
    fn peek_past_space(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
        self.rest.bytes().next()
    }

    /// Reads `mark`, if that is what comes next.
    #[inline(always)]
    fn take(&mut self, mark: char) -> bool {
        if let Some(rest) = self.rest.strip_prefix(mark) {
            self.rest = rest;
            return true;
        }
        self.rest.bytes().next().is_some_and(|byte| byte <= b' ') && self.take_past_space(mark)
    }

    #[cold]
    fn take_past_space(&mut self, mark: char) -> bool {
        self.peek_past_space();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    /// Calls `member` with each key of an object. It has to read the key's value.
    #[inline]
    pub fn object(&mut self, mut member: impl FnMut(&'a str, &mut Self) -> Option<()>) -> Option<()> {
        self.items::<'{', '}'>(|cursor| {
            let key = cursor.string()?;
            cursor.take(':').then(|| member(key, cursor))?
        })
    }

    /// Calls `item` at each value of an array. It has to read the value.
    #[inline]
    pub fn array(&mut self, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.items::<'[', ']'>(item)
    }

    #[inline]
    fn items<const OPEN: char, const CLOSE: char>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.take(OPEN).then_some(())?;
        if self.take(CLOSE) {
            return Some(());
        }
        loop {
            item(self)?;
            if !self.take(',') {
                return self.take(CLOSE).then_some(());
            }
        }
    }

    /// A string, decoded.
    #[inline(always)]
    pub fn string(&mut self) -> Option<&'a str> {
        let (content, has_escapes) = self.encoded_string()?;
        Some(if has_escapes { quote::unescape(content, self.arena) } else { content })
    }

    /// A string's content, or any other value as JSON text.
    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        if self.peek()? == b'"' { self.string() } else { self.raw() }
    }

    /// Reads `null`, if that is what comes next.
    pub fn null(&mut self) -> bool {
        self.peek() == Some(b'n') && self.scalar().is_some()
    }

    /// A value as JSON text.
    pub fn raw(&mut self) -> Option<&'a str> {
        self.peek();
        let start = self.rest;
        self.skip()?;
        start.get(..start.len() - self.rest.len())
    }

    /// Passes over a value that is at most 128 levels deep. It does not recurse.
    pub fn skip(&mut self) -> Option<()> {
        // One bit for each open container, set for an object.
        let mut kinds = 0u128;
        let mut depth = 0;
        loop {
            match self.peek()? {
                b'"' => drop(self.encoded_string()?),
                open @ (b'{' | b'[') => {
                    self.rest = &self.rest[1..];
                    if !(if open == b'{' { self.take('}') } else { self.take(']') }) {
                        kinds = kinds << 1 | u128::from(open == b'{');
                        depth += 1;
                        (depth <= u128::BITS).then(|| self.before_value(open == b'{'))??;
                        continue;
                    }
                }
                _ => self.scalar()?,
            }
            while depth > 0 && !self.take(',') {
                (if kinds & 1 == 1 { self.take('}') } else { self.take(']') }).then_some(())?;
                kinds >>= 1;
                depth -= 1;
            }
            if depth == 0 {
                return Some(());
            }
            self.before_value(kinds & 1 == 1)?;
        }
    }

    #[inline]
    fn before_value(&mut self, is_in_object: bool) -> Option<()> {
        (!is_in_object || self.encoded_string().is_some() && self.take(':')).then_some(())
    }

    /// A string's content as it is written, and whether it has escapes.
    #[inline(always)]
    fn encoded_string(&mut self) -> Option<(&'a str, bool)> {
        self.take('"').then_some(())?;
        let bytes = self.rest.as_bytes();
        let stops = bytes.first_chunk().map_or(0, |block| string_stops(Block::new(block)));
        let first_stop = stops.trailing_zeros() as usize;
        let is_short = stops != 0 && bytes.get(first_stop) == Some(&b'"');
        let (end, has_escapes) = if is_short { (first_stop, false) } else { string_end(bytes)? };
        let (content, rest) = self.rest.split_at_checked(end)?;
        self.rest = rest.strip_prefix('"')?;
        Some((content, has_escapes))
    }

    /// Passes over a number, `true`, `false` or `null`.
    fn scalar(&mut self) -> Option<()> {
        let digits = |text: &'a [u8]| text.get(Some(digit_count(text)).filter(|n| *n > 0)?..);
        let rest = match self.rest.as_bytes() {
            [b't', b'r', b'u', b'e', rest @ ..]
            | [b'n', b'u', b'l', b'l', rest @ ..]
            | [b'f', b'a', b'l', b's', b'e', rest @ ..] => rest,
            number => {
                let whole = number.strip_prefix(b"-").unwrap_or(number);
                let rest = whole.strip_prefix(b"0").or_else(|| digits(whole))?;
                match rest.strip_prefix(b".").map_or(Some(rest), digits)? {
                    [b'e' | b'E', b'+' | b'-', rest @ ..] | [b'e' | b'E', rest @ ..] => digits(rest)?,
                    rest => rest,
                }
            }
        };
        self.rest = &self.rest[self.rest.len() - rest.len()..];
        Some(())
    }
}

fn digit_count(text: &[u8]) -> usize {
    scan::first(text, 0, |block| !block.within(b'0', b'9')).unwrap_or(text.len())
}

/// Quotes, backslashes, and the control characters that a string may not have.
#[inline(always)]
fn string_stops(block: Block) -> u32 {
    block.either([b'"', b'\\'], 0x1f)
}

/// Where the string whose content starts `bytes` has its closing quote, and whether it has escapes.
#[inline(never)]
fn string_end(bytes: &[u8]) -> Option<(usize, bool)> {
    let mut has_escapes = false;
    let mut rest = bytes;
    loop {
        let stops = match rest.split_first_chunk() {
            Some((block, after)) => match string_stops(Block::new(block)) {
                0 => {
                    rest = after;
                    continue;
                }
                stops => stops,
            },
            None if rest.is_empty() => return None,
            None => scan::bits(bytes, bytes.len() - rest.len(), string_stops),
        };
        rest = match rest.get(stops.trailing_zeros() as usize..)? {
            end @ [b'"', ..] => return Some((bytes.len() - end.len(), has_escapes)),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', after @ ..] => after,
            [b'\\', b'u', a, b, c, d, after @ ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => {
                after
            }
            _ => return None,
        };
        has_escapes = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const PIECES: &[&str] = &[
        "{",
        "}",
        "[",
        "]",
        ",",
        ":",
        " ",
        r#""k":"#,
        r#""µ""#,
        r#""\"\u00e9""#,
        r#""\q""#,
        "\"\t\"",
        "\"",
        "0",
        "12",
        "-",
        ".5",
        "e+3",
        "true",
        "null",
        "nul",
        r#"{"a":[1,{}]}"#,
    ];

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(50_000))]
        #[test]
        fn accepts_what_serde_json_accepts(pieces in prop::collection::vec(prop::sample::select(PIECES), 1..7)) {
            let text = format!(r#"{{"k":{}}}"#, pieces.concat());
            let want = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            prop_assert_eq!(object(&text, &Bump::new(), |_, value| value.skip()).is_some(), want, "{}", text);
        }
    }

    #[test]
    fn depth_is_bounded() {
        let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
        assert_eq!([128, 129].map(|depth| Cursor::new(&nested(depth), &Bump::new()).skip()), [Some(()), None]);
    }
}
