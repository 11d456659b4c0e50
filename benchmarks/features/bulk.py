"""Time `purge`, `replay` and `rerun` over every packet of a journal."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from benchmarks.harness.failures import WrongResult
from benchmarks.intake.job import query
from benchmarks.operating.runner import launched
from benchmarks.operating.variants import PLAIN, REFUSING
from benchmarks.operating.workplace import workplace

__all__ = ["time_bulk_operations"]


def time_bulk_operations(*, packets: int, data: Path) -> dict[str, float]:
    """Packets a second for each, from the request until the last packet has settled."""
    with workplace(data) as place, launched(place, REFUSING) as runner:

        def add_dead_letters(missing: int) -> None:
            runner.post(missing)
            runner.await_settled()
            runner.expect(dead_lettered=packets)

        def rate(op: str, **args: object) -> float:
            began = time.monotonic()
            runner.ask(op, all=True, **args)
            runner.await_settled()
            return packets / (time.monotonic() - began)

        add_dead_letters(packets - 1)
        rates = {"Purge": rate("purge")}
        if left := query(place.journal, "select count(*) from units")[0][0]:
            raise WrongResult(f"{left:,} dead letters outlasted the purge")

        add_dead_letters(packets)
        runner.ask("apply", source=PLAIN)
        rates["Replay"] = rate("replay", current=True)
        place.check_arrivals(packets)

        with closing(sqlite3.connect(place.output)) as connection, connection:
            connection.execute("delete from people")
        rates["Rerun"] = rate("rerun", **{"from": "shape"})
        place.check_arrivals(packets)
        runner.expect(delivered=packets, dead_lettered=0)
        return rates
