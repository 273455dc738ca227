"""Compares the lines that were logged with the records in the store, without the filter's own code."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from recorder import AUDIT, Line
from store import Record

# The time in a klog header, and in etcd's JSON.
_TIME = re.compile(r'(?<=^[IWEF])\d{4} [\d:.]{15}|(?<="ts":")[^"]+')

# A log's name, and a line of it.
Key = tuple[str, str]


@dataclass(frozen=True)
class Comparison:
    logged: int
    # The lines that the store has only as part of a record with `repeats`.
    counted: int
    missing: Counter[Key]
    surplus: Counter[Key]

    def differences(self) -> str:
        """Empty if every line is in the store once, or in a count."""
        return "".join(
            f"\n{lines.total()} lines are {kind}, such as {list(lines)[:5]}"
            for kind, lines in (("missing", self.missing), ("stored too often", self.surplus))
            if lines
        )


def compare(logs: dict[str, list[Line]], records: Iterable[Record]) -> Comparison:
    logged = Counter((name, line.text) for name, lines in logs.items() for line in lines)
    whole: Counter[Key] = Counter()
    counted: Counter[Key] = Counter()
    for record in records:
        fields = record["klog"]
        if fields.get("kind") == "incident":
            continue
        name = AUDIT if fields.get("kind") == "audit" else fields["component"]
        for text in record["log"].split("\n"):
            if fields.get("redacted"):
                text = _before_redaction(name, text, logged)
            if "repeats" in fields:
                counted[name, _without_time(text)] += fields["repeats"]
            else:
                whole[name, text] += 1
    rest = Counter((name, _without_time(text)) for name, text in (logged - whole).elements())
    return Comparison(logged.total(), counted.total(), rest - counted, (whole - logged) + (counted - rest))


def _without_time(text: str) -> str:
    return _TIME.sub("", text, count=1)


def _before_redaction(name: str, text: str, logged: Iterable[Key]) -> str:
    pattern = re.compile(".+".join(map(re.escape, text.split("REDACTED"))))
    return next((line for log, line in logged if log == name and pattern.fullmatch(line)), text)
