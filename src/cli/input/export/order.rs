//! Viewers list the newest line first. A download that does is reversed, so that a trace's lines come in their order.
//!
//! Viewers print times in many forms, so the direction is told from the entries: it is the one in which fewer of them
//! go back in time or lack their end.

use super::record::events_in;
use crate::cli::sort::Sorter;
use klog_filter::Config;
use regex::bytes::Regex;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek};
use std::sync::LazyLock;

/// How much of a download is reversed in memory. The rest waits in unnamed temporary files.
const MEMORY: usize = 4 << 20;
/// A longer row is reversed in pieces.
const MAX_ROW: u64 = 16 << 20;

/// Whether a line starts with a viewer's time, or is a JSON record. Any other line belongs to the row before it.
fn starts_row(line: &[u8]) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"\d{4}[-/]\d\d|\d{10}|\d\d?[./]\d\d?[./]\d{4}|[A-Z][a-z]{2} +\d\d?,? ";
        Regex::new(&format!(r#"(?-u)^(?:\{{"|\[?(?:{time}))"#)).expect("it is valid")
    });
    // These are logs as their programs wrote them.
    static OWN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^(?:\S+ std(?:out|err) [FP]|\{"(?:kind|level|ts)":)"#).expect("it is valid")
    });
    START.is_match(line) && !OWN.is_match(line)
}

/// `is_live` says that more may come at any time, and so that reversing could hold everything back for ever.
pub fn is_newest_first(head: &[u8], config: &Config, column: Option<&str>, is_live: bool) -> bool {
    let mut rows: Vec<Vec<u8>> = Vec::new();
    for line in head.split(|byte| *byte == b'\n') {
        rows.extend(starts_row(line).then(Vec::new));
        if let Some(row) = rows.last_mut() {
            row.extend(line.iter().chain(b"\n"));
        }
    }
    if rows.len() < 2 {
        return false;
    }
    let forwards = disorder(&rows.concat(), config, column);
    rows.reverse();
    forwards > usize::from(is_live) && 2 * disorder(&rows.concat(), config, column) < forwards
}

fn disorder(text: &[u8], config: &Config, column: Option<&str>) -> usize {
    let mut faults = 0;
    let mut last = None;
    events_in(text, config, column, |event| {
        faults += usize::from(event.incomplete || event.time.is_some() && event.time < last);
        last = event.time.or(last);
    });
    faults
}

/// The rows of `text` from the last to the first, and how reading it ended. What precedes the first row stays first.
pub fn reversed(text: impl Read) -> io::Result<(impl Read, io::Result<()>)> {
    let mut text = BufReader::new(text);
    let mut sorter = Sorter::new(MEMORY);
    let mut line = Vec::new();
    let mut row = 0_u64;
    let mut outcome = Ok(());
    for number in 0.. {
        line.clear();
        outcome = text.by_ref().take(MAX_ROW).read_until(b'\n', &mut line).map(drop);
        if line.is_empty() {
            break;
        }
        if starts_row(&line) {
            row = row.wrapping_sub(1);
        }
        line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
        sorter.add([row, number, 0], &line)?;
        if outcome.is_err() {
            break;
        }
    }
    let mut rows = BufWriter::new(tempfile::spooled_tempfile(MEMORY));
    sorter.write(&mut rows)?;
    let mut rows = rows.into_inner()?;
    rows.rewind()?;
    Ok((rows, outcome))
}
