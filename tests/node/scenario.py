"""The cases. They run in order on one node, and each returns what it saw."""

import re
import ssl
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from http.client import HTTPSConnection

import store
from accounting import compare
from cluster import CERTIFICATE, COMPONENTS, PORT, Cluster
from daemonset import CLUSTER_NAME, CONTAINER, DaemonSet
from processes import wait_for
from programs import Programs
from recorder import AUDIT, Recorder
from runtime import Runtime
from sandbox import NODE_NAME, Sandbox

INCIDENT_DEADLINE_SECONDS = 30

# A warning or an error of klog, or of the API server's etcd client.
_COMPLAINT = re.compile(r'[WEF]\d{4} |\{"level":"(warn|error)"')


class Scenario:
    def __init__(self, sandbox: Sandbox, programs: Programs, recorder: Recorder) -> None:
        self._sandbox = sandbox
        self._programs = programs
        self._recorder = recorder
        self._runtime = Runtime(sandbox, programs.sleep)
        self._cluster = Cluster(sandbox, self._runtime, programs)
        self._daemonset = DaemonSet(self._cluster, self._runtime)
        self._incident_id = ""

    def the_daemonset_runs_unprivileged_and_ships(self) -> str:
        store.start(self._sandbox)
        store.install_template()
        self._cluster.start()
        self._daemonset.install(self._programs)
        self._daemonset.start_pod()
        wait_for("a record of each component", lambda: store.components() >= set(COMPONENTS))

        status = self._pod_status()
        assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2"), status
        mounts = {row[1]: row[3].split(",")[0] for row in map(str.split, self._pod_file("mounts").splitlines())}
        assert [mounts[path] for path in ("/", "/var/log", "/var/lib/klog-filter")] == ["ro", "ro", "rw"], mounts
        return f"{store.count()} records"

    def a_new_pod_goes_on_after_rotations(self) -> str:
        # A first start reads only the live files, so rotation begins after it.
        self._cluster.stop_kubelet()
        self._cluster.start_kubelet(log_size="100Ki")
        self._rotate(times=2)
        self._daemonset.stop_pod()
        # The kubelet compresses all but the last of these.
        self._rotate(times=3)
        assert any(self._sandbox.path("/var/log/pods").glob("*/*/*.gz"))
        stored = store.count()
        self._daemonset.start_pod()
        wait_for("the new pod's records", lambda: store.count() > stored)
        return f"{self._recorder.rotations()} rotations, 3 of them with no pod"

    def a_healthy_node_has_no_open_incident(self) -> str:
        # Two runs of the analysis.
        time.sleep(10)
        incidents = [record["incident"] for record in store.incidents()]
        assert all(incident["state"] == "closed" and incident["impact"] == "none" for incident in incidents), incidents
        return f"{len(incidents)} closed ones without impact"

    def a_frozen_etcd_is_an_incident_in_time(self) -> str:
        self._cluster.signal("etcd", "STOP")
        frozen_at = time.time()

        def blames_etcd() -> store.Record | None:
            return next((found for found in store.incidents() if found["incident"]["cause"].startswith("etcd_")), None)

        record = wait_for("an incident of etcd", blames_etcd, seconds=90)
        stored_at = time.time()
        incident = record["incident"]
        assert (record["cluster"], record["node"], incident["state"]) == (CLUSTER_NAME, NODE_NAME, "open"), record
        assert incident["impact"] != "none", record
        delay = stored_at - self._first_complaint_after(frozen_at)
        assert delay <= INCIDENT_DEADLINE_SECONDS, f"it took {delay:.1f} s"
        self._incident_id = incident["id"]
        return f"{incident['cause']}, {delay:.1f} s after its evidence, {stored_at - frozen_at:.1f} s after the fault"

    def the_incident_closes_when_etcd_is_back(self) -> str:
        wait_for("the scheduler to lose its lease", self._has_scheduler_lost_its_lease)
        self._cluster.signal("etcd", "CONT")
        mended_at = time.time()

        def all_closed() -> list[store.Record] | None:
            records = store.incidents()
            return records if all(record["incident"]["state"] == "closed" for record in records) else None

        records = wait_for("the incident to close", all_closed)
        with_impact = [record for record in records if record["incident"]["impact"] != "none"]
        assert [record["incident"]["id"] for record in with_impact] == [self._incident_id], records
        return f"after {time.time() - mended_at:.0f} s: {with_impact[0]['message']}"

    def the_pod_stays_up_within_its_memory_limit(self) -> str:
        assert self._daemonset.restarts() == 0
        # The node has no cgroups to enforce the limit.
        limit_mib = int(self._daemonset.container_spec()["resources"]["limits"]["memory"].removesuffix("Mi"))
        peak_mib = int(self._pod_status()["VmHWM"].removesuffix(" kB")) / 1024
        assert peak_mib < limit_mib, f"{peak_mib:.0f} MiB"
        return f"a peak of {peak_mib:.0f} MiB of {limit_mib}"

    def every_line_is_stored_once_or_counted(self) -> str:
        # Each of these logs the same error, which is collapsed.
        self._send_requests(100, token="expired")
        self._cluster.stop_kubelet()
        for component in COMPONENTS:
            self._cluster.signal(component, "KILL")

        deadline = time.monotonic() + 60
        while True:
            time.sleep(5)
            logs = self._recorder.lines()
            comparison = compare(logs, store.records())
            if not comparison.differences() or time.monotonic() > deadline:
                break
        assert not comparison.differences(), comparison.differences()
        assert set(logs) == {*COMPONENTS, AUDIT}, list(logs)
        assert comparison.counted > 0
        return (
            f"{comparison.logged} lines, {comparison.counted} of them in counts, {self._recorder.rotations()} rotations"
        )

    def _rotate(self, times: int) -> None:
        """Fills the API server's log until the kubelet has rotated it that often."""
        target = self._recorder.rotations() + times

        def has_rotated() -> bool:
            self._send_requests(100, self._cluster.token)
            return self._recorder.rotations() >= target

        wait_for("rotations", has_rotated)

    def _send_requests(self, count: int, token: str) -> None:
        tls = ssl.create_default_context(cafile=self._sandbox.path(CERTIFICATE))
        with closing(HTTPSConnection("127.0.0.1", PORT, context=tls, timeout=30)) as connection:
            for _ in range(count):
                connection.request("GET", "/api/v1/namespaces/default", headers={"Authorization": f"Bearer {token}"})
                connection.getresponse().read()

    def _has_scheduler_lost_its_lease(self) -> bool:
        return any("Leaderelection lost" in line.text for line in self._recorder.lines()["kube-scheduler"])

    def _first_complaint_after(self, moment: float) -> float:
        lines = (line for component in COMPONENTS for line in self._recorder.lines()[component])
        times = (datetime.fromisoformat(line.time).timestamp() for line in lines if _COMPLAINT.match(line.text))
        return min(logged_at for logged_at in times if logged_at > moment)

    def _pod_file(self, name: str) -> str:
        return self._sandbox.process_file(wait_for("the pod", lambda: self._runtime.pid(CONTAINER)), name)

    def _pod_status(self) -> dict[str, str]:
        return dict(re.findall(r"^(\w+):\s+(.*)", self._pod_file("status"), re.MULTILINE))


CASES: tuple[Callable[[Scenario], str], ...] = (
    Scenario.the_daemonset_runs_unprivileged_and_ships,
    Scenario.a_new_pod_goes_on_after_rotations,
    Scenario.a_healthy_node_has_no_open_incident,
    Scenario.a_frozen_etcd_is_an_incident_in_time,
    Scenario.the_incident_closes_when_etcd_is_back,
    Scenario.the_pod_stays_up_within_its_memory_limit,
    Scenario.every_line_is_stored_once_or_counted,
)
