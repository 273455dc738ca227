//! Gives a pipeline the lines of a block. A record gives its text, or the event that it has stored.

use super::around::{KEY_MARK, LOG_MARK, REPEATS_MARK};
use super::finder::Finder;
use super::labels::{Labels, RowTime};
use super::nested;
use super::object::Object;
use crate::cli::input::bytes::split_lines;
use bumpalo::Bump;
use klog_filter::export::{Export, Lookup};
use klog_filter::{Batch, Config, Event, HostRecord, Line, Pipeline, Source};

/// What stands for a record whose secrets could not be removed.
const WITHHELD: &str = "(withheld, because its secrets could not be removed)";

/// Reads the lines of one log.
pub struct Exports<'c>(Finder<'c>);

impl<'c> Exports<'c> {
    /// `column` is where the text is, if the records are a table's rows.
    pub fn new(config: &'c Config, column: Option<&str>) -> Self {
        Self(Finder::new(config, column))
    }

    /// `log_number` is asked which log a record with these labels is of.
    pub fn push_block<'a>(
        &mut self,
        block: &'a [u8],
        seconds: i64,
        batch: &mut Batch<'a>,
        arena: &'a Bump,
        mut log_number: impl FnMut(&Labels) -> u32,
    ) {
        let mut line = Line::new(&[], seconds);
        let mut lines = split_lines(block).peekable();
        while let Some(text) = lines.next() {
            line.text = text;
            if nested::is_entry_behind_time(text) {
                let is_further = |next: &&[u8]| next.first().is_some_and(|first| !first.is_ascii_digit());
                let further = std::iter::from_fn(|| lines.next_if(is_further));
                line.text = arena.alloc_slice_copy(&[text].into_iter().chain(further).collect::<Vec<_>>().join(&b'\n'));
            }
            match self.0.record(text, arena) {
                Some(record) => self.push_record(record, line, batch, arena, &mut log_number),
                None => batch.push_from(&[], &line),
            }
        }
    }

    fn push_record<'a>(
        &self,
        (mut json, mut record): (&'a str, Object<'a>),
        mut line: Line<'a>,
        batch: &mut Batch<'a>,
        arena: &'a Bump,
        log_number: &mut dyn FnMut(&Labels) -> u32,
    ) {
        let target = self.0.config.target_key();
        // A secret can span several records, so the text is redacted by the pipeline, with the lines around it.
        let mut text = self.0.text(&record).and_then(|(member, _)| member.text());
        if let Some(redacted) = batch.prepare(HostRecord::Json(json.as_bytes())) {
            let parsed = |json| Some((json, Object::parse(json)?));
            let readable = str::from_utf8(redacted).ok().and_then(parsed);
            if readable.is_none() {
                text = Some(WITHHELD.into());
            }
            (json, record) = readable.or_else(|| parsed(r#"{"log":""}"#)).unwrap_or_default();
            line.frame.is_redacted = true;
        }
        let labels = Labels::of(&record, target);
        let number = log_number(&labels);
        line.frame.marks[LOG_MARK] = number;
        line.frame.marks[REPEATS_MARK] = repeats(&record, target).unwrap_or(0);
        line.frame.is_redacted |= record.member(&[target, "redacted"]).is_some_and(|mark| mark.value == "true");

        // With `fields`, a record can lack what its text still says.
        let has_all_fields = record.member(&[target, "kind"]).is_some() && record.member(&[target, "time"]).is_some();
        let own_fields = self.0.own_fields(&record).map(|member| member.value);
        // The record is printed with the fields that leave the pipeline, and not with these.
        if let Some(own_fields) = own_fields {
            json = arena.alloc_str(&nested::without(&record, own_fields));
            record = Object::parse(json).unwrap_or_default();
        }
        let mut writer = self.fill_line(json, &record, &text.unwrap_or_default(), &mut line, arena);
        for (slot, label) in [
            (&mut line.frame.cluster, &labels.cluster),
            (&mut line.frame.node, &labels.node),
            (&mut line.frame.component, &labels.component),
        ] {
            if !label.is_empty() {
                *slot = arena.alloc_slice_copy(label.as_bytes());
            }
        }
        let stored = own_fields.filter(|_| has_all_fields || line.text.is_empty());
        if !stored.is_some_and(|fields| batch.push_stored(fields.as_bytes(), &line)) {
            writer.extend_from_slice(&number.to_le_bytes());
            batch.push_from(&writer, &line);
        }
    }

    /// Puts a record's text, its time and the JSON around the text into `line`. Returns what tells its writer apart.
    fn fill_line<'a>(
        &self,
        json: &'a str,
        record: &Object<'a>,
        text: &[u8],
        line: &mut Line<'a>,
        arena: &'a Bump,
    ) -> Vec<u8> {
        let member = self.0.text(record).map(|(member, _)| member);
        let export = Export::read(record, text);
        let offset = |part: &str| part.as_ptr().addr() - json.as_ptr().addr();
        let unclosed = &json.as_bytes()[..json.len() - 1];
        line.text = arena.alloc_slice_copy(&[export.header.as_bytes(), text].concat());
        line.frame.before = unclosed;
        if let Some(member) = member {
            line.frame.before = &unclosed[..offset(member.value)];
            line.frame.after = &unclosed[offset(member.value) + member.value.len()..];
            line.frame.marks[KEY_MARK] = offset(member.key) as u32;
        }
        export.describe(line);
        // A cloud's JSON has times in UTC, with or without saying so. A table's are those that the viewer showed.
        let may_be_local = self.0.column.is_some() && export.header.is_empty();
        match (export.written.is_none() || may_be_local).then(|| RowTime::of(record)).flatten() {
            Some(RowTime::Instant(seconds)) if export.written.is_none() => {
                line.frame.seconds = seconds;
                line.frame.offset = Some(0);
            }
            Some(RowTime::Before(seconds)) => {
                line.frame.seconds = seconds;
                line.frame.offset = None;
            }
            _ => {}
        }
        export.writer
    }
}

/// How many entries a collapsed record stands for. A table can have a thousands separator in it.
fn repeats(record: &Object, target: &str) -> Option<u32> {
    record.get(&[target, "repeats"])?.replace(|c: char| !c.is_ascii_digit(), "").parse().ok()
}

/// Shows `take` the events of a piece of a log, read by itself.
pub fn events_in(block: &[u8], config: &Config, column: Option<&str>, mut take: impl FnMut(&Event)) {
    let mut pipeline = Pipeline::without_incidents(config.clone());
    let arena = Bump::new();
    let mut numbers = foldhash::HashMap::default();
    let log_number = |labels: &Labels| {
        let next = numbers.len() as u32;
        *numbers.entry(labels.clone()).or_insert(next)
    };
    let now = jiff::Timestamp::now().as_second();
    let mut batch = pipeline.batch(Source::default(), 0, &mut take);
    Exports::new(config, column).push_block(block, now, &mut batch, &arena, log_number);
    drop(batch);
    pipeline.drain(0, &mut take);
}
