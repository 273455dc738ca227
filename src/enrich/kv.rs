//! Adds pairs to an event's `kv`, under keys that every store accepts.

use super::Reading;
use super::limits::{MAX_KEY, MAX_PAIRS};
use crate::scan;
use crate::text::shorten;
use bumpalo::Bump;
use bumpalo::collections::String;

const USUAL_PAIRS: usize = 8;

impl<'a> Reading<'a> {
    /// Adds a pair under a key that every store accepts.
    pub fn add_pair(&mut self, key: &'a str, value: &'a str) {
        self.event.truncated |= key.len() > MAX_KEY && !value.is_empty();
        self.add_clean_pair(clean_key(shorten(key, MAX_KEY), self.arena), value);
    }

    /// The same for a key that is known to be acceptable.
    #[inline]
    pub fn add_clean_pair(&mut self, base: &'a str, value: &'a str) {
        if value.is_empty() {
            return;
        }
        if self.kv.len() == MAX_PAIRS {
            self.event.truncated = true;
            return;
        }
        let mut key = base;
        let mut copy = 1;
        while let Some((_, earlier)) = self.kv.iter().find(|(taken, _)| *taken == key) {
            if *earlier == value {
                return;
            }
            copy += 1;
            key = bumpalo::format!(in self.arena, "{}_{}", shorten(base, MAX_KEY - 3), copy).into_bump_str();
        }
        if self.kv.is_empty() {
            self.kv.reserve(USUAL_PAIRS);
        }
        self.kv.push((key, value));
    }
}

fn clean_key<'a>(key: &'a str, arena: &'a Bump) -> &'a str {
    let is_odd = |block: scan::Block| !(block.alphanumeric() | block.equals(b'_'));
    if key.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric) && scan::first(key.as_bytes(), 0, is_odd).is_none()
    {
        return key;
    }
    if !key.bytes().any(|byte| byte.is_ascii_alphanumeric()) {
        return "key";
    }
    let mut clean = String::with_capacity_in(key.len(), arena);
    let mut start = 0;
    for at in scan::all(key.as_bytes(), is_odd).filter(|at| key.is_char_boundary(*at)) {
        clean.push_str(&key[start..at]);
        clean.push('_');
        start = at + key[at..].chars().next().map_or(1, char::len_utf8);
    }
    clean.push_str(&key[start..]);
    clean.into_bump_str()
}
