"""containerd, set up to run without cgroups in a user namespace."""

import json
from pathlib import Path

from images import Image, of_program
from processes import wait_for
from sandbox import Sandbox

_CONFIG = """
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{sandbox_image}"
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
containerd.snapshotter = "native"
"""
# A node is not ready until it has a pod network. No pod uses this one: they all have hostNetwork.
_NETWORK = {"cniVersion": "0.3.1", "name": "unused", "type": "loopback"}


class Runtime:
    def __init__(self, sandbox: Sandbox, sleep: Path) -> None:
        self._sandbox = sandbox
        pause = of_program(sleep, "infinity")
        sandbox.write("/etc/containerd/config.toml", _CONFIG.format(sandbox_image=pause.name))
        sandbox.write("/etc/cni/net.d/unused.conf", json.dumps(_NETWORK))
        sandbox.start("containerd", "containerd")
        wait_for("containerd", lambda: self._ctr("version"))
        self.load(pause)

    def load(self, image: Image) -> None:
        archive = "/var/lib/image.tar"
        self._sandbox.write(archive, image.archive())
        self._ctr("images", "import", "--snapshotter=native", archive)
        self._sandbox.path(archive).unlink()

    def pid(self, container_name: str) -> int | None:
        """The id in the node of the process of a running container."""
        label = f'labels."io.kubernetes.container.name"=={container_name}'
        containers = self._ctr("containers", "list", "--quiet", label).split()
        tasks = (row.split() for row in self._ctr("tasks", "list").splitlines())
        return next((int(pid) for task, pid, state in tasks if task in containers and state == "RUNNING"), None)

    def _ctr(self, *arguments: str) -> str:
        return self._sandbox.run("ctr", "--namespace=k8s.io", *arguments)
