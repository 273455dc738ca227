//! `--logging-format=json`: a numeric `ts` in milliseconds, `caller` and `msg`, and no `level`.

use super::quote;
use bumpalo::Bump;
use bumpalo::collections::Vec;
use memchr::memmem::Finder;
use once_cell::sync::Lazy;
use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

/// Members past this many are not kept, which bounds the memory that one line can take.
const MAX_MEMBERS: usize = 1024;

/// From 1973 to 9999. As seconds, which other loggers write, the lower bound is in the year 5138.
const MILLISECONDS: std::ops::Range<f64> = 1e11..2.5e14;

/// A member's decoded key, and its value as JSON text.
pub type Member<'a> = (&'a str, &'a str);

pub struct JsonEntry<'a> {
    pub micros: i64,
    pub caller: &'a str,
    pub message: &'a str,
    /// Errors are written without a verbosity.
    pub is_error: bool,
    pub members: Vec<'a, Member<'a>>,
}

/// A cheap test that every entry passes and most other JSON fails.
pub fn may_be_entry(line: &[u8]) -> bool {
    static CALLER: Lazy<Finder> = Lazy::new(|| Finder::new(r#""caller""#));
    !line.starts_with(br#"{"level""#) && CALLER.find(line).is_some()
}

/// The full test, for where a line's fate must be known before it is handled.
pub fn is_entry(line: &[u8]) -> bool {
    parse(&String::from_utf8_lossy(line), &Bump::new()).is_some()
}

pub fn parse<'a>(line: &'a str, arena: &'a Bump) -> Option<JsonEntry<'a>> {
    let mut members = object(line, arena)?;
    let mut take = |name: &str| members.iter().position(|(key, _)| *key == name).map(|at| members.remove(at).1);
    let millis = take("ts")?.parse::<f64>().ok().filter(|ts| MILLISECONDS.contains(ts))?;
    let (caller, message) = (string(take("caller")?, arena)?, string(take("msg")?, arena)?);
    if take("level").is_some() {
        return None;
    }
    let is_error = !members.iter().any(|(key, _)| *key == "v");
    Some(JsonEntry { micros: (millis * 1e3).round() as i64, caller, message, is_error, members })
}

/// `{"name":"web","namespace":"shop"}` as `shop/web`.
#[inline]
pub fn reference<'a>(value: &'a str, arena: &'a Bump) -> Option<&'a str> {
    if !value.starts_with(r#"{"name"#) {
        return None;
    }
    match object(value, arena)?[..] {
        [("name", name)] => string(name, arena),
        [("name", name), ("namespace", namespace)] | [("namespace", namespace), ("name", name)] => {
            let (namespace, name) = (string(namespace, arena)?, string(name, arena)?);
            Some(if namespace.is_empty() {
                name
            } else {
                bumpalo::format!(in arena, "{}/{}", namespace, name).into_bump_str()
            })
        }
        _ => None,
    }
}

/// The content of a value that is a string.
pub fn string<'a>(value: &'a str, arena: &'a Bump) -> Option<&'a str> {
    Some(quote::unescape(value.strip_prefix('"')?.strip_suffix('"')?, arena))
}

/// The members of an object, in order. serde_json skips over raw values without recursion.
pub fn object<'a>(text: &'a str, arena: &'a Bump) -> Option<Vec<'a, Member<'a>>> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let members = deserializer.deserialize_map(Members(arena)).ok()?;
    deserializer.end().ok()?;
    Some(members)
}

struct Members<'a>(&'a Bump);

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Vec<'a, Member<'a>>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity_in(16, self.0);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            if members.len() < MAX_MEMBERS {
                members.push((string(key.get(), self.0).unwrap_or_default(), value.get()));
            }
        }
        Ok(members)
    }
}
