//! Reads the texts of one file as the plan says: copies are skipped, and rotated parts are put in order.

use super::feed::Feed;
use super::inventory::TextId;
use super::lines;
use super::plan::{Plan, Step};
use super::rotation::Part;
use super::settings::Settings;
use super::unpack::Visitor;
use super::walk::LogFile;
use crate::cli::consumer::Log;
use crate::cli::stop;
use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek};

/// Each deferred part has an open file. Past this many, parts are read as they come.
const MAX_DEFERRED: usize = 128;

pub struct Members<'a, 'f> {
    settings: &'a Settings,
    plan: &'a Plan,
    feed: &'a RefCell<Feed<'f>>,
    file: &'a LogFile,
    next: TextId,
    /// Parts that wait, compressed, in unnamed temporary files.
    deferred: Vec<(Part, Log, File)>,
}

impl<'a, 'f> Members<'a, 'f> {
    /// `index` is the file's number in the plan.
    pub fn new(
        settings: &'a Settings,
        plan: &'a Plan,
        feed: &'a RefCell<Feed<'f>>,
        file: &'a LogFile,
        index: usize,
    ) -> Self {
        Self { settings, plan, feed, file, next: (index, 0), deferred: Vec::new() }
    }

    /// Reads the parts that still wait because the archive ended early.
    pub fn finish(mut self) {
        self.read_deferred(|_| true);
    }

    fn defer(&mut self, content: &mut dyn Read, log: Log) -> io::Result<()> {
        let file = (self.deferred.len() < MAX_DEFERRED).then(tempfile::tempfile).and_then(Result::ok);
        let Some(mut file) = file else { return lines::read(content, &log, None, self.settings, self.feed) };
        let mut encoder = zstd::Encoder::new(&mut file, 1)?;
        // What came before an error is still read.
        let copied = io::copy(content, &mut encoder);
        encoder.finish()?.rewind()?;
        self.deferred.push((Part::of(&log.path), log, file));
        copied.map(drop)
    }

    fn read_deferred(&mut self, is_due: impl Fn(&Part) -> bool) {
        let mut due: Vec<_> = self.deferred.extract_if(.., |(part, ..)| is_due(part)).collect();
        due.sort_by(|(a, ..), (b, ..)| a.cmp(b));
        for (_, log, file) in due {
            let read = |mut text| lines::read(&mut text, &log, None, self.settings, self.feed);
            if let Err(error) = zstd::Decoder::new(file).and_then(read) {
                self.settings.fail(&log.path, &error);
            }
        }
    }
}

impl Visitor for Members<'_, '_> {
    fn text(&mut self, content: &mut dyn Read, log: &Log, archive: &str) -> io::Result<()> {
        let step = self.plan.step(self.next);
        self.next.1 += 1;
        let log = Log { origin: self.plan.origin(&log.path, log.is_found), ..log.clone() };
        match step {
            Step::Read => {
                let can_reopen = archive.is_empty() && self.file.identity.is_some();
                lines::read(content, &log, can_reopen.then_some(&self.file.path), self.settings, self.feed)
            }
            Step::SkipCopy => {
                self.skip("copied from another");
                Ok(())
            }
            Step::Defer { is_last } => {
                let part = Part::of(&log.path);
                let result = self.defer(content, log);
                self.read_deferred(|other| is_last && other.log() == part.log());
                result
            }
        }
    }

    fn skip(&mut self, what: &'static str) {
        self.settings.survey().skip(what);
    }

    fn fail(&mut self, path: &str, error: &io::Error) {
        self.settings.fail(path, error);
    }

    fn goes_on(&mut self) -> bool {
        let is_stopped = stop::is_asked() || self.feed.borrow().has_failed();
        self.settings.survey().is_cut_short |= is_stopped;
        !is_stopped
    }
}
