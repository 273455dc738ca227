//! The file behind `state_file`: one run of bytes, replaced or extended in a way that no kill can tear.
//!
//! Version 1 starts with a header of little-endian numbers:
//!
//! ```text
//! 0  "klogheld"    8  version    12  offset    16  length    20  CRC-32 of the content    24  CRC-32 of bytes 0 to 23
//! ```
//!
//! New content goes where the old is not. Then one small write of the header switches to it.

use std::fs::{File, Permissions};
use std::io::{Error, Result};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

const MAGIC: &[u8; 8] = b"klogheld";
const VERSION: u32 = 1;
const HEADER: usize = 28;
/// The most content. The file stays under three times this.
const MAX_BYTES: usize = 64 << 20;
const PRIVATE: u32 = 0o600;

pub struct StateFile {
    file: File,
    /// Where the content is. Empty if there is none, or none that can be read.
    content: Range<usize>,
    checksum: u32,
}

impl StateFile {
    /// Opens or creates the file, and locks it. Gives its content too, or `None` if that is damaged.
    ///
    /// A file that is not ours to use is an error, and is left as it is.
    pub fn open(path: &Path) -> Result<(Self, Option<Vec<u8>>)> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = File::options().read(true).write(true).create(true).mode(PRIVATE).custom_flags(flags).open(path);
        let is_link = |error: &Error| error.raw_os_error() == Some(libc::ELOOP);
        let file = file.map_err(|error| if is_link(&error) { Error::other("it is a symbolic link") } else { error })?;
        let about = file.metadata()?;
        require(about.is_file() && about.nlink() == 1, "it is not a plain file with one name")?;
        // SAFETY: this has no preconditions.
        require(about.uid() == unsafe { libc::geteuid() }, "it belongs to another user")?;
        // SAFETY: the descriptor is open. The lock ends with it.
        if unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) } != 0 {
            let error = Error::last_os_error();
            require(error.kind() != std::io::ErrorKind::WouldBlock, "another filter or process is using it")?;
            return Err(error);
        }
        let mut state = Self { file, content: HEADER..HEADER, checksum: 0 };
        let content = state.read()?;
        if about.mode() & 0o7777 != PRIVATE {
            state.file.set_permissions(Permissions::from_mode(PRIVATE))?;
        }
        // A header is there from the start, so that a kill in the first write finds one.
        if state.content.is_empty() {
            state.write(&[])?;
        }
        Ok((state, content))
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let size = usize::try_from(self.file.metadata()?.len()).unwrap_or(usize::MAX);
        let mut header = [0; HEADER];
        let known = size.min(HEADER);
        self.file.read_exact_at(&mut header[..known], 0)?;
        // A power cut can leave a file short, or full of zeros.
        let is_zeros = header == [0; HEADER] && self.is_all_zeros(size)?;
        require(is_zeros || MAGIC.starts_with(&header[..known.min(MAGIC.len())]), "it is not a state file")?;
        let number = |at: usize| u32::from_le_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
        let version = number(8);
        require(version <= VERSION, &format!("it has version {version}, and this release reads {VERSION}"))?;
        let (offset, length) = (number(12) as usize, number(16) as usize);
        if number(24) != crc32fast::hash(&header[..24]) || length > MAX_BYTES || offset + length > size {
            return Ok((size == 0).then(Vec::new));
        }
        let mut content = vec![0; length];
        self.file.read_exact_at(&mut content, offset as u64)?;
        let is_whole = offset >= HEADER && crc32fast::hash(&content) == number(20);
        if is_whole {
            self.content = offset..offset + length;
            self.checksum = number(20);
        }
        Ok(is_whole.then_some(content))
    }

    fn is_all_zeros(&self, size: usize) -> Result<bool> {
        let mut start = vec![0; size.min(1 << 16)];
        self.file.read_exact_at(&mut start, 0)?;
        Ok(size <= 3 * MAX_BYTES && start.iter().all(|byte| *byte == 0))
    }

    pub fn content_bytes(&self) -> usize {
        self.content.len()
    }

    /// Replaces the content. After an error there is none, because stale lines would be delivered twice.
    pub fn write(&mut self, content: &[u8]) -> Result<()> {
        self.replace(content).inspect_err(|_| self.clear())
    }

    /// Removes the content, and leaves its bytes in the file. To write over them costs less than to get new blocks.
    pub fn rewind(&mut self) -> Result<()> {
        self.switch_to(HEADER..HEADER, &[], 0).inspect_err(|_| self.clear())
    }

    /// Adds to the content. After an error there is none.
    pub fn append(&mut self, more: &[u8]) -> Result<()> {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.checksum);
        checksum.update(more);
        let content = self.content.start..self.content.end + more.len();
        self.switch_to(content, more, checksum.finalize()).inspect_err(|_| self.clear())
    }

    fn clear(&mut self) {
        self.content = HEADER..HEADER;
        self.checksum = 0;
        let _ = self.replace(&[]).or_else(|_| self.file.set_len(0));
    }

    fn replace(&mut self, content: &[u8]) -> Result<()> {
        let offset = if HEADER + content.len() <= self.content.start { HEADER } else { self.content.end };
        self.switch_to(offset..offset + content.len(), content, crc32fast::hash(content))?;
        // The text of lines that have left does not stay behind.
        if offset == HEADER { self.file.set_len(self.content.end as u64) } else { Ok(()) }
    }

    /// Writes the `end` of the new content, and then the header that points to all of it.
    fn switch_to(&mut self, content: Range<usize>, end: &[u8], checksum: u32) -> Result<()> {
        require(content.len() <= MAX_BYTES, "more than 64 MiB are held")?;
        self.file.write_all_at(end, (content.end - end.len()) as u64)?;
        let mut header = MAGIC.to_vec();
        for number in [VERSION, content.start as u32, content.len() as u32, checksum] {
            header.extend(number.to_le_bytes());
        }
        header.extend(crc32fast::hash(&header).to_le_bytes());
        self.file.write_all_at(&header, 0)?;
        self.content = content;
        self.checksum = checksum;
        Ok(())
    }
}

fn require(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::other(otherwise)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    fn content(path: &Path) -> Option<Vec<u8>> {
        StateFile::open(path).unwrap().1
    }

    #[test]
    fn a_kill_at_any_byte_of_a_write_leaves_the_old_content() {
        let folder = tempfile::tempdir().unwrap();
        let (path, copy) = (folder.path().join("state"), folder.path().join("copy"));
        let (mut file, mut old) = (StateFile::open(&path).unwrap().0, Vec::new());
        for (round, length) in [5, 9, 3, 30, 2, 2, 31, 32, 33, 34, 1, 40].into_iter().enumerate() {
            let (new, mut torn) = (vec![round as u8 + 1; length], fs::read(&path).unwrap());
            file.write(&new).unwrap();
            for at in file.content.clone() {
                torn.resize(torn.len().max(at + 1), 0);
                torn[at] = new[0];
                fs::write(&copy, &torn).unwrap();
                assert_eq!(content(&copy).as_ref(), Some(&old));
            }
            fs::copy(&path, &copy).unwrap();
            assert_eq!(content(&copy).as_ref(), Some(&new));
            assert!(torn.len() < HEADER + 3 * 40);
            old = new;
        }
        file.write(&[]).unwrap();
        assert_eq!(fs::read(&path).unwrap().len(), HEADER);
    }

    #[test]
    fn appended_bytes_follow_the_content() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        StateFile::open(&path).unwrap().0.append(b"one").unwrap();
        let mut file = StateFile::open(&path).unwrap().0;
        file.append(b" two").unwrap();
        file.append(b" three").unwrap();
        drop(file);
        assert_eq!(content(&path).unwrap(), b"one two three");
    }

    #[test]
    fn damage_is_noticed_and_the_file_starts_afresh() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        StateFile::open(&path).unwrap().0.write(b"content").unwrap();
        let whole = fs::read(&path).unwrap();
        let flipped = (12..whole.len()).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
        for damaged in (1..whole.len()).map(|end| whole[..end].to_vec()).chain(flipped).chain([vec![0; 4096]]) {
            fs::write(&path, &damaged).unwrap();
            assert_eq!((content(&path), content(&path)), (None, Some(Vec::new())), "{damaged:?}");
        }
    }

    #[test]
    fn too_much_is_refused_and_leaves_nothing_stale() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        let mut file = StateFile::open(&path).unwrap().0;
        file.write(b"old").unwrap();
        assert!(file.write(&vec![0; MAX_BYTES + 1]).is_err());
        drop(file);
        assert_eq!(content(&path), Some(Vec::new()));
    }
}
