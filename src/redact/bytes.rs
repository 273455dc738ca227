//! Small readers for text that may be quoted any number of times, and tests of what a word looks like.
//!
//! The depth of a quote is how many strings are around it: `"` is 0, `\"` is 1 and `\\\"` is 2.

use crate::text::run;
use memchr::memchr_iter;

/// How many bytes at the end of `bytes` pass `test`.
pub fn run_back(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().rev().take_while(|byte| test(**byte)).count()
}

/// The first `limit` bytes, or all.
pub fn head(bytes: &[u8], limit: usize) -> &[u8] {
    &bytes[..bytes.len().min(limit)]
}

/// The last `limit` bytes, or all.
pub fn tail(bytes: &[u8], limit: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(limit)..]
}

/// Each place where `phrase` is. Unlike `memmem`, it builds no searcher, which would cost more than most searches.
pub fn find_all(bytes: &[u8], phrase: &str) -> impl Iterator<Item = usize> {
    let phrase = phrase.as_bytes();
    memchr_iter(phrase[0], bytes).filter(move |at| bytes[*at..].starts_with(phrase))
}

pub fn find(bytes: &[u8], phrase: &str) -> Option<usize> {
    find_all(bytes, phrase).next()
}

pub fn contains(bytes: &[u8], phrase: &str) -> bool {
    find(bytes, phrase).is_some()
}

pub fn starts_with_any(bytes: &[u8], prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| bytes.starts_with(prefix.as_bytes()))
}

pub fn ends_with_any(bytes: &[u8], suffixes: &[&str]) -> bool {
    suffixes.iter().any(|suffix| bytes.ends_with(suffix.as_bytes()))
}

/// Whether `word` is one of `words`, in any case.
pub fn is_one_of(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// A byte of either alphabet of base64, without the padding.
pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
}

/// Whether `bytes` start with a name and then one of `separators`.
pub fn starts_pair(bytes: &[u8], separators: &[u8]) -> bool {
    let length = run(head(bytes, 64), is_name_byte);
    length > 0 && bytes.get(length).is_some_and(|byte| separators.contains(byte))
}

/// A double quote, with the backslashes that belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quote {
    pub depth: u32,
}

impl Quote {
    /// The quote at `text[at]`. Further backslashes before it are escaped ones, and part of the content.
    pub fn ending_at(text: &[u8], at: usize) -> Self {
        Self { depth: run_back(&text[..at], |byte| byte == b'\\').trailing_ones() }
    }

    /// The quote that starts `text`.
    pub fn starting(text: &[u8]) -> Option<Self> {
        let backslashes = run(head(text, 64), |byte| byte == b'\\');
        let is_quote = text.get(backslashes) == Some(&b'"') && (backslashes + 1).is_power_of_two();
        is_quote.then(|| Self { depth: backslashes.trailing_ones() })
    }

    /// Its length in bytes.
    pub fn width(self) -> usize {
        1 << self.depth
    }

    /// `content` between two such quotes.
    pub fn around(self, content: &[u8]) -> Vec<u8> {
        let quote = [&b"\\".repeat(self.width() - 1)[..], b"\""].concat();
        [&quote, content, &quote].concat()
    }
}

/// The length of the escape that starts `text`, at any depth, if it is spelled `code`.
pub fn escape(text: &[u8], code: &str) -> Option<usize> {
    let backslashes = run(head(text, 64), |byte| byte == b'\\');
    (backslashes > 0 && text[backslashes..].starts_with(code.as_bytes())).then_some(backslashes + code.len())
}

/// The length of the `&` that starts `text`, in any of its spellings.
pub fn ampersand(text: &[u8]) -> Option<usize> {
    match text {
        [b'&', b'a', b'm', b'p', b';', ..] => Some(5),
        [b'&', ..] => Some(1),
        _ => escape(text, "u0026"),
    }
}

/// Whether `text` starts with white space, which may be escaped, or with a quote that closes a string.
pub fn starts_with_word_end(text: &[u8]) -> bool {
    let closes = |rest: &[u8]| !rest.first().is_some_and(u8::is_ascii_alphanumeric);
    match text {
        [b'\'', rest @ ..] => rest.first().is_none_or(|byte| b" :)]}\"\\".contains(byte)),
        [b'"' | b'\\', ..] => match Quote::starting(text) {
            Some(quote) => closes(&text[quote.width()..]),
            None => ["n", "r", "t"].iter().any(|code| escape(text, code).is_some()),
        },
        [byte, ..] => byte.is_ascii_whitespace(),
        [] => true,
    }
}

/// The length of the word that starts `text`.
pub fn word_length(text: &[u8]) -> usize {
    (0..text.len()).find(|at| starts_with_word_end(&text[*at..])).unwrap_or(text.len())
}

/// The string of the first JSON member called `name`, up to its first escape.
pub fn member<'a>(text: &'a [u8], name: &str) -> Option<&'a [u8]> {
    find_all(text, name).filter(|at| text[..*at].ends_with(b"\"")).find_map(|at| {
        let rest = &text[at + name.len()..];
        let rest = rest[Quote::starting(rest)?.width()..].strip_prefix(b":")?.trim_ascii_start();
        let content = &rest[Quote::starting(rest)?.width()..];
        Some(&content[..run(content, |byte| byte != b'"' && byte != b'\\')])
    })
}

/// Whether a word is more likely a password or a token than a word of a sentence or a number.
pub fn looks_generated(word: &[u8]) -> bool {
    let count = |test: fn(&u8) -> bool| word.iter().filter(|byte| test(byte)).count();
    let has_digit_and_letter = count(u8::is_ascii_digit) > 0 && count(u8::is_ascii_alphabetic) > 0;
    let has_random_case = count(u8::is_ascii_lowercase) > 1 && 4 * count(u8::is_ascii_uppercase) > word.len();
    word.len() >= 6 && has_digit_and_letter || word.len() >= 12 && has_random_case
}

/// Whether a word may be the name of a Kubernetes object, with its namespace or without.
pub fn looks_like_object_name(word: &[u8]) -> bool {
    let is_hexadecimal = word.len() >= 32 && word.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-');
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-./".contains(byte);
    !is_hexadecimal && word.iter().all(is_plain) && word.split(|byte| b"-./".contains(byte)).all(|part| part.len() < 32)
}
