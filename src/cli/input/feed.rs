//! Runs the lines of a log through a pipeline, once its start has shown that it is a log and what year it is from.

use super::export::{self, Exports};
use super::placed::{Logs, Placed};
use super::rotation::Part;
use super::settings::Settings;
use super::{calendar, place, sample};
use crate::cli::consumer::{Consumer, Log};
use crate::cli::stop;
use bumpalo::Bump;
use klog_filter::event::Time;
use klog_filter::{Pipeline, Source};
use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

/// A file that is not named as a log is one if it has an entry this early.
const SNIFF: usize = 1 << 20;
/// And if no longer hole comes before that entry. A sparse file such as `lastlog` can be terabytes of NULs.
const MAX_HOLE_BEFORE_ENTRY: u64 = 64 << 20;
/// A pipe's lines are held back no longer than this while its date is looked for.
const MAX_DELAY: Duration = Duration::from_millis(50);
/// A very long line takes several times its size to read, so only one thread at a time reads a block longer than this.
const LONG_BLOCK: usize = 1 << 20;

/// The start of a log, held back.
#[derive(Default)]
struct Start {
    blocks: Vec<Vec<u8>>,
    bytes: usize,
    hole_bytes: u64,
    is_log: bool,
    date: Option<i64>,
    /// Where the log can be read a second time.
    file: Option<PathBuf>,
    text_column: Option<String>,
}

enum Phase {
    Closed,
    Starting(Start),
    Reading,
    Skipping,
}

pub struct Feed<'a> {
    settings: &'a Settings,
    consumer: &'a mut dyn Consumer,
    pipeline: Pipeline,
    exports: Exports<'a>,
    log: Log,
    logs: RefCell<Logs>,
    /// The number, among those, of the log that the consumer was last told of.
    current: u32,
    phase: Phase,
    /// The pipeline's clock. It runs only while an input is silent, so a slow disk or reader times nothing out.
    waited: Duration,
    output: io::Result<()>,
}

impl<'a> Feed<'a> {
    pub fn new(settings: &'a Settings, consumer: &'a mut dyn Consumer) -> Self {
        Self {
            settings,
            consumer,
            pipeline: Pipeline::new(settings.config.clone()),
            exports: Exports::new(&settings.config, None),
            log: Log::default(),
            logs: Logs::new(Log::default()).into(),
            current: 0,
            phase: Phase::Closed,
            waited: Duration::ZERO,
            output: Ok(()),
        }
    }

    /// Only the next part of a rotated log takes open entries and a year from the file before.
    pub fn open(&mut self, log: &Log, file: Option<&Path>, text_column: Option<&str>) {
        if !self.log.path.is_empty() && Part::of(&self.log.path).log() != Part::of(&log.path).log() {
            self.drain();
            self.pipeline = Pipeline::new(self.settings.config.clone());
            self.logs = Logs::new(Log::default()).into();
        }
        self.exports = Exports::new(&self.settings.config, text_column);
        self.log = log.clone();
        self.phase = Phase::Starting(Start {
            is_log: !log.is_found,
            file: file.map(PathBuf::from),
            text_column: text_column.map(String::from),
            ..Start::default()
        });
    }

    /// Takes whole lines. Returns whether more are wanted.
    pub fn block(&mut self, block: &[u8]) -> bool {
        match &mut self.phase {
            Phase::Reading => self.run(block),
            Phase::Starting(start) if !block.is_empty() => {
                if !start.is_log {
                    export::events_in(block, &self.settings.config, start.text_column.as_deref(), |_| {
                        start.is_log = true
                    });
                }
                start.date = start.date.or_else(|| calendar::find(block));
                start.bytes += block.len();
                start.blocks.push(block.to_vec());
                let is_dated = start.date.is_some() || calendar::has_own_dates(&start.blocks[0]);
                let is_far = start.bytes >= if start.is_log { calendar::LOOK_AHEAD } else { SNIFF };
                if start.is_log && is_dated || is_far {
                    self.begin(!is_dated);
                }
            }
            _ => {}
        }
        self.wants_more()
    }

    /// This many NULs were left out of the text. Returns whether more of it is wanted.
    pub fn hole(&mut self, bytes: usize) -> bool {
        if let Phase::Starting(start) = &mut self.phase {
            start.hole_bytes += bytes as u64;
            if !start.is_log && start.hole_bytes > MAX_HOLE_BEFORE_ENTRY && !place::is_named_as_log(&self.log.path) {
                self.begin(false);
            }
        }
        self.wants_more()
    }

    fn wants_more(&self) -> bool {
        !self.has_failed() && !matches!(self.phase, Phase::Skipping)
    }

    /// Decides about the start that was held back. With `searches_on`, the rest of the file may have the date.
    fn begin(&mut self, searches_on: bool) {
        let Phase::Starting(start) = &mut self.phase else { return };
        let start = std::mem::take(start);
        let first: Vec<u8> = start.blocks.iter().flatten().take(calendar::NEARBY).copied().collect();
        let is_binary = first.contains(&0) || first.is_empty() && start.hole_bytes > 0;
        if !is_binary {
            self.offer_sample(&first);
        }
        if !start.is_log && (is_binary || !place::is_named_as_log(&self.log.path)) {
            self.phase = Phase::Skipping;
            return self.settings.survey().skip(if is_binary { "binary" } else { "with no log entries" });
        }
        self.settings.survey().read += 1;
        let mut origin = self.log.origin.clone();
        let further_on = || calendar::find_in_file(start.file.as_deref().filter(|_| searches_on)?);
        origin.date = start.date.or_else(further_on).or_else(|| calendar::find_nearby(&first));
        self.pipeline.set_origin(origin);
        self.logs.get_mut().set_file(self.log.clone());
        self.current = 0;
        self.consumer.start(&self.log);
        self.phase = Phase::Reading;
        start.blocks.into_iter().for_each(|block| self.run(&block));
    }

    fn offer_sample(&self, text: &[u8]) {
        if self.settings.survey().wants_sample(&self.log.path) {
            let line = sample::first_line(text, &self.settings.config);
            self.settings.survey().offer_sample(&self.log.path, &line);
        }
    }

    fn run(&mut self, block: &[u8]) {
        static LONG_BLOCK_LOCK: Mutex<()> = Mutex::new(());
        let _guard = (block.len() > LONG_BLOCK).then(|| LONG_BLOCK_LOCK.lock());
        let seconds = self.log.modified.unwrap_or_else(|| jiff::Timestamp::now().as_second());
        let Self { settings, consumer, logs, current, .. } = self;
        let mut sink = Placed { consumer: &mut **consumer, logs, current, settings };
        let arena = Bump::new();
        let mut batch = self.pipeline.batch(Source::default(), self.waited.as_millis() as u64, &mut sink);
        self.exports
            .push_block(block, seconds, &mut batch, &arena, |labels| logs.borrow_mut().number(labels, settings));
        drop(batch);
        self.flush();
    }

    /// The input has been silent this long. Returns whether to go on.
    pub fn wait(&mut self, silence: Duration) -> bool {
        self.waited += silence;
        if self.waited > MAX_DELAY
            && self.log.modified.is_none()
            && matches!(&self.phase, Phase::Starting(start) if start.bytes > 0)
        {
            self.begin(false);
        }
        if matches!(self.phase, Phase::Reading) {
            self.release(Pipeline::expire);
        }
        if self.waited > MAX_DELAY {
            self.consumer.wait();
        }
        self.wants_more()
    }

    pub fn close(&mut self) {
        self.begin(false);
        self.phase = Phase::Closed;
    }

    /// Notes that the log was not read to its end, if a signal is why.
    pub fn stop_early(&self) {
        self.settings.survey().is_cut_short |= stop::is_asked() && self.log.modified.is_some();
    }

    pub fn has_failed(&self) -> bool {
        self.output.is_err()
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.drain();
        self.output
    }

    /// Emits the incidents of all the logs that have been read.
    pub fn finish_incidents(mut self) -> io::Result<()> {
        self.release(Pipeline::drain_incidents);
        self.output
    }

    fn drain(&mut self) {
        self.release(Pipeline::drain_entries);
    }

    fn release(&mut self, release: fn(&mut Pipeline, u64, &mut dyn klog_filter::Sink)) {
        self.pipeline.set_wall_clock(Time(jiff::Timestamp::now().as_microsecond()));
        let Self { settings, consumer, logs, current, .. } = self;
        let mut sink = Placed { consumer: &mut **consumer, logs, current, settings };
        release(&mut self.pipeline, self.waited.as_millis() as u64, &mut sink);
        self.flush();
    }

    fn flush(&mut self) {
        if self.output.is_ok() {
            self.output = self.consumer.flush();
        }
    }
}
