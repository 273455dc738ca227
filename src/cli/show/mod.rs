//! `klog-filter show`: all inputs merged by time, for a terminal.

mod line;

use super::args::ShowArguments;
use super::consumer::{Consumer, Log, Need};
use super::failure::Failure;
use super::json::Records;
use super::reader::Reader;
use super::select::Selection;
use super::sort::Sorter;
use clap::ColorChoice;
use klog_filter::event::Time;
use klog_filter::{Event, Record, Sink};
use line::LineWriter;
use std::io::{self, BufWriter, IsTerminal};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How much text is sorted in memory.
const SORT_MEMORY: usize = 24 << 20;

pub fn run(arguments: &ShowArguments) -> Result<(), Failure> {
    let config = arguments.source.config()?;
    let selection = Selection::for_config(&arguments.filters, &config)?;
    let has_colour = match arguments.color {
        ColorChoice::Auto => {
            io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        }
        choice => choice == ColorChoice::Always,
    };
    let records = arguments.json.then(|| Records::new(&config));
    let mut reader = Reader::open(&arguments.source, &selection, Need::Show)?;
    let screen = Screen {
        selection: selection.clone(),
        records,
        has_colour,
        is_live: reader.is_live(),
        sorter: Sorter::new(SORT_MEMORY).into(),
        behind: 0.into(),
    };
    if arguments.follow && !screen.is_live {
        // What the logs have already is printed in order, and so only when all of it has been read.
        let tick = || if screen.behind.load(Ordering::Relaxed) == 0 { screen.print() } else { Ok(()) };
        reader.follow(|| Printer::new(&screen), tick)?;
    } else {
        reader.show_progress(true);
        reader.read_in_parallel(|| Printer::new(&screen))?;
    }
    let read = reader.finish(true);
    screen.print()?;
    read
}

/// What the threads share.
struct Screen {
    selection: Selection,
    /// Set for `--json`.
    records: Option<Records>,
    has_colour: bool,
    /// The one input is a pipe, whose records are printed as they come.
    is_live: bool,
    sorter: Mutex<Sorter>,
    /// How many logs have not been read to their present end.
    behind: AtomicUsize,
}

impl Screen {
    fn sorter(&self) -> MutexGuard<'_, Sorter> {
        self.sorter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn print(&self) -> io::Result<()> {
        self.sorter().write(&mut BufWriter::new(io::stdout().lock()))
    }
}

struct Printer<'a> {
    screen: &'a Screen,
    log: Log,
    /// Records with equal times are sorted by a hash of their log's path, and then by their number.
    path_hash: u64,
    number: u64,
    /// The last entry's time, which is also that of the lines without one.
    time: Option<Time>,
    text: Vec<u8>,
    is_behind: bool,
    result: io::Result<()>,
}

impl<'a> Printer<'a> {
    fn new(screen: &'a Screen) -> Self {
        screen.behind.fetch_add(1, Ordering::Relaxed);
        Self {
            screen,
            log: Log::default(),
            path_hash: 0,
            number: 0,
            time: None,
            text: Vec::new(),
            is_behind: true,
            result: Ok(()),
        }
    }

    fn add(&mut self, event: Option<&Event>, record: &Record) -> io::Result<()> {
        self.time = event.and_then(|event| event.time).or(self.time);
        let written = record.frame.offset.map(|_| Time(record.frame.seconds * 1_000_000));
        let time = if event.is_some_and(|event| event.time.is_some()) { self.time } else { self.time.max(written) };
        if !self.screen.selection.has(event, record.text, time) {
            return Ok(());
        }
        self.text.clear();
        let mut writer = LineWriter { out: &mut self.text, has_colour: self.screen.has_colour };
        match (&self.screen.records, event) {
            (Some(records), _) => {
                records.write(event, record, if self.log.is_found { &self.log.path } else { "" }, writer.out)?
            }
            (None, Some(event)) => writer.entry(event, record.text)?,
            (None, None) => writer.text(record.text)?,
        }
        self.number += 1;
        self.screen.sorter().add([time.map_or(0, |time| time.0.max(0) as u64), self.path_hash, self.number], &self.text)
    }

    fn add_unless_failed(&mut self, event: Option<&Event>, record: &Record) {
        if self.result.is_ok() {
            self.result = self.add(event, record);
        }
    }
}

impl Sink for Printer<'_> {
    fn event(&mut self, event: &Event, record: &Record) {
        self.add_unless_failed(Some(event), record);
    }

    fn pass(&mut self, record: &Record) {
        self.add_unless_failed(None, record);
    }
}

impl Consumer for Printer<'_> {
    fn start(&mut self, log: &Log) {
        self.log = log.clone();
        self.path_hash = xxhash_rust::xxh3::xxh3_64(log.path.as_bytes());
        self.time = None;
    }

    fn flush(&mut self) -> io::Result<()> {
        std::mem::replace(&mut self.result, Ok(()))
    }

    fn wait(&mut self) {
        if std::mem::take(&mut self.is_behind) {
            self.screen.behind.fetch_sub(1, Ordering::Relaxed);
        }
        if self.screen.is_live && self.result.is_ok() {
            self.result = self.screen.print();
        }
    }
}

impl Drop for Printer<'_> {
    fn drop(&mut self) {
        self.screen.behind.fetch_sub(self.is_behind.into(), Ordering::Relaxed);
    }
}
