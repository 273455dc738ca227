"""Running commands, and waiting for a condition."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

PROJECT = Path(__file__).resolve().parents[2]

T = TypeVar("T")


class CommandError(Exception):
    """A command failed. The message has its error output."""


def run(*command: str | Path, stdin: str = "") -> str:
    """Returns what a command prints."""
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=600, check=False)
    if result.returncode != 0:
        raise CommandError(f"{' '.join(map(str, command))}: {result.stderr.strip()}")
    return result.stdout


def start(*command: str | Path, log: Path) -> subprocess.Popen[bytes]:
    """Starts a command in the background, and appends what it prints to `log`."""
    with log.open("ab") as output:
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0)


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 240) -> T:
    """Returns the first true result of `probe`. A failed command or connection counts as not yet."""
    deadline = time.monotonic() + seconds
    while True:
        last_error = None
        try:
            if result := probe():
                return result
        except (CommandError, OSError) as error:
            last_error = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}") from last_error
        time.sleep(1)
