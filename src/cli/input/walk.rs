//! Finds the files under the given paths, each once, with the rotated parts of a log together and in order.

use super::rotation::Part;
use crate::cli::consumer::Log;
use crate::cli::survey::Survey;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

pub const MAX_FILES: usize = 100_000;

/// A file's device and inode.
pub type Identity = (u64, u64);

#[derive(Clone, Debug, Default)]
pub struct LogFile {
    /// `-` is standard input.
    pub path: PathBuf,
    /// How many folders lie between the path that was given and this file, plus one. 0 if it was given itself.
    pub depth: usize,
    pub size: u64,
    /// `None` for a pipe, and for a file that has no name.
    pub identity: Option<Identity>,
    is_link: bool,
    /// A file that cannot be opened by its name, and where its content starts.
    handle: Option<(Arc<File>, u64)>,
}

impl LogFile {
    fn new(path: PathBuf, depth: usize) -> Self {
        if path == Path::new("-") {
            let redirected = standard_input().ok().filter(|file| file.metadata().is_ok_and(|about| about.is_file()));
            return redirected.map_or(Self { path: path.clone(), ..Self::default() }, |file| Self::unnamed(path, file));
        }
        let about = path.metadata().ok().filter(|about| about.is_file());
        let size = about.as_ref().map_or(0, |about| about.len());
        let identity = about.map(|about| (about.dev(), about.ino()));
        Self { is_link: path.is_symlink(), path, depth, size, identity, handle: None }
    }

    /// An open file, from its present position on. `path` is only what it is called.
    pub fn unnamed(path: PathBuf, mut file: File) -> Self {
        let size = file.metadata().map_or(0, |about| about.len());
        let start = file.stream_position().unwrap_or(0);
        Self { path, size, handle: Some((Arc::new(file), start)), ..Self::default() }
    }

    /// Whether it can be read more than once, as a pipe cannot.
    pub fn is_regular(&self) -> bool {
        self.identity.is_some() || self.handle.is_some()
    }

    pub fn open(&self) -> io::Result<File> {
        match &self.handle {
            Some((file, start)) => {
                let mut file = file.try_clone()?;
                file.seek(SeekFrom::Start(*start))?;
                Ok(file)
            }
            None if self.path == Path::new("-") => standard_input(),
            None => File::open(&self.path),
        }
    }

    /// `file` is this file, opened.
    pub fn describe(&self, file: &File) -> Log {
        let modified = file.metadata().and_then(|about| about.modified()).ok().filter(|_| self.is_regular());
        Log {
            path: self.path.to_string_lossy().into_owned(),
            is_found: self.depth > 0,
            modified: modified.and_then(|time| jiff::Timestamp::try_from(time).ok()).map(|time| time.as_second()),
            ..Log::default()
        }
    }

    pub fn part(&self) -> Part {
        Part::of(&self.path.to_string_lossy())
    }
}

fn standard_input() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Each item is the files of one log, oldest first. The logs are in the order of the paths.
pub fn logs(paths: &[PathBuf], survey: &mut Survey) -> Vec<Vec<LogFile>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() && path != Path::new("-") {
            files.extend(in_folder(path, MAX_FILES.saturating_sub(files.len()), survey));
        } else {
            files.push(LogFile::new(path.clone(), 0));
        }
    }
    drop_links(&mut files, survey);

    let mut logs: Vec<Vec<LogFile>> = Vec::new();
    let mut places = HashMap::new();
    for file in files {
        let part = file.part();
        let (folder, name) = part.log();
        let place = *places.entry([folder, name].concat()).or_insert(logs.len());
        if place == logs.len() {
            logs.push(Vec::new());
        }
        logs[place].push(file);
    }
    logs.iter_mut().filter(|parts| parts.len() > 1).for_each(|parts| parts.sort_by_cached_key(LogFile::part));
    logs
}

/// A file is read once, and under its own name rather than a link's.
fn drop_links(files: &mut Vec<LogFile>, survey: &mut Survey) {
    let mut names = HashMap::new();
    for file in files.iter().filter(|file| !file.is_link).chain(files.iter()) {
        names.entry(file.identity).or_insert_with(|| file.path.clone());
    }
    let mut seen = HashSet::new();
    files.retain(|file| {
        let is_first = file.identity.is_none() || names[&file.identity] == file.path && seen.insert(file.identity);
        if !is_first {
            survey.skip("linked to another");
        }
        is_first
    });
}

fn in_folder(folder: &Path, room: usize, survey: &mut Survey) -> Vec<LogFile> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        match entry {
            Ok(_) if files.len() > room => {
                survey.fail(&folder.to_string_lossy(), &format!("more than {MAX_FILES} files: name a smaller folder"));
                return Vec::new();
            }
            Ok(entry) if entry.file_type().is_file() => files.push(LogFile::new(entry.path().into(), entry.depth())),
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(_) => survey.skip("special"),
            Err(error) if error.path().is_some_and(Path::is_symlink) => survey.skip("linked to nothing"),
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_string_lossy();
                survey.fail(&path, &error.io_error().map_or(error.to_string(), ToString::to_string));
            }
        }
    }
    files.sort_by_cached_key(LogFile::part);
    files
}
