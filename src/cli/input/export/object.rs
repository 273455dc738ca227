//! A JSON object whose values stay as they were written, so that a record can be printed again unchanged.

use klog_filter::export::Lookup;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::cell::OnceCell;

/// An object with more keys is not looked into.
const MAX_KEYS: usize = 512;

#[derive(Default)]
pub struct Object<'a> {
    pub members: Vec<Member<'a>>,
}

pub struct Member<'a> {
    /// With its quotes.
    pub key: &'a str,
    pub value: &'a str,
    object: OnceCell<Option<Object<'a>>>,
}

impl<'a> Member<'a> {
    pub fn name(&self) -> &'a str {
        &self.key[1..self.key.len() - 1]
    }

    pub fn object(&self) -> Option<&Object<'a>> {
        self.object.get_or_init(|| self.value.starts_with('{').then(|| Object::parse(self.value))?).as_ref()
    }

    /// A string, or the array of bytes that `journalctl` prints for text that has control characters.
    pub fn text(&self) -> Option<Vec<u8>> {
        match self.value.as_bytes().first()? {
            b'"' => serde_json::from_str::<String>(self.value).ok().map(String::into_bytes),
            b'[' => serde_json::from_str(self.value).ok().filter(|bytes: &Vec<u8>| !bytes.is_empty()),
            _ => None,
        }
    }

    pub fn has_text(&self) -> bool {
        self.value.starts_with('"') || self.text().is_some()
    }
}

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        let mut parser = serde_json::Deserializer::from_str(json);
        let object = parser.deserialize_map(Self::default()).ok()?;
        parser.end().ok().map(|()| object)
    }

    /// The member at `path`, in any case. A key with dots in it, as a table's columns have, stands for nested keys.
    pub fn member(&self, path: &[impl AsRef<str>]) -> Option<&Member<'a>> {
        self.members.iter().find_map(|member| match after_key(member.name(), path)? {
            [] => Some(member),
            below => member.object()?.member(below),
        })
    }

    /// A line of Docker's own log file, which the pipeline unwraps itself.
    pub fn is_docker(&self) -> bool {
        self.members.len() >= 3
            && self.members.iter().all(|member| ["log", "stream", "time", "attrs"].contains(&member.name()))
    }
}

/// What is left of `path` if `key` is its first names.
pub fn after_key<'p, T: AsRef<str>>(key: &str, path: &'p [T]) -> Option<&'p [T]> {
    let (name, below) = path.split_first()?;
    let (head, rest) = key.split_at_checked(name.as_ref().len())?;
    match rest {
        _ if !head.eq_ignore_ascii_case(name.as_ref()) => None,
        "" => Some(below),
        _ => after_key(rest.strip_prefix('.')?, below),
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while self.members.len() < MAX_KEYS
            && let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()?
        {
            self.members.push(Member { key: key.get(), value: value.get(), object: OnceCell::new() });
        }
        Ok(self)
    }
}

impl Lookup for Object<'_> {
    fn get(&self, path: &[&str]) -> Option<Cow<'_, str>> {
        let value = self.member(path)?.value;
        if value.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(value.into());
        }
        let unescaped = || serde_json::from_str::<String>(value).map(Cow::from);
        serde_json::from_str::<&str>(value).map(Cow::from).or_else(|_| unescaped()).ok()
    }
}
