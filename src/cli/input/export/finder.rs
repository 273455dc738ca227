//! Finds the record in a line, and the text in that record.

use super::nested;
use super::object::{self, Member, Object};
use bumpalo::Bump;
use klog_filter::Config;
use klog_filter::export::{self, Export, Path};
use memchr::memmem;

/// Where viewers have the text, besides the places that the filter knows.
const VIEWER_TEXT: &[Path] = &[&["_raw"], &["result", "_raw"], &["body"], &["content"]];
/// How many records may lie inside one another.
const MAX_NESTING: usize = 3;

/// Whether a table's column has one of the usual names for the text.
pub fn is_usual_text_name(column: &str) -> bool {
    let is_named = |path: Path| object::after_key(column, path).is_some_and(<[_]>::is_empty);
    export::text_path(is_named).is_some() || VIEWER_TEXT.iter().copied().any(is_named)
}

/// Serves the lines of one log.
pub struct Finder<'c> {
    pub config: &'c Config,
    /// Where `--key` says that the text is.
    named: Option<Vec<&'c str>>,
    /// Where a table has it.
    pub column: Option<String>,
    /// Finds the key of our own fields.
    own_fields: memmem::Finder<'static>,
    /// An earlier record of this log had an entry in it.
    has_seen_entry: bool,
}

impl<'c> Finder<'c> {
    pub fn new(config: &'c Config, column: Option<&str>) -> Self {
        Self {
            config,
            named: Some(config.text_path().collect()).filter(|path: &Vec<_>| path != &["log"]),
            column: column.map(String::from),
            own_fields: memmem::Finder::new(&format!("\"{}\":{{", config.target_key())).into_owned(),
            has_seen_entry: false,
        }
    }

    /// The record that `line` is or holds, as JSON and parsed. `None` if the line is itself a line of a log.
    #[inline]
    pub fn record<'a>(&mut self, line: &'a [u8], arena: &'a Bump) -> Option<(&'a str, Object<'a>)> {
        if line.first() == Some(&b'{') {
            let is_docker = || {
                line.starts_with(br#"{"log":""#)
                    && line.ends_with(br#"Z"}"#)
                    && memmem::rfind(line, br#"","stream":"std"#).is_some()
            };
            let is_tried = self.named.is_some() || self.config.finds_wrappers() && !self.is_log(line) && !is_docker();
            return self.innermost(is_tried.then(|| str::from_utf8(line))?.ok()?.trim_end(), arena, 0);
        }
        let start = nested::start_behind_time(line).filter(|start| !self.is_log(&line[*start..]))?;
        let (prefix, json) = str::from_utf8(line).ok().filter(|_| self.config.finds_wrappers())?.split_at(start);
        self.innermost(arena.alloc_str(&nested::with_prefix(prefix, &Object::parse(json)?)), arena, 0)
    }

    /// The logs that are JSON themselves are the most common input, and are told by their start.
    #[inline]
    fn is_log(&self, json: &[u8]) -> bool {
        let starts = [&br#"{"kind":"Event""#[..], br#"{"level":""#, br#"{"ts":"#];
        starts.iter().any(|start| json.starts_with(start)) && self.own_fields.find(json).is_none()
    }

    /// The map of our own fields, if the record has one.
    pub fn own_fields<'o, 'a>(&self, record: &'o Object<'a>) -> Option<&'o Member<'a>> {
        record.member(&[self.config.target_key()]).filter(|member| member.value.starts_with('{'))
    }

    /// The member with the text, and whether the user or a table's header said so.
    pub fn text<'o, 'a>(&self, record: &'o Object<'a>) -> Option<(&'o Member<'a>, bool)> {
        let at = |path: &[&str]| record.member(path).filter(|member| member.has_text());
        let column = || record.members.iter().find(|member| Some(member.name()) == self.column.as_deref());
        let usual = || {
            let viewers = || VIEWER_TEXT.iter().copied().find(|path| at(path).is_some());
            at(export::text_path(|path| at(path).is_some())
                .or_else(viewers)
                .filter(|_| self.config.finds_wrappers())?)
        };
        let named = self.named.as_deref().and_then(at).or_else(column).filter(|member| member.has_text());
        named.map(|member| (member, true)).or_else(|| Some((usual()?, false)))
    }

    /// Whether `object` is surely a shipper's record, and not a line that some program logged as JSON.
    fn is_record(&self, object: &Object) -> bool {
        let has_line = |(member, is_named): (&Member, bool)| {
            is_named
                || ["log", "MESSAGE"].contains(&member.name())
                || member.text().is_some_and(|text| self.config.starts_entry(&text))
        };
        self.own_fields(object).is_some() || self.text(object).is_some_and(has_line)
    }

    /// `depth` is how many records were around this one.
    fn innermost<'a>(&mut self, json: &'a str, arena: &'a Bump, depth: usize) -> Option<(&'a str, Object<'a>)> {
        let record = Object::parse(json).filter(|record| !record.is_docker() || depth > 0)?;
        if let Some(merged) = (depth < MAX_NESTING).then(|| self.merged_with_inner(&record)).flatten() {
            return self.innermost(arena.alloc_str(&merged), arena, depth + 1);
        }
        if self.is_record(&record) {
            self.has_seen_entry = true;
            return Some((json, record));
        }
        // Any program's JSON can have a `message`, so that alone does not make a download.
        let export = Export::read(&record, &self.text(&record)?.0.text()?);
        self.has_seen_entry |= !export.header.is_empty();
        (depth > 0 || self.has_seen_entry || !export.writer.is_empty()).then_some((json, record))
    }

    fn merged_with_inner(&self, record: &Object) -> Option<String> {
        if let Some(source) = record.member(&["_source"]) {
            return self.search_hit(record, source);
        }
        let (member, _) = self.text(record).filter(|(member, _)| member.value.starts_with("\"{"))?;
        let text = member.text().filter(|text| !self.is_log(text) && self.own_fields(record).is_none())?;
        let inner = Object::parse(str::from_utf8(&text).ok()?).filter(|inner| !inner.is_docker())?;
        self.is_record(&inner).then(|| nested::merged(record, member, &inner))
    }

    /// A hit of OpenSearch or Elasticsearch as one record. A source with no text is a JSON line that was parsed.
    fn search_hit(&self, hit: &Object, source: &Member) -> Option<String> {
        let quoted = source.text().and_then(|text| String::from_utf8(text).ok());
        let json = quoted.as_deref().unwrap_or(source.value);
        let inner = Object::parse(json)?;
        if self.own_fields(&inner).is_some() || self.text(&inner).is_some() {
            return Some(nested::merged(hit, source, &inner));
        }
        let record = serde_json::json!({"log": json}).to_string();
        Some(nested::merged(hit, source, &Object::parse(&record)?))
    }
}
