//! Finds a full date in a log, so that the entries before it get the same year as those after.

use super::bytes::{BLOCK, read_more};
use super::unpack;
use crate::cli::stop;
use jiff::civil::Date;
use memchr::memmem::Finder;
use regex::bytes::Regex;
use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;

/// How much of a log is held back while its date is looked for.
pub const LOOK_AHEAD: usize = 4 << 20;
/// How far into a log another logger's date is looked for.
pub const NEARBY: usize = 64 << 10;
/// How far from its mark a date can be.
const REACH: usize = 96;

/// Whether the lines of a block start with dates of their own, or are JSON, which has them.
pub fn has_own_dates(block: &[u8]) -> bool {
    let block = block.trim_ascii_start();
    matches!(block, [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', ..])
        || block.starts_with(br#"{"log":"#)
        || block.starts_with(br#"{"kind":"#)
}

/// The date of the first trace, or else of the first line of etcd's client, in Unix seconds.
pub fn find(text: &[u8]) -> Option<i64> {
    static MARKS: LazyLock<[Finder; 2]> = LazyLock::new(|| [") (total time: ", r#"","ts":"2"#].map(Finder::new));
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?-u)\((\d\d-[A-Z][a-z]{2}-\d{4}) [\d:.]+\) \(total|(?:\(started: |","ts":")(\d{4}-\d\d-\d\d)"#;
        Regex::new(pattern).expect("it is valid")
    });
    MARKS.iter().flat_map(|mark| mark.find_iter(text).take(8)).find_map(|at| {
        let found = DATE.captures(&text[at.saturating_sub(REACH)..text.len().min(at + REACH)])?;
        let (format, date) = found.get(1).map(|date| ("%d-%b-%Y", date)).or(found.get(2).map(|date| ("%F", date)))?;
        Some(Date::strptime(format, date.as_bytes()).ok()?.in_tz("UTC").ok()?.timestamp().as_second())
    })
}

/// The same in the whole of a log that can be opened again.
pub fn find_in_file(path: &Path) -> Option<i64> {
    let mut text = unpack::decompressed(File::open(path).ok()?)?;
    let mut buffer = vec![0; BLOCK];
    loop {
        let length =
            read_more(&mut text, &mut buffer[2 * REACH..]).ok().filter(|length| *length > 0 && !stop::is_asked())?;
        if let Some(date) = find(&buffer[..2 * REACH + length]) {
            return Some(date);
        }
        buffer.copy_within(length..length + 2 * REACH, 0);
    }
}

/// A date in another logger's line near the start of a log, for when the log's own entries give none.
pub fn find_nearby(start: &[u8]) -> Option<i64> {
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?m-u)(?:^(?:Log file created at: )?| time="|^time=")(\d{4})[-/](\d\d)[-/](\d\d)[ T]\d\d:"#;
        Regex::new(pattern).expect("it is valid")
    });
    let (_, parts) = DATE.captures(start)?.extract::<3>();
    Some(Date::strptime("%F", parts.join(&b'-')).ok()?.in_tz("UTC").ok()?.timestamp().as_second())
}
