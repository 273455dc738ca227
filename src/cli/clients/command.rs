//! Reads the inputs into a tally, and prints its summary.

use super::summary::Summary;
use super::tables::Table;
use super::tally::Tally;
use crate::cli::args::{ClientsArguments, Source};
use crate::cli::consumer::{Consumer, Log, Need};
use crate::cli::failure::Failure;
use crate::cli::json;
use crate::cli::reader::Reader;
use crate::cli::select::Selection;
use crate::cli::survey::Survey;
use crate::cli::terminal::{fit, printable};
use comfy_table::{CellAlignment, presets};
use klog_filter::{Event, Record, Sink};
use serde::Serialize;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

/// The rows of the tables of clients and latencies, unless `--top` is given. Deprecated APIs are all listed.
const DEFAULT_ROWS: usize = 10;
const MAX_CELL: usize = 72;

/// What `--json` prints.
#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    filters: &'a [String],
    /// The audit events that the filters did not select.
    filtered_out: u64,
    files: &'a Survey,
}

/// What reading the inputs gave.
pub struct Reading {
    pub tally: Tally,
    pub files: Survey,
    /// An error if not all of the input was read.
    pub outcome: Result<(), Failure>,
    filtered_out: u64,
}

pub fn read(source: &Source, selection: &Selection) -> Result<Reading, Failure> {
    let mut reader = Reader::open(source, selection, Need::Clients)?;
    reader.show_progress(true);
    let tally = Mutex::default();
    let filtered_out = AtomicU64::new(0);
    reader.read_in_parallel(|| Collector { tally: &tally, selection, filtered_out: &filtered_out })?;
    let files = reader.survey().clone();
    Ok(Reading {
        tally: tally.into_inner().unwrap_or_else(PoisonError::into_inner),
        files,
        outcome: reader.finish(false),
        filtered_out: filtered_out.into_inner(),
    })
}

pub fn run(arguments: &ClientsArguments) -> Result<(), Failure> {
    let selection = Selection::for_config(&arguments.filters, &arguments.source.config()?)?;
    let Reading { tally, files, outcome, filtered_out } = read(&arguments.source, &selection)?;
    let mut summary = tally.summary(arguments.top.map(|top| top as usize));
    if summary.total_rows.clients == 0 && outcome.is_err() {
        return outcome;
    }
    if arguments.top.is_none() && !arguments.json {
        summary.clients.truncate(DEFAULT_ROWS);
        summary.latency.truncate(DEFAULT_ROWS);
    }
    let document = Document { summary: &summary, filters: selection.describe(), filtered_out, files: &files };
    let out = &mut BufWriter::new(io::stdout().lock());
    if arguments.json {
        json::write_pretty(&document, out)?;
    } else {
        write_text(&document, out)?;
    }
    out.flush()?;
    outcome
}

struct Collector<'a> {
    tally: &'a Mutex<Tally>,
    selection: &'a Selection,
    filtered_out: &'a AtomicU64,
}

impl Sink for Collector<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        if !Tally::takes(event) {
            return;
        }
        if self.selection.has(Some(event), record.text, event.time) {
            self.tally.lock().unwrap_or_else(PoisonError::into_inner).add(event);
        } else {
            self.filtered_out.fetch_add(klog_filter::facts::count(event), Ordering::Relaxed);
        }
    }

    fn pass(&mut self, _: &Record) {}
}

impl Consumer for Collector<'_> {
    fn start(&mut self, _: &Log) {}

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_text(document: &Document, out: &mut impl Write) -> io::Result<()> {
    let Document { summary, filters, filtered_out, files } = document;
    let mut blocks: Vec<Vec<String>> = summary.tables().iter().map(table_lines).collect();
    let mut notes = Vec::new();
    if blocks.is_empty() && *filtered_out == 0 {
        notes.push(
            "No requests were found. They come from kube-apiserver's audit log, at level Metadata or above.".into(),
        );
    } else if blocks.is_empty() {
        notes.push("The filters select no request.".into());
    }
    if !filters.is_empty() {
        notes.push(format!("This covers only {}.", filters.join(" ")));
    }
    notes.extend(summary.notes.iter().chain(&files.notes).cloned().chain(files.skipped_sentence()));
    blocks.extend((!notes.is_empty()).then_some(notes));
    let text = |block: &Vec<String>| block.iter().map(|line| printable(line.trim_end()) + "\n").collect::<String>();
    out.write_all(blocks.iter().map(text).collect::<Vec<_>>().join("\n").as_bytes())
}

fn table_lines(table: &Table) -> Vec<String> {
    let mut lines = vec![table.title.clone()];
    if table.rows.is_empty() {
        return lines;
    }
    let mut grid = comfy_table::Table::new();
    grid.load_preset(presets::NOTHING).set_header(table.columns.iter().map(|column| column.heading));
    grid.add_rows(table.rows.iter().map(|row| row.iter().map(|cell| fit(&printable(cell), MAX_CELL))));
    for (cells, column) in grid.column_iter_mut().zip(&table.columns) {
        let alignment = if column.is_numeric { CellAlignment::Right } else { CellAlignment::Left };
        cells.set_padding((2, 0)).set_cell_alignment(alignment);
    }
    lines.extend(grid.lines());
    lines.extend((table.more > 0).then(|| format!("  and {} more; --top sets how many are listed", table.more)));
    lines
}
