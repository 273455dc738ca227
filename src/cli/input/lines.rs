//! Bytes to blocks of whole lines. A line ends at LF, CR LF or CR.

use super::bytes::{BLOCK, read_more};
use super::export;
use super::feed::Feed;
use super::settings::Settings;
use crate::cli::consumer::Log;
use crate::cli::stop;
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::bytes::Regex;
use std::cell::RefCell;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

/// A longer line is handed over in pieces.
const MAX_LINE: usize = 4 << 20;
/// This many NULs inside a line are a hole, and end it.
const MIN_HOLE: usize = 16;

/// Gives `feed` all of a log's text, or as much as came before an error. `file` is where it can be read a second time.
pub fn read(
    raw: &mut dyn Read,
    log: &Log,
    file: Option<&Path>,
    settings: &Settings,
    feed: &RefCell<Feed>,
) -> io::Result<()> {
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(raw);
    export::with_rows(&mut text, log, settings, &mut |rows, text_column| {
        feed.borrow_mut().open(log, file, text_column);
        let result = read_blocks(rows, log, feed);
        feed.borrow_mut().close();
        result
    })
}

fn read_blocks(text: &mut dyn Read, log: &Log, feed: &RefCell<Feed>) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    let mut length = 0;
    let result = loop {
        if buffer.len() < BLOCK || length == buffer.len() {
            buffer.resize(2 * buffer.len(), 0);
        }
        let mut new = match read_more(text, &mut buffer[length..]) {
            Ok(0) => break Ok(()),
            Ok(more) => length..length + more,
            Err(error) => break Err(error),
        };
        let mut goes_on = true;
        if memchr::memchr(0, &buffer[new.clone()]).is_some() {
            let start = new.start.saturating_sub(MIN_HOLE);
            let end = close_holes(&mut buffer[..new.end], start);
            goes_on = feed.borrow_mut().hole(new.end - end);
            new = start..end;
        }
        length = new.end;
        // A CR at the very end may be half of a line ending.
        let before_crs = new.start + buffer[new.clone()].iter().rposition(|byte| *byte != b'\r').map_or(0, |at| at + 1);
        let last_end = memchr::memrchr2(b'\n', b'\r', &buffer[new.start..before_crs]).map(|at| new.start + at + 1);
        if let Some(end) = last_end.or_else(|| (length >= MAX_LINE).then(|| piece_end(&buffer[..length]))) {
            goes_on = feed.borrow_mut().block(&buffer[..end]);
            buffer.copy_within(end..length, 0);
            length -= end;
        }
        if !goes_on || stop::is_asked() && log.modified.is_some() {
            feed.borrow().stop_early();
            return Ok(());
        }
    };
    feed.borrow_mut().block(&buffer[..length]);
    result
}

/// Removes the holes from `text[from..]`, and returns the new length of `text`, which starts at a line's start.
///
/// A writer that goes on at its old offset after `copytruncate` leaves a run of NULs before its next line, and a crash
/// can leave one anywhere.
fn close_holes(text: &mut [u8], from: usize) -> usize {
    let mut kept = from;
    let mut at = from;
    while at < text.len() {
        let plain = memchr::memchr(0, &text[at..]).unwrap_or(text.len() - at);
        let nuls = leading_nuls(&text[at + plain..]);
        text.copy_within(at..at + plain, kept);
        kept += plain;
        at += plain + nuls;
        let is_at_line_start = kept == 0 || text[kept - 1] == b'\n';
        let replacement: &[u8] = match nuls {
            _ if is_at_line_start => b"",
            MIN_HOLE.. => b"\n",
            _ => &[0; MIN_HOLE][..nuls],
        };
        text[kept..kept + replacement.len()].copy_from_slice(replacement);
        kept += replacement.len();
    }
    kept
}

fn leading_nuls(text: &[u8]) -> usize {
    const NULS: [u8; 256] = [0; 256];
    let whole = NULS.len() * text.chunks_exact(NULS.len()).take_while(|chunk| *chunk == NULS).count();
    whole + text[whole..].iter().take_while(|byte| **byte == 0).count()
}

/// Where to cut a line that is too long: before a header if its newlines were collapsed, or else between characters.
fn piece_end(line: &[u8]) -> usize {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u) [IWEF]\d{4} \d\d:\d\d:\d\d\.\d{6} \d").expect("it is valid"));
    let header = HEADER.find_at(line, line.len() - BLOCK).map(|found| found.start() + 1);
    header.or_else(|| (line.len() - 4..line.len()).rfind(|at| line[*at] & 0xc0 != 0x80)).unwrap_or(line.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_hole_goes_and_a_stray_nul_stays() {
        let mut text = [&b"\0\0a\0b"[..], &[0; 16], b"c\n\0d"].concat();
        let length = super::close_holes(&mut text, 0);
        assert_eq!(&text[..length], b"a\0b\nc\nd");
    }
}
