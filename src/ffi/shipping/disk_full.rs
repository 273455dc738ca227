//! Sends an input's records through memory while the disk of its buffer is full.
//!
//! An input that cannot write a chunk drops the records and still moves its offset past them. It creates that chunk
//! before any filter runs, so only a processor can step in. Freeing a reserved file would not last: whatever filled
//! the disk takes that space too.

use super::counters::{Reporter, Series};
use super::host_inputs::EngineThread;
use crate::ffi::host::Level;
use crate::ffi::inputs::Input;
use std::ffi::{CStr, CString};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const LOSSES: Series = Series::losses(c"memory_full");
pub const DIVERTED: Series = Series {
    name: c"klog_disk_full_bytes_total",
    help: c"Bytes that went through memory because the buffer's disk was full.",
    reason: None,
};

const MEMORY_LIMIT: &CStr = c"16M";
/// Room for the offsets, the state file, and what other programs write between the check and the host's write.
const MARGIN_BYTES: u64 = 4 << 20;
const MARGIN_INODES: u64 = 64;
/// The filter's records are at most about this many times the size of their lines.
const GROWTH: u64 = 6;
/// A full disk is not checked again for this long, because each change of input can cut an entry in two.
const RECHECK: Duration = Duration::from_secs(5);

pub struct DiskFullFallback {
    folder: PathBuf,
    alias: String,
    /// It is created when it is first needed, and that is tried once.
    memory_input: Option<Option<Input>>,
    /// When the disk was last found full. `None` while it has room.
    found_full: Option<Instant>,
    is_losing: bool,
}

impl DiskFullFallback {
    pub fn new(folder: PathBuf, name: &str) -> Self {
        raise_open_file_limit();
        Self { folder, alias: format!("{name}_memory"), memory_input: None, found_full: None, is_losing: false }
    }

    /// Returns true if the records went through memory.
    pub fn divert(&mut self, thread: EngineThread, tag: &[u8], records: &[u8], reporter: &Reporter) -> bool {
        if !self.is_full(records.len() as u64, reporter) {
            return false;
        }
        let input = *self.memory_input.get_or_insert_with(|| thread.create_memory_input(&self.alias, MEMORY_LIMIT));
        let is_taken = input.is_some_and(|input| thread.0.append(input, tag, records));
        if is_taken {
            reporter.work.add(records.len() as u64);
        } else if self.is_losing {
            reporter.losses.add(1);
        } else {
            reporter.report_loss("the disk is full and so is the buffer in memory: lines are lost until one has room");
        }
        self.is_losing = !is_taken;
        is_taken
    }

    fn is_full(&mut self, bytes: u64, reporter: &Reporter) -> bool {
        if self.found_full.is_some_and(|when| when.elapsed() < RECHECK) {
            return true;
        }
        let needed = MARGIN_BYTES + GROWTH * bytes;
        let error =
            if has_room_for_anyone(&self.folder, needed) { None } else { try_to_allocate(&self.folder, needed).err() };
        let folder = self.folder.display();
        match (&error, self.found_full) {
            (Some(error), None) => reporter.log(Level::Error, &format!("{folder}: {error}; records go through memory")),
            (None, Some(_)) => reporter.log(Level::Info, &format!("{folder} has room again; records go to disk")),
            _ => {}
        }
        self.found_full = error.map(|_| Instant::now());
        self.found_full.is_some()
    }
}

/// The quick check, which leaves out the blocks that a file system reserves for root.
#[allow(clippy::unnecessary_cast, reason = "the fields' types depend on the platform")]
fn has_room_for_anyone(folder: &Path, bytes: u64) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: zeros are a valid `statvfs`, the path is a C string, and the call writes only to the structure.
    let (result, disk) = unsafe {
        let mut disk: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(path.as_ptr(), &mut disk), disk)
    };
    // Some file systems have no fixed number of inodes, and report none.
    let has_inodes = disk.f_files == 0 || disk.f_favail as u64 >= MARGIN_INODES;
    let is_writable = disk.f_flag & libc::ST_RDONLY == 0;
    result == 0 && is_writable && has_inodes && (disk.f_bavail as u64).saturating_mul(disk.f_frsize as u64) >= bytes
}

/// Does what the host does for a new chunk, and undoes it.
fn try_to_allocate(folder: &Path, bytes: u64) -> std::io::Result<()> {
    let path = folder.join("free-space-check");
    let file = std::fs::File::create(&path)?;
    std::fs::remove_file(&path)?;
    // SAFETY: the descriptor is open.
    match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, bytes as libc::off_t) } {
        0 => Ok(()),
        code => Err(std::io::Error::from_raw_os_error(code)),
    }
}

/// In an outage the host needs a timer descriptor for each retry that is due soon. Out of descriptors, it can neither
/// create a chunk nor keep one for a retry. systemd and containerd 2 start programs with a soft limit of 1,024.
fn raise_open_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls only use the structure.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(1 << 16));
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
