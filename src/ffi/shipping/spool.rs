//! Takes the filter's records to the host's buffer on disk, or through memory while that disk is full.
//!
//! An input with filesystem storage creates its chunk before any filter runs. If the disk is full, it drops the lines
//! and still moves its offset past them. So the input keeps its chunks in memory, and the filter's records go to the
//! spool file before its call returns, which is before the input saves its offset. A timer then appends them to a
//! private input with filesystem storage. Appending within the call would not be safe: at `storage.total_limit_size`,
//! the host could evict the chunk that the call is for.
//!
//! The file is a state file whose content is MessagePack: `[1, tag, number of records, records]` for each call.

use super::counters::{Counter, Series};
use super::reshape::Records;
use crate::ffi::delivery::Timer;
use crate::ffi::exclusive::Exclusive;
use crate::ffi::host::{Instance, Level};
use crate::ffi::inputs::{Host, Input, Inputs};
use crate::ffi::state_file::StateFile;
use crate::ffi::sys::Opaque;
use crate::msgpack::{Append, Reader, Token};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const DISK_FULL: Series = Series {
    name: c"klog_disk_full_bytes_total",
    help: c"Bytes that went through memory because the disk could not be written.",
    reason: None,
};

const VERSION: u64 = 1;
/// With this much in the spool, it does not wait for the filter's next regular tick.
const FULL_BYTES: usize = 512 << 10;
/// An empty spool keeps at most this much memory, and as much of its file.
const MAX_IDLE_BYTES: usize = 8 * FULL_BYTES;
/// After a failed write, the disk is left alone for this long. The host logs errors at each attempt.
const RETRY: Duration = Duration::from_secs(5);

pub struct Spool(Exclusive<State>);

struct State {
    instance: Instance,
    path: PathBuf,
    /// Until start-up is over, when inputs may be created.
    unopened: Option<Timer>,
    open: Option<Open>,
    /// The file's content.
    pending: Vec<u8>,
    is_tick_coming: bool,
    /// When a write last failed. `None` while the disk works.
    failed_at: Option<Instant>,
    disk_full_bytes: Counter,
}

struct Open {
    timer: Timer,
    host: Host,
    /// Without it, the records of the last tenth of a second do not outlast a kill.
    file: Option<StateFile>,
    disk: Input,
    memory: Input,
}

// SAFETY: the host's counters are atomic. The inputs exist only with a timer, and so are used on the engine's thread.
unsafe impl Send for State {}

impl Spool {
    /// # Safety
    /// `metrics` is null, or the host's metrics context of `instance`. It outlives the result.
    pub unsafe fn new(instance: Instance, path: PathBuf, metrics: Opaque) -> Self {
        raise_open_file_limit();
        Self(Exclusive::new(State {
            instance,
            path,
            unopened: None,
            open: None,
            pending: Vec::new(),
            is_tick_coming: false,
            failed_at: None,
            // SAFETY: the caller's promise.
            disk_full_bytes: unsafe { Counter::new(instance, metrics, &DISK_FULL) },
        }))
    }

    /// Takes the filter's timer, or the reason why it has none.
    pub fn connect(&self, timer: Result<Timer, &str>) {
        self.0.with(|state| state.unopened = timer.inspect_err(|reason| state.give_up(reason)).ok());
    }

    /// Spools what `filter` makes of `chunk`, and returns what is left for the input, if that is not `chunk` itself.
    /// The spool's own appends come here too, and pass untouched.
    pub fn process(&self, tag: &[u8], chunk: &[u8], filter: impl FnOnce() -> Option<Records>) -> Option<Vec<u8>> {
        self.0.with(|state| {
            let filtered = filter();
            let (bytes, count) = filtered.as_ref().map_or((chunk, 0), |records| (&records.bytes, records.count));
            if state.add(tag, bytes, count) { Some(Vec::new()) } else { filtered.map(|records| records.bytes) }
        })?
    }

    /// Hands the host what is in the spool.
    pub fn empty(&self) {
        self.0.with(State::empty);
    }

    /// The same at a shutdown.
    pub fn finish(&self) {
        self.empty();
        if let Some(host) = self.0.with(|state| state.open.as_ref().map(|open| open.host)).flatten() {
            host.flush();
        }
    }
}

impl State {
    fn open(&mut self) {
        let Some(timer) = self.unopened.take() else { return };
        let (disk, memory) = match create_inputs(timer, &self.instance.name()) {
            Ok(inputs) => inputs,
            Err(reason) => return self.give_up(reason),
        };
        let file = match StateFile::open(&self.path) {
            Ok((file, Some(content))) => {
                self.pending = content;
                Some(file)
            }
            Ok((file, None)) => {
                self.log(Level::Error, "was damaged and starts afresh; any records in it are lost");
                Some(file)
            }
            Err(error) => {
                self.log(Level::Error, &format!("cannot be used, so a kill can lose the latest records: {error}"));
                None
            }
        };
        self.open = Some(Open { timer, host: timer.host, file, disk, memory });
    }

    /// Returns false if the records have to stay with their input.
    fn add(&mut self, tag: &[u8], records: &[u8], count: usize) -> bool {
        self.open();
        let is_disk_full = self.is_disk_full();
        let Some(open) = self.open.as_mut().filter(|_| !records.is_empty()) else { return false };
        if is_disk_full {
            self.disk_full_bytes.add(records.len() as u64);
            return false;
        }
        let start = self.pending.len();
        self.pending.put_array(4);
        self.pending.put_uint(VERSION);
        self.pending.put_str(tag);
        self.pending.put_uint(count as u64);
        self.pending.put_str(records);
        let result = open.file.as_mut().map_or(Ok(()), |file| file.append(&self.pending[start..]));
        if (result.is_err() || self.pending.len() >= FULL_BYTES) && !self.is_tick_coming {
            self.is_tick_coming = open.timer.tick_soon();
        }
        if let Err(error) = result {
            self.note_failure(&error.to_string());
        }
        true
    }

    fn empty(&mut self) {
        self.is_tick_coming = false;
        self.open();
        let Some(&Open { host, disk, memory, .. }) = self.open.as_ref().filter(|_| !self.pending.is_empty()) else {
            return;
        };
        let mut pending = std::mem::take(&mut self.pending);
        let mut rest = &pending[..];
        while !rest.is_empty() {
            let mut reader = Reader::new(rest);
            let Some((tag, count, records)) = read_call(&mut reader) else {
                self.log(Level::Error, "has another format than this release's; the records in it are lost");
                rest = &[];
                break;
            };
            if !self.is_disk_full() && host.append_counted(disk, tag, records, count) {
                if self.failed_at.take().is_some() {
                    self.log(Level::Info, "the disk has room again");
                }
            } else if host.append_counted(memory, tag, records, count) {
                self.note_failure("the host's buffer cannot be written");
                self.disk_full_bytes.add(records.len() as u64);
            } else {
                break;
            }
            rest = reader.rest();
        }
        let taken = pending.len() - rest.len();
        pending.drain(..taken);
        pending.shrink_to(MAX_IDLE_BYTES);
        self.pending = pending;
        if let Some(file) = self.open.as_mut().and_then(|open| open.file.as_mut()).filter(|_| taken > 0) {
            let keeps_space = self.pending.is_empty() && taken <= MAX_IDLE_BYTES;
            // After an error the file is empty, and the next call finds the disk full.
            let _ = if keeps_space { file.rewind() } else { file.write(&self.pending) };
        }
    }

    fn is_disk_full(&self) -> bool {
        self.failed_at.is_some_and(|when| when.elapsed() < RETRY)
    }

    fn note_failure(&mut self, cause: &str) {
        if !self.is_disk_full() && self.failed_at.replace(Instant::now()).is_none() {
            self.log(Level::Error, &format!("{cause}; records go through memory until the disk has room"));
        }
    }

    fn give_up(&self, reason: &str) {
        self.log(Level::Error, &format!("{reason}, so records stay in their input's storage"));
    }

    fn log(&self, level: Level, message: &str) {
        self.instance.log(level, &format!("spool_file {}: {message}", self.path.display()));
    }
}

/// The private inputs with filesystem and with memory storage.
fn create_inputs(timer: Timer, filter_name: &str) -> Result<(Input, Input), &'static str> {
    let (inputs, _) = Inputs::measure(timer.host, &format!("{filter_name}_spool"), timer.context)?;
    let store = inputs.host_disk_store().ok_or("the service has no storage.path")?;
    let disk = inputs.create_fallback(&format!("{filter_name}_disk"), Some(store));
    let memory = inputs.create_fallback(&format!("{filter_name}_memory"), None);
    disk.zip(memory).ok_or("the input for the disk could not be created")
}

fn read_call<'a>(reader: &mut Reader<'a>) -> Option<(&'a [u8], usize, &'a [u8])> {
    (reader.array()? == 4 && reader.token()? == Token::Uint(VERSION)).then_some(())?;
    let tag = reader.str()?;
    let Token::Uint(count) = reader.token()? else { return None };
    Some((tag, count as usize, reader.str()?))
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
