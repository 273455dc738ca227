//! Searching and cutting text. Every delimiter is ASCII, so every cut falls between characters.

use crate::scan;

/// A one in each of eight bytes.
const ONES: u64 = u64::MAX / 0xff;

/// The text before and after the first `delimiter`.
#[inline]
pub fn cut(text: &str, delimiter: u8) -> Option<(&str, &str)> {
    let at = scan::find(text.as_bytes(), delimiter)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The text before and after the last `delimiter`.
#[inline]
pub fn rcut(text: &str, delimiter: u8) -> Option<(&str, &str)> {
    let at = scan::find_last(text.as_bytes(), delimiter)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The text before the first `delimiter`, or all of it.
#[inline]
pub fn until(text: &str, delimiter: u8) -> &str {
    cut(text, delimiter).map_or(text, |(before, _)| before)
}

/// The text before and after the first `needle`. Unlike `str::split_once`, it builds no searcher.
#[inline]
pub fn split<'a>(text: &'a str, needle: &str) -> Option<(&'a str, &'a str)> {
    let (bytes, needle) = (text.as_bytes(), needle.as_bytes());
    let (first, last) = (*needle.first()?, needle.last());
    for at in scan::all(bytes, |block| block.equals(first)) {
        if bytes.get(at + needle.len() - 1) == last && bytes[at..].starts_with(needle) {
            return Some((&text[..at], &text[at + needle.len()..]));
        }
    }
    None
}

/// The text before and after the last `needle`.
#[inline]
pub fn rsplit<'a>(text: &'a str, needle: &str) -> Option<(&'a str, &'a str)> {
    let (bytes, needle) = (text.as_bytes(), needle.as_bytes());
    let mut at = scan::find_last(bytes, *needle.first()?)?;
    while !bytes[at..].starts_with(needle) {
        at = scan::find_last(&bytes[..at], needle[0])?;
    }
    Some((&text[..at], &text[at + needle.len()..]))
}

/// How many bytes at the start of `bytes` pass `test`.
#[inline]
pub fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !test(byte)).unwrap_or(bytes.len())
}

/// How many lower-case hexadecimal digits start `text`.
#[inline]
pub fn hex_run(text: &str) -> usize {
    scan::first(text.as_bytes(), 0, |block| !(block.within(b'0', b'9') | block.within(b'a', b'f')))
        .unwrap_or(text.len())
}

/// The value of 1 to 18 decimal digits and nothing else.
#[inline]
pub fn number(digits: &[u8]) -> Option<u64> {
    leading_number(digits).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// The value of the 1 to 18 decimal digits that start `bytes`, and what follows them.
#[inline]
pub fn leading_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    finish_number(bytes, 0, bytes)
}

/// The same as [`leading_number`], and faster from about five digits on.
#[inline]
pub fn long_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (value, count) = bytes.first_chunk().map_or((0, 0), |word| leading_digits(u64::from_le_bytes(*word)));
    finish_number(bytes, value, &bytes[count..])
}

/// `value` is that of the digits of `bytes` before `rest`.
#[inline]
fn finish_number<'a>(bytes: &[u8], mut value: u64, mut rest: &'a [u8]) -> Option<(u64, &'a [u8])> {
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        value = value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        rest = after;
    }
    (1..=18).contains(&(bytes.len() - rest.len())).then_some((value, rest))
}

/// The fraction whose digits start `bytes`, cut to billionths, and what follows all its digits.
#[inline]
pub fn billionths(bytes: &[u8]) -> Option<(u32, &[u8])> {
    const SCALES: [u64; 10] = [0, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];
    let (value, rest) = long_number(&bytes[..bytes.len().min(9)])?;
    let count = bytes.len().min(9) - rest.len();
    let rest = &bytes[count..];
    Some(((value * SCALES[count]) as u32, &rest[run(rest, |byte| byte.is_ascii_digit())..]))
}

/// The value and the count of the digits that start eight bytes, with no branch that depends on them.
#[inline]
fn leading_digits(word: u64) -> (u64, usize) {
    let digits = word ^ (0x30 * ONES);
    // Adding 0x76 sets the top bit of a byte above 9. A carry spoils only the bytes after such a byte.
    let count = ((digits | digits.wrapping_add(0x76 * ONES)) & (0x80 * ONES)).trailing_zeros() / 8;
    (add_up(digits.wrapping_shl(64 - 8 * count)).into(), count as usize)
}

/// The value of eight bytes that the caller knows to be digits.
#[inline]
pub fn eight_digits(digits: [u8; 8]) -> u32 {
    add_up(u64::from_le_bytes(digits) & (0x0f * ONES))
}

/// The number that has one digit in each byte, the first in the lowest.
#[inline]
fn add_up(digits: u64) -> u32 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// `a == b`, for what is usually too short to be worth a call to `memcmp`.
#[inline]
pub fn is_equal(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        length if length != b.len() => false,
        // With AVX-512, `memcmp` takes hundreds of cycles on the dangling pointer of an empty text.
        0 => true,
        4..8 => ends::<4>(a) == ends::<4>(b),
        8..=16 => ends::<8>(a) == ends::<8>(b),
        17..=32 => ends::<16>(a) == ends::<16>(b),
        _ => is_equal_in_full(a, b),
    }
}

#[inline(never)]
fn is_equal_in_full(a: &[u8], b: &[u8]) -> bool {
    match a.len() {
        33..=64 => ends::<32>(a) == ends::<32>(b),
        _ => a == b,
    }
}

#[inline]
fn ends<const N: usize>(bytes: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*bytes.first_chunk()?, *bytes.last_chunk()?))
}

/// Whether `bytes` starts like `pattern`, in which `0` stands for any digit.
#[inline]
pub fn starts_like<const N: usize>(bytes: &[u8], pattern: &[u8; N]) -> bool {
    let ends = |bytes: &[u8; N]| {
        let half = |half: Option<&[u8; 8]>| half.map_or(0, |half| u128::from(u64::from_le_bytes(*half)));
        (half(bytes.first_chunk()) | half(bytes.last_chunk()) << 64).to_le_bytes()
    };
    let Some(start) = bytes.first_chunk::<N>() else { return false };
    match (start.first_chunk().zip(pattern.first_chunk()), start.last_chunk().zip(pattern.last_chunk())) {
        (Some(head), Some(tail)) if N <= 2 * scan::WIDTH => {
            scan::is_like(head.0, head.1) & scan::is_like(tail.0, tail.1)
        }
        _ if (8..scan::WIDTH).contains(&N) => scan::is_like(&ends(start), &ends(pattern)),
        _ => start.iter().zip(pattern).all(|(byte, want)| byte == want || *want == b'0' && byte.is_ascii_digit()),
    }
}

/// The value of the two bytes at `at`, which the caller knows to be digits.
#[inline]
pub fn two_digits(bytes: &[u8], at: usize) -> u8 {
    (bytes[at] - b'0') * 10 + (bytes[at + 1] - b'0')
}

/// The largest length up to `limit` that does not end inside a UTF-8 character.
pub fn floor_boundary(bytes: &[u8], limit: usize) -> usize {
    if limit >= bytes.len() {
        return bytes.len();
    }
    (limit.saturating_sub(3)..=limit).rev().find(|&at| bytes[at] & 0xc0 != 0x80).unwrap_or(limit)
}

/// At most `limit` bytes of `text`.
pub fn shorten(text: &str, limit: usize) -> &str {
    &text[..floor_boundary(text.as_bytes(), limit)]
}

/// `bytes` as text, with U+FFFD for what is not UTF-8.
#[inline]
pub fn lossy<'a>(bytes: &'a [u8], arena: &'a bumpalo::Bump) -> &'a str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_else(|_| repaired(bytes, arena))
}

#[cold]
fn repaired<'a>(bytes: &[u8], arena: &'a bumpalo::Bump) -> &'a str {
    arena.alloc_str(&String::from_utf8_lossy(bytes))
}

/// `parts`, joined.
pub fn concat<'a>(parts: &[&str], arena: &'a bumpalo::Bump) -> &'a str {
    let mut text = bumpalo::collections::String::with_capacity_in(parts.iter().map(|part| part.len()).sum(), arena);
    parts.iter().for_each(|part| text.push_str(part));
    text.into_bump_str()
}

/// `text` without the newlines at its end.
#[inline]
pub fn without_blank_lines(mut text: &str) -> &str {
    while text.as_bytes().last() == Some(&b'\n') {
        text = &text[..text.len() - 1];
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_digit_matches_exactly_the_digits() {
        for byte in 0..=255u8 {
            assert_eq!(starts_like(&[byte, b':'], b"0:"), byte.is_ascii_digit());
            assert_eq!(starts_like(&[b'7', byte], b"0:"), byte == b':');
            let medium = |last: [u8; 2]| starts_like(&[&b"05:40:04"[..], &last].concat(), b"00:00:00.0");
            assert_eq!((medium([b'.', byte]), medium([byte, b'1'])), (byte.is_ascii_digit(), byte == b'.'));
            let long = |last: [u8; 2]| starts_like(&[&b"2026-05-11T05:40"[..], &last].concat(), b"0000-00-00T00:00:0");
            assert_eq!((long([b':', byte]), long([byte, b'1'])), (byte.is_ascii_digit(), byte == b':'));
        }
    }

    #[test]
    fn cuts_fall_between_characters() {
        let cuts: Vec<_> = (0..8).map(|limit| shorten("aµ🙂", limit)).collect();
        assert_eq!(cuts, ["", "a", "a", "aµ", "aµ", "aµ", "aµ", "aµ🙂"]);
    }

    #[test]
    fn a_number_of_any_length_ends_at_any_other_byte() {
        for (length, end) in (0..=19).flat_map(|length| (0..=255u8).map(move |end| (length, end))) {
            let digits = &"9081726354453627189"[..length];
            for after in [&[end][..], &[end, b'1', 0xff, b'2', 0, b'3', b'4', b'5']] {
                let want = digits.parse().ok().filter(|_| length <= 18).map(|value| (value, after));
                let text = [digits.as_bytes(), after].concat();
                assert!(end.is_ascii_digit() || [leading_number(&text), long_number(&text)] == [want; 2]);
            }
        }
    }

    #[test]
    fn a_difference_in_any_place_is_seen() {
        for (length, at) in (0..70).flat_map(|length| (0..=length).map(move |at| (length, at))) {
            let other: Vec<_> = (0..length).map(|index| u8::from(index == at)).collect();
            assert_eq!(is_equal(&vec![0; length], &other), at == length);
            assert!(!is_equal(&vec![0; length + 1], &other));
        }
    }

    #[test]
    fn numbers_do_not_overflow() {
        assert_eq!(number(b"999999999999999999"), Some(999_999_999_999_999_999));
        assert_eq!(number(b"99999999999999999999"), None);
    }
}
