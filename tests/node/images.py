"""Container images made from this machine's files, so that no registry is needed."""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

from processes import PROJECT
from programs import Programs


@dataclass(frozen=True)
class Image:
    name: str
    entrypoint: list[str]
    # Each path in the image, and the file or folder that it is a copy of.
    files: dict[str, Path]

    def archive(self) -> bytes:
        """The image in the format of `docker save`."""
        layer = self._layer()
        config = {
            "os": "linux",
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "config": {"Entrypoint": self.entrypoint},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
        }
        manifest = [{"Config": "config.json", "RepoTags": [self.name], "Layers": ["layer.tar"]}]
        members = {
            "manifest.json": json.dumps(manifest).encode(),
            "config.json": json.dumps(config).encode(),
            "layer.tar": layer,
        }
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return buffer.getvalue()

    def _layer(self) -> bytes:
        # The shell's libraries include the loader, which ldd leaves out if a program needs nothing else.
        sources = [*self.files.values(), Path("/bin/sh")]
        libraries = {library: Path(library) for source in sources for library in _libraries(source)}
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", dereference=True) as layer:
            for path, source in (self.files | libraries).items():
                layer.add(source, path, filter=_owned_by_root)
        return buffer.getvalue()


def of_program(program: Path, *arguments: str) -> Image:
    """An image that runs one program."""
    path = f"/usr/bin/{program.name}"
    return Image(f"localhost/{program.name}:test", [path, *arguments], {path: program})


def of_fluent_bit(name: str, programs: Programs) -> Image:
    """What the shipped Dockerfile makes, with this machine's Fluent Bit in place of the official image."""
    dockerfile = (PROJECT / "plugin-conf/kubernetes/Dockerfile").read_text()
    [entrypoint] = re.findall(r"^ENTRYPOINT (.*)", dockerfile, re.MULTILINE)
    [plugins] = re.findall(r"^COPY --from=build \S+ (\S+)", dockerfile, re.MULTILINE)
    [configurations] = re.findall(r"^COPY plugin-conf (\S+)", dockerfile, re.MULTILINE)
    files = {
        "/fluent-bit/bin/fluent-bit": programs.fluent_bit,
        plugins + programs.plugin.name: programs.plugin,
        configurations: PROJECT / "plugin-conf",
    }
    return Image(name, json.loads(entrypoint), files)


def _libraries(file: Path) -> list[str]:
    """The shared libraries that a file needs. ldd fails on what needs none."""
    listing = subprocess.run(["ldd", file], capture_output=True, text=True, check=False).stdout
    return re.findall(r"(/\S+) \(0x", listing)


def _owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member
