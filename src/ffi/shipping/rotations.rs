//! A log's rotated files, and which of their lines tail has not read.

use flate2::read::MultiGzDecoder;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use xxhash_rust::xxh3::xxh3_64;

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// How far tail had read one file.
#[derive(Clone, Debug)]
pub struct Position {
    /// The path that tail was given, or the new one if tail saw the file being rotated.
    pub path: PathBuf,
    pub inode: u64,
    pub offset: u64,
    /// When tail first saw the file, in Unix seconds.
    pub found_at: i64,
    pub is_rotated: bool,
    pub marker: Option<Marker>,
}

/// A hash of the last bytes before the offset.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub hash: u64,
    pub length: u64,
}

/// A file from `offset` on. The offset counts bytes before compression.
#[derive(Clone, Debug, PartialEq)]
pub struct Unread {
    pub path: PathBuf,
    pub offset: u64,
}

/// What was rotated away after a position.
#[derive(Debug, PartialEq)]
pub struct Missed {
    /// Oldest first.
    pub files: Vec<Unread>,
    /// Whether the file that tail was reading has been deleted, with any lines after the position.
    pub has_gap: bool,
}

struct LogFile {
    path: PathBuf,
    about: Metadata,
}

/// `None` if the log has not been rotated since.
pub fn missed_after(position: &Position) -> Option<Missed> {
    let live = follow_links(&position.path);
    if LogFile::at(live.clone()).is_some_and(|file| file.is_the_file_of(position)) {
        return None;
    }
    let rotated = rotated_files(&live);
    // Compressing or copying a file gives it another inode.
    let is_a_copy = |file: &LogFile| file.about.mtime() >= position.found_at && file.has_the_bytes_of(position);
    let found = rotated.iter().position(|file| file.is_the_file_of(position));
    if let Some(first) = found.or_else(|| rotated.iter().position(is_a_copy)) {
        let later = rotated[first + 1..].iter().map(|file| file.from(0));
        let files = [rotated[first].from(position.offset)].into_iter().chain(later).collect();
        return Some(Missed { files, has_gap: false });
    }
    let newer = rotated.iter().filter(|file| file.about.mtime() > position.found_at);
    let files: Vec<_> = newer.map(|file| file.from(0)).collect();
    (!files.is_empty()).then_some(Missed { files, has_gap: true })
}

/// What `missed_after` cannot find, because no position has the log's path: the rest of a file that tail was still
/// reading after its rotation, and the rotated files of a log that began after the stop.
pub fn missed_without_position(log: &Path, positions: &[Position], stopped_at: SystemTime) -> Vec<Unread> {
    let is_new = !positions.iter().any(|position| position.path == log);
    let unread = |file: &LogFile| match positions.iter().find(|position| file.is_the_file_of(position)) {
        Some(position) => position.is_rotated.then(|| file.from(position.offset)),
        None => (is_new && file.about.modified().is_ok_and(|time| time > stopped_at)).then(|| file.from(0)),
    };
    rotated_files(&follow_links(log)).iter().filter_map(unread).collect()
}

impl Unread {
    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        let mut file = File::open(&self.path)?;
        if !is_compressed(&self.path) {
            file.seek(SeekFrom::Start(self.offset))?;
            return Ok(Box::new(file));
        }
        let mut text = MultiGzDecoder::new(file);
        io::copy(&mut (&mut text).take(self.offset), &mut io::sink())?;
        Ok(Box::new(text))
    }
}

impl LogFile {
    fn at(path: PathBuf) -> Option<Self> {
        let about = fs::metadata(&path).ok().filter(Metadata::is_file)?;
        Some(Self { path, about })
    }

    fn from(&self, offset: u64) -> Unread {
        Unread { path: self.path.clone(), offset }
    }

    /// The inode alone does not tell: a new file often gets that of the one that was just deleted.
    fn is_the_file_of(&self, position: &Position) -> bool {
        if self.about.ino() != position.inode || self.about.len() < position.offset || is_compressed(&self.path) {
            return false;
        }
        if position.marker.is_some() {
            return self.has_the_bytes_of(position);
        }
        let born = self.about.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        born.is_none_or(|born| born.as_secs() as i64 <= position.found_at + 1)
    }

    /// Whether the marker matches or, without one, a line ends at the offset.
    fn has_the_bytes_of(&self, position: &Position) -> bool {
        let length = position.marker.map_or(1, |marker| marker.length).min(position.offset);
        let mut bytes = Vec::new();
        let read =
            self.from(position.offset - length).open().and_then(|text| text.take(length).read_to_end(&mut bytes));
        match position.marker {
            _ if read.ok() != Some(length as usize) => false,
            Some(marker) => xxh3_64(&bytes) == marker.hash,
            None => bytes.last().is_none_or(|byte| *byte == b'\n'),
        }
    }
}

/// Unlike `canonicalize`, this also works between a rotation and the creation of the new file.
fn follow_links(path: &Path) -> PathBuf {
    let target = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), target).take(MAX_LINKS).last().unwrap_or_default()
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz")
}

/// Oldest first.
fn rotated_files(live: &Path) -> Vec<LogFile> {
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let entries = live.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path()).filter(|path| is_rotated_name(&name_of(live), &name_of(path)));
    // For a moment, a file that is being compressed is there twice.
    let paths = paths.filter(|path| !(is_compressed(path) && path.with_extension("").exists()));
    let mut files: Vec<_> = paths.filter_map(LogFile::at).collect();
    // A compressed file can have the time of its compression, but is older than any that is not compressed.
    files.sort_by_cached_key(|file| (!is_compressed(&file.path), file.about.modified().ok(), file.path.clone()));
    files
}

/// The kubelet's `0.log.20260511-054009`, logrotate's and Docker's `a.log.1` and `a.log-20260511`, and the API
/// server's `audit-2026-05-11T05-40-09.000.log`, each also with `.gz`.
fn is_rotated_name(live: &str, name: &str) -> bool {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let is_stamp = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.bytes().all(|byte| b"0123456789T.-".contains(&byte))
    };
    let (stem, extension) = live.split_at(live.rfind('.').unwrap_or(live.len()));
    let after_name = name.strip_prefix(live).and_then(|rest| rest.strip_prefix(['.', '-']));
    let inside_name = name.strip_prefix(stem).and_then(|rest| rest.strip_prefix('-')?.strip_suffix(extension));
    after_name.is_some_and(is_stamp) || inside_name.is_some_and(|stamp| is_stamp(stamp) && stamp.contains('T'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Write;
    use std::time::Duration;

    /// A log of which tail has read the first line.
    struct Log {
        folder: tempfile::TempDir,
        position: Position,
    }

    impl Log {
        fn new(has_marker: bool) -> Self {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("link.log");
            fs::write(folder.path().join("0.log"), "read\nrest\n").unwrap();
            std::os::unix::fs::symlink("0.log", &path).unwrap();
            let about = fs::metadata(&path).unwrap();
            let marker = has_marker.then(|| Marker { hash: xxh3_64(b"read\n"), length: 5 });
            let position =
                Position { path, inode: about.ino(), offset: 5, found_at: about.mtime(), is_rotated: false, marker };
            Self { folder, position }
        }

        /// Writes a file that was last changed this many seconds after tail found the log.
        fn put(&self, name: &str, text: &str, seconds: i64) {
            let mut file = File::create(self.folder.path().join(name)).unwrap();
            if name.ends_with(".gz") {
                flate2::write::GzEncoder::new(&file, Default::default()).write_all(text.as_bytes()).unwrap();
            } else {
                file.write_all(text.as_bytes()).unwrap();
            }
            file.set_modified(UNIX_EPOCH + Duration::from_secs((self.position.found_at + seconds) as u64)).unwrap();
        }

        fn rename_live(&self, name: &str) {
            fs::rename(self.folder.path().join("0.log"), self.folder.path().join(name)).unwrap();
        }

        fn missed(&self) -> Option<(String, bool)> {
            missed_after(&self.position).map(|missed| (text_of(&missed.files), missed.has_gap))
        }
    }

    fn text_of(files: &[Unread]) -> String {
        files.iter().map(|file| io::read_to_string(file.open().unwrap()).unwrap()).collect()
    }

    #[test]
    fn a_renamed_file_goes_on_at_the_offset_and_older_ones_are_left() {
        for has_marker in [true, false] {
            let log = Log::new(has_marker);
            log.put("0.log.1", "done\n", -9);
            assert_eq!(log.missed(), None);
            log.rename_live("0.log.2");
            log.put("0.log.3", "later\n", 9);
            assert_eq!(log.missed(), Some(("rest\nlater\n".into(), false)));
        }
    }

    #[test]
    fn a_compressed_file_is_found_by_its_bytes_though_its_inode_was_reused() {
        for has_marker in [true, false] {
            let mut log = Log::new(has_marker);
            log.position.found_at -= 60;
            log.put("0.log.1.gz", "read long ago\n", 5);
            log.put("0.log.2.gz", "read\nrest\n", 9);
            log.put("0.log.3", "later\n", 8);
            log.put("0.log", "live\nlines\n", 10);
            assert_eq!(log.missed(), Some(("rest\nlater\n".into(), false)));
        }
    }

    #[test]
    fn a_deleted_file_is_a_gap() {
        let log = Log::new(true);
        log.rename_live("gone");
        assert_eq!(log.missed(), None);
        log.put("0.log.4.gz", "later\n", 9);
        assert_eq!(log.missed(), Some(("later\n".into(), true)));
    }

    #[test]
    fn without_a_position_only_what_was_written_after_the_stop_is_unread() {
        let mut log = Log::new(true);
        let (link, stopped_at) = (log.position.path.clone(), SystemTime::now() + Duration::from_secs(3));
        log.put("0.log.1", "done\n", -9);
        log.rename_live("0.log.2");
        log.put("0.log.3", "later\n", 9);
        assert_eq!(text_of(&missed_without_position(&link, &[], stopped_at)), "later\n");
        assert_eq!(missed_without_position(&link, &[log.position.clone()], stopped_at), []);
        log.position.path = log.folder.path().join("0.log.2");
        log.position.is_rotated = true;
        assert_eq!(text_of(&missed_without_position(&link, &[log.position], stopped_at)), "rest\nlater\n");
    }

    #[test]
    fn only_the_names_that_rotation_gives_count() {
        let rotated =
            ["audit.log.1", "audit.log.20260511-054009.gz", "audit.log-20260511", "audit-2026-05-11T05-40-09.000.log"];
        let others = ["audit.log", "audit.log.gz", "audit.log.bak", "audit.log.1.tmp", "audit-2.log", "audit.logs.1"];
        assert!(rotated.iter().all(|name| is_rotated_name("audit.log", name)));
        assert!(!others.iter().any(|name| is_rotated_name("audit.log", name)));
    }
}
