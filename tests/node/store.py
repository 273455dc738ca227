"""A real OpenSearch with the shipped template, in the node's network."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from typing import Any

from processes import PROJECT, wait_for
from sandbox import Sandbox

PORT = 9200

Record = dict[str, Any]


def start(sandbox: Sandbox) -> None:
    folder = sandbox.folder / "opensearch"
    folder.mkdir()
    # It is killed at the end, so it must have no temporary file elsewhere.
    variables = (f"OPENSEARCH_TMPDIR={folder}", "_JAVA_OPTIONS=-XX:-UsePerfData")
    sandbox.start_beside("opensearch", "env", *variables, PROJECT / "tests/opensearch.sh", str(PORT), folder)


def install_template() -> None:
    template = json.loads((PROJECT / "plugin-conf/opensearch/index-template.json").read_text())
    wait_for("OpenSearch", lambda: _request("PUT", "/_index_template/klog", template))


def incidents() -> list[Record]:
    """The last word on each incident, by the documented query."""
    _, section = (PROJECT / "docs/queries.md").read_text().split("\n## What is wrong, anywhere?\n")
    query = re.findall(r"```json\n(.*?)```", section, re.DOTALL)[0]
    return [row["record"]["hits"]["hits"][0]["_source"]["klog"] for row in _rows(json.loads(query))]


def count() -> int:
    return int(_request("GET", "/klog-*/_count")["count"])


def components() -> set[str]:
    query = {"size": 0, "aggs": {"rows": {"terms": {"field": "klog.component"}}}}
    return {row["key"] for row in _rows(query)}


def records() -> Iterator[Record]:
    page = _request("POST", "/klog-*/_search?scroll=1m", {"size": 5000, "sort": ["_doc"]})
    while hits := page["hits"]["hits"]:
        yield from (hit["_source"] for hit in hits)
        page = _request("POST", "/_search/scroll", {"scroll": "1m", "scroll_id": page["_scroll_id"]})


def _rows(query: object) -> list[Record]:
    """The buckets of a query's aggregation `rows`. There are none before the first index exists."""
    reply = _request("POST", "/klog-*/_search", query)
    return list(reply["aggregations"]["rows"]["buckets"]) if "aggregations" in reply else []


def _request(method: str, path: str, body: object = None) -> Any:
    with closing(HTTPConnection("127.0.0.1", PORT, timeout=60)) as connection:
        connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": "application/json"})
        response = connection.getresponse()
        reply = response.read()
    if response.status != 200:
        raise OSError(f"{method} {path}: {response.status} {reply.decode()}")
    return json.loads(reply)
