//! Which node an address or an etcd member's id stands for, as far as the logs have said.

use crate::facts::Link;
use std::collections::{BTreeMap, BTreeSet};

/// Where something is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place<'a> {
    #[default]
    Unknown,
    Node(&'a str),
    /// An etcd member whose node is unknown, by its id, its address or its log.
    Member(&'a str),
}

impl<'a> Place<'a> {
    pub fn node(self) -> Option<&'a str> {
        if let Self::Node(name) = self { Some(name) } else { None }
    }

    /// Whether the two are known to be different places.
    pub fn differs(self, other: Self) -> bool {
        matches!((self, other), (Self::Node(a), Self::Node(b)) | (Self::Member(a), Self::Member(b)) if a != b)
    }
}

/// Names that lead to a value. A name that was given two values leads nowhere.
type Unique<'a, T> = BTreeMap<&'a str, Option<T>>;

fn learn<'a, T: PartialEq>(map: &mut Unique<'a, T>, name: &'a str, value: T) {
    match map.get(name) {
        Some(known) if known.as_ref() != Some(&value) => map.insert(name, None),
        _ => map.insert(name, Some(value)),
    };
}

/// Learns an address with and without its port.
fn learn_address<'a, T: PartialEq + Copy>(map: &mut Unique<'a, T>, address: &'a str, value: T) {
    learn(map, address, value);
    learn(map, host(address), value);
}

fn look_up<T: Copy>(map: &Unique<T>, address: &str) -> Option<T> {
    map.get(address).or_else(|| map.get(host(address))).copied().flatten()
}

fn host(address: &str) -> &str {
    match address.strip_prefix('[') {
        Some(rest) => rest.split(']').next().unwrap_or(rest),
        None => address.split_once(':').filter(|(_, port)| !port.contains(':')).map_or(address, |(host, _)| host),
    }
}

fn is_loopback(address: &str) -> bool {
    let host = host(address);
    host.starts_with("127.") || matches!(host, "localhost" | "::1")
}

#[derive(Debug, Default)]
pub struct Topology<'a> {
    by_id: Unique<'a, Place<'a>>,
    by_address: Unique<'a, Place<'a>>,
    id_at: Unique<'a, &'a str>,
    name_at: Unique<'a, &'a str>,
    address_of: BTreeMap<&'a str, &'a str>,
    /// The most voting members that etcd has had.
    pub voters: Option<usize>,
}

impl<'a> Topology<'a> {
    /// Each link comes with the place of the process that stated it.
    pub fn new(links: &[(Place<'a>, &'a Link<String>)]) -> Self {
        let mut topology = Self::default();
        // kubeadm names a member after its node. Other tools need not.
        let is_own_node = |place: &Place, name: &str| *place == Place::Node(name);
        let names_are_nodes =
            links.iter().any(|(place, link)| matches!(link, Link::OwnName(name) if is_own_node(place, name)));
        for (place, link) in links {
            match link {
                Link::OwnId(id) if *place != Place::Unknown => learn(&mut topology.by_id, id, *place),
                Link::OwnAddress(address) if *place != Place::Unknown => {
                    learn_address(&mut topology.by_address, address, *place)
                }
                Link::IdAddress(id, address) => {
                    learn_address(&mut topology.id_at, address, id.as_str());
                    let known = topology.address_of.entry(id).or_insert(address);
                    *known = address.as_str().min(known);
                }
                Link::NameAddress(name, address) if names_are_nodes => {
                    learn_address(&mut topology.name_at, address, name.as_str())
                }
                Link::Voters(count) if *count > 0 => topology.voters = topology.voters.max(Some(*count)),
                _ => {}
            }
        }
        topology
    }

    /// The place of a member whose id or peer address this is.
    pub fn member(&self, name: &'a str) -> Place<'a> {
        let is_id = !name.contains(['.', ':']);
        let (id, address) = if is_id {
            (Some(name), self.address_of.get(name).copied())
        } else {
            (look_up(&self.id_at, name), Some(name))
        };
        let by_id = id.and_then(|id| self.by_id.get(id).copied().flatten());
        let by_address = || address.and_then(|address| self.at(address));
        match by_id.or_else(by_address) {
            Some(place) => place,
            None if name.is_empty() => Place::Unknown,
            None => Place::Member(id.unwrap_or(name)),
        }
    }

    /// The place of the etcd member that a client at `caller` reaches at this address.
    pub fn etcd_at(&self, address: &'a str, caller: Place<'a>) -> Place<'a> {
        match self.at(address) {
            Some(place) => place,
            None if is_loopback(address) => caller.node().map_or(Place::Unknown, Place::Node),
            None => look_up(&self.id_at, address).map_or(Place::Unknown, |id| self.member(id)),
        }
    }

    /// The node that a client at `caller` reaches at this address. A load balancer's is unknown.
    pub fn node_at(&self, address: &'a str, caller: Place<'a>) -> Place<'a> {
        let place = if is_loopback(address) { caller } else { self.etcd_at(address, caller) };
        place.node().map_or(Place::Unknown, Place::Node)
    }

    fn at(&self, address: &str) -> Option<Place<'a>> {
        let of_id = || look_up(&self.id_at, address).and_then(|id| self.by_id.get(id).copied().flatten());
        look_up(&self.by_address, address).or_else(of_id).or_else(|| look_up(&self.name_at, address).map(Place::Node))
    }

    /// Whether the id of the member at this place is known, so that no other id can be that member's.
    pub fn knows_id_at(&self, place: Place) -> bool {
        matches!(place, Place::Member(_)) || self.members().contains(&place)
    }

    /// The members that the logs name.
    pub fn members(&self) -> BTreeSet<Place<'a>> {
        self.by_id.keys().chain(self.address_of.keys()).map(|id| self.member(id)).collect()
    }
}
