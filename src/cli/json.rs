//! Writes the bodies of events as JSON lines, token by token.

use klog_filter::msgpack::{Reader, Token};

/// Calls `each` with a reader at the body of every event. It has to read the body to its end.
pub fn for_each_body<'a>(events: &'a [u8], mut each: impl FnMut(&mut Reader<'a>) -> Option<()>) {
    let mut reader = Reader::new(events);
    while reader.token().and_then(|_| reader.value()).and_then(|_| each(&mut reader)).is_some() {}
}

pub fn write_records(events: &[u8], out: &mut Vec<u8>) {
    for_each_body(events, |reader| {
        write_value(reader, out)?;
        out.push(b'\n');
        Some(())
    });
}

/// The command builds its own records, so their depth is that of the fields and never the input's choice.
fn write_value(reader: &mut Reader, out: &mut Vec<u8>) -> Option<()> {
    match reader.token()? {
        Token::Str(text) | Token::Bin(text) => write_string(text, out),
        Token::Uint(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        Token::Int(value) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        Token::Float(value) => serde_json::to_writer(&mut *out, &value).ok()?,
        Token::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
        Token::Nil | Token::Ext(..) => out.extend_from_slice(b"null"),
        Token::Array(count) => write_items(*b"[]", count, out, |out| write_value(reader, out))?,
        Token::Map(count) => write_items(*b"{}", count, out, |out| {
            write_value(reader, out)?;
            out.push(b':');
            write_value(reader, out)
        })?,
    }
    Some(())
}

fn write_items(
    brackets: [u8; 2],
    count: u32,
    out: &mut Vec<u8>,
    mut item: impl FnMut(&mut Vec<u8>) -> Option<()>,
) -> Option<()> {
    out.push(brackets[0]);
    for index in 0..count {
        if index > 0 {
            out.push(b',');
        }
        item(out)?;
    }
    out.push(brackets[1]);
    Some(())
}

/// Unlike serde_json, this also escapes DEL and the C1 controls, which terminals obey.
pub fn write_string(mut text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    loop {
        let (plain, rest) = text.split_at(plain_length(text));
        out.extend_from_slice(plain);
        text = match rest {
            [] => return out.push(b'"'),
            [byte @ ..0x80, rest @ ..] => {
                write_char(char::from(*byte), out);
                rest
            }
            _ => {
                let (high, rest) = rest.split_at(rest.iter().position(u8::is_ascii).unwrap_or(rest.len()));
                String::from_utf8_lossy(high).chars().for_each(|c| write_char(c, out));
                rest
            }
        };
    }
}

/// How many bytes need no care. Eight are tested at a time, each by a borrow or carry into its top bit; that can
/// only spill into later bytes, so the first flag is exact.
fn plain_length(text: &[u8]) -> usize {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let (words, tail) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equals = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
        let flags = (word | word.wrapping_add(ONES) | word.wrapping_sub(ONES * 0x20) | equals(b'"') | equals(b'\\'))
            & (ONES << 7);
        if flags != 0 {
            return index * 8 + flags.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|byte| matches!(byte, b' '..=b'~') && !b"\"\\".contains(byte)).count()
}

fn write_char(c: char, out: &mut Vec<u8>) {
    match c {
        '"' => out.extend_from_slice(b"\\\""),
        '\\' => out.extend_from_slice(b"\\\\"),
        '\n' => out.extend_from_slice(b"\\n"),
        '\t' => out.extend_from_slice(b"\\t"),
        _ if c.is_control() => out.extend_from_slice(format!("\\u{:04x}", u32::from(c)).as_bytes()),
        _ => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_in_any_place_gives_json_without_control_characters() {
        for (byte, at) in (0..=255).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut text = "0123456\u{9b}9abcdef\"hi".as_bytes().to_vec();
            text[at] = byte;
            let mut json = Vec::new();
            write_string(&text, &mut json);
            let json = String::from_utf8(json).unwrap();
            assert!(!json.contains(char::is_control), "{json:?}");
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), String::from_utf8_lossy(&text));
        }
    }
}
