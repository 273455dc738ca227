//! Each distribution's files, laid out as on its nodes, and read by the DaemonSet's pod.

use crate::cases::Cases;
use crate::pod::Pod;
use crate::store::{Store, Trouble, lines_of};
use crate::support::fluent_bit::FluentBit;
use crate::support::node::{can_write_journals, cri, write_journal};
use crate::support::*;
use Place::*;
use Program::*;
use serde_json::json;
use std::path::{Path, PathBuf};

const MACHINE_ID: &str = "0123456789abcdef0123456789abcdef";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

/// What is in a log.
#[derive(Clone, Copy, PartialEq)]
enum Program {
    Klog,
    Etcd,
    Audit,
    /// A program whose log is not to be read.
    Other,
}

/// Where a log is.
#[derive(Clone, Copy)]
enum Place {
    /// A namespace and a container, under a CRI runtime.
    Container(&'static str, &'static str),
    /// A container in kube-system, under Docker.
    Docker(&'static str),
    /// A unit in a persistent journal.
    Unit(&'static str),
    /// A unit in a journal that is not persistent.
    VolatileUnit(&'static str),
    /// A component that k0s runs, and k0s's own place.
    K0s(&'static str, &'static Place),
    File(&'static str),
}

type Log = (Place, Program);

const STATIC_PODS: [Log; 4] = [
    (Container("kube-system", "kube-apiserver"), Klog),
    (Container("kube-system", "kube-controller-manager"), Klog),
    (Container("kube-system", "kube-scheduler"), Klog),
    (Container("kube-system", "coredns"), Other),
];
const ETCD_POD: Log = (Container("kube-system", "etcd"), Etcd);

/// The name, whose first word is that of its patch; a label of its nodes; and its logs.
fn distributions() -> Vec<(&'static str, &'static str, Vec<Log>)> {
    let with_pods = |logs: &[_]| [&STATIC_PODS, logs].concat();
    let (k3s_audit, k0s) = ((File("var/lib/rancher/k3s/server/logs/audit.log"), Audit), &Unit("k0scontroller"));
    let kubeadm =
        [ETCD_POD, (Unit("kubelet"), Klog), (Unit("ssh"), Other), (File("var/log/kubernetes/audit/audit.log"), Audit)];
    let rke2 = [
        ETCD_POD,
        (Container("kube-system", "etcd-backup"), Other),
        (File("var/lib/rancher/rke2/agent/logs/kubelet.log"), Klog),
        (File("var/lib/rancher/rke2/server/logs/audit.log"), Audit),
    ];
    let talos = [
        (File("var/log/etcd.log"), Etcd),
        (File("var/log/kubelet.log"), Klog),
        (File("var/log/audit/kube/kube-apiserver.log"), Audit),
    ];
    let microk8s = vec![
        (Unit("snap.microk8s.daemon-kubelite"), Klog),
        (Unit("snap.microk8s.daemon-k8s-dqlite"), Klog),
        (Unit("snap.microk8s.daemon-etcd"), Etcd),
    ];
    let openshift = vec![
        (Container("openshift-kube-apiserver", "kube-apiserver"), Klog),
        (Container("openshift-kube-apiserver", "kube-apiserver-cert-syncer"), Other),
        (Container("openshift-kube-apiserver", "kube-apiserver-check-endpoints"), Other),
        (Container("openshift-kube-controller-manager", "kube-controller-manager"), Klog),
        (Container("openshift-kube-scheduler", "kube-scheduler"), Klog),
        (Container("openshift-etcd", "etcd"), Etcd),
        (Container("openshift-etcd", "etcd-metrics"), Other),
        (Unit("kubelet"), Klog),
        (File("var/log/kube-apiserver/audit.log"), Audit),
    ];
    vec![
        ("kubeadm", CONTROL_PLANE, with_pods(&kubeadm)),
        (
            "kubeadm_with_a_volatile_journal",
            CONTROL_PLANE,
            with_pods(&[(VolatileUnit("kubelet"), Klog), (VolatileUnit("etcd"), Etcd)]),
        ),
        (
            "kubeadm_with_no_journal",
            CONTROL_PLANE,
            with_pods(&[ETCD_POD, (File("var/log/kubernetes/audit.log"), Audit)]),
        ),
        (
            "kubeadm_on_docker",
            "node-role.kubernetes.io/master",
            vec![(Docker("kube-apiserver"), Klog), (Docker("etcd"), Etcd)],
        ),
        ("k3s", CONTROL_PLANE, vec![(Unit("k3s"), Klog), (Unit("k3s"), Etcd), k3s_audit]),
        ("k3s_on_openrc", CONTROL_PLANE, vec![(File("var/log/k3s.log"), Klog), (File("var/log/k3s.log"), Etcd)]),
        ("rke2", CONTROL_PLANE, with_pods(&rke2)),
        ("rke2_with_only_etcd", "node-role.kubernetes.io/etcd", vec![ETCD_POD]),
        ("k0s", CONTROL_PLANE, vec![(K0s("kube-apiserver", k0s), Klog), (K0s("etcd", k0s), Etcd)]),
        ("microk8s", "node.kubernetes.io/microk8s-controlplane", microk8s),
        ("talos", CONTROL_PLANE, with_pods(&talos)),
        ("openshift", "node-role.kubernetes.io/master", openshift),
    ]
}

pub fn add(cases: &mut Cases) {
    let can_mount = std::process::Command::new("bwrap").args(["--ro-bind", "/", "/", "--dev", "/dev", "true"]).status();
    let missing = match can_mount {
        Ok(status) if status.success() => (!can_write_journals()).then_some("systemd-journal-remote"),
        _ => Some("bwrap that may make a mount namespace"),
    };
    for (name, label, logs) in distributions() {
        match missing {
            Some(missing) => cases.add_not_run(name, missing),
            None => cases
                .add(&format!("distribution_{name}"), "opensearch", &[], move |host| check(host, name, label, &logs)),
        }
    }
}

fn check(host: &FluentBit, name: &str, label: &str, logs: &[Log]) {
    let (pod, store) = (Pod::patched(name.split('_').next().unwrap()), Store::start(Trouble::None));
    assert!(pod.runs_on(label), "{label}");
    let mut node = Files { root: tempfile::tempdir().unwrap(), units: Vec::new() };
    node.append("etc/machine-id", &format!("{MACHINE_ID}\n"));
    std::fs::create_dir_all(node.root.path().join("var/log/containers")).unwrap();
    let mut want = Vec::new();
    for (n, (place, program)) in logs.iter().enumerate() {
        let (text, kind) = program.entry(n);
        node.put(*place, n, &text);
        want.extend((*program != Other).then_some((text, kind)));
    }
    node.write_journal();

    let mut process = pod.start(host, node.root.path(), store.port);
    store.wait_for(want.len(), &mut process);
    // A log that is read by mistake gets one more flush in which to show.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    let records = &store.contents().records;
    assert!(!process.stderr().contains("[error]"), "{}", process.stderr());
    assert_eq!(records.len(), want.len(), "{records:#?}");
    for (text, kind) in want {
        let mut lines: Vec<_> = text.lines().collect();
        lines.sort();
        let record = records.iter().find(|record| lines_of(std::slice::from_ref(record)) == lines);
        let record = record.unwrap_or_else(|| panic!("{text} is not among {records:#?}"));
        has(record, json!({"kind": kind, "incomplete": null, "node": "cp-1"}));
        assert!(field(record, "component").is_string(), "{record}");
        assert!(field(record, "latency_ms").is_f64(), "{record}");
    }
}

impl Program {
    /// An entry with a latency that differs for each `n`, and its kind.
    fn entry(self, n: usize) -> (String, &'static str) {
        let line = |file: &str, with: &str| {
            read(format!("tests/fixtures/node-1.34/{file}.log"))
                .lines()
                .find(|line| line.contains(with))
                .unwrap()
                .to_owned()
        };
        match self {
            Klog | Other => (trace(n + 1).join("\n"), "trace"),
            Etcd => (line("etcd", "slow fdatasync").replace("1.377", &format!("{n}.377")), "log"),
            Audit => (line("audit", r#""verb":"list""#), "audit"),
        }
    }
}

/// A node's file system.
struct Files {
    root: tempfile::TempDir,
    /// The journal's folder, the unit and the text.
    units: Vec<(&'static str, String, String)>,
}

impl Files {
    fn path(&self, path: &str) -> PathBuf {
        let path = self.root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn append(&self, path: &str, text: &str) {
        let path = self.path(path);
        std::fs::write(&path, std::fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
    }

    /// The link is absolute, as the kubelet's are, so it leads somewhere only if its target is mounted too.
    fn link(&self, link: &str, target: &str) {
        std::os::unix::fs::symlink(Path::new("/").join(target), self.path(link)).unwrap();
    }

    /// Makes a container's link, and returns the file in `pods/` to which it leads.
    fn container(&self, namespace: &str, name: &str, id: &str) -> String {
        let file = format!("var/log/pods/{namespace}_{name}-cp-1_{}/{name}/0.log", &id[32..]);
        self.link(&format!("var/log/containers/{name}-cp-1_{namespace}_{name}-{id}.log"), &file);
        file
    }

    fn put(&mut self, place: Place, n: usize, text: &str) {
        let (id, now) = (format!("c0ffee{n:058}"), jiff::Timestamp::now());
        let wrapped = |wrap: &dyn Fn(&str) -> String| text.lines().map(|line| wrap(line) + "\n").collect::<String>();
        match place {
            Container(namespace, name) => self.append(&self.container(namespace, name, &id), &cri(now, text)),
            Docker(name) => {
                let file = format!("var/lib/docker/containers/{id}/{id}-json.log");
                self.link(&self.container("kube-system", name, &id), &file);
                let wrap = |line: &str| {
                    format!(r#"{{"log":{},"stream":"stderr","time":"{now:.9}"}}"#, json!(format!("{line}\n")))
                };
                self.append(&file, &wrapped(&wrap));
            }
            Unit(unit) => self.units.push(("var/log/journal", format!("{unit}.service"), text.into())),
            VolatileUnit(unit) => self.units.push(("run/log/journal", format!("{unit}.service"), text.into())),
            K0s(name, place) => {
                let time = now.strftime("%F %T");
                let wrap =
                    |line: &str| format!(r#"time="{time}" level=info msg={line:?} component={name} stream=stderr"#);
                self.put(*place, n, &wrapped(&wrap));
            }
            File(path) => self.append(path, &wrapped(&str::to_owned)),
        }
    }

    fn write_journal(&self) {
        if let Some((folder, ..)) = self.units.first() {
            let file = self.path(&format!("{folder}/{MACHINE_ID}/system.journal"));
            let units: Vec<_> = self.units.iter().map(|(_, unit, text)| (unit.as_str(), text.as_str())).collect();
            write_journal(file.parent().unwrap(), jiff::Timestamp::now(), &units);
        }
    }
}
