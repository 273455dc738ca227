//! Appends MessagePack to a buffer, in the shortest encoding.

use rmp::encode;

/// MessagePack encoders on a byte buffer. `rmp` returns I/O results, which a `Vec` never fails.
pub trait Append {
    /// Bytes that are already encoded, and usually too few to be worth a call to `memcpy`.
    fn put_bytes(&mut self, bytes: &[u8]);
    /// A string. The bytes are written as they are.
    fn put_str(&mut self, text: &[u8]);
    /// An unsigned integer.
    fn put_uint(&mut self, value: u64);
    /// The start of an array of `count` values.
    fn put_array(&mut self, count: u32);
    /// The start of a map of `count` pairs.
    fn put_map(&mut self, count: u32);
    /// A Fluent Bit event time.
    fn put_event_time(&mut self, seconds: u32, nanos: u32);
}

impl Append for Vec<u8> {
    #[inline(always)]
    fn put_bytes(&mut self, bytes: &[u8]) {
        // The lengths of an absent part, of `klog`, and of an event time and empty metadata in their two encodings.
        match bytes.len() {
            0 => {}
            5 => self.extend_from_slice(&bytes[..5]),
            11 => self.extend_from_slice(&bytes[..11]),
            15 => self.extend_from_slice(&bytes[..15]),
            _ => self.extend_from_slice(bytes),
        }
    }

    #[inline]
    fn put_str(&mut self, text: &[u8]) {
        match text.len() {
            length @ 0..32 => self.push(0xa0 | length as u8),
            length @ 32..256 => self.extend_from_slice(&[0xd9, length as u8]),
            length => drop(encode::write_str_len(self, length as u32)),
        }
        self.extend_from_slice(text);
    }

    #[inline]
    fn put_uint(&mut self, value: u64) {
        match value {
            ..0x80 => self.push(value as u8),
            0x80..0x100 => self.extend_from_slice(&[0xcc, value as u8]),
            0x100..0x1_0000 => self.extend_from_slice(&[0xcd, (value >> 8) as u8, value as u8]),
            _ => drop(encode::write_uint(self, value)),
        }
    }

    #[inline]
    fn put_array(&mut self, count: u32) {
        let _ = encode::write_array_len(self, count);
    }

    #[inline(always)]
    fn put_map(&mut self, count: u32) {
        if count < 16 { self.push(0x80 | count as u8) } else { drop(encode::write_map_len(self, count)) }
    }

    #[inline]
    fn put_event_time(&mut self, seconds: u32, nanos: u32) {
        let ([a, b, c, d], [e, f, g, h]) = (seconds.to_be_bytes(), nanos.to_be_bytes());
        self.extend_from_slice(&[0xd7, 0, a, b, c, d, e, f, g, h]);
    }
}
