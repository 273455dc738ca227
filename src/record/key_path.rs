//! The name of a key, or a path to one in Fluent Bit's notation: `$properties['log']`.

use crate::msgpack::{Reader, Token};

/// A top-level key and the keys to follow below it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyPath {
    pub top: String,
    pub below: Vec<String>,
}

/// A value inside a nested map. The slices run to the end of the buffer that was searched.
pub struct Nested<'a> {
    pub map: &'a [u8],
    pub pairs: &'a [u8],
    pub count: u32,
    pub key: &'a [u8],
    pub value: &'a [u8],
}

impl KeyPath {
    pub fn parse(text: &str) -> Option<Self> {
        let Some(path) = text.strip_prefix('$') else {
            return (!text.is_empty()).then(|| Self { top: text.into(), below: Vec::new() });
        };
        let (top, mut rest) = path.split_at(path.find('[').unwrap_or(path.len()));
        let mut below = Vec::new();
        while !rest.is_empty() {
            let (key, after) = match rest.strip_prefix("['") {
                Some(quoted) => quoted.split_once("']")?,
                None => rest.strip_prefix("[\"")?.split_once("\"]")?,
            };
            below.push(key.into());
            rest = after;
        }
        (!top.is_empty()).then(|| Self { top: top.into(), below })
    }

    /// Follows the keys below the top one, from the top one's `value`.
    pub fn descend<'a>(&self, value: &'a [u8]) -> Option<Nested<'a>> {
        let mut found: Option<Nested> = None;
        for wanted in &self.below {
            found = Some(find(found.map_or(value, |nested| nested.value), wanted)?);
        }
        found
    }
}

fn find<'a>(map: &'a [u8], wanted: &str) -> Option<Nested<'a>> {
    let mut reader = Reader::new(map);
    let Token::Map(count) = reader.token()? else { return None };
    let pairs = reader.rest();
    for _ in 0..count {
        let key = reader.rest();
        if reader.value()? == Token::Str(wanted.as_bytes()) {
            return Some(Nested { map, pairs, count, key, value: reader.rest() });
        }
        reader.value()?;
    }
    None
}
