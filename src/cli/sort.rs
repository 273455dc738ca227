//! Puts any amount of text in the order of its keys. What does not fit in memory waits in unnamed temporary files.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

/// With this many files, they are merged into one.
const MAX_FILES: usize = 256;

pub type Key = [u64; 3];

pub struct Sorter {
    /// How much is held in memory.
    max_bytes: usize,
    text: Vec<u8>,
    items: Vec<(Key, usize, usize)>,
    /// Each is in order.
    files: Vec<BufReader<File>>,
}

impl Sorter {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, text: Vec::new(), items: Vec::new(), files: Vec::new() }
    }

    pub fn add(&mut self, key: Key, text: &[u8]) -> io::Result<()> {
        self.items.push((key, self.text.len(), self.text.len() + text.len()));
        self.text.extend_from_slice(text);
        if self.text.len() + size_of_val(&self.items[..]) < self.max_bytes {
            return Ok(());
        }
        let others = if self.files.len() < MAX_FILES { std::mem::take(&mut self.files) } else { Vec::new() };
        let explain = |error| io::Error::other(format!("no temporary file for sorting, in TMPDIR: {error}"));
        let mut file = BufWriter::new(tempfile::tempfile().map_err(explain)?);
        self.drain(|key, length, text| {
            file.write_all(bytemuck::bytes_of(&[key[0], key[1], key[2], length]))?;
            io::copy(text, &mut file).map(drop)
        })?;
        let mut file = file.into_inner()?;
        file.rewind()?;
        self.files = others;
        self.files.push(BufReader::new(file));
        Ok(())
    }

    /// Writes all that has been added, in order.
    pub fn write(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.drain(|_, _, text| {
            loop {
                let part = text.fill_buf()?;
                let length = part.len();
                out.write_all(part)?;
                text.consume(length);
                if length == 0 {
                    return Ok(());
                }
            }
        })?;
        out.flush()
    }

    /// Calls `take` with each item's key, length and text.
    fn drain(&mut self, mut take: impl FnMut(Key, u64, &mut dyn BufRead) -> io::Result<()>) -> io::Result<()> {
        self.items.sort_unstable();
        let mut files = std::mem::take(&mut self.files);
        let mut heads = BinaryHeap::new();
        let next = |file: &mut BufReader<File>, index: usize| -> io::Result<_> {
            let mut head = [0u64; 4];
            if file.fill_buf()?.is_empty() {
                return Ok(None);
            }
            file.read_exact(bytemuck::bytes_of_mut(&mut head))?;
            Ok(Some(Reverse(([head[0], head[1], head[2]], head[3], index))))
        };
        for (index, file) in files.iter_mut().enumerate() {
            heads.extend(next(file, index)?);
        }
        for item in self.items.drain(..).map(Some).chain([None]) {
            while let Some(&Reverse((key, length, index))) =
                heads.peek().filter(|head| item.is_none_or(|item| head.0.0 < item.0))
            {
                heads.pop();
                take(key, length, &mut files[index].by_ref().take(length))?;
                heads.extend(next(&mut files[index], index)?);
            }
            if let Some((key, start, end)) = item {
                take(key, (end - start) as u64, &mut &self.text[start..end])?;
            }
        }
        self.text.clear();
        Ok(())
    }
}
