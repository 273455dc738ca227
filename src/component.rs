//! Which program a name speaks of: a file's path, a tag, a unit or a banner.

use memchr::memmem;

/// The names by which each program goes. The first is the one that is reported.
const NAMES: &[&[&str]] = &[
    &["other"],
    &["kube-apiserver", "apiserver", "api-server"],
    &["etcd", "k8s-dqlite"],
    &["kube-controller-manager", "controller-manager"],
    &["kube-scheduler", "scheduler"],
    &["kubelet"],
    &["kube-proxy"],
    &["cloud-controller-manager"],
    // These run several of the others in one process.
    &["k3s"],
    &["kubelite"],
];

/// One of the programs of a control plane, or none that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Component(u8);

impl Component {
    pub const COUNT: usize = NAMES.len();
    pub const API_SERVER: Self = Self(1);
    pub const ETCD: Self = Self(2);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The program whose name ends last in `text` as a word of its own. Paths and tags go from the general to the
    /// particular, so that is the one that they are about.
    pub fn in_name(text: &[u8]) -> Self {
        let text = &text[text.len().saturating_sub(1024)..];
        let is_apart =
            |at: Option<usize>| at.and_then(|at| text.get(at)).is_none_or(|byte| !byte.is_ascii_alphabetic());
        let ends = Self::all()
            .skip(1)
            .flat_map(|component| NAMES[component.index()].iter().map(move |name| (component, name)));
        let found = ends.filter_map(|(component, name)| {
            let mut places = memmem::rfind_iter(text, name.as_bytes());
            let at = places.find(|at| is_apart(at.checked_sub(1)) && is_apart(Some(at + name.len())))?;
            // k3s and kubelite are named in the paths of the others too.
            Some((component.index() < 8, at + name.len(), name.len(), component.0))
        });
        found.max().map_or(Self(0), |(.., index)| Self(index))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// `other` if it is not known.
    pub fn label(self) -> &'static str {
        NAMES[self.index()][0]
    }

    /// Empty if it is not known.
    pub fn name(self) -> &'static str {
        if self.0 == 0 { "" } else { self.label() }
    }
}

/// The name of the control-plane program that a path, a tag or a unit speaks of. Empty if it is none of them.
pub fn component_in(name: &str) -> &'static str {
    Component::in_name(name.as_bytes()).name()
}

/// The program whose log follows a banner with this title.
pub fn of_banner(title: &[u8]) -> &'static str {
    if title.is_empty() || title.starts_with(b"END ") {
        return "";
    }
    // `START logs for container etcd of pod kube-system/etcd-cp-1`
    let end = memmem::find(title, b" of pod ").unwrap_or(title.len());
    Component::in_name(&title[..end]).name()
}
