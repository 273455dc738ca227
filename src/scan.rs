//! Looks at sixteen bytes at a time, with the vector instructions that every x86-64 and arm64 machine has.
//!
//! Log fields are short, so the first step of a search is inlined: a call into `memchr` costs more than that step.
//! The rest is not, or the code for one trace would be far larger than the instruction cache.

use wide::{CmpGt, i8x16, u8x16};

pub const WIDTH: usize = 16;
pub const STRIDE: usize = 4 * WIDTH;

/// A test of each byte of a block. Bit `n` of a result is for byte `n`.
#[derive(Clone, Copy)]
pub struct Block(u8x16);

impl Block {
    #[inline]
    pub fn new(bytes: &[u8; WIDTH]) -> Self {
        Self(u8x16::new(*bytes))
    }

    #[inline]
    pub fn equals(self, byte: u8) -> u32 {
        self.0.cmp_eq(u8x16::splat(byte)).move_mask() as u32
    }

    #[inline]
    pub fn beyond_ascii(self) -> u32 {
        self.0.move_mask() as u32
    }

    /// Either of two bytes, or any up to `low`.
    #[inline]
    pub fn either(self, [one, other]: [u8; 2], low: u8) -> u32 {
        let is_low = self.0.min(u8x16::splat(low)).cmp_eq(self.0);
        (self.0.cmp_eq(u8x16::splat(one)) | self.0.cmp_eq(u8x16::splat(other)) | is_low).move_mask() as u32
    }

    /// Bytes from `first` to `last`.
    #[inline]
    pub fn within(self, first: u8, last: u8) -> u32 {
        self.lanes_within(first, last).move_mask() as u32
    }

    /// The range is moved to the top of the signed bytes, where one comparison tells.
    #[inline]
    fn lanes_within(self, first: u8, last: u8) -> i8x16 {
        let moved: i8x16 = bytemuck::cast(self.0 + u8x16::splat(0x7fu8.wrapping_sub(last)));
        moved.cmp_gt(i8x16::splat(0x7eu8.wrapping_sub(last - first) as i8))
    }

    /// Letters, digits, `-` and `_`.
    #[inline]
    pub fn word_bytes(self) -> u32 {
        let equal = |byte| bytemuck::cast::<_, i8x16>(self.0.cmp_eq(u8x16::splat(byte)));
        (self.alphanumeric_lanes() | equal(b'-') | equal(b'_')).move_mask() as u32
    }

    #[inline]
    pub fn letters(self) -> u32 {
        Self(self.0 | u8x16::splat(0x20)).within(b'a', b'z')
    }

    #[inline]
    pub fn alphanumeric(self) -> u32 {
        self.alphanumeric_lanes().move_mask() as u32
    }

    #[inline]
    fn alphanumeric_lanes(self) -> i8x16 {
        Self(self.0 | u8x16::splat(0x20)).lanes_within(b'a', b'z') | self.lanes_within(b'0', b'9')
    }
}

/// Whether `bytes` equal `pattern`, in which `0` stands for any digit.
#[inline]
pub fn is_like(bytes: &[u8; WIDTH], pattern: &[u8; WIDTH]) -> bool {
    let (offset, pattern) = (u8x16::new(*bytes) - u8x16::new(*pattern), u8x16::new(*pattern));
    let allowed = pattern.cmp_eq(u8x16::splat(b'0')) & u8x16::splat(9);
    Block(offset.saturating_sub(allowed)).equals(0) == 0xffff
}

/// The result of `test` for the bytes from `at` on, of which there may be fewer than a block.
#[inline]
pub fn bits(bytes: &[u8], at: usize, test: impl Fn(Block) -> u32) -> u32 {
    if let Some(block) = bytes[at..].first_chunk() {
        return test(Block::new(block)) & 0xffff;
    }
    match bytes.last_chunk() {
        Some(last) => (test(Block::new(last)) & 0xffff) >> (at + WIDTH - bytes.len()),
        None => test(padded(&bytes[at..])) & ((1 << (bytes.len() - at)) - 1),
    }
}

/// Like [`bits`], for four blocks. A loop over the bits ends at a place that the processor cannot predict, so the
/// fewer such loops, the better.
#[inline(never)]
fn stride_bits(bytes: &[u8], at: usize, test: &impl Fn(Block) -> u32) -> u64 {
    // Blocks that would reach past the end overlap earlier ones instead.
    let base = at.min(bytes.len().saturating_sub(STRIDE));
    let mut found = 0;
    if let Some(stride) = bytes[base..].first_chunk::<STRIDE>() {
        for (index, block) in stride.as_chunks().0.iter().enumerate() {
            found |= u64::from(test(Block::new(block)) & 0xffff) << (index * WIDTH);
        }
        return found >> (at - base);
    }
    let Some(last) = bytes.last_chunk() else { return bits(bytes, at, test).into() };
    for index in 0..STRIDE / WIDTH {
        let start = (index * WIDTH).min(bytes.len() - WIDTH);
        found |= u64::from(test(Block::new(bytes[start..].first_chunk().unwrap_or(last))) & 0xffff) << start;
    }
    found >> at
}

/// Fewer bytes than a block, then zeros. Two reads that overlap cost less than a copy of unknown length.
#[inline(never)]
fn padded(bytes: &[u8]) -> Block {
    let length = bytes.len();
    let value = if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(*head)) | u128::from(u64::from_le_bytes(*tail)) << (8 * (length - 8))
    } else if let (Some(head), Some(tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << (8 * (length - 4)))
    } else {
        bytes.iter().rev().fold(0u32, |value, byte| value << 8 | u32::from(*byte)).into()
    };
    Block::new(&value.to_le_bytes())
}

/// The first byte from `at` on that passes `test`.
#[inline]
pub fn first(bytes: &[u8], at: usize, test: impl Fn(Block) -> u32) -> Option<usize> {
    match bytes.get(at..)?.first_chunk().map(|block| test(Block::new(block)) & 0xffff) {
        Some(found @ 1..) => Some(at + found.trailing_zeros() as usize),
        found => first_further(bytes, at + found.map_or(0, |_| WIDTH), test),
    }
}

#[inline(never)]
fn first_further(bytes: &[u8], mut at: usize, test: impl Fn(Block) -> u32) -> Option<usize> {
    while at < bytes.len() {
        match bits(bytes, at, &test) {
            0 => at += WIDTH,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    None
}

/// Every byte that passes `test`.
#[inline]
pub fn all<T: Fn(Block) -> u32>(bytes: &[u8], test: T) -> All<'_, T> {
    All { bytes, test, next: 0, found: 0 }
}

pub struct All<'a, T> {
    bytes: &'a [u8],
    test: T,
    /// The end of the stride that `found` is for.
    next: usize,
    found: u64,
}

impl<T: Fn(Block) -> u32> Iterator for All<'_, T> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            if self.next >= self.bytes.len() {
                return None;
            }
            self.found = stride_bits(self.bytes, self.next, &self.test);
            self.next += STRIDE;
        }
        let at = self.next - STRIDE + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

/// The first `byte`.
#[inline]
pub fn find(bytes: &[u8], byte: u8) -> Option<usize> {
    first(bytes, 0, move |block| block.equals(byte))
}

/// The last `byte`, which is usually near the end.
#[inline]
pub fn find_last(bytes: &[u8], byte: u8) -> Option<usize> {
    let mut rest = bytes;
    while let Some((before, block)) = rest.split_last_chunk() {
        if let Some(bit) = Block::new(block).equals(byte).checked_ilog2() {
            return Some(before.len() + bit as usize);
        }
        rest = before;
    }
    rest.iter().rposition(|found| *found == byte)
}

/// The first `byte`, where there is seldom one.
#[inline]
pub fn find_rare(bytes: &[u8], byte: u8) -> Option<usize> {
    let (Some(last), (blocks, _)) = (bytes.last_chunk(), bytes.as_chunks()) else { return find(bytes, byte) };
    let equal = |block: &[u8; WIDTH]| u8x16::new(*block).cmp_eq(u8x16::splat(byte));
    let stride =
        |stride: &[[u8; WIDTH]; 4]| equal(&stride[0]) | equal(&stride[1]) | equal(&stride[2]) | equal(&stride[3]);
    let Some(last_stride) = blocks.last_chunk() else { return find(bytes, byte) };
    let mut any = equal(last) | stride(last_stride);
    let mut rest = blocks;
    while let Some((first, after @ [_, ..])) = rest.split_first_chunk() {
        any |= stride(first);
        rest = after;
    }
    if any.move_mask() == 0 { None } else { memchr::memchr(byte, bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_in_every_place_is_judged_as_it_would_be_alone() {
        for length in [1, 3, 4, 7, 8, 15, 16, 17, 40, 63, 64, 65, 80, 140] {
            for (at, byte) in (0..length).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                let mut bytes = vec![b' '; length];
                bytes[at] = byte;
                assert_eq!(first(&bytes, 0, Block::alphanumeric), byte.is_ascii_alphanumeric().then_some(at));
                assert_eq!(find(&bytes, 0), (byte == 0).then_some(at));
                assert_eq!(find_last(&bytes, 0), (byte == 0).then_some(at));
                assert_eq!(find_rare(&bytes, 0), (byte == 0).then_some(at));
                assert!(all(&bytes, |block| !block.equals(b' ')).eq((byte != b' ').then_some(at)));
            }
        }
    }
}
