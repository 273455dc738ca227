//! The one JSON writer, and records as JSON lines.

use super::input::Around;
use klog_filter::{Config, Event, Record};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use std::io::{self, Write};

/// serde_json leaves DEL and the C1 controls as they are, and terminals obey them.
struct EscapeControls;

impl Formatter for EscapeControls {
    #[inline]
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().fold(0, u8::max) < 0x7f {
            writer.write_all(fragment.as_bytes())
        } else {
            write_escaped(fragment, writer)
        }
    }
}

/// Writes JSON text with its control characters escaped. Line ends and tabs can only lie between tokens, and go.
fn write_escaped<W: ?Sized + Write>(json: &str, writer: &mut W) -> io::Result<()> {
    json.split_inclusive(char::is_control).try_for_each(|part| match part.chars().next_back() {
        Some('\n' | '\r' | '\t') => writer.write_all(&part.as_bytes()[..part.len() - 1]),
        Some(last) if last.is_control() => {
            write!(writer, "{}\\u{:04x}", &part[..part.len() - last.len_utf8()], u32::from(last))
        }
        _ => writer.write_all(part.as_bytes()),
    })
}

pub fn write(value: &(impl Serialize + ?Sized), out: &mut impl Write) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, EscapeControls))?)
}

pub fn write_pretty(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_string_pretty(value)?
        .lines()
        .try_for_each(|line| write_escaped(line, out).and_then(|()| out.write_all(b"\n")))
}

fn write_text(text: &[u8], out: &mut impl Write) -> io::Result<()> {
    simdutf8::basic::from_utf8(text)
        .map_or_else(|_| String::from_utf8_lossy(text), Into::into)
        .serialize(&mut Serializer::with_formatter(out, EscapeControls))?;
    Ok(())
}

/// Writes records as the Fluent Bit filter would make them.
#[derive(Clone)]
pub struct Records {
    /// Each key that leads to the text, and then the fields' key, with its colon.
    text_keys: Vec<String>,
    target_key: String,
}

impl Records {
    pub fn new(config: &Config) -> Self {
        let key = |name: &str| format!("{}:", serde_json::Value::from(name));
        Self { text_keys: config.text_path().map(key).collect(), target_key: key(config.target_key()) }
    }

    /// A line that is no entry has no field for its file, so it gets `path`, if that is not empty.
    pub fn write(&self, event: Option<&Event>, record: &Record, path: &str, out: &mut impl Write) -> io::Result<()> {
        let around = Around::of(record.frame);
        let mut has_keys = match &around {
            Some(around) => write_export(around, record, out)?,
            None => self.write_line(record, out)?,
        };
        let mut key = |name: &str, out: &mut dyn Write| {
            out.write_all(if std::mem::replace(&mut has_keys, true) { b"," } else { b"" })?;
            out.write_all(name.as_bytes())
        };
        if let Some(wrapper) = record.frame.wrapper().filter(|_| around.is_none()) {
            for (name, value) in
                [(r#""time":"#, wrapper.time), (r#""stream":"#, wrapper.stream), (r#""_p":"#, wrapper.tag)]
            {
                if !value.is_empty() {
                    key(name, out)?;
                    write_text(value, out)?;
                }
            }
            if !wrapper.attributes.is_empty() {
                key(r#""attrs":"#, out)?;
                write_escaped(&String::from_utf8_lossy(wrapper.attributes), out)?;
            }
        }
        if event.is_none() && around.is_none() && !path.is_empty() && self.text_keys[0] != r#""path":"# {
            key(r#""path":"#, out)?;
            write(path, out)?;
        }
        if let Some(event) = event {
            key(&self.target_key, out)?;
            write(event, out)?;
        } else if let Some(labels) = record.labels {
            key(&self.target_key, out)?;
            write(labels, out)?;
        }
        out.write_all(b"}\n")
    }

    /// Writes a record up to the end of its text. Returns whether that gave it a key.
    fn write_line(&self, record: &Record, out: &mut impl Write) -> io::Result<bool> {
        let (outer, last) = self.text_keys.split_at(self.text_keys.len() - 1);
        outer.iter().try_for_each(|key| write!(out, "{{{key}"))?;
        out.write_all(b"{")?;
        if record.keeps_text {
            out.write_all(last[0].as_bytes())?;
            write_text(record.text, out)?;
        }
        outer.iter().try_for_each(|_| out.write_all(b"}"))?;
        Ok(record.keeps_text || !outer.is_empty())
    }
}

/// The same for a record that was JSON already, and keeps its other keys.
fn write_export(around: &Around, record: &Record, out: &mut impl Write) -> io::Result<bool> {
    let keeps_text = record.keeps_text && around.has_text();
    let (before, after) = if keeps_text { (around.before, around.after) } else { around.without_text() };
    write_escaped(before, out)?;
    if keeps_text {
        write_text(record.text, out)?;
    }
    write_escaped(after, out)?;
    Ok(keeps_text || before.len() + after.len() > 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_in_any_place_gives_json_without_control_characters() {
        for (byte, at) in (0..=255).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut text = "0123456\u{9b}9abcdef\"hi".as_bytes().to_vec();
            text[at] = byte;
            let mut json = Vec::new();
            write_text(&text, &mut json).unwrap();
            let json = String::from_utf8(json).unwrap();
            assert!(!json.contains(char::is_control), "{json:?}");
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), String::from_utf8_lossy(&text));
        }
    }
}
