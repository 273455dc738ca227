//! Gives tail the lines that were rotated away while Fluent Bit was stopped.
//!
//! tail cannot follow rotated files by a pattern: it deletes a file's offset soon after the rotation and at every
//! stop, and would then read the file again. So the unread lines are copied into the folder `DB.rotated`, which is in
//! tail's `path`. The offsets have to be read before tail starts, because it deletes those of files that it does not
//! find.

use super::counters::{Reporter, Series};
use super::rotations::{self, Position, Unread};
use super::tail_db::TailDb;
use crate::ffi::host::Level;
use crate::ffi::inputs::Host;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub const LOSSES: Series = Series::losses(c"rotated_away");
pub const RECOVERED: Series = Series {
    name: c"klog_recovered_bytes_total",
    help: c"Bytes of logs that were rotated while Fluent Bit was stopped, and read afterwards.",
    reason: None,
};

/// A copy has this name until it is whole. tail's pattern does not match it.
const UNFINISHED: &str = "unfinished";

pub struct Recovery {
    database: PathBuf,
    folder: PathBuf,
    /// What the last process left, until the first tick.
    last_run: Option<LastRun>,
    has_copies: bool,
}

struct LastRun {
    positions: Vec<Position>,
    stopped_at: SystemTime,
}

impl Recovery {
    pub fn before_tail_starts(database: PathBuf, host: Host, reporter: &Reporter) -> Self {
        let folder = with_suffix(&database, ".rotated");
        if let Err(error) = fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder) {
            reporter.log(Level::Error, &format!("{}: {error}", folder.display()));
        }
        let _ = fs::remove_file(folder.join(UNFINISHED));
        let mut recovery = Self { database, folder, last_run: None, has_copies: true };

        let modified =
            |suffix| fs::metadata(with_suffix(&recovery.database, suffix)).and_then(|about| about.modified()).ok();
        let Some(stopped_at) = modified("").max(modified("-wal")) else { return recovery };
        let Some(db) = TailDb::open(&recovery.database, host) else { return recovery };
        let positions = db.positions();
        for position in positions.iter().filter(|position| !position.is_rotated) {
            let Some(missed) = rotations::missed_after(position) else { continue };
            if missed.has_gap {
                let log = position.path.display();
                reporter.report_loss(&format!("{log}: a rotated file was deleted before it was read to its end"));
            }
            // The new file may have the old one's inode.
            recovery.copy(&position.path, &missed.files, &db, reporter);
            db.forget(position.inode);
        }
        recovery.last_run = Some(LastRun { positions, stopped_at });
        recovery
    }

    /// By the first tick, tail has listed today's logs in its database.
    pub fn tick(&mut self, host: Host, reporter: &Reporter) {
        if !self.has_copies {
            return;
        }
        let Some(db) = TailDb::open(&self.database, host) else { return };
        let positions = db.positions();
        if let Some(last_run) = self.last_run.take() {
            for log in positions.iter().filter(|position| !position.is_rotated).map(|position| &position.path) {
                let files = rotations::missed_without_position(log, &last_run.positions, last_run.stopped_at);
                self.copy(log, &files, &db, reporter);
            }
        }
        for position in positions.iter().filter(|position| position.path.parent() == Some(&self.folder)) {
            if fs::metadata(&position.path).is_ok_and(|about| position.offset >= about.len()) {
                let _ = fs::remove_file(&position.path);
            }
        }
        self.has_copies = fs::read_dir(&self.folder).is_ok_and(|mut files| files.next().is_some());
    }

    /// The copy is named like `log`, so that its tag names the same component. The tag still differs from the log's:
    /// tail reads both by turns, and their lines must not join each other's entries.
    fn copy(&self, log: &Path, files: &[Unread], db: &TailDb, reporter: &Reporter) {
        if files.is_empty() {
            return;
        }
        let stem = log.file_stem().unwrap_or_default().to_string_lossy();
        let name = format!("{stem}.rotated-{}.log", jiff::Timestamp::now().as_nanosecond());
        let unfinished = self.folder.join(UNFINISHED);
        let write = || {
            let mut copy = File::options().read(true).write(true).create_new(true).mode(0o600).open(&unfinished)?;
            for file in files {
                if let Err(error) = file.open().and_then(|mut text| io::copy(&mut text, &mut copy)) {
                    reporter
                        .report_loss(&format!("{}: unread lines could not be copied: {error}", file.path.display()));
                }
                end_last_line(&mut copy)?;
            }
            let about = copy.metadata()?;
            if about.len() > 0 {
                db.forget(about.ino());
                fs::rename(&unfinished, self.folder.join(name))?;
            }
            io::Result::Ok(about.len())
        };
        match write() {
            Ok(0) => {}
            Ok(bytes) => {
                reporter.work.add(bytes);
                reporter.log(Level::Info, &format!("{}: found {bytes} unread bytes in rotated files", log.display()));
            }
            Err(error) => {
                reporter.report_loss(&format!("{}: rotated lines could not be copied: {error}", log.display()))
            }
        }
        let _ = fs::remove_file(unfinished);
    }
}

/// tail would wait for ever for the end of a line that has none.
fn end_last_line(file: &mut File) -> io::Result<()> {
    let mut last = [b'\n'];
    if let Some(offset) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, offset)?;
    }
    if last == [b'\n'] { Ok(()) } else { file.write_all(b"\n") }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
