"""Take out of an answer what belongs to the engine rather than to the pipeline that it is about.

That is its secrets, the paths of its home, advice for a terminal, and all signs of the pipelines
that do not exist for this agent. Pure.
"""

import re
from collections.abc import Callable, Set

import attrs

from pipo_lang.values import Value, write_json
from pipo_mcp.redaction.paths import PAYLOAD_KEYS
from pipo_mcp.tools.advice import for_an_agent

__all__ = ["Screen"]

_HOME_SPENDING = re.compile(r"the home's pipelines have spent \S+ of \S+ for the day")


@attrs.frozen(kw_only=True)
class Screen:
    mask: Callable[[str], str]
    home: str
    allowed: Set[str] | None
    words: Set[str]  # the answer's own keys and fixed values, which a short secret must not break

    def record(self, value: Value) -> Value:
        if isinstance(value, str):
            return self._message(value)
        if isinstance(value, list):
            return [self.record(item) for item in value]
        if not isinstance(value, dict):
            return value
        if self.allowed is not None:
            value = _within(self.allowed, value)
        return {self._message(key): self._member(key, value) for key in value}

    def _member(self, key: str, record: dict[str, Value]) -> Value:
        value = record[key]
        is_source = key in ("definition", "diff") or (key == "source" and "base_version" in record)
        if is_source:  # an agent edits it and sends it back, so no path in it may change
            return self.mask(value) if isinstance(value, str) else self._payload(value)
        if key == "result" and self.allowed is not None and isinstance(value, dict):
            value = _within(self.allowed, value)
        if key in PAYLOAD_KEYS or key == "meta":
            return self._payload(value)
        if key == "hint" and isinstance(value, str):
            value = for_an_agent(value)
        return self.record(value)

    def _message(self, text: str) -> str:
        if text in self.words:
            return text
        if self.allowed is not None:
            text = _HOME_SPENDING.sub("the home's budget for the day is spent", text)
        return self._text(text)

    def _text(self, text: str) -> str:
        if self.home in text:  # with what follows, which may name another pipeline
            text = re.sub(rf"{re.escape(self.home)}(?![\w.-])[\w./-]*", "<Pipo's home>", text)
        return self.mask(text)

    def _payload(self, value: Value) -> Value:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, dict):
            return {self._text(key): self._payload(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._payload(item) for item in value]
        if type(value) in (int, float) and self.mask(write_json(value)) == "***":
            return "***"
        return value


def _within(allowed: Set[str], record: dict[str, Value]) -> dict[str, Value]:
    if record.keys() == {"feeds", "fed_by"} and all(type(v) is list for v in record.values()):
        return {key: [n for n in names if str(n) in allowed] for key, names in record.items()}
    if record.keys() == {"pipeline", "packet_id", "duplicate"}:  # what its receiver answered
        return record if str(record["pipeline"]) in allowed else record | {"pipeline": None}
    if record.get("cap") == "engine":
        return {key: item for key, item in record.items() if key not in ("spent_usd", "per_day")}
    upstream = record.get("upstream")
    sender = upstream.get("pipeline") if isinstance(upstream, dict) else None
    if record.get("trigger") == "pipeline":
        sender = record.get("source")
    if sender is not None and str(sender) not in allowed:
        return record | dict.fromkeys(record.keys() & {"source", "upstream"})
    return record
