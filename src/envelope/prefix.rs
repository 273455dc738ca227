//! What journals and log viewers put before a line, by one rule: a prefix is made of names and times, never of prose.
//!
//! ```text
//! Aug 11 13:16:38 host unit[4000]: text
//! [pod/name/container] 2026-05-11T05:40:09.1Z text
//! server_1  | text
//! ```
//!
//! The start of a line is read word by word, until an entry starts or a word shows that a message has begun. After
//! each word is a place where the prefix could end. The words that are no times or numbers tell writers apart.

use crate::format::Formats;
use crate::line::{Moment, Unwrapped};
use crate::parse::identity::Identity;
use crate::parse::line::LineKind;
use crate::parse::timestamp::{Clock, Rfc3339};
use crate::text::{run, starts_like, two_digits};

const MAX_WORDS: usize = 16;
const MAX_WORD: usize = 512;
/// Another logger's line has one of these before its message.
const LEVELS: [&str; 11] =
    ["trace", "debug", "info", "notice", "warn", "warning", "err", "error", "fatal", "panic", "critical"];
const DAYS_AND_MONTHS: [&[u8; 3]; 19] = [
    b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun", b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul",
    b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
];

/// A place where a prefix could end.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    pub end: usize,
    /// Where the white space after it ends.
    pub next: usize,
    key_end: usize,
    /// The last time before it that has a date and a zone.
    pub time: Option<Rfc3339>,
    /// The last other time before it, in seconds since midnight.
    pub time_of_day: Option<u32>,
    /// A time, a host and a unit with a colon: nothing but a journal or syslog writes that.
    pub is_journal: bool,
    /// It has no time and no name, only plain words or punctuation. A message's own lines start like that too.
    pub may_be_prose: bool,
}

impl Cut {
    /// The line's moment if this were the end of its prefix.
    pub fn moment(&self, line: &Unwrapped) -> Moment {
        let seconds = self.time.map(|time| time.seconds).or(self.time_of_day.map(i64::from));
        seconds.map_or(line.moment(), |seconds| Moment { seconds, is_written: true })
    }

    /// Takes off the prefix that ends here. The text starts at `start`.
    pub fn take_off(&self, line: &mut Unwrapped, start: usize, formats: Formats) {
        line.prefix = line.text[..self.end].trim_ascii_start();
        line.text = &line.text[start..];
        line.kind = formats.kind_of(line.text);
        line.gap = u16::try_from(start - self.end).unwrap_or(u16::MAX);
        match self.time {
            Some(time) => {
                line.frame.seconds = time.seconds;
                line.frame.offset = Some(time.offset);
                line.frame.wrapper_nanos = time.nanos;
            }
            None => line.time_of_day = self.time_of_day,
        }
    }
}

/// What a word of a prefix is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Word {
    /// A part of a date or a time, or a number. It changes from line to line.
    Time,
    /// Letters only, so it may be prose.
    Plain,
    /// It has letters or digits and something else.
    Name,
    Punctuation,
}

/// The places where one line's prefix could end. Its buffers serve line after line.
#[derive(Debug, Default)]
pub struct Prefixes {
    /// The first is the line's start, and there always is one.
    cuts: Vec<Cut>,
    key: Vec<u8>,
    /// An entry, or a trace's line, starts after the last cut.
    pub has_entry: bool,
}

impl Prefixes {
    pub fn cuts(&self) -> &[Cut] {
        &self.cuts
    }

    pub fn last(&self) -> Cut {
        self.cuts.last().copied().unwrap_or_default()
    }

    /// What is the same on every line of the writer whose prefix ends at `cut`.
    pub fn key(&self, cut: &Cut) -> &[u8] {
        &self.key[..cut.key_end]
    }

    /// The key at the last cut, with more names after it.
    pub fn key_with(&mut self, names: &[&[u8]]) -> &[u8] {
        for name in names {
            self.key.push(b'=');
            self.key.extend_from_slice(name);
        }
        &self.key
    }

    /// The cut behind which there may be an entry with no header, and that line's kind. Prose has colons and names in
    /// it too, so unless the text has a format's own mark, the prefix has to name a part of the control plane.
    pub fn before_headerless(&self, line: &[u8], formats: Formats) -> Option<(Cut, LineKind)> {
        let unindented = self.cuts.iter().skip(1).filter(|cut| cut.next == cut.end + 1);
        unindented.copied().find_map(|cut| {
            let text = &line[cut.next..];
            let kind = formats.kind_of(text);
            let identity = || Identity::of_prefix(str::from_utf8(&line[..cut.end]).unwrap_or_default());
            let is_error = text.starts_with(b"Error: ");
            match kind {
                LineKind::Headerless { may_continue: false } if !cut.may_be_prose && !is_error => Some((cut, kind)),
                LineKind::Headerless { .. } if !identity().program.is_empty() => Some((cut, kind)),
                // `kubectl logs --timestamps`.
                LineKind::Headerless { .. } if cut.time.is_some() && self.key(&cut) == b"0 " => Some((cut, kind)),
                // Under systemd, any line of etcd's may have lost its header.
                LineKind::Unmarked if line[..cut.end].ends_with(b":") && identity().unit.starts_with("etcd") => {
                    Some((cut, LineKind::Headerless { may_continue: true }))
                }
                _ => None,
            }
        })
    }

    pub fn read(&mut self, line: &[u8], formats: Formats, clock: &mut Clock) {
        self.key.clear();
        self.cuts.clear();
        let mut cut = Cut { next: blank(line), may_be_prose: true, ..Cut::default() };
        // The last two words, the later first.
        let mut before = [None; 2];
        let mut is_closed = false;
        let mut has_container = false;
        loop {
            self.cuts.push(cut);
            let rest = &line[cut.next..];
            // One plain word before a header is a sentence, unless a colon makes it a label.
            let is_prefix = cut.next > 0 && (before != [Some(Word::Plain), None] || is_closed);
            self.has_entry = is_prefix && formats.starts_entry(rest, cut.is_journal);
            if self.has_entry || self.cuts.len() > MAX_WORDS {
                return;
            }
            let follows_time = before[0] == Some(Word::Time);
            let labels = follows_time.then(|| labels(rest)).flatten().map(|text| (text, Word::Name));
            let plain =
                || first_word(rest).and_then(|text| Some((text, classify(text, &rest[text.len()..], before[0])?)));
            let Some((text, word)) = labels.or_else(plain) else { return };
            let is_unit = before[1] == Some(Word::Time) && !follows_time && !is_closed && text.ends_with(b":");
            let is_prose = is_closed || before[0] == Some(Word::Plain) || text[0].is_ascii_uppercase() && !follows_time;
            // A pod and its container can both have plain names. Only a time may follow those.
            let is_container = word == Word::Plain && !is_closed && ends_stern_names(line, &self.cuts, text, before);
            if !is_container && (word == Word::Plain && is_prose && !is_unit || has_container && word != Word::Time) {
                return;
            }
            has_container |= is_container;
            if word == Word::Time {
                read_time(text, &mut cut, clock);
                if !follows_time {
                    self.key.extend_from_slice(b"0 ");
                }
            } else {
                self.key.extend_from_slice(without_line_number(text));
                self.key.push(b' ');
            }
            cut.may_be_prose &=
                word == Word::Punctuation || word == Word::Plain && (before[0].is_none() || is_container);
            cut.is_journal = is_unit && cut.time_of_day.or(cut.time.map(|_| 0)).is_some() && !cut.is_journal;
            cut.end = cut.next + text.len();
            cut.key_end = self.key.len();
            cut.next = cut.end + blank(&line[cut.end..]);
            before = [Some(word), before[0]];
            is_closed = word != Word::Time && text.last().is_some_and(is_closer);
        }
    }
}

/// Whether `word` is the container in stern's `pod container` or `namespace pod container`, after a plain pod's name.
/// Three plain words are more likely prose, unless one is the default namespace, two are alike, or a time follows.
fn ends_stern_names(line: &[u8], cuts: &[Cut], word: &[u8], before: [Option<Word>; 2]) -> bool {
    word.iter().all(u8::is_ascii_lowercase)
        && match (cuts, before) {
            ([_, _], [Some(Word::Plain), _]) => true,
            ([_, namespace, pod], [Some(Word::Plain), Some(first @ (Word::Name | Word::Plain))]) => {
                let has_time = starts_like(&line[pod.next + word.len()..], b" 0000-00-00T");
                let is_default = &line[..namespace.end] == b"default";
                first == Word::Name || is_default || line[namespace.next..].starts_with(word) || has_time
            }
            _ => false,
        }
}

fn blank(text: &[u8]) -> usize {
    run(text, |byte| byte == b' ' || byte == b'\t')
}

fn is_closer(byte: &u8) -> bool {
    matches!(byte, b':' | b'|' | b']' | b'>' | b',')
}

/// A set of labels, `{pod="a", stream="stderr"}`, which is one name.
fn labels(text: &[u8]) -> Option<&[u8]> {
    let inner = text.strip_prefix(b"{")?;
    let after_key = &inner[run(inner, |byte| byte.is_ascii_alphanumeric() || byte == b'_')..];
    let end = memchr::memchr(b'}', &text[..text.len().min(MAX_WORD)])?;
    (end == 1 || after_key.starts_with(b"=\"")).then(|| &text[..=end])
}

/// Up to the next white space, or to a header that follows with no space, as after `grep -n`.
fn first_word(text: &[u8]) -> Option<&[u8]> {
    let word = &text[..run(&text[..text.len().min(MAX_WORD + 1)], |byte| byte > b' ')];
    // Rancher's log viewer puts nothing between its time and the line.
    if let [b'A' | b'P', b'M', rest @ ..] = text
        && (crate::parse::header::clock(rest).is_some()
            || starts_like(rest, b"0000-00-00 ")
            || rest.starts_with(b"{\""))
    {
        return Some(&text[..2]);
    }
    let mut ends = word.iter().enumerate().filter(|(_, byte)| is_closer(byte)).map(|(at, _)| at + 1);
    let is_glued = |rest: &[u8]| rest.starts_with(b"Trace[") || crate::parse::header::clock(rest).is_some();
    let word = ends.find(|end| is_glued(&text[*end..])).map_or(word, |end| &word[..end]);
    (1..=MAX_WORD).contains(&word.len()).then_some(word)
}

/// `None` if no prefix has such a word.
fn classify(word: &[u8], after: &[u8], before: Option<Word>) -> Option<Word> {
    let is_text = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
    if word.iter().any(|byte| matches!(byte, b'"' | b'\'' | b'`' | b'{'))
        || word.starts_with(b"level=")
        || word.starts_with(b"msg=")
        || word.ends_with(b"]") && memchr::memmem::find(word, b".go:").is_some()
    {
        return None;
    }
    // U+2000 to U+2FFF: dashes, arrows, the lines of boxes and the like.
    let is_symbol = word.chunks(3).all(|character| character[0] == 0xe2);
    let Some(start) = word.iter().position(is_text).filter(|_| !is_symbol) else { return Some(Word::Punctuation) };
    let inner = &word[start..=word.iter().rposition(is_text)?];
    if inner.iter().all(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) {
        let is_zone = before == Some(Word::Time) && inner.len() <= 5 && inner.iter().all(u8::is_ascii_uppercase);
        let is_date = DAYS_AND_MONTHS.iter().any(|name| *name == inner)
            || before == Some(Word::Time) && matches!(inner, b"am" | b"pm");
        let is_host = || {
            let unit = first_word(&after[blank(after)..]);
            before == Some(Word::Time)
                && word.iter().all(u8::is_ascii_lowercase)
                && unit.is_some_and(|unit| unit.ends_with(b"]:"))
        };
        return match () {
            () if LEVELS.iter().any(|level| level.as_bytes().eq_ignore_ascii_case(inner)) && !is_host() => None,
            () if is_zone && inner.len() > 1 || is_date || follows_month(after) => Some(Word::Time),
            () if start > 0 => Some(Word::Name),
            () => Some(Word::Plain),
        };
    }
    let is_address = inner.iter().filter(|byte| **byte == b'.').count() == 3;
    let is_numeric =
        inner[0].is_ascii_digit() && inner.iter().all(|byte| byte.is_ascii_digit() || b"-:./,+TZ".contains(byte));
    Some(if is_numeric && !is_address { Word::Time } else { Word::Name })
}

/// Whether a day and a clock come next, as in syslog's `Aug 11 13:16:38` in any language.
fn follows_month(text: &[u8]) -> bool {
    let day = &text[blank(text)..];
    let digits = run(day, |byte| byte.is_ascii_digit());
    (1..=2).contains(&digits) && starts_like(&day[digits..], b" 00:00:00")
}

fn read_time(word: &[u8], cut: &mut Cut, clock: &mut Clock) {
    let word = &word[run(word, |byte| !byte.is_ascii_digit())..];
    let hours = if starts_like(word, b"0000-00-00T") { &word[11..] } else { word };
    if let Some(time) = clock.rfc3339(word) {
        cut.time = Some(time);
    } else if starts_like(hours, b"00:00:00") {
        cut.time_of_day = Some([0, 3, 6].iter().fold(0, |sum, at| sum * 60 + u32::from(two_digits(hours, *at))));
    }
}

/// `file.log:` for `grep -n`'s `file.log:12:`.
fn without_line_number(word: &[u8]) -> &[u8] {
    let Some(rest) = word.strip_suffix(b":") else { return word };
    let name = &rest[..rest.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1)];
    let is_address = || name.windows(2).any(|pair| pair == b"::");
    if name.ends_with(b":") && !is_address() { name } else { word }
}
