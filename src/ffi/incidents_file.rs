//! Keeps a group's evidence and incidents in `NAME.incidents` beside the state file, so that they outlive the process.

use super::host::{Instance, Level};
use super::state_file::StateFile;
use crate::record::Engine;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::path::{Path, PathBuf};

/// Evidence that has brought no new revision is written this often.
const SAVE_MS: u64 = 30_000;
const UNSAFE_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub struct IncidentsFile {
    instance: Instance,
    path: PathBuf,
    file: StateFile,
    /// The counts of revisions and of changes to the evidence that the file is from.
    saved: (u64, u64),
    saved_at: u64,
    has_logged_failure: bool,
}

impl IncidentsFile {
    /// Gives the group what an earlier process left. `None` if another filter of the group has done so.
    pub fn open(instance: Instance, state_file: &Path, engine: &mut Engine) -> Option<Self> {
        let name = engine.pipeline().config().incidents.as_deref()?;
        let path = state_file.with_file_name(format!("{}.incidents", utf8_percent_encode(name, UNSAFE_IN_NAME)));
        if std::mem::replace(&mut engine.pipeline().incident_group()?.has_owner, true) {
            return None;
        }
        let log = |text: &str| instance.log(Level::Error, &format!("{}: {text}", path.display()));
        let give_up = |reason: &dyn std::fmt::Display| {
            log(&format!("cannot be used, so a restart can report an incident a second time: {reason}"));
        };
        let (file, saved) = StateFile::open(&path).inspect_err(|error| give_up(error)).ok()?;
        match saved {
            Some(saved) => engine.pipeline_mut().restore_incidents(&saved).inspect_err(|error| give_up(error)).ok()?,
            None => log("was damaged and starts afresh"),
        }
        let saved = progress(engine)?;
        Some(Self { instance, path, file, saved, saved_at: 0, has_logged_failure: false })
    }

    /// Writes after every new revision, and otherwise now and then, or when the host is stopping.
    pub fn save(&mut self, engine: &Engine, now: u64, is_stopping: bool) {
        let Some((revisions, changes)) = progress(engine).filter(|progress| *progress != self.saved) else { return };
        if revisions == self.saved.0 && !is_stopping && now < self.saved_at + SAVE_MS {
            return;
        }
        self.saved = (revisions, changes);
        self.saved_at = now;
        if let Err(error) = self.file.write(&engine.pipeline().save_incidents())
            && !std::mem::replace(&mut self.has_logged_failure, true)
        {
            self.instance.log(Level::Error, &format!("{}: cannot be written: {error}", self.path.display()));
        }
    }
}

fn progress(engine: &Engine) -> Option<(u64, u64)> {
    engine.pipeline().incident_group().map(|group| (group.revisions, group.evidence.changes()))
}
