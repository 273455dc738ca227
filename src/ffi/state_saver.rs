//! Keeps the state file in step with the engine, and says so once if it cannot.

use super::host::{Instance, Level};
use super::state_file::StateFile;
use crate::record::{Changes, Engine};
use std::io;
use std::path::{Path, PathBuf};

/// The file is written anew once this much has been appended to it, or as much as it had then if that is more.
const MIN_COMPACTION_BYTES: usize = 256 << 10;

pub struct StateSaver {
    instance: Instance,
    path: PathBuf,
    file: StateFile,
    changes: Changes,
    /// The length of the file's content when it was last written anew.
    snapshot_bytes: usize,
    is_failing: bool,
    has_logged_failure: bool,
}

impl StateSaver {
    /// Gives `engine` what an earlier process left. `None` if the file cannot be used.
    pub fn open(instance: Instance, path: &Path, engine: &mut Engine, now: u64) -> Option<Self> {
        let log = |level, text: &str| instance.log(level, &format!("state_file {}: {text}", path.display()));
        let give_up = |reason: &dyn std::fmt::Display| {
            log(Level::Error, &format!("cannot be used, so held lines are in memory only: {reason}"));
        };
        let (file, held) = StateFile::open(path).inspect_err(|error| give_up(error)).ok()?;
        if held.is_none() {
            log(Level::Error, "was damaged and starts afresh; any lines in it are lost");
        }
        let held = held.unwrap_or_default();
        engine.restore(&held, now).inspect_err(|error| give_up(error)).ok()?;
        let mut saver = Self {
            instance,
            path: path.into(),
            file,
            changes: Changes::default(),
            snapshot_bytes: 0,
            is_failing: false,
            has_logged_failure: false,
        };
        if !held.is_empty() {
            log(Level::Info, &format!("restored {} bytes of held records", held.len()));
            saver.write_snapshot(engine);
        }
        Some(saver)
    }

    /// Whether the file has all that is held.
    pub fn is_current(&self) -> bool {
        !self.is_failing
    }

    /// Saves before a filter call returns. Lines that leave in this call stay in the file, since the host has yet
    /// to store them. Returns true if there are such lines: [`StateSaver::save_between_calls`] then has to follow soon.
    #[inline]
    pub fn save_in_call(&mut self, engine: &mut Engine) -> bool {
        if self.is_failing {
            self.write_snapshot(engine);
            return false;
        }
        let update = self.changes.update(engine);
        let appended = self.file.content_bytes() - self.snapshot_bytes;
        let is_worth_rewriting = !self.changes.holds_any() || appended > self.snapshot_bytes.max(MIN_COMPACTION_BYTES);
        if update.is_empty() {
            // Nothing has changed, or something has left and nothing else.
        } else if is_worth_rewriting && !self.changes.has_released() {
            self.write_snapshot(engine);
        } else {
            let start = if self.file.content_bytes() == 0 { Changes::start() } else { &[] };
            let result = self.file.append(&[start, &update].concat());
            self.note(result);
        }
        self.changes.has_released()
    }

    /// Saves when the host has stored all that left. `has_changed` is about the engine.
    pub fn save_between_calls(&mut self, engine: &mut Engine, has_changed: bool) {
        if has_changed || self.changes.has_released() || self.is_failing {
            // The second time removes what the first found released.
            _ = self.save_in_call(engine) && self.save_in_call(engine);
        }
    }

    fn write_snapshot(&mut self, engine: &mut Engine) {
        let result = self.file.write(&self.changes.snapshot(engine));
        self.snapshot_bytes = self.file.content_bytes();
        self.note(result);
    }

    fn note(&mut self, result: io::Result<()>) {
        self.is_failing = result.is_err();
        if let Err(error) = result
            && !std::mem::replace(&mut self.has_logged_failure, true)
        {
            let text = "cannot be written, so held lines are in memory only until it can";
            self.instance.log(Level::Error, &format!("state_file {}: {text}: {error}", self.path.display()));
        }
    }
}
