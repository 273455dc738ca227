"""A copy of every line that the control plane logs, made before the kubelet compresses or deletes the files."""

import os
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

AUDIT = "audit"


class Line(NamedTuple):
    # The runtime's, in RFC 3339. An audit event has none.
    time: str
    text: str


@dataclass
class _Copy:
    path: Path
    file: BinaryIO
    content: bytearray = field(default_factory=bytearray)


class Recorder:
    """Follows the files under a node's /var/log for the length of a `with` block."""

    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._copies: list[_Copy] = []
        # By inode. A file is closed once it is deleted, so that its inode can be used again as on any node.
        self._open: dict[int, _Copy] = {}
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._follow)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._thread.join()
        for copy in self._copies:
            copy.file.close()

    def rotations(self) -> int:
        """How many times a container's log has been replaced by a new file of the same name."""
        paths = [copy.path for copy in self._copies]
        return len(paths) - len(set(paths))

    def lines(self) -> dict[str, list[Line]]:
        """The lines of each component, and those of the audit log under `AUDIT`."""
        contents: dict[Path, bytes] = defaultdict(bytes)
        for copy in list(self._copies):
            contents[copy.path] += copy.content
        lines: dict[str, list[Line]] = defaultdict(list)
        for path, content in contents.items():
            rows = content.decode(errors="replace").split("\n")[:-1]
            if path.name == "audit.log":
                lines[AUDIT] += [Line("", row) for row in rows]
            else:
                lines[path.parent.name] += _unwrap(rows)
        return lines

    def _follow(self) -> None:
        # The kubelet rotates a log at most every 3 s, so no file is missed.
        while not self._is_over.wait(0.2):
            for pattern in ("pods/kube-system_*/*/*.log", "kubernetes/audit.log"):
                for path in self._logs.glob(pattern):
                    self._open_if_new(path)
            for inode, copy in list(self._open.items()):
                is_deleted = os.fstat(copy.file.fileno()).st_nlink == 0
                copy.content += copy.file.read()
                if is_deleted:
                    self._open.pop(inode).file.close()

    def _open_if_new(self, path: Path) -> None:
        try:
            file = path.open("rb")
        except FileNotFoundError:
            return
        inode = os.fstat(file.fileno()).st_ino
        if inode in self._open:
            file.close()
        else:
            self._open[inode] = _Copy(path, file)
            self._copies.append(self._open[inode])


def _unwrap(rows: list[str]) -> list[Line]:
    """Takes off the CRI's prefixes, and joins the lines that the runtime has split."""
    lines = []
    parts: dict[str, str] = defaultdict(str)
    for row in rows:
        time, stream, flag, text = row.split(" ", 3)
        parts[stream] += text
        if flag == "F":
            lines.append(Line(time, parts.pop(stream)))
    return lines
