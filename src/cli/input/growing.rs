//! A file that is followed: it grows, is truncated, is rotated, and is deleted.

use super::pipe::Wait;
use super::walk::{Identity, LogFile};
use crate::cli::stop;
use std::collections::{HashMap, HashSet};
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

pub const POLL: Duration = Duration::from_millis(100);

fn identity(about: &Metadata) -> Identity {
    (about.dev(), about.ino())
}

/// The files that have been read, so that one is not read again under a new name.
///
/// A file system gives a deleted file's inode to the next new file, unless the old one is still open. So each is kept
/// open for as long as it is remembered.
#[derive(Default)]
pub struct OpenedFiles(Mutex<HashMap<Identity, Opened>>);

enum Opened {
    Held(File),
    /// Past the limit of open files, its time of creation stands in, where the file system has one.
    CreatedAt(Option<SystemTime>),
}

impl OpenedFiles {
    const MAX_HELD: usize = 256;

    fn files(&self) -> MutexGuard<'_, HashMap<Identity, Opened>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, file: &File) {
        let Ok(about) = file.metadata() else { return };
        let mut files = self.files();
        let has_room = files.values().filter(|opened| matches!(opened, Opened::Held(_))).count() < Self::MAX_HELD;
        let held = has_room.then(|| file.try_clone().ok()).flatten();
        files.insert(identity(&about), held.map_or(Opened::CreatedAt(about.created().ok()), Opened::Held));
    }

    pub fn has(&self, file: &LogFile) -> bool {
        match file.identity.as_ref().and_then(|identity| self.files().get(identity).map(Opened::created_at)) {
            Some(Some(created)) => file.path.metadata().is_ok_and(|about| about.created().ok() == Some(created)),
            known => known.is_some(),
        }
    }

    /// Forgets the files that are gone. `present` are those that a look at the folders has just found.
    pub fn forget_deleted(&self, present: &HashSet<Identity>) {
        self.files().retain(|identity, opened| match opened {
            Opened::Held(file) => file.metadata().is_ok_and(|about| about.nlink() > 0),
            Opened::CreatedAt(_) => present.contains(identity),
        });
    }
}

impl Opened {
    fn created_at(&self) -> Option<SystemTime> {
        if let Self::CreatedAt(time) = self { *time } else { None }
    }
}

/// It has no end until a signal comes, or until it has been deleted from a folder that is followed.
pub struct Growing<'a> {
    file: File,
    named: &'a LogFile,
    opened_files: &'a OpenedFiles,
    wait: Wait<'a>,
    next: Next,
}

/// What happens when the file has been silent once more. Its writer goes on in it until it is told to reopen.
enum Next {
    Stay,
    /// This file has taken the name.
    Switch(File),
    End,
}

impl<'a> Growing<'a> {
    pub fn new(file: File, named: &'a LogFile, opened_files: &'a OpenedFiles, wait: Wait<'a>) -> Self {
        Self { file, named, opened_files, wait, next: Next::Stay }
    }

    fn look_for_change(&mut self) -> io::Result<()> {
        let open = self.file.metadata()?;
        if open.len() < self.file.stream_position()? {
            return self.file.rewind();
        }
        match self.named.path.metadata() {
            Ok(named) if named.len() > 0 && identity(&named) != identity(&open) => {
                self.next = File::open(&self.named.path).map_or(Next::Stay, Next::Switch);
            }
            // A file that was named itself may come back, and nothing else would look for it.
            Err(_) if open.nlink() == 0 && self.named.depth > 0 => self.next = Next::End,
            _ => {}
        }
        Ok(())
    }
}

impl Read for Growing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !stop::is_asked() {
            let length = self.file.read(buffer)?;
            if length > 0 {
                return Ok(length);
            }
            match std::mem::replace(&mut self.next, Next::Stay) {
                Next::Stay => self.look_for_change()?,
                Next::Switch(successor) => {
                    self.opened_files.add(&successor);
                    self.file = successor;
                    continue;
                }
                Next::End => break,
            }
            std::thread::sleep(POLL);
            if !(self.wait)(POLL) {
                break;
            }
        }
        Ok(0)
    }
}
