//! Quoted strings. One decoder serves Go and JSON, because no escape means different things in the two.

use crate::scan;
use crate::text::lossy;
use bumpalo::Bump;
use bumpalo::collections::Vec;

/// The offset of the quote that closes a string whose content starts `content`.
#[inline]
pub fn closing(content: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at = quote_or_escape(content, at)?;
        if content[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

#[inline]
fn quote_or_escape(content: &[u8], from: usize) -> Option<usize> {
    scan::first(content, from, |block| block.equals(b'"') | block.equals(b'\\'))
}

/// The decoded string that starts `text`, and what follows its closing quote.
#[inline]
pub fn quoted<'a>(text: &'a str, arena: &'a Bump) -> Option<(&'a str, &'a str)> {
    let content = text.strip_prefix('"')?;
    let first = quote_or_escape(content.as_bytes(), 0)?;
    if content.as_bytes()[first] == b'"' {
        return Some((&content[..first], &content[first + 1..]));
    }
    let end = first + closing(&content.as_bytes()[first..])?;
    Some((unescape(&content[..end], arena), &content[end + 1..]))
}

/// Decodes a string's content. An escape that means nothing is kept as it was written.
pub fn unescape<'a>(content: &'a str, arena: &'a Bump) -> &'a str {
    let bytes = content.as_bytes();
    let mut start = 0;
    let mut backslashes = scan::all(bytes, |block| block.equals(b'\\')).peekable();
    if backslashes.peek().is_none() {
        return content;
    }
    let mut out = Vec::with_capacity_in(bytes.len(), arena);
    for at in backslashes {
        if at >= start {
            out.extend_from_slice_copy(&bytes[start..at]);
            start = at + 1 + escape(&bytes[at + 1..], &mut out).unwrap_or(0);
            if start == at + 1 {
                out.push(b'\\');
            }
        }
    }
    out.extend_from_slice_copy(&bytes[start..]);
    lossy(out.into_bump_slice(), arena)
}

/// Decodes the escape after a backslash and returns its length.
fn escape(text: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let (byte, length) = match *text.first()? {
        byte @ (b'"' | b'\\' | b'/' | b'\'') => (byte, 1),
        b'n' => (b'\n', 1),
        b't' => (b'\t', 1),
        b'r' => (b'\r', 1),
        b'a' => (0x07, 1),
        b'b' => (0x08, 1),
        b'v' => (0x0b, 1),
        b'f' => (0x0c, 1),
        b'x' => (hex(text.get(1..3)?)? as u8, 3),
        b'u' | b'U' => {
            let (code, length) = code_point(text)?;
            let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            out.extend_from_slice_copy(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(length);
        }
        _ => return None,
    };
    out.push(byte);
    Some(length)
}

fn code_point(text: &[u8]) -> Option<(u32, usize)> {
    if text[0] == b'U' {
        return Some((hex(text.get(1..9)?)?, 9));
    }
    let code = hex(text.get(1..5)?)?;
    let low = text[5..].strip_prefix(b"\\u").and_then(|rest| hex(rest.get(..4)?));
    Some(match (code, low) {
        (0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => (0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00), 11),
        _ => (code, 5),
    })
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_and_json_escapes_are_decoded() {
        let arena = Bump::new();
        for (text, want) in [
            (r#""a\"b\\" x"#, "a\"b\\"),
            (r#""\a\v\x41\u00b5\U0001f642" x"#, "\x07\x0bAµ🙂"),
            (r#""\ud83d\ude42\/" x"#, "🙂/"),
            (r#""\xc2\xb5 \xff \ud83d" x"#, "µ \u{fffd} \u{fffd}"),
            (r#""\q\µ\u12" x"#, r"\q\µ\u12"),
        ] {
            assert_eq!(quoted(text, &arena), Some((want, " x")), "{text}");
        }
        assert_eq!(quoted(r#""open\""#, &arena), None);
    }
}
