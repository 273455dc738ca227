"""The shipped DaemonSet, installed as docs/install.md says. Only hostNetwork is added."""

import json
from typing import Any

from cluster import Cluster
from images import of_fluent_bit
from processes import PROJECT, wait_for
from programs import Programs
from runtime import Runtime
from sandbox import NODE_NAME
from store import PORT

CLUSTER_NAME = "test"
CONTAINER = "fluent-bit"

_LABEL = "node-role.kubernetes.io/control-plane"
_SECRET = {"KLOG_CLUSTER": CLUSTER_NAME, "STORE_HOST": "127.0.0.1", "STORE_PORT": PORT, "STORE_TLS": "off"}


class DaemonSet:
    def __init__(self, cluster: Cluster, runtime: Runtime) -> None:
        self._cluster = cluster
        self._runtime = runtime

    def install(self, programs: Programs) -> None:
        self._kubectl("apply", f"--filename={PROJECT / 'plugin-conf/kubernetes/daemonset.yaml'}")
        patch = {"spec": {"template": {"spec": {"hostNetwork": True}}}}
        self._kubectl("patch", "daemonset/klog-filter", f"--patch={json.dumps(patch)}")
        variables = (f"--from-literal={name}={value}" for name, value in _SECRET.items())
        self._kubectl("create", "secret", "generic", "klog-store", *variables)
        self._runtime.load(of_fluent_bit(self.container_spec()["image"], programs))
        self._kubectl("taint", "node", NODE_NAME, f"{_LABEL}:NoSchedule")

    def start_pod(self) -> None:
        """Labels the node as kubeadm does. The controller and the scheduler do the rest."""
        self._kubectl("label", f"node/{NODE_NAME}", f"{_LABEL}=")
        wait_for("the DaemonSet's pod", lambda: self._runtime.pid(CONTAINER))

    def stop_pod(self) -> None:
        self._kubectl("label", f"node/{NODE_NAME}", f"{_LABEL}-")
        wait_for("the end of the DaemonSet's pod", lambda: not self._get("pods")["items"])

    def container_spec(self) -> dict[str, Any]:
        container: dict[str, Any] = self._get("daemonset/klog-filter")["spec"]["template"]["spec"]["containers"][0]
        return container

    def restarts(self) -> int:
        [pod] = self._get("pods")["items"]
        return int(pod["status"]["containerStatuses"][0]["restartCount"])

    def _get(self, resource: str) -> Any:
        return json.loads(self._kubectl("get", resource, "--output=json"))

    def _kubectl(self, *arguments: str) -> str:
        return self._cluster.kubectl("--namespace=klog-filter", *arguments)
