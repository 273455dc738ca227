//! Which program a name speaks of: a file's path, a tag, a unit or a banner.

use memchr::memmem;

/// Each program's label, and the names by which it goes.
const PROGRAMS: &[(&str, &[&str])] = &[
    ("other", &[]),
    ("kube-apiserver", &["kube-apiserver", "apiserver", "api-server"]),
    ("etcd", &["etcd", "k8s-dqlite"]),
    ("kube-controller-manager", &["kube-controller-manager", "controller-manager"]),
    ("kube-scheduler", &["kube-scheduler", "scheduler"]),
    ("kubelet", &["kubelet"]),
    ("kube-proxy", &["kube-proxy"]),
    ("cloud-controller-manager", &["cloud-controller-manager"]),
    ("k3s", &["k3s"]),
    ("kubelite", &["kubelite"]),
    // RKE2's add-ons have `rke2` in their names too.
    ("rke2", &["rke2-server", "rke2-agent"]),
    ("k0s", &["k0scontroller", "k0sworker"]),
    ("containerd", &["containerd.service", "containerd.log"]),
];
/// From here on they run the others, and so are named in the paths of those too.
const FIRST_SUPERVISOR: usize = 8;

/// The containers of a control plane's static pods.
pub const STATIC_PODS: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"];

/// One of the programs of a control plane, or none that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Component(u8);

impl Component {
    pub const COUNT: usize = PROGRAMS.len();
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
            .flat_map(|component| PROGRAMS[component.index()].1.iter().map(move |name| (component, name)));
        let found = ends.filter_map(|(component, name)| {
            let mut places = memmem::rfind_iter(text, name.as_bytes());
            let at = places.find(|at| is_apart(at.checked_sub(1)) && is_apart(Some(at + name.len())))?;
            Some((component.index() < FIRST_SUPERVISOR, at + name.len(), name.len(), component.0))
        });
        found.max().map_or(Self(0), |(.., index)| Self(index))
    }

    pub fn may_run_api_server(self) -> bool {
        matches!(self.label(), "kube-apiserver" | "k3s" | "kubelite" | "other")
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// `other` if it is not known.
    pub fn label(self) -> &'static str {
        PROGRAMS[self.index()].0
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

/// The program of a systemd unit, a syslog identifier or a process. Unlike a path, such a name has to be exact.
pub fn program_of_unit(unit: &str) -> &'static str {
    let name = unit.strip_suffix(".service").unwrap_or(unit);
    let name = name.strip_prefix("snap.").unwrap_or(name);
    let name = name.strip_prefix("microk8s.daemon-").or(name.strip_suffix(".daemon")).unwrap_or(name);
    match name {
        "kube-apiserver" | "apiserver" => "kube-apiserver",
        // The kernel keeps 15 bytes of a process's name.
        "kube-controller-manager" | "controller-manager" | "kube-controller" => "kube-controller-manager",
        "kube-scheduler" => "kube-scheduler",
        "kubelet" => "kubelet",
        "kube-proxy" => "kube-proxy",
        "cloud-controller-manager" => "cloud-controller-manager",
        "etcd" | "etcd2" | "etcd-member" | "k8s-dqlite" | "kine" => "etcd",
        "k3s" | "k3s-server" | "k3s-agent" => "k3s",
        "kubelite" => "kubelite",
        "rke2" | "rke2-server" | "rke2-agent" => "rke2",
        "k0s" | "k0scontroller" | "k0sworker" => "k0s",
        "containerd" => "containerd",
        "dockerd" | "docker" => "dockerd",
        "crio" => "crio",
        _ => "",
    }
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
