"""Finds the programs that the node is made of."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from processes import PROJECT, run

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class MissingError(Exception):
    """The test cannot run here. The message names what it lacks."""


@dataclass(frozen=True)
class Programs:
    fluent_bit: Path
    plugin: Path
    etcd: Path
    sleep: Path
    # The folder that has kubectl, the kubelet and the control plane.
    kubernetes: Path


def find(kubernetes_packages: str) -> Programs:
    """Installs Kubernetes and OpenSearch from conda-forge, but only if all the rest is there."""
    if os.geteuid() != 0:
        raise MissingError("root, to map the node's user ids")
    for name in ("containerd", "containerd-shim-runc-v2", "ctr", "runc", "ip", "unshare", "nsenter", "openssl"):
        _require(name, SYSTEM_PATH)
    last_host = os.environ.get("FLUENT_BIT", "").split(":")[-1]
    return Programs(
        fluent_bit=_fluent_bit(last_host or "fluent-bit"),
        plugin=Path(os.environ["KLOG_PLUGIN"]),
        etcd=_require("etcd"),
        sleep=_require("sleep"),
        kubernetes=_install_servers(kubernetes_packages) / "bin",
    )


def _require(name: str, path: str | None = None) -> Path:
    found = shutil.which(name, path=path)
    if found is None:
        raise MissingError(name)
    return Path(found).absolute()


def _fluent_bit(name: str) -> Path:
    host = _require(name)
    features = run(host, "--help").split()
    for feature in ("dummy", "tail", "systemd", "opensearch", "FLB_HAVE_SQLDB"):
        if feature not in features:
            raise MissingError(f"{feature} in {host}")
    return host


def _install_servers(kubernetes_packages: str) -> Path:
    kubernetes, opensearch = (os.environ.get(f"{name}_PREFIX", "") for name in ("KUBERNETES", "OPENSEARCH"))
    if not (kubernetes and opensearch):
        _require("micromamba")
    installer = PROJECT / "tests/install-server.sh"
    run(installer, "opensearch=3.5.0", opensearch)
    return Path(run(installer, kubernetes_packages, kubernetes).strip())
