//! Finds addresses, member ids and values in an event's fields.

use crate::event::{Event, LogFormat};

/// The value of a pair, or an empty string.
pub fn value<'a>(event: &Event<'a>, key: &str) -> &'a str {
    event.kv.iter().find(|(own, _)| *own == key).map_or("", |(_, value)| value)
}

/// The first value that one of these keys has.
pub fn first_value<'a>(event: &Event<'a>, keys: &[&str]) -> &'a str {
    keys.iter().map(|key| value(event, key)).find(|value| !value.is_empty()).unwrap_or_default()
}

/// Whether the error or the message has `phrase`.
pub fn says(event: &Event, phrase: &str) -> bool {
    event.error.contains(phrase) || event.message.contains(phrase)
}

/// What follows the first `phrase` in the error, or else in the message.
pub fn after<'a>(event: &Event<'a>, phrase: &str) -> Option<&'a str> {
    [event.error, event.message].into_iter().find_map(|text| Some(text.split_once(phrase)?.1))
}

/// Whether etcd itself wrote the entry, and not its client library in another program.
#[inline]
pub fn is_from_etcd(event: &Event) -> bool {
    event.format == LogFormat::Etcd && !event.is_etcd_client()
}

/// The `host:port` that `text` starts with, after any scheme.
pub fn leading_address(text: &str) -> &str {
    let text = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")).unwrap_or(text);
    let is_part = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
    let address = text[..text.find(|c| !is_part(c)).unwrap_or(text.len())].trim_end_matches([':', '.']);
    if address.starts_with('[') { address } else { address.trim_end_matches(']') }
}

/// The addresses of all the URLs in `text`.
pub fn url_addresses(text: &str) -> impl Iterator<Item = &str> {
    text.split("://").skip(1).map(leading_address).filter(|address| !address.is_empty())
}

/// The address that a failed call went to.
pub fn called_address<'a>(event: &Event<'a>) -> &'a str {
    let dialed = after(event, "dial tcp ").filter(|rest| !rest.starts_with("lookup"));
    let named = || after(event, "://").or_else(|| after(event, "Addr: \"")).or_else(|| after(event, "connect to {"));
    dialed.or_else(named).map_or("", leading_address)
}

/// The id of the etcd member that an entry is about, other than the one that wrote it.
pub fn peer_id<'a>(event: &Event<'a>) -> &'a str {
    match first_value(event, &["remote_peer_id", "peer_id", "remote_member_id", "follower_peer_id"]) {
        "" => member_ids(event.message).find(|id| *id != event.member).unwrap_or_default(),
        id => id,
    }
}

/// The words of `text` that are members' ids: 64 bits in hexadecimal, without leading zeros.
pub fn member_ids(text: &str) -> impl Iterator<Item = &str> {
    let is_id = |word: &&str| (12..=16).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_ends_before_its_path_or_its_error() {
        for (text, want) in [
            ("192.0.2.1:2379: connect: connection refused", "192.0.2.1:2379"),
            ("https://api.example.com:6443/apis", "api.example.com:6443"),
            ("[2001:db8::1]:2380: i/o timeout", "[2001:db8::1]:2380"),
            ("192.0.2.2:2380] to cluster", "192.0.2.2:2380"),
        ] {
            assert_eq!(leading_address(text), want);
        }
    }
}
