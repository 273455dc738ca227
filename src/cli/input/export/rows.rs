//! Tells the form of a text from its start, and gives its rows one a line, oldest first.

use super::document::Splitter;
use super::finder::Finder;
use super::order;
use super::table::{MAX_TITLE_LINES, Table};
use crate::cli::consumer::Log;
use crate::cli::input::bytes::{Generated, HEAD, Peeked, read_more, split_lines};
use crate::cli::input::settings::Settings;
use crate::cli::survey::display_name;
use bumpalo::Bump;
use klog_filter::Config;
use std::cell::Cell;
use std::io::{self, Read};

/// Is given the lines, and the name of the field with the text if they were a table's rows.
type Take<'a> = &'a mut dyn FnMut(&mut dyn Read, Option<&str>) -> io::Result<()>;

/// An ordinary log is given to `take` as it is.
pub fn with_rows(text: &mut dyn Read, log: &Log, settings: &Settings, take: Take) -> io::Result<()> {
    let config = &settings.config;
    let is_live = log.modified.is_none();
    let mut text = Peeked::new(text, HEAD, |head| is_live && shows_its_form(head));
    if let Some(has_list) = document_in(text.head(), config) {
        let mut splitter = Splitter::default();
        let mut buffer = vec![0; HEAD];
        let rows = Generated::new(|out: &mut Vec<u8>| {
            let length = read_more(&mut text, &mut buffer)?;
            splitter.split(&buffer[..length], out);
            if let Some(fault) = (length == 0).then(|| splitter.finish(out)).flatten() {
                settings.survey().warn(format!("The download in {} {fault}.", display_name(&log.path)));
            }
            Ok(length > 0)
        });
        return oldest_first(rows, None, is_live && !has_list, config, take);
    }
    if let Some(table) = Table::find(text.head(), config).filter(|_| reads_downloads(config)) {
        let mut title = vec![0; table.start];
        text.read_exact(&mut title)?;
        let budget = Cell::new(0);
        let rows = title.as_slice().chain(table.json_lines(text, &budget));
        return oldest_first(rows, Some(table.text_column()), false, config, take);
    }
    let is_live = is_live && !text.has_ended();
    oldest_first(text, None, is_live, config, take)
}

/// With `--envelope none`, `cri` or `docker`, only `--key` says that the input is a download.
fn reads_downloads(config: &Config) -> bool {
    config.finds_wrappers() || config.text_path().ne(["log"])
}

/// Whether enough of a live input has come: a line, or a whole record if that line only opens one.
fn shows_its_form(head: &[u8]) -> bool {
    let head = head.trim_ascii_start();
    let Some(end) = memchr::memchr(b'\n', head) else { return false };
    !head[..end].iter().all(|byte| b"[{ \t\r".contains(byte)) || first_row(head).is_some()
}

/// The first row that `head` gives as JSON, and whether it was in a list.
fn first_row(head: &[u8]) -> Option<(Vec<u8>, bool)> {
    let mut splitter = Splitter::default();
    let mut rows = Vec::new();
    for piece in head.split_inclusive(|byte| matches!(byte, b'}' | b'\n')) {
        splitter.split(piece, &mut rows);
        if let Some(end) = memchr::memchr(b'\n', &rows) {
            rows.truncate(end);
            return Some((rows, splitter.replies.lists > 0));
        }
    }
    (splitter.replies.lists > 0).then_some((rows, true))
}

/// Whether `head` has JSON that has to be split, and if so whether its records are in a list. A few lines without times
/// may come first, such as the command that printed it.
fn document_in(head: &[u8], config: &Config) -> Option<bool> {
    let mut rest = head.trim_ascii_start();
    for titles in 0..=MAX_TITLE_LINES {
        let line = split_lines(rest).next()?;
        if rest.strip_prefix(b"[").map_or(rest, <[u8]>::trim_ascii_start).starts_with(b"{") {
            let (row, has_list) = first_row(rest)?;
            let is_pretty = !line.trim_ascii_end().ends_with(b"}");
            // Other JSON, such as the objects that start a `cluster-info dump`, stays as it is.
            let is_row = || config.starts_entry(&row) || Finder::new(config, None).record(&row, &Bump::new()).is_some();
            return (has_list && titles == 0 || (has_list || is_pretty) && is_row()).then_some(has_list);
        }
        if config.starts_entry(line) || line.first().is_some_and(u8::is_ascii_digit) {
            return None;
        }
        rest = rest[line.len()..].trim_ascii_start();
    }
    None
}

fn oldest_first(rows: impl Read, column: Option<&str>, is_live: bool, config: &Config, take: Take) -> io::Result<()> {
    let mut rows = Peeked::new(rows, HEAD, |head| is_live && head.contains(&b'\n'));
    if !reads_downloads(config) || !order::is_newest_first(rows.head(), config, column, is_live) {
        return take(&mut rows, column);
    }
    let (mut rows, outcome) = order::reversed(rows)?;
    take(&mut rows, column).and(outcome)
}
