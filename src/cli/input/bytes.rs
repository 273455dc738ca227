//! Small helpers for streams of bytes.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek, SeekFrom};

/// How much is read at once.
pub const BLOCK: usize = 256 << 10;
/// How much of a stream is looked at to decide how to read it.
pub const HEAD: usize = 64 << 10;

/// Reads once. Returns how much came.
pub fn read_more(from: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match from.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// A stream whose start can be looked at before it is read.
pub struct Peeked<R> {
    head: Cursor<Vec<u8>>,
    /// An error that came while the head was read. It is returned after the head, so that nothing before it is lost.
    error: Option<io::Error>,
    rest: R,
    has_ended: bool,
}

impl<R: Read> Peeked<R> {
    /// Reads up to `limit` bytes, or until `is_enough` says so of what has come.
    pub fn new(mut rest: R, limit: usize, is_enough: impl Fn(&[u8]) -> bool) -> Self {
        let mut head = vec![0; limit];
        let mut length = 0;
        let mut outcome = Ok(true);
        while matches!(outcome, Ok(true)) && length < limit && !is_enough(&head[..length]) {
            outcome = read_more(&mut rest, &mut head[length..]).inspect(|more| length += more).map(|more| more > 0);
        }
        head.truncate(length);
        Self { head: Cursor::new(head), has_ended: !matches!(outcome, Ok(true)), error: outcome.err(), rest }
    }

    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Whether the head is all there is.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }
}

impl<R: Read> Read for Peeked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 if self.has_ended => self.error.take().map_or(Ok(0), Err),
            0 => self.rest.read(buffer),
            length => Ok(length),
        }
    }
}

/// Fails once its budget is spent. It guards a library that holds an item in memory however long that is.
pub struct Budgeted<'a, R> {
    pub inner: R,
    pub budget: &'a Cell<u64>,
    pub refusal: &'static str,
}

impl<R: Read> Read for Budgeted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        let left = self.budget.get().checked_sub(length as u64);
        self.budget.set(left.ok_or_else(|| io::Error::other(self.refusal))?);
        Ok(length)
    }
}

impl<R: Seek> Seek for Budgeted<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.inner.seek(position)
    }
}

/// Keeps a copy of what is read through it, so that a pipe's start can be read twice.
pub struct Recorded<R> {
    pub inner: R,
    pub copy: Vec<u8>,
}

impl<R: Read> Read for Recorded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.copy.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}

/// The lines of a block, without their endings.
pub fn split_lines(mut block: &[u8]) -> impl Iterator<Item = &[u8]> {
    // CRs that are known to end empty lines, so that a run of them is not searched again for each.
    let mut empty = 0;
    std::iter::from_fn(move || {
        if empty > 0 {
            empty -= 1;
            return Some(&[][..]);
        }
        let (line, rest) =
            (!block.is_empty()).then(|| block.split_at(memchr::memchr2(b'\n', b'\r', block).unwrap_or(block.len())))?;
        let returns = rest.iter().take_while(|byte| **byte == b'\r').count();
        block = rest[returns..].strip_prefix(b"\n").unwrap_or_else(|| {
            empty = returns.saturating_sub(1);
            &rest[returns..]
        });
        Some(line)
    })
}

/// A stream that a function makes, piece by piece. It appends to its argument, and returns whether there is more.
pub struct Generated<F> {
    fill: F,
    piece: Cursor<Vec<u8>>,
    state: io::Result<bool>,
}

impl<F: FnMut(&mut Vec<u8>) -> io::Result<bool>> Generated<F> {
    pub fn new(fill: F) -> Self {
        Self { fill, piece: Cursor::default(), state: Ok(true) }
    }
}

impl<F: FnMut(&mut Vec<u8>) -> io::Result<bool>> Read for Generated<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            if !std::mem::replace(&mut self.state, Ok(false))? {
                return Ok(0);
            }
            self.piece.set_position(0);
            self.piece.get_mut().clear();
            self.state = (self.fill)(self.piece.get_mut());
        }
        self.piece.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_line_ends_by_one_rule_wherever_it_is() {
        let lines: Vec<_> =
            super::split_lines(b"a\nb\r\nc\rd\r\r\ne\r\rf\n\ng").map(|line| str::from_utf8(line).unwrap()).collect();
        assert_eq!(lines, ["a", "b", "c", "d", "e", "", "f", "", "g"]);
    }
}
