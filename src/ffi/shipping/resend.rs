//! Sends again the chunks that an output gave up on.
//!
//! The `opentelemetry` output drops a chunk at a 401, 403, 404 or 500. From Fluent Bit 4.2, `storage.keep.rejected`
//! saves a copy of it, but the host never reads such a copy again.

use super::counters::{Reporter, Series};
use crate::ffi::host::Level;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const LOSSES: Series = Series::losses(c"rejected_over_limit");
pub const RESENT: Series =
    Series { name: c"klog_resent_chunks_total", help: c"Rejected chunks that were sent again.", reason: None };

/// Past this, the oldest chunks are dropped.
const MAX_WAITING_BYTES: u64 = 1 << 30;
/// While new chunks are rejected, old ones would be too. They wait until there has been no rejection for this long.
const QUIET: Duration = Duration::from_secs(10);
/// Some are tried this often in any case, because the receiver may reject only certain records.
const RETRY: Duration = Duration::from_secs(60);
/// The most that is sent in one tick.
const BATCH_CHUNKS: usize = 64;
const BATCH_BYTES: u64 = 4 << 20;

pub struct Resender {
    /// Where the host saves chunks. It reuses names, so they are moved out at once.
    folder: PathBuf,
    waiting_folder: PathBuf,
    /// Paths and sizes, oldest first.
    waiting: VecDeque<(PathBuf, u64)>,
    last_rejection: Option<Instant>,
    last_resend: Instant,
}

impl Resender {
    pub fn new(folder: PathBuf) -> Self {
        let waiting_folder = folder.join("waiting");
        let waiting = files_in(&waiting_folder).into();
        Self { folder, waiting_folder, waiting, last_rejection: None, last_resend: Instant::now() }
    }

    /// `append` hands a tag and records to the host, and returns false if it refuses them.
    pub fn tick(&mut self, append: impl FnMut(&[u8], &[u8]) -> bool, reporter: &Reporter) {
        if let Err(error) = self.collect() {
            reporter.log(Level::Error, &format!("{}: {error}", self.waiting_folder.display()));
        }
        let dropped = self.drop_oldest(MAX_WAITING_BYTES);
        if dropped > 0 {
            reporter.report_loss(&format!("more than 1 GB was rejected, so the oldest {dropped} chunks are lost"));
        }
        if self.last_rejection.is_none_or(|when| when.elapsed() >= QUIET) || self.last_resend.elapsed() >= RETRY {
            self.last_resend = Instant::now();
            reporter.work.add(self.resend(append));
        }
    }

    fn collect(&mut self) -> std::io::Result<()> {
        for (index, (path, size)) in files_in(&self.folder).into_iter().enumerate() {
            self.last_rejection = Some(Instant::now());
            let moved = self.waiting_folder.join(format!("{}-{index:05}.flb", jiff::Timestamp::now().as_nanosecond()));
            fs::create_dir_all(&self.waiting_folder)?;
            fs::rename(path, &moved)?;
            self.waiting.push_back((moved, size));
        }
        Ok(())
    }

    fn drop_oldest(&mut self, limit: u64) -> usize {
        let mut total: u64 = self.waiting.iter().map(|(_, size)| size).sum();
        let before = self.waiting.len();
        while total > limit
            && let Some((path, size)) = self.waiting.pop_front()
        {
            let _ = fs::remove_file(path);
            total -= size;
        }
        before - self.waiting.len()
    }

    /// Returns the number of chunks that the host took.
    fn resend(&mut self, mut append: impl FnMut(&[u8], &[u8]) -> bool) -> u64 {
        let mut sent_chunks = 0;
        let mut sent_bytes = 0;
        for index in 0..BATCH_CHUNKS.min(self.waiting.len()) {
            let Some((path, size)) = self.waiting.pop_front() else { break };
            let file = match fs::read(&path) {
                Ok(file) => file,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                Err(_) => {
                    self.waiting.push_back((path, size));
                    continue;
                }
            };
            // A copy that a kill cut short has no records. The host then still has the chunk itself.
            if let Some(records) = records_of(&file) {
                // Each has its own tag and so its own chunk: one that is never accepted holds up no other.
                if !append(format!("rejected.{index}").as_bytes(), records) {
                    self.waiting.push_front((path, size));
                    break;
                }
                sent_chunks += 1;
            }
            let _ = fs::remove_file(path);
            sent_bytes += size;
            if sent_bytes >= BATCH_BYTES {
                break;
            }
        }
        sent_chunks
    }
}

/// The plain files in a folder with their sizes, by name.
fn files_in(folder: &Path) -> Vec<(PathBuf, u64)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let with_size =
        |entry: fs::DirEntry| Some((entry.path(), entry.metadata().ok().filter(fs::Metadata::is_file)?.len()));
    let mut files: Vec<_> = entries.filter_map(with_size).collect();
    files.sort();
    files
}

/// The content of a Chunk I/O file. Its length is at offset 10, and that of the metadata before it at offset 22.
fn records_of(file: &[u8]) -> Option<&[u8]> {
    let (header, rest) = file.split_first_chunk::<24>().filter(|(header, _)| header.starts_with(b"\xc1\x00"))?;
    let length = u32::from_be_bytes([header[10], header[11], header[12], header[13]]) as usize;
    let metadata_length = usize::from(u16::from_be_bytes([header[22], header[23]]));
    rest.get(metadata_length..metadata_length + length).filter(|records| !records.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reject(resender: &mut Resender, records: &[u8]) {
        let length = (records.len() as u32).to_be_bytes();
        let file = [&b"\xc1\x00"[..], &[0; 8], &length, &[0; 8], b"\0\x01m", records, &[0; 9]].concat();
        fs::write(resender.folder.join("same-name.flb"), file).unwrap();
        resender.collect().unwrap();
    }

    fn resent(resender: &mut Resender) -> Vec<Vec<u8>> {
        let mut sent = Vec::new();
        resender.resend(|_, records| {
            sent.push(records.to_vec());
            true
        });
        sent
    }

    #[test]
    fn chunks_outlast_a_refusal_and_a_restart_and_leave_once() {
        let folder = tempfile::tempdir().unwrap();
        let mut resender = Resender::new(folder.path().into());
        [&b"one"[..], b"", b"two"].iter().for_each(|records| reject(&mut resender, records));
        assert_eq!(resender.resend(|_, _| false), 0);
        assert_eq!(resent(&mut Resender::new(folder.path().into())), [b"one", b"two"]);
        assert!(resent(&mut Resender::new(folder.path().into())).is_empty());
    }

    #[test]
    fn past_the_limit_the_oldest_are_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let mut resender = Resender::new(folder.path().into());
        [b"one", b"two", b"six"].iter().for_each(|records| reject(&mut resender, *records));
        assert_eq!(resender.drop_oldest(80), 1);
        assert_eq!(resent(&mut Resender::new(folder.path().into())), [b"two", b"six"]);
    }
}
