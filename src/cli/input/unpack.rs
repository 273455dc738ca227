//! Takes compression and archives off a stream, by its first bytes, and hands each text in it to a visitor.

use super::bytes::{Budgeted, HEAD, Peeked};
use crate::cli::consumer::Log;
use crate::cli::terminal::fit;
use flate2::read::MultiGzDecoder;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;

/// How many layers of compression and archives may lie around a log.
const MAX_DEPTH: usize = 6;
/// How much of an archive's names and headers is held at once.
const MAX_INDEX: u64 = 16 << 20;
const INDEX_TOO_LARGE: &str = "its names and headers take more than 16 MiB";
/// A zstd window of 32 MiB, which is four times what level 19 uses.
const MAX_WINDOW_LOG: u32 = 25;
/// Enough to reach tar's mark.
const MAGIC: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Packing {
    Gzip,
    Zstd,
    Tar,
    Zip,
    /// What it is, and what to do about that.
    Unsupported(&'static str, &'static str),
    None,
}

fn packing(head: &[u8]) -> Packing {
    match head {
        [0x1f, 0x8b, ..] => Packing::Gzip,
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Packing::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Packing::Zip,
        [0xfd, b'7', b'z', b'X', ..] => Packing::Unsupported("xz", "unpack it first"),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', ..] => Packing::Unsupported("bzip2", "unpack it first"),
        [b'7', b'z', 0xbc, 0xaf, ..] => Packing::Unsupported("7z", "unpack it first"),
        _ if head.starts_with(b"LPKSHHRH") => {
            Packing::Unsupported("systemd's journal", "pipe it through journalctl --file")
        }
        _ if head.get(257..263).is_some_and(|mark| mark == b"ustar\0" || mark == b"ustar ") => Packing::Tar,
        _ => Packing::None,
    }
}

fn packing_of(file: &File) -> Packing {
    let mut head = [0; MAGIC];
    file.read_at(&mut head, 0).map_or(Packing::None, |length| packing(&head[..length]))
}

pub fn is_zip(file: &File) -> bool {
    packing_of(file) == Packing::Zip
}

pub fn is_packed(file: &File) -> bool {
    packing_of(file) != Packing::None
}

/// A live pipe's first line does not wait for the next.
fn peek<R: Read>(raw: R, is_live: bool) -> Peeked<R> {
    let is_text = |head: &[u8]| head.contains(&b'\n') && str::from_utf8(head).is_ok() && !head.contains(&0);
    Peeked::new(raw, if is_live { HEAD } else { MAGIC }, |head| head.len() >= MAGIC || is_live && is_text(head))
}

/// Whether a pipe holds a tar or a zip, compressed or not. It reads only the start.
pub fn is_archive(raw: &mut dyn Read) -> bool {
    let is_tar = |inner: &mut dyn Read| packing(peek(inner, true).head()) == Packing::Tar;
    let whole = peek(raw, true);
    match packing(whole.head()) {
        Packing::Tar | Packing::Zip => true,
        Packing::Gzip => is_tar(&mut MultiGzDecoder::new(whole)),
        Packing::Zstd => zstd_decoder(whole).is_ok_and(|mut inner| is_tar(&mut inner)),
        _ => false,
    }
}

/// The text of a file that is no archive.
pub fn decompressed(file: File) -> Option<Box<dyn Read>> {
    match packing_of(&file) {
        Packing::Gzip => Some(Box::new(MultiGzDecoder::new(file))),
        Packing::Zstd => Some(Box::new(zstd_decoder(file).ok()?)),
        _ => Some(Box::new(file)),
    }
}

fn zstd_decoder<R: Read>(raw: R) -> io::Result<impl Read> {
    let mut decoder = zstd::Decoder::new(raw)?;
    decoder.window_log_max(MAX_WINDOW_LOG)?;
    Ok(decoder)
}

/// Is given the texts of a file in the order in which they are stored.
pub trait Visitor {
    /// `archive` is the path of the innermost archive that it is in, or else empty. It need not be read to its end.
    fn text(&mut self, content: &mut dyn Read, log: &Log, archive: &str) -> io::Result<()>;

    /// A member is no text, and `what` says what it is.
    fn skip(&mut self, _what: &'static str) {}

    /// A member could not be read. The others are still tried.
    fn fail(&mut self, _path: &str, _error: &io::Error) {}

    fn goes_on(&mut self) -> bool;
}

/// The layers around a stream.
#[derive(Clone, Copy, Default)]
struct Layers<'a> {
    depth: usize,
    archive: &'a str,
}

/// Visits a file that is on disk. `is_zip` is what [`is_zip`] says of it.
pub fn visit_file(mut file: impl Read + Seek, is_zip: bool, log: &Log, visitor: &mut dyn Visitor) -> io::Result<()> {
    if !is_zip {
        return visit_stream(&mut file, log, visitor);
    }
    let budget = Cell::new(MAX_INDEX);
    let mut archive =
        zip::ZipArchive::new(Budgeted { inner: BufReader::new(file), budget: &budget, refusal: INDEX_TOO_LARGE })?;
    budget.set(u64::MAX);
    for index in 0..archive.len() {
        if !visitor.goes_on() {
            break;
        }
        match archive.by_index(index) {
            Ok(member) => visit_zip_member(member, log, 1, visitor),
            Err(error) => visitor.fail(&log.path, &error.into()),
        }
    }
    Ok(())
}

pub fn visit_stream(raw: &mut dyn Read, log: &Log, visitor: &mut dyn Visitor) -> io::Result<()> {
    visit(raw, log, Layers::default(), visitor)
}

fn visit(raw: &mut dyn Read, log: &Log, layers: Layers, visitor: &mut dyn Visitor) -> io::Result<()> {
    let mut whole = peek(raw, log.modified.is_none());
    let inner = Layers { depth: layers.depth + 1, ..layers };
    match packing(whole.head()) {
        Packing::None => visitor.text(&mut whole, log, layers.archive),
        _ if layers.depth == MAX_DEPTH => {
            Err(io::Error::other(format!("it is packed more than {MAX_DEPTH} times over")))
        }
        Packing::Gzip => visit(&mut MultiGzDecoder::new(whole), log, inner, visitor),
        Packing::Zstd => visit(&mut zstd_decoder(whole)?, log, inner, visitor),
        Packing::Tar => visit_tar(&mut whole, log, inner.depth, visitor),
        Packing::Zip => visit_zip_stream(&mut whole, log, inner.depth, visitor),
        Packing::Unsupported(what, _) if log.is_found => {
            visitor.skip(what);
            Ok(())
        }
        Packing::Unsupported(what, advice) => {
            Err(io::Error::other(format!("this is {what}, which is not read: {advice}")))
        }
    }
}

/// `modified` is the member's own time, which tools that make reproducible archives set to 1970 or 1980.
fn member(name: &str, modified: Option<i64>, archive: &Log) -> Log {
    let modified = modified.filter(|seconds| *seconds > 1_000_000_000).or(archive.modified);
    Log {
        path: format!("{}:{}", archive.path, fit(name.trim_start_matches("./"), 1024)),
        is_found: true,
        modified: modified.or(Some(jiff::Timestamp::now().as_second())),
        ..Log::default()
    }
}

fn visit_member(content: &mut dyn Read, member: &Log, layers: Layers, visitor: &mut dyn Visitor) {
    if let Err(error) = visit(content, member, layers, visitor) {
        visitor.fail(&member.path, &error);
    }
}

fn visit_tar(raw: &mut dyn Read, log: &Log, depth: usize, visitor: &mut dyn Visitor) -> io::Result<()> {
    let budget = Cell::new(MAX_INDEX);
    let mut archive = tar::Archive::new(Budgeted { inner: raw, budget: &budget, refusal: INDEX_TOO_LARGE });
    for entry in archive.entries()? {
        if !visitor.goes_on() {
            break;
        }
        let mut entry = entry?;
        budget.set(u64::MAX);
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
            let modified = entry.header().mtime().ok().map(|time| time as i64);
            let member = member(&String::from_utf8_lossy(&entry.path_bytes()), modified, log);
            visit_member(&mut entry, &member, Layers { depth, archive: &log.path }, visitor);
        } else if kind.is_symlink() || kind.is_hard_link() {
            visitor.skip("linked to another");
        } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
            visitor.skip("special");
        }
        // A sparse file's holes are not stored, and can be terabytes: the tar crate skips only what is.
        if kind.is_gnu_sparse() {
            budget.set(MAX_INDEX.saturating_add(entry.header().entry_size()?));
        } else {
            io::copy(&mut entry, &mut io::sink())?;
            budget.set(MAX_INDEX);
        }
    }
    Ok(())
}

/// A zip file's index is at its end, and only some can be read without it.
fn visit_zip_stream(mut raw: &mut dyn Read, log: &Log, depth: usize, visitor: &mut dyn Visitor) -> io::Result<()> {
    let explain = |error| io::Error::other(format!("{error}; save this zip as a file of its own first"));
    while let Some(member) = zip::read::read_zipfile_from_stream(&mut raw).map_err(explain)? {
        if !visitor.goes_on() {
            break;
        }
        visit_zip_member(member, log, depth, visitor);
    }
    Ok(())
}

fn visit_zip_member<R: Read>(mut file: zip::read::ZipFile<R>, log: &Log, depth: usize, visitor: &mut dyn Visitor) {
    if file.is_symlink() {
        visitor.skip("linked to another");
    } else if file.is_file() {
        // A zip's times have no zone, so only the day is used.
        let date = file
            .last_modified()
            .and_then(|time| jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8).ok());
        let end_of_day = date.and_then(|date| date.at(23, 59, 59, 0).in_tz("UTC").ok());
        let member = member(file.name(), end_of_day.map(|time| time.timestamp().as_second()), log);
        visit_member(&mut file, &member, Layers { depth, archive: &log.path }, visitor);
    }
}
