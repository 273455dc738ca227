//! What start-up lines say about which address and which etcd member is which node.

use super::names::{first_value, is_from_etcd, leading_address, member_ids, url_addresses, value};
use crate::event::Event;
use serde::{Deserialize, Serialize};

/// One thing that a process said about itself or about its peers. `S` is the type of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Link<S> {
    /// It is the etcd member with this id.
    OwnId(S),
    /// It is the etcd member with this name.
    OwnName(S),
    /// It can be reached at this address.
    OwnAddress(S),
    /// The member with this id is at this address.
    IdAddress(S, S),
    /// The member with this name is at this address.
    NameAddress(S, S),
    /// Its etcd cluster had this many voting members.
    Voters(usize),
}

impl<S> Link<S> {
    /// The same link with another type of text.
    pub fn map<T>(self, convert: impl Fn(S) -> T) -> Link<T> {
        match self {
            Self::OwnId(id) => Link::OwnId(convert(id)),
            Self::OwnName(name) => Link::OwnName(convert(name)),
            Self::OwnAddress(address) => Link::OwnAddress(convert(address)),
            Self::IdAddress(id, address) => Link::IdAddress(convert(id), convert(address)),
            Self::NameAddress(name, address) => Link::NameAddress(convert(name), convert(address)),
            Self::Voters(count) => Link::Voters(count),
        }
    }
}

/// Gives `take` each link that the entry states.
#[inline]
pub fn links<'a>(event: &Event<'a>, take: &mut impl FnMut(Link<&'a str>)) {
    if is_from_etcd(event) {
        etcd_links(event, take);
    } else if let Some(host) = event.message.strip_prefix("external host was not specified, using ") {
        take(Link::OwnAddress(leading_address(host)));
    }
}

fn etcd_links<'a>(event: &Event<'a>, take: &mut impl FnMut(Link<&'a str>)) {
    if !event.member.is_empty() {
        take(Link::OwnId(event.member));
    }
    if let Some((_, voters)) = event.message.split_once(" switched to configuration voters=(") {
        take(Link::Voters(voters.split(')').next().unwrap_or_default().split_whitespace().count()));
    }
    // Up to 3.4: `added member ID [https://192.0.2.1:2380] to cluster ID`.
    if let Some(id) = event.message.strip_prefix("added member ").and_then(|rest| member_ids(rest).next()) {
        url_addresses(event.message).for_each(|address| take(Link::IdAddress(id, address)));
    }
    if event.latency_ms.is_some() {
        return;
    }
    if event.message == "starting an etcd server" && !value(event, "name").is_empty() {
        take(Link::OwnName(value(event, "name")));
    }
    for key in ["initial_advertise_peer_urls", "advertise_client_urls"] {
        url_addresses(value(event, key)).for_each(|address| take(Link::OwnAddress(address)));
    }
    for (name, url) in value(event, "initial_cluster").split(',').filter_map(|member| member.split_once('=')) {
        take(Link::NameAddress(name, leading_address(url)));
    }
    let id = first_value(event, &["added_peer_id", "recovered_remote_peer_id", "remote_peer_id", "remote_member_id"]);
    if !id.is_empty() {
        let urls =
            first_value(event, &["added_peer_peer_urls", "recovered_remote_peer_urls", "remote_peer_urls", "address"]);
        let dialed = event.error.split_once("dial tcp ").map(|(_, rest)| leading_address(rest));
        url_addresses(urls).chain(dialed).for_each(|address| take(Link::IdAddress(id, address)));
    }
}
