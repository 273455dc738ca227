//! Reads a file or standard input on a thread of its own, undoing gzip, UTF-16 and CR line endings.

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::SystemTime;

const BLOCK: usize = 128 << 10;
/// A smaller file is done before a progress bar could be read.
const LARGE_FILE: u64 = 32 << 20;

const OTHER_COMPRESSION: [(&[u8], &str); 4] =
    [(b"\xfd7zX", "xz"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"BZh9", "bzip2"), (b"PK\x03\x04", "zip")];

pub struct Input {
    /// Blocks of UTF-8, as they are read. An error is the last item.
    pub blocks: Receiver<io::Result<Vec<u8>>>,
    /// `None` for a pipe or a terminal, whose lines arrive over time.
    pub modified: Option<SystemTime>,
}

/// Opens `path`; `-` is standard input.
pub fn open(path: &Path, shows_progress: bool) -> io::Result<Input> {
    let file =
        if path == Path::new("-") { io::stdin().as_fd().try_clone_to_owned()?.into() } else { File::open(path)? };
    let metadata = file.metadata()?;
    let modified = metadata.modified().ok().filter(|_| metadata.is_file());
    // It draws only if standard error is a terminal.
    let progress = (shows_progress && metadata.len() >= LARGE_FILE).then(|| progress_bar(path, metadata.len()));
    let (sender, blocks) = sync_channel(2);
    std::thread::spawn(move || {
        let done = match progress {
            Some(progress) => send_blocks(progress.wrap_read(file), &sender),
            None => send_blocks(file, &sender),
        };
        // If nobody listens, nobody needs the error either.
        let _ = done.map_err(|error| sender.send(Err(error)));
    });
    Ok(Input { blocks, modified })
}

fn progress_bar(path: &Path, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(super::printable(&path.file_name().unwrap_or_default().to_string_lossy()))
        .with_finish(ProgressFinish::AndClear)
}

fn send_blocks(raw: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(decompressed(raw)?);
    let (mut buffer, mut ends_lines_with_cr) = (vec![0; BLOCK], None);
    loop {
        let mut block = match text.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(length) => buffer[..length].to_vec(),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        };
        // The first line endings decide. A carriage return at the very end may be half of one.
        let has_lone_cr = || block[..block.len() - 1].contains(&b'\r').then_some(true);
        ends_lines_with_cr =
            ends_lines_with_cr.or_else(|| block.contains(&b'\n').then_some(false).or_else(has_lone_cr));
        if ends_lines_with_cr == Some(true) {
            block.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        if sender.send(Ok(block)).is_err() {
            return Ok(());
        }
    }
}

fn decompressed<'a>(mut raw: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    raw.by_ref().take(4).read_to_end(&mut magic)?;
    if let Some((_, format)) = OTHER_COMPRESSION.iter().find(|(start, _)| magic == *start) {
        return Err(io::Error::other(format!("only gzip is read, and this is {format}: unpack it first")));
    }
    let is_gzip = magic.starts_with(b"\x1f\x8b");
    let whole = Cursor::new(magic).chain(raw);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(whole)) } else { Box::new(whole) })
}
