"""Private user, mount, network, PID, UTS, IPC and cgroup namespaces for a node.

Root inside is an unused id outside, so the kubelet and containerd can change nothing of this machine. The only network
interface is loopback. Every process and mount ends with the first process, which ends when its standard input closes,
so nothing keeps running even if the test is killed.
"""

import ctypes
import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from processes import CommandError, run, start
from programs import SYSTEM_PATH, MissingError

NODE_NAME = "cp-1"
# The kubelet takes no address in 127.0.0.0/8 for its node's. This one is on the loopback interface too.
NODE_ADDRESS = "192.0.2.10"

_FIRST_ID = 1_900_000_000
_CLONE_NEWNET = 0x40000000
_NAMESPACES = ("--user", "--mount", "--net", "--pid", "--uts", "--ipc", "--cgroup")
_PRIVATE_FOLDERS = ("/etc", "/var/log", "/var/lib")


class Sandbox:
    def __init__(self, folder: Path, first_process: int) -> None:
        self.folder = folder
        self._first_process = first_process
        self._nsenter = ("nsenter", f"--target={first_process}")
        self._enter = (*self._nsenter, *_NAMESPACES, "env", "--ignore-environment", f"PATH={SYSTEM_PATH}")
        self._started: list[subprocess.Popen[bytes]] = []

    def path(self, inside: str) -> Path:
        """Where this process finds a file in one of the node's private folders."""
        return self.folder / "root" / inside.lstrip("/")

    def process_file(self, pid: int, name: str) -> str:
        """Reads a file of /proc, for a process with that id in the node."""
        return Path(f"/proc/{self._first_process}/root/proc/{pid}/{name}").read_text()

    def make_folder(self, inside: str) -> None:
        path = self.path(inside)
        if not path.parent.exists():
            self.make_folder(str(Path(inside).parent))
        if not path.exists():
            path.mkdir()
            os.chown(path, _FIRST_ID, _FIRST_ID)

    def write(self, inside: str, content: str | bytes, mode: int = 0o644) -> None:
        """Writes a file of the node's root user. It appears whole, since the kubelet may be watching."""
        self.make_folder(str(Path(inside).parent))
        draft = self.folder / "draft"
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.chmod(mode)
        os.chown(draft, _FIRST_ID, _FIRST_ID)
        draft.rename(self.path(inside))

    def run(self, *command: str | Path) -> str:
        return run(*self._enter, *command)

    def start(self, name: str, *command: str | Path) -> None:
        """Starts a server as the node's root user. It prints to NAME.log."""
        self._started.append(start(*self._enter, *command, log=self.folder / f"{name}.log"))

    def start_beside(self, name: str, *command: str | Path) -> None:
        """Starts a server that has this machine's files and users, but the node's network, and ends with the node."""
        self._started.append(start(*self._nsenter, "--net", "--pid", *command, log=self.folder / f"{name}.log"))

    def set_up(self) -> None:
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{self._first_process}/{name}").write_text(f"0 {_FIRST_ID} 65536")
        self.write("/etc/passwd", "root:x:0:0::/root:/bin/sh\n")
        self.write("/etc/hosts", f"127.0.0.1 localhost\n{NODE_ADDRESS} {NODE_NAME}\n")
        self.write("/etc/resolv.conf", "nameserver 127.0.0.1\n")
        self.write("/etc/machine-id", f"{uuid.uuid4().hex}\n")
        self.run("mount", "-t", "proc", "proc", "/proc")
        self.run("mount", "-t", "tmpfs", "tmpfs", "/run")
        for inside in _PRIVATE_FOLDERS:
            self.make_folder(inside)
            self.run("mount", "--bind", self.path(inside), inside)
        self.run("mount", "--make-rshared", "/")
        self.run("hostname", NODE_NAME)
        self.run("ip", "link", "set", "lo", "up")
        self.run("ip", "address", "add", NODE_ADDRESS, "dev", "lo")
        self._join_network()

    def _join_network(self) -> None:
        """Moves this process into the node's network, so that it reaches the node's servers and nothing else."""
        with Path(f"/proc/{self._first_process}/ns/net").open("rb") as namespace:
            if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET) != 0:
                raise OSError(ctypes.get_errno(), "setns")

    def wait_for_servers(self) -> None:
        for process in self._started:
            process.wait()


@contextmanager
def open_sandbox(folder: Path) -> Iterator[Sandbox]:
    """Makes the namespaces, with their private folders in `folder`."""
    # With SIGCHLD ignored, the kernel reaps the orphans that the first process inherits.
    first = ("sh", "-c", "read -r pid _ </proc/self/stat && echo $pid && exec env --ignore-signal=CHLD cat")
    pipe = subprocess.PIPE
    command = ("unshare", *_NAMESPACES, "--fork", *first)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, process_group=0) as unshare:
        assert unshare.stdin and unshare.stdout and unshare.stderr
        pid = unshare.stdout.readline()
        if not pid:
            raise MissingError(f"namespaces ({unshare.stderr.read().strip()})")
        sandbox = Sandbox(folder, int(pid))
        try:
            sandbox.set_up()
        except (CommandError, PermissionError) as error:
            raise MissingError(f"namespaces ({error})") from error
        try:
            yield sandbox
        finally:
            unshare.stdin.close()
            sandbox.wait_for_servers()
