//! Groups the files into *roots*: folders that were collected from one node, or from one cluster as a whole.
//!
//! A file with no node in its own path, such as the audit log, gets the node of the static pods in its root.

use super::inventory::Text;
use super::place::{CONTROL_PLANE, Place, Scope};
use std::collections::{BTreeMap, BTreeSet};

/// How many folders may lie between a node's root and a file that has no layout of its own.
const MAX_LOOSE_DEPTH: usize = 2;
const ARCHIVE_EXTENSIONS: [&str; 6] = [".tar.gz", ".tar.zst", ".tgz", ".tzst", ".tar", ".zip"];

/// The names in an absolute path. An archive is a folder.
pub type Folder = Vec<String>;

#[derive(Clone, Debug, Default)]
pub struct Root {
    /// `None` for a folder with no known layout.
    pub scope: Option<Scope>,
    /// The node and the component of each log whose own path names both.
    pub programs: BTreeSet<(String, String)>,
    pub has_control_plane: bool,
    pub etcd_clusters: BTreeSet<u64>,
    /// Other roots that have copies of its logs.
    pub copied_in: BTreeSet<Folder>,
}

#[derive(Debug, Default)]
pub struct Roots {
    working_folder: Folder,
    pub all: BTreeMap<Folder, Root>,
}

impl Roots {
    /// `copies` has the paths of each copy and its original.
    pub fn new<'a>(texts: &[Text], copies: impl Iterator<Item = [&'a str; 2]>) -> Self {
        let mut roots = Self::default();
        roots.working_folder = roots.absolute(&std::env::current_dir().unwrap_or_default().to_string_lossy());
        for text in texts {
            if let Some((folder, scope)) = roots.by_layout(&text.path) {
                roots.all.entry(folder).or_default().scope = Some(scope);
            }
        }
        for text in texts {
            let place = Place::of(&text.path);
            let root = roots.all.entry(roots.folder_of(&text.path)).or_default();
            let is_control_plane = CONTROL_PLANE.contains(&place.component) && !place.is_workload;
            if is_control_plane && !place.node.is_empty() && !text.is_audit_log {
                root.programs.insert((place.node.into(), place.component.into()));
            }
            root.has_control_plane |= is_control_plane || text.is_audit_log;
            root.etcd_clusters.extend(&text.etcd_clusters);
        }
        for paths in copies {
            let [copy, original] = paths.map(|path| roots.folder_of(path));
            roots.all.entry(copy.clone()).or_default().copied_in.insert(original.clone());
            roots.all.entry(original).or_default().copied_in.insert(copy);
        }
        roots
    }

    pub fn absolute(&self, path: &str) -> Folder {
        let mut names = if path.starts_with('/') { Vec::new() } else { self.working_folder.clone() };
        for name in path.split(['/', ':']) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                _ => names.push(name.into()),
            }
        }
        names
    }

    /// The root that the file's own path shows. That of a node is the folder above `var/log`, where it has one.
    fn by_layout(&self, path: &str) -> Option<(Folder, Scope)> {
        let mut names = self.absolute(path);
        let is_var_log = |names: &[String]| matches!(names, [.., var, log] if var == "var" && log == "log");
        let in_var_log =
            || (1..=MAX_LOOSE_DEPTH + 1).find(|length| is_var_log(&names[..names.len().saturating_sub(*length)]));
        let (scope, length) = Place::of(path).layout.or_else(|| Some((Scope::Node, in_var_log()?)))?;
        names.truncate(names.len().saturating_sub(length));
        if scope == Scope::Node && is_var_log(&names) {
            names.truncate(names.len() - 2);
        }
        Some((names, scope))
    }

    /// A file's root: by its layout, or else a root close above it, or else its own folder.
    pub fn folder_of(&self, path: &str) -> Folder {
        if let Some((folder, _)) = self.by_layout(path) {
            return folder;
        }
        let mut own = self.absolute(path);
        own.pop();
        let is_its_root = |length: &usize| {
            let below = &own[*length..];
            let is_in_var = below.first().is_some_and(|name| name == "var");
            match self.all.get(&own[..*length]).and_then(|root| root.scope) {
                // Not every file on this machine is this machine's log.
                Some(Scope::Node) => is_in_var || *length > 0 && below.len() <= MAX_LOOSE_DEPTH,
                Some(Scope::Cluster) => true,
                None => false,
            }
        };
        let length = (0..=own.len()).rev().find(is_its_root).unwrap_or(own.len());
        own.truncate(length);
        own
    }

    /// The node of a file in this root whose own path names none. Empty if that is not certain.
    pub fn node(&self, folder: &Folder, component: &str) -> &str {
        let Some((folder, root)) = self.all.get_key_value(folder).filter(|(_, root)| root.scope == Some(Scope::Node))
        else {
            return "";
        };
        let nodes = |is_wanted: &dyn Fn(&str) -> bool| -> BTreeSet<&str> {
            root.programs.iter().filter(|(_, program)| is_wanted(program)).map(|(node, _)| node.as_str()).collect()
        };
        let of_component = nodes(&|program| program == component);
        let candidates = if of_component.is_empty() { nodes(&|_| true) } else { of_component };
        match candidates.first() {
            Some(node) if candidates.len() == 1 => node,
            Some(_) => "",
            None if self.has_sibling_node(folder) => folder.last().map_or("", |name| without_archive_extension(name)),
            None => "",
        }
    }

    /// Where several nodes' folders lie side by side, their names tell the nodes apart.
    fn has_sibling_node(&self, folder: &Folder) -> bool {
        let Some((_, parent)) = folder.split_last() else { return false };
        let inside = self.all.range(parent.to_vec()..).take_while(|(other, _)| other.starts_with(parent));
        let mut siblings = inside.filter(|(other, _)| other.len() == folder.len() && *other != folder);
        siblings.any(|(other, root)| root.scope == Some(Scope::Node) && !self.all[folder].copied_in.contains(other))
    }
}

pub fn without_archive_extension(name: &str) -> &str {
    ARCHIVE_EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}
