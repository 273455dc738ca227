//! What is decided before the reading: where each log is from, which are copies, and which must wait for their turn.

use super::clusters::{self, Clusters};
use super::copies;
use super::inventory::{self, Text, TextId};
use super::place::{self, Place};
use super::roots::Roots;
use super::rotation::Part;
use super::settings::Naming;
use super::walk::LogFile;
use crate::cli::survey::Survey;
use klog_filter::Origin;
use std::collections::{BTreeMap, BTreeSet};

/// What to do with a text when its file gets to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Read,
    SkipCopy,
    /// It is a rotated part in an archive that does not have the parts together and in order.
    Defer {
        /// No further part of its log follows.
        is_last: bool,
    },
}

pub struct Plan {
    /// Those other than [`Step::Read`].
    steps: BTreeMap<TextId, Step>,
    audit_logs: BTreeSet<String>,
    roots: Roots,
    clusters: Clusters,
    nodes: BTreeSet<String>,
    naming: Naming,
}

impl Plan {
    pub fn new(files: &[LogFile], naming: &Naming, survey: &mut Survey) -> Self {
        let texts = inventory::take(files);
        let copies = copies::find(&texts, files);
        let path = |id: &TextId| texts.binary_search_by_key(id, |text| text.id).map_or("", |at| &texts[at].path);
        let roots = Roots::new(&texts, copies.iter().map(|(copy, original)| [path(copy), path(original)]));

        let given = files.iter().filter_map(|file| file.path.ancestors().nth(file.depth)).collect::<BTreeSet<_>>();
        let given: Vec<_> = given.iter().map(|path| roots.absolute(&path.to_string_lossy())).collect();
        let is_one_cluster = naming.is_one_cluster || naming.replaces && !naming.cluster.is_empty();
        let clusters = if is_one_cluster { Clusters::default() } else { Clusters::new(&roots, &given) };
        if let Some(warning) = clusters.warning.clone().filter(|_| naming.cluster.is_empty()) {
            survey.warn(warning);
        }
        clusters.doubts.iter().for_each(|doubt| survey.note(doubt.clone()));

        let mut steps = deferred_parts(texts.iter().filter(|text| !copies.contains_key(&text.id)));
        steps.extend(copies.keys().map(|id| (*id, Step::SkipCopy)));
        let audit_logs = texts.iter().filter(|text| text.is_audit_log).map(|text| text.path.clone()).collect();
        let mut plan = Self { steps, audit_logs, roots, clusters, nodes: BTreeSet::new(), naming: naming.clone() };
        if !naming.node.is_empty() {
            plan.nodes =
                texts.iter().map(|text| plan.locate(&text.path).node).filter(|node| !node.is_empty()).collect();
        }
        plan
    }

    pub fn step(&self, text: TextId) -> Step {
        self.steps.get(&text).copied().unwrap_or(Step::Read)
    }

    /// Refuses a `--cluster` that is none of the clusters that the folders are of.
    pub fn check_selection(&self) -> Result<(), String> {
        let wanted = self.naming.cluster.as_str();
        let known = self.clusters.all();
        if wanted.is_empty() || known.is_empty() || known.contains(wanted) {
            return Ok(());
        }
        let known = clusters::some_of(known.into_iter().map(String::from).collect());
        Err(format!("bad --cluster {wanted:?}: the inputs are read as the clusters {known}; --one-cluster joins them"))
    }

    /// Where the log at `path` is from, with the names that the flags give.
    pub fn origin(&self, path: &str, is_found: bool) -> Origin {
        let is_hidden = !is_found && (self.naming.hides_named_file || path == "-");
        let mut origin = if is_hidden { Origin::default() } else { self.locate(path) };
        let Naming { cluster, node, replaces, .. } = &self.naming;
        if !cluster.is_empty() && (*replaces || origin.cluster.is_empty()) {
            origin.cluster.clone_from(cluster);
        }
        // Among logs that have nodes, one that has none is not known to be this one's.
        if !node.is_empty() && (*replaces || self.nodes.is_empty()) {
            origin.node.clone_from(node);
        }
        origin
    }

    fn locate(&self, path: &str) -> Origin {
        let mut origin = place::origin(path);
        let has_layout = Place::of(path).layout.is_some();
        if self.audit_logs.contains(path) && (!has_layout || origin.component.is_empty()) {
            origin.component = "kube-apiserver".into();
        }
        let root = self.roots.folder_of(path);
        if origin.node.is_empty() {
            origin.node = self.roots.node(&root, &origin.component).into();
        }
        origin.cluster = self.clusters.name(&root).into();
        origin
    }
}

/// The parts of the rotated logs that an archive stores apart or out of order. Audit events are one line each and
/// have their own times, so their order does not matter.
fn deferred_parts<'a>(texts: impl Iterator<Item = &'a Text>) -> BTreeMap<TextId, Step> {
    let mut logs: BTreeMap<String, Vec<(TextId, Part)>> = BTreeMap::new();
    for text in texts.filter(|text| !text.archive.is_empty() && !text.is_audit_log) {
        let part = Part::of(&text.path);
        let (folder, name) = part.log();
        logs.entry([folder, name].concat()).or_default().push((text.id, part));
    }
    let is_in_turn = |pair: &[(TextId, Part)]| pair[0].0.1 + 1 == pair[1].0.1 && pair[0].1 <= pair[1].1;
    let mut steps = BTreeMap::new();
    for parts in logs.values().filter(|parts| !parts.windows(2).all(is_in_turn)) {
        steps.extend(
            parts.iter().zip(1..).map(|((id, _), number)| (*id, Step::Defer { is_last: number == parts.len() })),
        );
    }
    steps
}
