//! What the kubelet says of a control plane's static pod that it cannot run.

use super::predicates::pair;
use crate::component::STATIC_PODS;
use crate::event::Event;

/// The name of the control plane's static pod that an entry of the kubelet is about.
pub fn static_pod<'a>(event: &Event<'a>) -> Option<&'a str> {
    // Messages have `NAME_NAMESPACE(UID)`, and structured entries have pairs.
    let in_text = |text: &'a str| {
        let (before, after) = text.split_once("_kube-system(")?;
        Some((before.rsplit([' ', '"', '=']).next()?, after.split_once(')')?.0))
    };
    let in_pairs = || Some((pair(event, "pod").strip_prefix("kube-system/")?, pair(event, "podUID")));
    let (name, uid) = [event.error, event.message].into_iter().find_map(in_text).or_else(in_pairs)?;
    // A static pod's UID is a hash. That of a pod such as `etcd-backup-1` is a UUID.
    (!uid.is_empty() && !uid.contains('-') && program_of_pod(name).is_some()).then_some(name)
}

/// The program that a static pod runs, from the pod's name or the path of its manifest.
pub fn program_of_pod(name: &str) -> Option<&'static str> {
    let name = name.rsplit('/').next()?;
    let is_named = |program: &&str| name.strip_prefix(program).is_some_and(|rest| rest.starts_with(['-', '.']));
    STATIC_PODS.into_iter().find(is_named)
}

signals! {
    "crash-loop" => CrashLoop;
        phrases ["restarting failed container=etcd", "restarting failed container=kube-apiserver",
            "restarting failed container=kube-controller-manager", "restarting failed container=kube-scheduler"]
        when |e| static_pod(e).is_some();
        matches [klog!("E", "pod_workers.go:1324", r#""Error syncing pod, skipping" err="failed to \"StartContainer\" for \"etcd\" "#,
            r#"with CrashLoopBackOff: \"back-off 5m0s restarting failed container=etcd pod=etcd-cp-1_kube-system(1f)\"""#)]
        misses [klog!("E", "pod_workers.go:1324", r#""Error syncing pod, skipping" err="failed to \"StartContainer\" for \"etcd\" "#,
            r#"with CrashLoopBackOff: \"back-off 5m0s restarting failed container=etcd pod=etcd-0_shop(1f)\"""#)]
    "pod-not-started" => StartFailed;
        phrases ["with ErrImagePull", "with ImagePullBackOff", "with ErrImageNeverPull", "with InvalidImageName",
            "with CreatePodSandboxError", "with CreateContainerError", "with CreateContainerConfigError",
            "with RunContainerError", "unmounted volumes=["]
        when |e| e.file == "pod_workers.go" && static_pod(e).is_some();
        matches [
            klog!("E", "pod_workers.go:191", r#"Error syncing pod 1f ("etcd-cp-1_kube-system(1f)"), skipping: "#,
                r#"failed to "StartContainer" for "etcd" with ImagePullBackOff: "Back-off pulling image""#),
            klog!("E", "pod_workers.go:1324", r#""Error syncing pod, skipping" err="unmounted volumes=[audit], unattached volumes=[]: "#,
                r#"context deadline exceeded" pod="kube-system/kube-apiserver-cp-1" podUID="1f""#),
        ]
        misses [klog!("E", "pod_workers.go:1324", r#""Error syncing pod, skipping" err="failed to \"StartContainer\" for \"backup\" "#,
            r#"with ErrImagePull: \"not found\"" pod="kube-system/etcd-backup-1" podUID="1f-2e-3d""#)]
    "bad-manifest" => BadConfig;
        phrases ["process manifest file", "process config file"]
        when |e| e.file == "file.go";
        matches [
            klog!("E", "file.go:187", r#""Could not process manifest file" err="/etc/kubernetes/manifests/etcd.yaml: "#,
                r#"couldn't parse as pod(yaml: line 21: did not find expected key), please check config file""#),
            klog!("E", "file.go:108", r#""Unable to process watch event" err="can't process config file "#,
                r#"\"/etc/kubernetes/manifests/etcd.yaml\": invalid pod: [spec.volumes[3].name: Duplicate value: \"a\"]""#),
        ]
        // A worker has no such folder.
        misses [klog!("E", "file.go:104", r#""Unable to read config path" err="path does not exist, ignoring" path="/etc/kubernetes/manifests""#)]
}
