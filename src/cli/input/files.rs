//! Reads the logs under the given paths, one after another or on several threads.

use super::bytes::Recorded;
use super::feed::Feed;
use super::growing::{Growing, OpenedFiles};
use super::members::Members;
use super::pipe::Pipe;
use super::plan::Plan;
use super::settings::{Naming, Settings};
use super::unpack;
use super::walk::{self, LogFile};
use crate::cli::consumer::{Consumer, Log};
use crate::cli::failure::Failure;
use crate::cli::stop;
use crate::cli::survey::Survey;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use klog_filter::{Config, Pipeline};
use std::cell::RefCell;
use std::io::{self, Cursor, Read, Seek};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

/// Less than this is done before a progress bar could be read.
const LARGE_INPUT: u64 = 32 << 20;
/// Each thread has buffers of its own, so this bounds the memory.
const MAX_THREADS: usize = 4;

pub struct Files {
    pub(super) paths: Vec<PathBuf>,
    pub(super) settings: Settings,
    pub(super) files: Vec<LogFile>,
    /// For each log, the places of its parts in `files`, oldest first.
    pub(super) logs: Vec<Range<usize>>,
    plan: Plan,
    next_log: AtomicUsize,
    /// With `--incidents`, the evidence lasts as long as any pipeline does. This one outlasts those of the logs.
    _evidence_holder: Mutex<Pipeline>,
}

impl Files {
    /// With no path, standard input is read.
    pub fn new(paths: &[PathBuf], config: Config, naming: Naming) -> Self {
        let paths = if paths.is_empty() { vec!["-".into()] } else { paths.to_vec() };
        let mut survey = Survey::default();
        let mut files = Vec::new();
        let mut logs = Vec::new();
        for parts in walk::logs(&paths, &mut survey) {
            logs.push(files.len()..files.len() + parts.len());
            files.extend(parts);
        }
        let plan = Plan::new(&files, &naming, &mut survey);
        let _evidence_holder = Pipeline::new(config.clone()).into();
        Self {
            _evidence_holder,
            paths,
            settings: Settings::new(config, naming, survey),
            files,
            logs,
            plan,
            next_log: 0.into(),
        }
    }

    /// Refuses a `--cluster` that names none of the clusters found.
    pub fn check_selection(&self) -> Result<(), Failure> {
        self.plan.check_selection().map_err(Failure::Options)
    }

    /// It is drawn only for a large input, and if standard error is a terminal.
    pub fn show_progress(&mut self) {
        let bytes = self.files.iter().map(|file| file.size).sum();
        if let Ok(style) = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")
            && bytes >= LARGE_INPUT
        {
            self.settings.progress = ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear);
        }
    }

    /// Reads one log after another, also after one has failed.
    pub fn read(&self, consumer: &mut dyn Consumer) -> io::Result<()> {
        self.read_remaining(consumer)?;
        self.finish_incidents(consumer)
    }

    pub(super) fn finish_incidents(&self, consumer: &mut dyn Consumer) -> io::Result<()> {
        Feed::new(&self.settings, consumer).finish_incidents()
    }

    /// Reads logs until none is left. Several threads may do so at once.
    fn read_remaining(&self, consumer: &mut dyn Consumer) -> io::Result<()> {
        while let Some(parts) = self.logs.get(self.next_log.fetch_add(1, Ordering::Relaxed)) {
            self.read_log(&self.files[parts.clone()], parts.start, None, consumer)?;
        }
        Ok(())
    }

    /// Reads every log on several threads, each with a consumer of its own.
    pub fn read_in_parallel<C: Consumer>(&self, consumer: impl Fn() -> C + Sync) -> io::Result<()> {
        let count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(self.logs.len());
        let result = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..count).map(|_| scope.spawn(|| self.read_remaining(&mut consumer()))).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        if let Some(warning) = self.empty_selection() {
            self.survey().warn(warning);
        }
        result?;
        self.finish_incidents(&mut consumer())
    }

    /// Whether the only input is a pipe or a terminal.
    pub fn is_live(&self) -> bool {
        matches!(&self.files[..], [file] if !file.is_regular())
    }

    /// `first` is the number of the first part in the plan. With `follows`, the last part is read as it grows.
    pub(super) fn read_log(
        &self,
        parts: &[LogFile],
        first: usize,
        follows: Option<&OpenedFiles>,
        consumer: &mut dyn Consumer,
    ) -> io::Result<()> {
        let feed = RefCell::new(Feed::new(&self.settings, consumer));
        for (offset, file) in parts.iter().enumerate() {
            if stop::is_asked() || feed.borrow().has_failed() {
                self.survey().is_cut_short = true;
                break;
            }
            let follows = follows.filter(|_| offset + 1 == parts.len());
            if let Err(error) = self.read_file(&self.plan, file, first + offset, follows, &feed) {
                self.settings.fail(&file.path.to_string_lossy(), &error);
            }
        }
        feed.into_inner().finish()
    }

    fn read_file(
        &self,
        plan: &Plan,
        file: &LogFile,
        index: usize,
        follows: Option<&OpenedFiles>,
        feed: &RefCell<Feed>,
    ) -> io::Result<()> {
        let opened = file.open()?;
        let log = file.describe(&opened);
        let mut members = Members::new(&self.settings, plan, feed, file, index);
        let wait = |silence| feed.borrow_mut().wait(silence);
        follows.inspect(|files| files.add(&opened));
        let result = if !file.is_regular() {
            let mut pipe = Recorded { inner: Pipe::new(opened, &wait), copy: Vec::new() };
            let is_archive = unpack::is_archive(&mut pipe);
            let mut whole = Cursor::new(pipe.copy).chain(pipe.inner);
            if is_archive {
                return self.read_piped_archive(&mut whole, file, feed);
            }
            unpack::visit_stream(&mut whole, &log, &mut members)
        } else if let Some(opened_files) = follows.filter(|_| file.identity.is_some() && !unpack::is_packed(&opened)) {
            let mut growing = Growing::new(opened, file, opened_files, &wait);
            unpack::visit_stream(&mut growing, &Log { modified: None, ..log }, &mut members)
        } else {
            let is_zip = unpack::is_zip(&opened);
            unpack::visit_file(self.settings.progress.wrap_read(opened), is_zip, &log, &mut members)
        };
        members.finish();
        result
    }

    /// An archive is read more than once, so it is saved, still packed, in an unnamed temporary file.
    fn read_piped_archive(&self, archive: &mut dyn Read, pipe: &LogFile, feed: &RefCell<Feed>) -> io::Result<()> {
        let explain = |error| io::Error::other(format!("no temporary file for the archive, in TMPDIR: {error}"));
        let mut saved = tempfile::tempfile().map_err(explain)?;
        io::copy(archive, &mut saved)?;
        saved.rewind()?;
        let files = [LogFile::unnamed(pipe.path.clone(), saved)];
        let plan = Plan::new(&files, &self.settings.naming, &mut self.survey());
        plan.check_selection().map_err(io::Error::other)?;
        self.read_file(&plan, &files[0], 0, None, feed)
    }

    pub fn survey(&self) -> MutexGuard<'_, Survey> {
        self.settings.survey()
    }

    /// A sentence, if `--cluster` or `--node` was given and no record was theirs.
    fn empty_selection(&self) -> Option<String> {
        let Naming { cluster, node, replaces, .. } = &self.settings.naming;
        let flags = [("--cluster", cluster), ("--node", node)].into_iter().filter(|(_, name)| !name.is_empty());
        let flags: Vec<_> = flags.map(|(flag, name)| format!("{flag} {name}")).collect();
        let is_empty = !flags.is_empty() && !replaces && !self.settings.has_selected.load(Ordering::Relaxed);
        is_empty.then(|| format!("No record is of {}.", flags.join(" ")))
    }

    pub fn clear_progress(&self) {
        self.settings.progress.finish_and_clear();
    }
}
