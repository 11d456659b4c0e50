"""Time the tools that an agent calls most, one call after another, and check every answer."""

from collections.abc import Callable
from statistics import median

import attrs

from benchmarks.agents.site import DEAD, PACKETS, Site, require, source_of

__all__ = ["Timing", "time_tools"]

_SHOWN = {"name": "Ada 123", "age": 36, "bio": "[redacted]", "adult": True}


@attrs.frozen(kw_only=True)
class Timing:
    median_ms: float
    cpu_ms: float  # a call, in the engine, its runners and their children


def time_tools(site: Site, *, calls: int) -> dict[str, Timing]:
    site.reconnect()
    page = site.call("inspect_packet", pipeline="plain", state="delivered", limit=100)[1]
    ids = [packet["packet_id"] for packet in page["packets"]]
    plain = {"pipeline": "plain"}

    def is_its_trace(number: int, answer: dict) -> bool:
        packet = answer["packet"]
        return (packet["packet_id"], packet["data"]) == (ids[number % len(ids)], _SHOWN)

    tools: dict[str, tuple[Callable[[int], dict], Callable[[int, dict], bool]]] = {
        "get_status": (lambda _: plain, lambda _, a: a["stats"]["delivered"] == PACKETS),
        "list_pipelines": (lambda _: {}, lambda _, a: len(a["pipelines"]) == 2),
        "inspect_packet": (lambda n: plain | {"packet_id": ids[n % len(ids)]}, is_its_trace),
        "list_dlq": (lambda _: plain | {"limit": DEAD}, lambda _, a: len(a["packets"]) == DEAD),
        "check_pipo": (lambda n: {"source": _variant(n)}, _finds_the_mistake),
    }
    return {name: _time(site, name, *each, calls=calls) for name, each in tools.items()}


def _time(
    site: Site,
    tool: str,
    arguments: Callable[[int], dict],
    is_right: Callable[[int, dict], bool],
    *,
    calls: int,
) -> Timing:
    site.call(tool, **arguments(calls))  # the first loads code
    times, cpu_before = [], site.cpu_s()
    for number in range(calls):
        seconds, answer = site.call(tool, **arguments(number))
        require(is_right(number, answer), tool, answer)
        times.append(seconds)
    cpu_s = site.cpu_s() - cpu_before
    return Timing(median_ms=median(times) * 1000, cpu_ms=cpu_s / calls * 1000)


def _variant(number: int) -> str:
    """No two are alike, down to their expressions, and every other one has a mistake."""
    source = source_of("plain").replace("data.", f"data.v{number}_")
    return source.replace("from: shape", f"from: shape{number}") if number % 2 else source


def _finds_the_mistake(number: int, answer: dict) -> bool:
    if number % 2 == 0:
        return answer["ok"] is True
    return not answer["ok"] and any(f"shape{number}" in d["message"] for d in answer["diagnostics"])
