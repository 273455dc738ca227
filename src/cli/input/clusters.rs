//! Tells the folders of one cluster from those of another.
//!
//! Folders are one cluster until their logs show that they are not:
//!
//! - two of them have the same static pod of the same node, and neither has a copy of the other's logs;
//! - their etcd members have no cluster id in common;
//! - two folders each hold several control-plane nodes, and no etcd cluster id links them.
//!
//! Then they are split along the tree of folders, as far down as it takes.

use super::roots::{Folder, Root, Roots, without_archive_extension};
use crate::cli::terminal::list;
use std::collections::{BTreeMap, BTreeSet};

/// How many names a sentence lists.
const MAX_LISTED: usize = 6;

type Member<'a> = (&'a Folder, &'a Root);

#[derive(Debug, Default)]
pub struct Clusters {
    /// The cluster of each root. Empty if all are one.
    names: BTreeMap<Folder, String>,
    /// Says that there are several, and why.
    pub warning: Option<String>,
    /// Says which folders were taken as one cluster without proof.
    pub doubts: Vec<String>,
}

/// Roots that are taken as one cluster.
struct Group<'a> {
    members: Vec<Member<'a>>,
    /// The folders that it is named for.
    folders: Vec<&'a [String]>,
}

impl Clusters {
    /// `given` has the paths that the user named.
    pub fn new(roots: &Roots, given: &[Folder]) -> Self {
        let members: Vec<_> = roots.all.iter().collect();
        let mut reason = None;
        let groups = split(&members, 0, given, &mut reason);
        let doubts = groups.iter().filter_map(|group| doubt(&group.members)).collect();
        let Some(reason) = reason.filter(|_| groups.len() > 1) else { return Self { doubts, ..Self::default() } };

        // The last names of the paths, as many as it takes to tell the clusters apart.
        let longest = groups.iter().flat_map(|group| &group.folders).map(|folder| folder.len()).max().unwrap_or(1);
        let named = |length| groups.iter().map(|group| group.name(length)).collect::<Vec<_>>();
        let is_distinct = |names: &Vec<String>| names.iter().collect::<BTreeSet<_>>().len() == names.len();
        let numbered = || named(1).iter().zip(1..).map(|(name, number)| format!("{name}#{number}")).collect();
        let group_names = (1..=longest).map(named).find(is_distinct).unwrap_or_else(numbered);

        let mut names = BTreeMap::new();
        let mut listed = Vec::new();
        for (group, name) in groups.iter().zip(group_names) {
            names.extend(group.members.iter().map(|(folder, _)| ((*folder).clone(), name.clone())));
            listed.extend(group.members.iter().any(|(_, root)| root.has_control_plane).then_some(name));
        }
        let warning = format!(
            "The inputs are read as {} clusters, {}, since {reason}. --cluster NAME selects one, and --one-cluster joins them.",
            listed.len(),
            some_of(listed),
        );
        Self { names, warning: Some(warning), doubts }
    }

    /// Empty if the inputs are one cluster.
    pub fn name(&self, root: &Folder) -> &str {
        self.names.get(root).map_or("", String::as_str)
    }

    pub fn all(&self) -> BTreeSet<&str> {
        self.names.values().map(String::as_str).collect()
    }
}

impl<'a> Group<'a> {
    /// Named for the folder at `depth`, or for a deeper one that the user named and that holds them all.
    fn new(members: &[Member<'a>], depth: usize, given: &[Folder]) -> Self {
        let first = members[0].0;
        let common =
            (0..=first.len()).rfind(|length| members.iter().all(|(folder, _)| folder.starts_with(&first[..*length])));
        let shared = |path: &Folder| path.iter().zip(first).take_while(|(a, b)| a == b).count();
        let length = given.iter().map(shared).max().unwrap_or(0).max(depth).min(common.unwrap_or(0));
        Self { members: members.to_vec(), folders: vec![&first[..length]] }
    }

    fn name(&self, length: usize) -> String {
        let names: Vec<_> = self.folders.iter().map(|folder| short_name(folder, length)).collect();
        names.join("+")
    }
}

/// `members` are in order, and have their first `depth` names in common. `reason` gets the first reason to split.
fn split<'a>(members: &[Member<'a>], depth: usize, given: &[Folder], reason: &mut Option<String>) -> Vec<Group<'a>> {
    if members.is_empty() {
        return Vec::new();
    }
    let Some(why) = conflict(members).or_else(|| separate_control_planes(members)) else {
        return vec![Group::new(members, depth, given)];
    };
    reason.get_or_insert(why);
    let children = members.chunk_by(|(a, _), (b, _)| a.get(depth) == b.get(depth));
    let groups = children.flat_map(|child| split(child, depth + 1, given, reason)).collect();
    // The nodes of several clusters can lie side by side. Those whose etcd is one cluster come together again.
    let mut joined = Vec::new();
    for linked in linked_sets(groups, |group: &Group| group.members.clone()) {
        let members: Vec<_> = linked.iter().flat_map(|group| group.members.clone()).collect();
        if conflict(&members).is_some() {
            joined.extend(linked);
        } else {
            joined.push(Group { members, folders: linked.into_iter().flat_map(|group| group.folders).collect() });
        }
    }
    joined
}

/// Puts together the items whose roots share an etcd cluster or a copied log, directly or through others.
fn linked_sets<'a, T>(items: Vec<T>, members: impl Fn(&T) -> Vec<Member<'a>>) -> Vec<Vec<T>> {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    enum Link<'a> {
        Etcd(u64),
        Folder(&'a Folder),
    }
    let mut sets: Vec<(BTreeSet<Link>, Vec<T>)> = Vec::new();
    for item in items {
        let mut links = BTreeSet::new();
        for (folder, root) in members(&item) {
            links.extend(root.etcd_clusters.iter().map(|id| Link::Etcd(*id)));
            links.extend(root.copied_in.iter().chain([folder]).map(Link::Folder));
        }
        let linked: Vec<_> = sets.extract_if(.., |(others, _)| !others.is_disjoint(&links)).collect();
        let mut together = Vec::new();
        for (others, items) in linked {
            links.extend(others);
            together.extend(items);
        }
        together.push(item);
        sets.push((links, together));
    }
    sets.into_iter().map(|(_, items)| items).collect()
}

/// Why these roots cannot be one cluster, if their logs show that.
fn conflict(members: &[Member]) -> Option<String> {
    let mut owners: BTreeMap<&(String, String), Member> = BTreeMap::new();
    for (folder, root) in members {
        for program in &root.programs {
            let (first, first_root) = *owners.entry(program).or_insert((folder, root));
            let is_copy = root.copied_in.contains(first) || !root.copied_in.is_disjoint(&first_root.copied_in);
            if first != *folder && !is_copy {
                return Some(format!("more than one folder has a node {}", program.0));
            }
        }
    }
    let with_etcd = members.iter().filter(|(_, root)| !root.etcd_clusters.is_empty()).collect();
    (linked_sets(with_etcd, |member| vec![**member]).len() > 1).then(|| "their etcd cluster ids differ".into())
}

/// Whether two folders each hold a control plane of several nodes, with nothing to link them.
fn separate_control_planes(members: &[Member]) -> Option<String> {
    let mut by_parent: BTreeMap<&[String], Vec<Member>> = BTreeMap::new();
    for (folder, root) in members.iter().filter(|(_, root)| !root.programs.is_empty()) {
        by_parent.entry(&folder[..folder.len().saturating_sub(1)]).or_default().push((folder, root));
    }
    let control_planes = by_parent.into_values().filter(|nodes| nodes.len() > 1).collect();
    (linked_sets(control_planes, Vec::clone).len() > 1)
        .then(|| "each folder has several control-plane nodes, and no etcd cluster id links them".into())
}

fn doubt(members: &[Member]) -> Option<String> {
    let control_planes: Vec<_> = members.iter().filter(|(_, root)| root.has_control_plane).collect();
    let sets = linked_sets(control_planes, |member| vec![**member]);
    let names: Vec<_> = sets.iter().map(|set| short_name(set[0].0, 1)).collect();
    (names.len() > 1).then(|| {
        format!(
            "The folders {} are read as one cluster, though no etcd cluster id shows that they are.",
            some_of(names)
        )
    })
}

/// The last `length` names of a folder.
fn short_name(folder: &[String], length: usize) -> String {
    let names: Vec<_> =
        folder[folder.len().saturating_sub(length)..].iter().map(|name| without_archive_extension(name)).collect();
    if names.is_empty() { "/".into() } else { names.join("/") }
}

pub fn some_of(mut names: Vec<String>) -> String {
    if names.len() > MAX_LISTED {
        let more = names.len() - MAX_LISTED + 1;
        names.truncate(MAX_LISTED - 1);
        names.push(format!("{more} more"));
    }
    list(&names)
}
