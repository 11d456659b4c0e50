"""Time a proposal with its dry run, from the call to its answer: alone, and beside intake."""

import time

import attrs

from benchmarks.agents.senders import Intake, intake_between, sending
from benchmarks.agents.site import BODY, PACKETS, Site, require, source_of

__all__ = ["CONNECTIONS", "DryRuns", "time_dry_runs"]

CONNECTIONS = 4


@attrs.frozen(kw_only=True)
class DryRuns:
    alone_s: float
    cpu_s: float
    beside_intake_s: float
    before: Intake
    during: Intake


def time_dry_runs(site: Site, pipeline: str, *, seconds: float) -> DryRuns:
    """`seconds` is how long intake is watched before the proposal."""
    cpu_before = site.cpu_s()
    alone_s = _propose(site, pipeline, "data.age >= 19", base=1)
    cpu_s = site.cpu_s() - cpu_before
    _propose(site, pipeline, "lower(data.age)", base=2, diverges=True)
    with sending(site.inlet(pipeline), BODY, connections=CONNECTIONS) as sent:
        time.sleep(seconds / 4)
        began = time.perf_counter()
        time.sleep(seconds)
        proposed = time.perf_counter()
        beside_intake_s = _propose(site, pipeline, "data.age >= 20", base=2)
    site.await_rows(pipeline, PACKETS + len(sent))
    return DryRuns(
        alone_s=alone_s,
        cpu_s=cpu_s,
        beside_intake_s=beside_intake_s,
        before=intake_between(sent, began, proposed),
        during=intake_between(sent, proposed, proposed + beside_intake_s),
    )


def _propose(site: Site, pipeline: str, adult: str, *, base: int, diverges: bool = False) -> float:
    source = source_of(pipeline).replace("data.age >= 18", adult)
    site.reconnect()
    seconds, answer = site.call(
        "propose_change", pipeline=pipeline, source=source, base_version=base, reason="measuring"
    )
    report = answer.get("verification") or {}
    found = [answer["state"], report.get("replayed"), report.get("diverged")]
    expected = ["rejected", PACKETS, PACKETS] if diverges else ["applied", PACKETS, 0]
    require(
        found == expected,
        "propose_change",
        [*found, answer["problems"], answer.get("held_because")],
    )
    return seconds
