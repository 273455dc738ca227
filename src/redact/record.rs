//! Redacts the keys of a record that the host has parsed.
//!
//! A record that may have a secret is spelled as JSON, redacted as text and encoded again, so that a parsed line and
//! its text lose the same values. Whatever JSON cannot spell is numbered and put back as it was.

use super::entry::{self, WITHHELD};
use super::names::{self, Role};
use super::search::Search;
use crate::msgpack::{Append, Reader, Token};
use crate::text::{leading_number, run, starts_like};
use std::ops::Range;

/// No secret is known by a shorter string alone.
const MIN_SECRET_TEXT: usize = 8;

/// One whole MessagePack value without its secrets, or `None` if it has none.
///
/// `line` is where the bytes of a string are that the caller redacts itself. They are neither read nor changed.
#[inline]
pub fn keys(value: &[u8], line: Range<usize>, search: &mut Search) -> Option<Vec<u8>> {
    let line = if line.is_empty() { 0..0 } else { line };
    let parts = [&value[..line.start], &value[line.end..]];
    parts.iter().any(|part| may_have_secret(part, search)).then(|| redact(value, line.end, search))?
}

/// Most records have only short words and a time beside their line, which need no search.
fn may_have_secret(tokens: &[u8], search: &mut Search) -> bool {
    let mut reader = Reader::new(tokens);
    let mut needs_search = false;
    while let Some(token) = reader.token() {
        let (Token::Str(text) | Token::Bin(text)) = token else { continue };
        if names::role(text).is_some_and(|role| role != Role::AuditTime) {
            return true;
        }
        let is_time =
            text.len() <= "2026-05-11T05:40:11.123456789+00:00".len() && starts_like(text, b"0000-00-00T00:00:00");
        needs_search |= text.len() >= MIN_SECRET_TEXT && !is_time;
    }
    (needs_search || reader.rest().len() >= MIN_SECRET_TEXT) && !search.hits(tokens, 0).is_empty()
}

/// `line_end` is 0 if there is no line.
#[inline(never)]
fn redact(value: &[u8], line_end: usize, search: &mut Search) -> Option<Vec<u8>> {
    // What is cut short has no structure to keep.
    let Some(spelled) = Spelled::new(value, line_end) else { return entry::alone(value, search) };
    let redacted = entry::alone(&spelled.json, search)?;
    Some(spelled.encode(&redacted).unwrap_or_else(|| without_strings(value, line_end)))
}

/// A container that is being read.
struct Container {
    is_map: bool,
    /// Keys and values count alike.
    length: u64,
    done: u64,
}

/// Calls `visit` with each token, its bytes, its place and the container that it is in. `None` is a container's end.
fn walk<'a>(value: &'a [u8], mut visit: impl FnMut(Option<(Token<'a>, Range<usize>)>, &Container)) -> Option<()> {
    let mut reader = Reader::new(value);
    let mut open = vec![Container { is_map: false, length: 1, done: 0 }];
    while let Some(container) = open.last_mut() {
        if container.done == container.length {
            visit(None, container);
            open.pop();
            continue;
        }
        let start = value.len() - reader.rest().len();
        let is_key = container.is_map && container.done.is_multiple_of(2);
        let token = if is_key { reader.value().map(only_string)? } else { reader.token()? };
        visit(Some((token, start..value.len() - reader.rest().len())), container);
        container.done += 1;
        match token {
            Token::Array(count) => open.push(Container { is_map: false, length: count.into(), done: 0 }),
            Token::Map(count) => open.push(Container { is_map: true, length: 2 * u64::from(count), done: 0 }),
            _ => {}
        }
    }
    Some(())
}

/// A key that is no string is passed over whole, as an extension is.
fn only_string(key: Token) -> Token {
    if matches!(key, Token::Str(_)) { key } else { Token::Ext(0, &[]) }
}

/// The last resort: the record with its structure and its keys, and no other string.
fn without_strings(value: &[u8], line_end: usize) -> Vec<u8> {
    let mut out = Vec::new();
    walk(value, |token, container| {
        let is_key = container.is_map && container.done.is_multiple_of(2);
        match token {
            Some((Token::Str(_) | Token::Bin(_), place)) if !is_key && place.end != line_end => out.put_str(WITHHELD),
            Some((_, place)) => out.extend_from_slice(&value[place]),
            None => {}
        }
    });
    out
}

/// A value as JSON, inside an array.
struct Spelled<'a> {
    json: Vec<u8>,
    /// The encodings that the JSON has numbers for. As a key, such a number is a string that starts with `\/`.
    numbered: Vec<&'a [u8]>,
}

impl<'a> Spelled<'a> {
    fn new(value: &'a [u8], line_end: usize) -> Option<Self> {
        let mut spelled = Self { json: vec![b'['], numbered: Vec::new() };
        walk(value, |token, container| {
            let Some((token, place)) = token else {
                return spelled.json.push(if container.is_map { b'}' } else { b']' });
            };
            let is_key = container.is_map && container.done.is_multiple_of(2);
            if container.done > 0 {
                spelled.json.push(if container.is_map && !is_key { b':' } else { b',' });
            }
            match token {
                Token::Str(text) | Token::Bin(text) if place.end != line_end => spelled.add_string(text),
                Token::Array(_) => spelled.json.push(b'['),
                Token::Map(_) => spelled.json.push(b'{'),
                Token::Nil => spelled.json.extend(b"null"),
                Token::Bool(is_true) => spelled.json.extend(if is_true { &b"true"[..] } else { b"false" }),
                _ => spelled.add_number(&value[place], is_key),
            }
        })?;
        Some(spelled)
    }

    /// Bytes that are not UTF-8 are kept, which serde_json would not do.
    fn add_string(&mut self, text: &[u8]) {
        self.json.push(b'"');
        for &byte in text {
            match byte {
                b'"' | b'\\' => self.json.extend([b'\\', byte]),
                b'\n' => self.json.extend(b"\\n"),
                b'\r' => self.json.extend(b"\\r"),
                b'\t' => self.json.extend(b"\\t"),
                ..b' ' => self.json.extend(format!("\\u{byte:04x}").bytes()),
                _ => self.json.push(byte),
            }
        }
        self.json.push(b'"');
    }

    fn add_number(&mut self, encoding: &'a [u8], is_key: bool) {
        let number = self.numbered.len();
        self.json.extend(if is_key { format!("\"\\/{number}\"") } else { number.to_string() }.bytes());
        self.numbered.push(encoding);
    }

    /// The redacted JSON as MessagePack.
    fn encode(&self, json: &[u8]) -> Option<Vec<u8>> {
        let mut out = Vec::with_capacity(json.len());
        // For each open container, where its header is and how many keys and values it has so far.
        let mut open: Vec<(usize, u32)> = Vec::new();
        let mut rest = json.strip_prefix(b"[")?.strip_suffix(b"]")?;
        while let [first, after @ ..] = rest {
            if let (Some((_, count)), false) = (open.last_mut(), b",:]}".contains(first)) {
                *count += 1;
            }
            rest = match first {
                b',' | b':' => after,
                b'[' | b'{' => {
                    open.push((out.len(), 0));
                    out.extend([if *first == b'[' { 0xdd } else { 0xdf }, 0, 0, 0, 0]);
                    after
                }
                b']' | b'}' => {
                    let (header, count) = open.pop()?;
                    let count = if *first == b'}' { count / 2 } else { count };
                    out[header + 1..header + 5].copy_from_slice(&count.to_be_bytes());
                    after
                }
                _ => self.encode_scalar(rest, &mut out)?,
            };
        }
        open.is_empty().then_some(out)
    }

    /// Returns what follows the scalar that starts `json`.
    fn encode_scalar<'j>(&self, json: &'j [u8], out: &mut Vec<u8>) -> Option<&'j [u8]> {
        let (encoding, rest): (&[u8], _) = match json {
            [b'n', b'u', b'l', b'l', rest @ ..] => (&[0xc0], rest),
            [b'f', b'a', b'l', b's', b'e', rest @ ..] => (&[0xc2], rest),
            [b't', b'r', b'u', b'e', rest @ ..] => (&[0xc3], rest),
            [b'"', b'\\', b'/', key @ ..] => {
                let (number, rest) = leading_number(key)?;
                (self.numbered.get(number as usize)?, rest.strip_prefix(b"\"")?)
            }
            [b'"', content @ ..] => return encode_string(content, out),
            _ => {
                let (number, rest) = leading_number(json)?;
                (self.numbered.get(number as usize)?, rest)
            }
        };
        out.extend_from_slice(encoding);
        Some(rest)
    }
}

/// Undoes [`Spelled::add_string`], and returns what follows the closing quote.
fn encode_string<'j>(mut rest: &'j [u8], out: &mut Vec<u8>) -> Option<&'j [u8]> {
    let mut text = Vec::new();
    loop {
        let (plain, special) = rest.split_at(run(rest, |byte| byte != b'"' && byte != b'\\'));
        text.extend_from_slice(plain);
        let (byte, length) = match special {
            [b'"', after @ ..] => {
                out.put_str(&text);
                return Some(after);
            }
            [_, b'u', digits @ ..] => (u8::from_str_radix(str::from_utf8(digits.get(..4)?).ok()?, 16).ok()?, 6),
            [_, b'n', ..] => (b'\n', 2),
            [_, b'r', ..] => (b'\r', 2),
            [_, b't', ..] => (b'\t', 2),
            [_, byte, ..] => (*byte, 2),
            _ => return None,
        };
        text.push(byte);
        rest = &special[length..];
    }
}
