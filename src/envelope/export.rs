//! Records that have the line in a field of their own: the downloads of managed clusters, and `journalctl -o json`.

use crate::parse::timestamp::{Clock, Rfc3339};
use crate::parse::{header::Header, trace};
use jiff::Timestamp;

/// The keys that lead to a value, outermost first.
pub type Path = &'static [&'static str];

/// Where the text is, in the order that they are tried.
const TEXT: &[Path] = &[
    &["properties", "log"],
    &["jsonPayload", "message"],
    &["jsonPayload", "MESSAGE"],
    &["textPayload"],
    &["MESSAGE"],
    &["Message"],
    &["@message"],
    &["message"],
    &["log"],
    &["log_s"],
    &["line"],
];

/// Fields that tell one replica or process from another.
const WRITER: &[Path] = &[
    &["category"],
    &["Category"],
    &["properties", "pod"],
    &["properties", "stream"],
    &["PodName"],
    &["pod_s"],
    &["logName"],
    &["resource", "labels", "component_location"],
    &["resource", "labels", "node_name"],
    &["resource", "labels", "pod_name"],
    &["labels", "compute.googleapis.com/resource_name"],
    &["logStreamName"],
    &["@logStream"],
    &["_HOSTNAME"],
    &["_SYSTEMD_UNIT"],
    &["SYSLOG_IDENTIFIER"],
    &["_PID"],
    &["kubernetes", "pod_name"],
    &["stream"],
];

/// Where the time is.
const TIME: &[Path] = &[&["timestamp"], &["time"], &["@timestamp"], &["TimeGenerated"], &["__REALTIME_TIMESTAMP"]];

/// A record of any encoding.
pub trait Lookup {
    /// The string or the whole number at `path`.
    fn get(&self, path: &[&str]) -> Option<std::borrow::Cow<'_, str>>;
}

/// The first of the usual places for the text that has a string.
pub fn text_path(has_string: impl Fn(Path) -> bool) -> Option<Path> {
    TEXT.iter().copied().find(|path| has_string(path))
}

/// What a record says about its line.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Export {
    /// The values that tell its writer from others.
    pub writer: Vec<u8>,
    /// The program that they name.
    pub component: &'static str,
    /// When it was written: Unix seconds, and the seconds east of UTC that they were given with.
    pub written: Option<(i64, i32)>,
    /// The klog header that was taken off the text, made again from the fields that it went into.
    pub header: String,
}

impl Export {
    /// Reads the fields around `text`.
    pub fn read(record: &impl Lookup, text: &[u8]) -> Self {
        let mut writer = Vec::new();
        for value in WRITER.iter().filter_map(|path| record.get(path)) {
            writer.extend_from_slice(value.as_bytes());
            writer.push(b'\n');
        }
        let time = TIME.iter().find_map(|path| instant(&record.get(path)?));
        let header = time.filter(|_| lacks_header(text)).and_then(|time| header(record, time)).unwrap_or_default();
        let component = crate::component::Component::in_name(&writer).name();
        Self { writer, component, written: time.map(|time| (time.seconds, time.offset)), header }
    }

    /// Puts what is known into a line, whose text must start with [`Export::header`].
    pub fn describe(&self, line: &mut crate::line::Line) {
        (line.frame.added_header, line.frame.component) = (self.header.len() as u16, self.component.as_bytes());
        if let Some((seconds, offset)) = self.written {
            (line.frame.seconds, line.frame.offset) = (seconds, Some(offset));
        }
    }
}

/// RFC 3339, the same with a space and no zone, or milliseconds or microseconds since 1970.
fn instant(text: &str) -> Option<Rfc3339> {
    if let Ok(number) = text.parse::<i64>() {
        let micros = if number < 100_000_000_000_000 { number.checked_mul(1000)? } else { number };
        let time = Timestamp::from_microsecond(micros).ok().filter(|time| time.as_second() > 1_000_000_000)?;
        return Some(Rfc3339 {
            seconds: time.as_second(),
            nanos: time.subsec_nanosecond() as u32,
            offset: 0,
            length: 0,
        });
    }
    let mut clock = Clock::default();
    clock.rfc3339(text.as_bytes()).or_else(|| clock.rfc3339(format!("{}Z", text.replacen(' ', "T", 1)).as_bytes()))
}

/// A trace's later lines never had one.
fn lacks_header(text: &[u8]) -> bool {
    Header::parse(text).is_none() && (trace::mark(text).is_none() || trace::starts(text).is_some())
}

/// Cloud Logging keeps the severity and the call site apart from the message.
fn header(record: &impl Lookup, time: Rfc3339) -> Option<String> {
    let (file, line) = (record.get(&["sourceLocation", "file"])?, record.get(&["sourceLocation", "line"])?);
    let letter = match record.get(&["severity"]).as_deref() {
        Some("WARNING") => 'W',
        Some("ERROR") => 'E',
        Some("CRITICAL" | "ALERT" | "EMERGENCY") => 'F',
        _ => 'I',
    };
    let clock = Timestamp::new(time.seconds, time.nanos as i32).ok()?.strftime("%m%d %H:%M:%S%.6f");
    let header = format!("{letter}{clock}       0 {file}:{line}] ");
    Header::parse(header.as_bytes()).is_some_and(|parsed| usize::from(parsed.length) == header.len()).then_some(header)
}
