"""The shipped DaemonSet as a real pod, beside a real control plane whose etcd is then broken. See `make test-node`.

Usage: main.py 'KUBERNETES_PACKAGE...'

With KLOG_NODE_LOGS set to a folder, the logs of the node and of its servers are copied there at the end.
"""

import os
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import programs
from recorder import Recorder
from sandbox import Sandbox, open_sandbox
from scenario import CASES, Scenario


def main() -> int:
    # So that it cleans up as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        passed = run_on_a_new_node(programs.find(sys.argv[1]))
    except programs.MissingError as missing:
        for case in CASES:
            print(f"test node::{case.__name__} (NOT RUN: no {missing}) ... ignored")
        print(f"0 passed, 0 failed, {len(CASES)} skipped")
        return 0
    failed = int(passed < len(CASES))
    print(f"{passed} passed, {failed} failed, {len(CASES) - passed - failed} skipped")
    return failed


def run_on_a_new_node(found: programs.Programs) -> int:
    """Returns how many cases passed."""
    with tempfile.TemporaryDirectory(prefix="klog-node-") as name:
        folder = Path(name)
        # The node and OpenSearch run as other users.
        folder.chmod(0o711)
        with open_sandbox(folder) as sandbox, Recorder(sandbox.path("/var/log")) as recorder:
            passed = 0
            try:
                passed = run_cases(Scenario(sandbox, found, recorder))
            finally:
                if passed < len(CASES):
                    print_logs(sandbox)
                if destination := os.environ.get("KLOG_NODE_LOGS"):
                    copy_logs(sandbox, Path(destination))
            return passed


def run_cases(scenario: Scenario) -> int:
    """Stops at the first failure, since each case goes on from the one before."""
    for passed, case in enumerate(CASES):
        print(f"test node::{case.__name__} ... ", end="", flush=True)
        try:
            print(f"ok ({case(scenario)})", flush=True)
        except Exception:
            print("FAILED", flush=True)
            traceback.print_exc()
            return passed
    return len(CASES)


def print_logs(sandbox: Sandbox) -> None:
    for log in [*sandbox.folder.glob("*.log"), *sandbox.path("/var/log/pods").glob("*/*/*.log")]:
        print(f"\nThe end of {log.relative_to(sandbox.folder)}:", file=sys.stderr)
        for line in log.read_text(errors="replace").splitlines()[-10:]:
            print(f"  {line[:400]}", file=sys.stderr)


def copy_logs(sandbox: Sandbox, destination: Path) -> None:
    ignore = shutil.ignore_patterns("containers")
    shutil.copytree(sandbox.path("/var/log"), destination / "var/log", ignore=ignore, dirs_exist_ok=True)
    for log in sandbox.folder.glob("*.log"):
        shutil.copy(log, destination)


if __name__ == "__main__":
    sys.exit(main())
