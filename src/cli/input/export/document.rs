//! JSON that is not one record a line: an array of records, a reply that holds one, or records that are pretty-printed.
//!
//! It is turned into JSON lines as a stream, so its size does not matter.

use memchr::memmem;
use serde_json::Value;

/// An object with more than this before its list is a record itself.
const MAX_ENVELOPE: usize = 32 << 10;

#[derive(Default)]
pub struct Splitter {
    depth: usize,
    /// The depth of the items, while a list of records is open.
    list: Option<usize>,
    /// The top-level object without the items of its list, while that object may have one.
    envelope: Option<Vec<u8>>,
    has_list: bool,
    is_in_string: bool,
    is_escaped: bool,
    /// This line is text between JSON values, and is copied as it is.
    is_in_text: bool,
    pub replies: Replies,
}

/// What the documents said about their lists.
#[derive(Default)]
pub struct Replies {
    pub lists: u64,
    items: u64,
    /// How many hits the search had in all.
    total: u64,
    is_partial: bool,
}

impl Splitter {
    /// Appends the lines that `text` gives.
    pub fn split(&mut self, text: &[u8], out: &mut Vec<u8>) {
        for byte in text {
            if self.is_in_text {
                self.is_in_text = !matches!(byte, b'\n' | b'\r');
                out.push(*byte);
            } else if self.is_in_string {
                self.in_string(*byte, out);
            } else {
                self.outside_string(*byte, out);
            }
        }
    }

    /// Appends what is left at the end of the input, and returns a sentence if the records are not all there.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Option<String> {
        out.extend(self.envelope.take().filter(|_| !self.has_list).unwrap_or_default());
        let Replies { items, total, is_partial, .. } = self.replies;
        if self.depth > 0 {
            Some("ends in the middle of its JSON".into())
        } else if is_partial {
            Some("is a partial reply: the search timed out, or shards failed".into())
        } else {
            (items < total).then(|| format!("has {items} of the search's {total} hits"))
        }
    }

    fn in_string(&mut self, byte: u8, out: &mut Vec<u8>) {
        self.is_in_string = self.is_escaped || !matches!(byte, b'"' | b'\n');
        self.is_escaped = !self.is_escaped && byte == b'\\';
        if byte != b'\n' {
            return self.write(byte, out);
        }
        // The record was cut, so the next line starts another.
        if self.list.is_none() {
            out.extend(self.envelope.take().unwrap_or_default());
        }
        self.depth = self.list.unwrap_or(0);
        out.push(b'\n');
    }

    fn outside_string(&mut self, byte: u8, out: &mut Vec<u8>) {
        let is_between_items = self.list == Some(self.depth);
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' => {}
            b',' if is_between_items || self.depth == 0 => {}
            b'[' if self.list.is_none() && self.opens_list() => {
                self.write_envelope(byte);
                self.depth += 1;
                self.list = Some(self.depth);
                self.has_list = true;
                self.replies.lists += 1;
            }
            b'{' if self.depth == 0 => {
                self.depth = 1;
                self.envelope = Some(vec![byte]);
                self.has_list = false;
            }
            _ if self.depth == 0 => {
                self.is_in_text = true;
                out.push(byte);
            }
            b'{' | b'[' => {
                self.depth += 1;
                self.write(byte, out);
            }
            b'}' | b']' if is_between_items => {
                self.depth -= 1;
                self.list = None;
                self.write_envelope(byte);
            }
            b'}' | b']' => {
                self.depth -= 1;
                self.write(byte, out);
                if self.list == Some(self.depth) {
                    self.replies.items += 1;
                    out.push(b'\n');
                } else if self.depth == 0 {
                    self.end_object(out);
                }
            }
            _ => {
                self.is_in_string = byte == b'"';
                self.write(byte, out);
            }
        }
    }

    /// Whether the array that starts here holds the records.
    fn opens_list(&self) -> bool {
        let Some(envelope) = &self.envelope else { return self.depth == 0 };
        let has = |text: &str| memmem::find(envelope, text.as_bytes()).is_some();
        // CloudWatch, Azure, a search reply, and the list that an audit webhook is sent.
        matches!(&envelope[..], br#"{"events":"# | br#"{"records":"#)
            || self.depth == 2 && envelope.ends_with(br#""hits":"#) && has(r#""hits":{"#)
            || self.depth == 1 && envelope.ends_with(br#""items":"#) && has(r#""apiVersion":"audit.k8s.io/"#)
    }

    fn write(&mut self, byte: u8, out: &mut Vec<u8>) {
        match &self.envelope {
            Some(envelope) if self.list.is_none() && (self.has_list || envelope.len() < MAX_ENVELOPE) => {
                self.write_envelope(byte);
            }
            Some(_) if self.list.is_none() => {
                out.extend(self.envelope.take().unwrap_or_default());
                out.push(byte);
            }
            _ => out.push(byte),
        }
    }

    fn write_envelope(&mut self, byte: u8) {
        if let Some(envelope) = self.envelope.as_mut().filter(|envelope| envelope.len() < MAX_ENVELOPE) {
            envelope.push(byte);
        }
    }

    fn end_object(&mut self, out: &mut Vec<u8>) {
        let envelope = self.envelope.take().unwrap_or_default();
        if !self.has_list {
            out.extend(envelope);
            return out.push(b'\n');
        }
        let reply: Value = serde_json::from_slice(&envelope).unwrap_or_default();
        let total = &reply["hits"]["total"];
        self.replies.total = self.replies.total.max(total["value"].as_u64().or(total.as_u64()).unwrap_or(0));
        self.replies.is_partial |= reply["timed_out"] == true || reply["_shards"]["failed"].as_u64() > Some(0);
    }
}

#[cfg(test)]
mod tests {
    use super::Splitter;

    fn split(text: &str) -> (String, Option<String>) {
        let mut splitter = Splitter::default();
        let mut out = Vec::new();
        text.as_bytes().chunks(3).for_each(|chunk| splitter.split(chunk, &mut out));
        let warning = splitter.finish(&mut out);
        (String::from_utf8(out).unwrap(), warning)
    }

    #[test]
    fn every_form_gives_one_record_a_line() {
        let records = [r#"{"a":"x ]}, \"y\\","b":[1,{}]}"#, r#"{"a":2}"#];
        let items = records.join(",\n ");
        for text in [
            format!("[ {items} ]"),
            records.join("\n").replace(':', " :\n\t"),
            format!(r#"{{"events": [{items}], "nextToken": "x"}}"#),
            format!(r#"{{"took": 1, "hits": {{"total": {{"value": 2}}, "hits": [{items}]}}}}"#),
        ] {
            assert_eq!(split(&text), (records.join("\n") + "\n", None), "{text}");
        }
    }

    #[test]
    fn text_between_records_stays() {
        assert_eq!(split("{\n}\n-- Boot 1, [x] --\n{ }").0, "{}\n-- Boot 1, [x] --\n{}\n");
    }

    #[test]
    fn missing_records_are_told() {
        assert_eq!(split(r#"{"hits":{"total":9,"hits":[{}]}}"#).1.unwrap(), "has 1 of the search's 9 hits");
        assert_eq!(split(r#"[{},{"a"#), ("{}\n{\"a".into(), Some("ends in the middle of its JSON".into())));
    }
}
