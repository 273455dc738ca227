//! Encodes one of Vector's log events, as Lua has it, as a record for the engine.

use super::stack::{Table, Value};
use crate::msgpack::Append;
use crate::redact::WITHHELD;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// The key of an event's own time.
const TIMESTAMP: &[u8] = b"timestamp";
/// The extension type of any other timestamp, which holds it as RFC 3339 text.
pub const TIME_TYPE: u8 = 1;
/// The nanoseconds in the time of a record whose event had none. No real time has as many.
pub const NO_TIME: u32 = 1_000_000_000;

/// Vector's `parse_json` reads 128 levels.
const MAX_DEPTH: usize = 100;
const MAX_STRING: usize = 1 << 30;

/// Appends a record. `None` if no record can hold this event, and then `out` ends in a part of one.
///
/// With `withholds`, a key whose value no record can hold gets a note in its place.
pub fn encode(log: Value, withholds: bool, out: &mut Vec<u8>) -> Option<()> {
    out.push(0x92);
    let time_at = out.len() + 2;
    let mut own_time = None;
    out.put_event_time(0, 0);
    match log {
        Value::Table(table) if table.length() == 0 => encode_map(table, 0, withholds, out, |key, value| {
            let Value::Table(table) = value else { return false };
            key == TIMESTAMP && timestamp(*table).and_then(event_time).map(|time| own_time = Some(time)).is_some()
        })?,
        // With `log_namespace`, an event can be a bare value. Vector takes only tables back from Lua.
        value => {
            out.put_map(1);
            out.put_str(b"message");
            encode_value(value, 1, out)?;
        }
    }
    let (seconds, nanos) = own_time.unwrap_or_else(|| (event_time(Timestamp::now()).unwrap_or_default().0, NO_TIME));
    out[time_at..][..8].copy_from_slice(&(u64::from(seconds) << 32 | u64::from(nanos)).to_be_bytes());
    Some(())
}

/// The last two seconds are the markers of a group.
fn event_time(time: Timestamp) -> Option<(u32, u32)> {
    let seconds = u32::try_from(time.as_second()).ok().filter(|seconds| *seconds < u32::MAX - 1)?;
    Some((seconds, time.subsec_nanosecond().try_into().ok()?))
}

/// Leaves out the pairs for which `is_taken` is true.
fn encode_map(
    table: Table,
    depth: usize,
    withholds: bool,
    out: &mut Vec<u8>,
    mut is_taken: impl FnMut(&[u8], &Value) -> bool,
) -> Option<()> {
    let count_at = out.len() + 1;
    let mut count = 0_u32;
    out.extend_from_slice(&[rmp::Marker::Map32.to_u8(), 0, 0, 0, 0]);
    table.pairs(|key, value| {
        if is_taken(key, &value) {
            return Some(());
        }
        count += 1;
        encode_value(Value::String(key), depth, out)?;
        let start = out.len();
        encode_value(value, depth + 1, out).or_else(|| {
            out.truncate(start);
            withholds.then(|| out.put_str(WITHHELD))
        })
    })?;
    out[count_at..][..4].copy_from_slice(&count.to_be_bytes());
    Some(())
}

#[inline]
fn encode_value(value: Value, depth: usize, out: &mut Vec<u8>) -> Option<()> {
    match value {
        Value::String(text) => (text.len() <= MAX_STRING).then(|| out.put_str(text)),
        Value::Integer(number) => rmp::encode::write_sint(out, number).ok().map(drop),
        Value::Float(number) if !number.is_nan() => rmp::encode::write_f64(out, number).ok(),
        Value::Boolean(flag) => rmp::encode::write_bool(out, flag).ok(),
        Value::Table(table) if depth < MAX_DEPTH => encode_table(table, depth, out),
        _ => None,
    }
}

fn encode_table(table: Table, depth: usize, out: &mut Vec<u8>) -> Option<()> {
    if let length @ 1.. = table.length() {
        out.put_array(length.try_into().ok()?);
        return table.items(|item| encode_value(item, depth + 1, out));
    }
    let Some(time) = timestamp(table) else { return encode_map(table, depth, false, out, |_, _| false) };
    let text = (Offset::UTC.to_datetime(time).year() >= 0).then(|| time.to_string())?;
    rmp::encode::write_ext_meta(out, text.len() as u32, TIME_TYPE as i8).ok()?;
    out.extend_from_slice(text.as_bytes());
    Some(())
}

/// The instant that a table stands for, if it has the keys that Vector gives a timestamp and no others.
fn timestamp(table: Table) -> Option<Timestamp> {
    let mut parts = [None, None, None, None, None, None, Some(0)];
    table.pairs(|key, value| {
        let place = match key {
            b"year" => 0,
            b"month" => 1,
            b"day" => 2,
            b"hour" => 3,
            b"min" => 4,
            b"sec" => 5,
            b"nanosec" => 6,
            b"yday" | b"wday" | b"isdst" => return Some(()),
            _ => return None,
        };
        let Value::Integer(number) = value else { return None };
        parts[place] = Some(number);
        Some(())
    })?;
    let [year, small @ .., nanos] = parts;
    let [month, day, hour, minute, second] = small.map(|part| i8::try_from(part?).ok());
    let time = DateTime::new(year?.try_into().ok()?, month?, day?, hour?, minute?, second?, nanos?.try_into().ok()?);
    Offset::UTC.to_timestamp(time.ok()?).ok()
}
