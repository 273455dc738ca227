"""A cluster of one node: a kubelet, and the control plane as its static pods."""

import json
import secrets
from pathlib import Path
from typing import Any

from images import of_program
from processes import PROJECT, run, wait_for
from programs import Programs
from runtime import Runtime
from sandbox import NODE_ADDRESS, NODE_NAME, Sandbox

COMPONENTS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
PORT = 6443
CERTIFICATE = "/etc/kubernetes/server.crt"

_KEY = "/etc/kubernetes/server.key"
_KUBECONFIG = "/etc/kubernetes/admin.conf"
_KUBELET = "/var/lib/bin/kubelet"
_KUBELET_PID = "/run/kubelet.pid"
_SERVING = ("--bind-address=127.0.0.1", f"--tls-cert-file={CERTIFICATE}", f"--tls-private-key-file={_KEY}")
_FLAGS = {
    # Its default addresses are on localhost. zap is the only logger from 3.5.
    "etcd": ["--data-dir=/var/lib/etcd", "--logger=zap"],
    "kube-apiserver": [
        *_SERVING,
        f"--advertise-address={NODE_ADDRESS}",
        "--etcd-servers=http://127.0.0.1:2379",
        "--token-auth-file=/etc/kubernetes/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--service-account-issuer=https://kubernetes.default.svc",
        f"--service-account-key-file={_KEY}",
        f"--service-account-signing-key-file={_KEY}",
        "--audit-policy-file=/etc/kubernetes/audit-policy.yaml",
        "--audit-log-path=/var/log/kubernetes/audit.log",
        # Traces, which have several lines, and a line for each request, which fills the log.
        "-v=3",
    ],
    "kube-controller-manager": [*_SERVING, f"--kubeconfig={_KUBECONFIG}", f"--root-ca-file={CERTIFICATE}"],
    "kube-scheduler": [*_SERVING, f"--kubeconfig={_KUBECONFIG}"],
}
_HOST_PATHS = {"config": "/etc/kubernetes", "data": "/var/lib/etcd", "audit": "/var/log/kubernetes"}
_KUBELET_CONFIG = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "staticPodPath": "/etc/kubernetes/manifests",
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    "enableServer": False,
    "featureGates": {"KubeletInUserNamespace": True},
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "makeIPTablesUtilChains": False,
    # This machine's swap and free space are not the node's concern.
    "failSwapOn": False,
    "evictionHard": {"memory.available": "1Mi"},
    "imageGCHighThresholdPercent": 100,
    "containerLogMaxFiles": 20,
    "containerLogMonitorInterval": "3s",
}


class Cluster:
    def __init__(self, sandbox: Sandbox, runtime: Runtime, programs: Programs) -> None:
        self._sandbox = sandbox
        self._runtime = runtime
        self._programs = programs
        self.token = secrets.token_hex(16)

    def start(self) -> None:
        """Starts each component when what it needs is ready, so that none has to be restarted."""
        self._write_credentials()
        policy = PROJECT / "plugin-conf/kubernetes/audit-policy.yaml"
        self._sandbox.write("/etc/kubernetes/audit-policy.yaml", policy.read_text())
        self._sandbox.write(_KUBELET, (self._programs.kubernetes / "kubelet").read_bytes(), mode=0o755)
        self._sandbox.make_folder("/etc/kubernetes/manifests")
        self.start_kubelet(log_size="100Mi")
        self._add_static_pod(self._programs.etcd)
        self._add_static_pod(self._programs.kubernetes / "kube-apiserver")
        wait_for("the API server", lambda: self.kubectl("get", "--raw=/readyz"))
        self._add_static_pod(self._programs.kubernetes / "kube-controller-manager")
        self._add_static_pod(self._programs.kubernetes / "kube-scheduler")
        wait_for("the node", lambda: self.kubectl("wait", "--for=condition=Ready", f"node/{NODE_NAME}"))

    def start_kubelet(self, log_size: str) -> None:
        """Starts a kubelet that rotates a container's log at `log_size`."""
        config = "/etc/kubernetes/kubelet.json"
        self._sandbox.write(config, json.dumps(_KUBELET_CONFIG | {"containerLogMaxSize": log_size}))
        command = f"{_KUBELET} --config={config} --kubeconfig={_KUBECONFIG} --node-ip={NODE_ADDRESS}"
        self._sandbox.start("kubelet", "sh", "-c", f"echo $$ >{_KUBELET_PID} && exec {command}")

    def stop_kubelet(self) -> None:
        """Its containers keep running."""
        pid = int(self._sandbox.run("cat", _KUBELET_PID))
        self._sandbox.run("sh", "-c", f"kill {pid} && while [ -e /proc/{pid} ]; do sleep 0.1; done")

    def signal(self, component: str, name: str) -> None:
        pid = wait_for(component, lambda: self._runtime.pid(component))
        self._sandbox.run("sh", "-c", f"kill -{name} {pid}")

    def kubectl(self, *arguments: str | Path) -> str:
        return run(
            self._programs.kubernetes / "kubectl",
            f"--kubeconfig={self._sandbox.path(_KUBECONFIG)}",
            f"--cache-dir={self._sandbox.folder / 'kubectl'}",
            *arguments,
        )

    def _write_credentials(self) -> None:
        """One certificate serves for all, and every client is an administrator."""
        key = run("openssl", "genrsa", "2048")
        self._sandbox.write(_KEY, key, mode=0o600)
        names = ("-subj", "/CN=kubernetes", "-addext", "subjectAltName=IP:127.0.0.1")
        self._sandbox.write(CERTIFICATE, run("openssl", "req", "-x509", "-key", self._sandbox.path(_KEY), *names))
        self._sandbox.write("/etc/kubernetes/tokens.csv", f"{self.token},admin,1,system:masters\n", mode=0o600)
        server = {"server": f"https://127.0.0.1:{PORT}", "certificate-authority": Path(CERTIFICATE).name}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        }
        self._sandbox.write(_KUBECONFIG, json.dumps(kubeconfig), mode=0o600)

    def _add_static_pod(self, program: Path) -> None:
        image = of_program(program)
        self._runtime.load(image)
        manifest = _static_pod(program.name, image.name)
        self._sandbox.write(f"/etc/kubernetes/manifests/{program.name}.json", json.dumps(manifest))
        wait_for(program.name, lambda: self._runtime.pid(program.name))


def _static_pod(component: str, image: str) -> dict[str, Any]:
    container = {
        "name": component,
        "image": image,
        "imagePullPolicy": "Never",
        "args": _FLAGS[component],
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in _HOST_PATHS.items()],
    }
    volumes = [
        {"name": name, "hostPath": {"path": path, "type": "DirectoryOrCreate"}} for name, path in _HOST_PATHS.items()
    ]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": component, "namespace": "kube-system"},
        "spec": {"hostNetwork": True, "containers": [container], "volumes": volumes},
    }
