//! A table with a header row, separated by commas, semicolons or tabs. Each row becomes a JSON object.

use super::finder::is_usual_text_name;
use crate::cli::input::bytes::{Budgeted, Generated, HEAD};
use csv::{ByteRecord, ReaderBuilder};
use klog_filter::Config;
use regex::bytes::Regex;
use std::cell::Cell;
use std::cmp::Reverse;
use std::io::{self, Read};
use std::sync::LazyLock;

/// How many lines of titles may come before the header.
pub const MAX_TITLE_LINES: usize = 8;
/// How many rows are looked at to find the column with the text.
const SAMPLE_ROWS: usize = 100;
const MAX_ROW: u64 = 16 << 20;

pub struct Table {
    /// Where the header starts.
    pub start: usize,
    delimiter: u8,
    columns: Vec<String>,
    text_column: usize,
}

impl Table {
    /// The table that `head` is the start of, if it is one and has a column with log lines.
    pub fn find(head: &[u8], config: &Config) -> Option<Self> {
        let mut candidates = Vec::new();
        let mut start = 0;
        for line in head.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).take(2 * MAX_TITLE_LINES) {
            let is_row = !candidates.is_empty() && !may_be_header(line) && !line.trim_ascii().is_empty();
            if is_row || config.starts_entry(line) {
                break;
            }
            if may_be_header(line) {
                let tables = [b',', b';', b'\t'].map(|delimiter| Self::at(head, start, delimiter, config));
                candidates.extend(tables.into_iter().flatten().min_by_key(|table| Reverse(table.columns.len())));
            }
            start += line.len();
        }
        // A spreadsheet pads a title with separators, so that it looks like a header too.
        candidates.into_iter().max_by_key(|table| (is_usual_text_name(table.text_column()), table.start))
    }

    fn at(head: &[u8], start: usize, delimiter: u8, config: &Config) -> Option<Self> {
        let mut rows = reader(&head[start..], delimiter).into_byte_records().map_while(Result::ok);
        let name = |cell| String::from_utf8_lossy(cell).trim().trim_start_matches("_source.").to_owned();
        let header = rows.next()?;
        let columns: Vec<_> = header.iter().map(name).collect();
        let mut rows: Vec<_> = rows.filter(|row| !is_blank(row)).take(SAMPLE_ROWS).collect();
        // The last row may have been cut by the end of the head.
        if head.len() >= HEAD && rows.len() > 1 {
            rows.pop();
        }
        let regular =
            rows.iter().filter(|row| row.len() == columns.len() || row.len() > 1 && row.len() < columns.len());
        if 5 * regular.count() < 4 * rows.len() {
            return None;
        }

        let key = config.text_path().collect::<Vec<_>>().join(".");
        let score = |column: usize| {
            let name = columns[column].as_str();
            let entries =
                rows.iter().filter(|row| row.get(column).is_some_and(|cell| config.starts_entry(cell))).count();
            let is_usual = is_usual_text_name(name) || name == "_source";
            // A log's own lines would be in the first column of any heading that has a comma in it.
            let entries = if column > 0 || is_usual { entries } else { 0 };
            let holds_text = rows.iter().any(|row| row.get(column).is_some_and(|cell| cell.contains(&b' ')));
            (key != "log" && name.eq_ignore_ascii_case(&key), entries, is_usual && (holds_text || rows.is_empty()))
        };
        let text_column = (0..columns.len()).rev().max_by_key(|column| score(*column))?;
        let is_table = score(text_column) > (false, 0, false) && (columns.len() > 1 || start == 0);
        is_table.then_some(Self { start, delimiter, columns, text_column })
    }

    pub fn text_column(&self) -> &str {
        &self.columns[self.text_column]
    }

    /// The rows as JSON lines. `text` starts at the header.
    pub fn json_lines<'a>(&'a self, text: impl Read + 'a, budget: &'a Cell<u64>) -> impl Read + 'a {
        let refusal = "a row of the table is longer than 16 MiB: is a closing quote missing?";
        let mut rows = reader(Budgeted { inner: text, budget, refusal }, self.delimiter);
        let mut row = ByteRecord::new();
        let mut header = None;
        Generated::new(move |out: &mut Vec<u8>| {
            while out.len() < HEAD {
                budget.set(MAX_ROW);
                if !rows.read_byte_record(&mut row)? {
                    return Ok(false);
                }
                // Downloads that were joined repeat the header.
                if *header.get_or_insert_with(|| row.clone()) != row && !is_blank(&row) {
                    self.write_row(&row, out)?;
                }
            }
            Ok(true)
        })
    }

    fn write_row(&self, row: &ByteRecord, out: &mut Vec<u8>) -> io::Result<()> {
        let mut cells: Vec<_> = row.iter().map(String::from_utf8_lossy).collect();
        // Text that should have been quoted and was not has run into further cells.
        if let Some(surplus @ 1..) = cells.len().checked_sub(self.columns.len()) {
            let text = self.text_column..=self.text_column + surplus;
            let joined = cells[text.clone()].join(&char::from(self.delimiter).to_string());
            cells.splice(text, [joined.into()]);
        }
        out.push(b'{');
        // Kibana writes a dash for a field that a record does not have.
        let known = self.columns.iter().zip(&cells).filter(|(_, cell)| !matches!(cell.trim(), "" | "-"));
        for (index, (name, cell)) in known.enumerate() {
            out.extend((index > 0).then_some(b','));
            serde_json::to_writer(&mut *out, name)?;
            out.push(b':');
            serde_json::to_writer(&mut *out, cell)?;
        }
        out.extend(b"}\n");
        Ok(())
    }
}

fn reader<R: Read>(text: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text)
}

/// A table that was pasted from a chat or an issue ends in a code fence.
fn is_blank(row: &ByteRecord) -> bool {
    matches!(row.as_slice().trim_ascii(), b"" | b"```")
}

/// A header has names, and no times or JSON.
fn may_be_header(line: &[u8]) -> bool {
    static NOT_IN_NAMES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\d\d:\d\d|[{}=\x00]").expect("it is valid"));
    !line.trim_ascii().is_empty() && !NOT_IN_NAMES.is_match(line)
}
