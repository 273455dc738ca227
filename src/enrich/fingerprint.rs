//! One number for all the entries that differ only in names, addresses, ids, numbers and times.
//!
//! Users store it, so the recipe is a format: `docs/fields.md` describes version 1, and a test pins its values.

use crate::event::Event;
use crate::parse::line::starts_stack;
use crate::parse::request::Method;
use crate::parse::resources::Resource;
use crate::scan;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Words count among this many tokens of the message, and as many of the error.
const MAX_TOKENS: usize = 128;
const MAX_WORDS: usize = 48;

/// How many fingerprints are remembered, and the most text that one may have been made from.
const REMEMBERED: usize = 256;
const MAX_REMEMBERED_TEXT: usize = 2048;

/// Makes fingerprints. Most failures repeat with only their digits changed, which cannot change a fingerprint, so
/// the last few are remembered by a hash of all else that they were made from.
#[derive(Debug)]
pub struct Fingerprints {
    known: [(u64, u64); REMEMBERED],
    text: Vec<u8>,
}

impl Default for Fingerprints {
    fn default() -> Self {
        Self { known: [(0, 0); REMEMBERED], text: Vec::new() }
    }
}

impl Fingerprints {
    pub fn of(&mut self, event: &Event) -> u64 {
        let labels = [event.file, event.error_class, event.dependency];
        let seed =
            labels.iter().fold(event.status.unwrap_or(0), |seed, label| xxh3_64_with_seed(label.as_bytes(), seed));
        let parts = [event.message, event.error, event.request.namespace, event.request.name, event.webhook];
        if parts.iter().map(|part| part.len()).sum::<usize>() > MAX_REMEMBERED_TEXT {
            return of_words(event, seed);
        }
        self.text.clear();
        for part in parts {
            self.text.extend_from_slice(part.as_bytes());
            // No text has this byte.
            self.text.push(0xff);
        }
        self.text.resize(self.text.len().next_multiple_of(32), 0xff);
        self.text.iter_mut().for_each(|byte| *byte = if byte.is_ascii_digit() { b'0' } else { *byte });
        let key = xxh3_64(&self.text) ^ seed;
        let known = &mut self.known[key as usize % REMEMBERED];
        if known.0 != key {
            *known = (key, of_words(event, seed));
        }
        known.1
    }
}

#[inline(never)]
fn of_words(event: &Event, seed: u64) -> u64 {
    let mut words = Words { hashes: [[0; 8]; MAX_WORDS], count: 0 };
    for text in [event.message, event.error] {
        words.read(text, event);
    }
    xxh3_64_with_seed(words.hashes[..words.count].as_flattened(), seed)
}

/// The hashes of an entry's words, each once, so that a list of like errors is the same at any length.
struct Words {
    hashes: [[u8; 8]; MAX_WORDS],
    count: usize,
}

impl Words {
    fn read(&mut self, text: &str, event: &Event) {
        let mut start = 0;
        let mut tokens = 0;
        let mut may_be_name = false;
        for end in scan::all(text.as_bytes(), |block| block.within(0, b' ')).chain([text.len()]) {
            let token = &text[start..end];
            let rest = &text.as_bytes()[start..];
            start = end + 1;
            tokens += usize::from(!token.is_empty());
            if tokens > MAX_TOKENS || token == "goroutine" && starts_stack(rest) {
                return;
            }
            let Some(word) = word(token, rest) else {
                may_be_name &= token.is_empty();
                continue;
            };
            let is_kind = word.len() > 1 && Resource::is_named(word);
            let is_name = may_be_name && !follows_nouns(word)
                || [event.request.namespace, event.request.name, event.webhook].contains(&word);
            may_be_name = (is_kind || introduces_name(word)) && !token.ends_with([':', ',']) || token == "for:";
            if !is_kind && !is_name && Method::parse(word).is_none() {
                self.add(word);
            }
        }
    }

    fn add(&mut self, word: &str) {
        let hash = xxh3_64(word.as_bytes()).to_le_bytes();
        if self.count < MAX_WORDS && !self.hashes[..self.count].contains(&hash) {
            self.hashes[self.count] = hash;
            self.count += 1;
        }
    }
}

/// The letters in a token that has only punctuation around them. One word between quotes or brackets is a name.
/// `rest` is the text from the token on.
fn word<'a>(token: &'a str, rest: &[u8]) -> Option<&'a str> {
    let bytes = token.as_bytes();
    let start = bytes.iter().position(|byte| !matches!(byte, b'"' | b'\'' | b'\\' | b'(' | b'[' | b'`'))?;
    let end = scan::first(rest, start, |block| !block.letters()).unwrap_or(rest.len());
    let mut is_closed = false;
    for byte in &bytes[end..] {
        match byte {
            b'"' | b'\'' | b')' | b']' | b'`' => is_closed = true,
            b'\\' | b':' | b',' | b'.' | b';' | b'!' | b'?' | b'}' => {}
            _ => return None,
        }
    }
    (end > start && !(start > 0 && is_closed)).then(|| &token[start..end])
}

/// Nouns, other than kinds, that a bare name can follow.
fn introduces_name(word: &str) -> bool {
    matches!(
        word,
        "user" | "container" | "volume" | "host" | "lookup" | "image" | "member" | "peer" | "named" | "cluster"
    )
}

/// Words that go on with the sentence where a name could have stood, as in `pod not found`.
fn follows_nouns(word: &str) -> bool {
    let is_grammar = matches!(
        word,
        "is" | "are"
            | "was"
            | "has"
            | "not"
            | "does"
            | "cannot"
            | "already"
            | "to"
            | "for"
            | "from"
            | "in"
            | "on"
            | "with"
            | "and"
            | "status"
            | "runtime"
            | "network"
            | "sandbox"
            | "error"
            | "info"
            | "sync"
            | "stats"
    );
    is_grammar || word.len() > 5 && (word.ends_with("ed") || word.ends_with("ing"))
}
