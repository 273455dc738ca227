//! A row that holds a shipper's record, and not the line itself, is merged with that record.

use super::object::{Member, Object};
use regex::bytes::Regex;
use std::sync::LazyLock;

/// How far into a line a record can start, behind a viewer's time and labels.
const MAX_PREFIX: usize = 512;

/// Where the JSON starts in `2026-03-09 10:00:08<TAB>{"log":…}`, as a viewer's text download has it.
#[inline]
pub fn start_behind_time(line: &[u8]) -> Option<usize> {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^\d[-\d:.,/+TZ \t]{9,}(?:[AP]M\s+)?(?:\{\}\s+|\{\w+="[^}]*\}\s+)?\{""#).expect("it is valid")
    });
    // Most lines that start with a digit are a container runtime's.
    if !line.first()?.is_ascii_digit() || !line.ends_with(b"}") {
        return None;
    }
    PREFIX.find(&line[..line.len().min(MAX_PREFIX)]).map(|found| found.end() - 2)
}

/// Whether `line` is `TIME<TAB>ENTRY`. In a text download, the further lines of that entry have no time before them.
#[inline]
pub fn is_entry_behind_time(line: &[u8]) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)^\d[-\d:.,/+TZ \t]{9,}(?:[AP]M)?\t[IWEF]\d{4} ").expect("it is valid"));
    line.first().is_some_and(u8::is_ascii_digit)
        && memchr::memchr(b'\t', &line[..line.len().min(32)]).is_some()
        && START.is_match(line)
}

/// The record, with the text before it as one more field.
pub fn with_prefix(prefix: &str, record: &Object) -> String {
    let prefix = serde_json::Value::from(prefix.trim()).to_string();
    let own = record.member(&["prefix"]).is_none().then_some((r#""prefix""#, prefix.as_str()));
    write(own.into_iter().chain(pairs(record)))
}

/// The members of `inner`, which is in `holder`, after the plain values of the row around it.
pub fn merged(row: &Object, holder: &Member, inner: &Object) -> String {
    let is_kept = |member: &&Member| member.value != holder.value && inner.member(&[member.name()]).is_none();
    // A search hit repeats its source's text under `fields` and `highlight`.
    let is_repeat = |member: &&Member| holder.name() == "_source" && member.value.starts_with(['{', '[']);
    let outer = row.members.iter().filter(is_kept).filter(|member| !is_repeat(member));
    write(outer.map(|member| (member.key, member.value)).chain(pairs(inner)))
}

/// The record without the member that has this value.
pub fn without(record: &Object, value: &str) -> String {
    write(pairs(record).filter(|(_, own)| !std::ptr::eq(*own, value)))
}

fn pairs<'a>(object: &'a Object) -> impl Iterator<Item = (&'a str, &'a str)> {
    object.members.iter().map(|member| (member.key, member.value))
}

/// An object of keys and values that are JSON text already.
fn write<'a>(members: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut json = String::from("{");
    for (key, value) in members {
        json.extend([if json.len() > 1 { "," } else { "" }, key, ":", value]);
    }
    json + "}"
}
