"""Time what an operator asks of a runner, on its socket and as commands, and check each answer."""

import time
from collections import defaultdict

from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import Command, run_to_end
from benchmarks.intake.job import query
from benchmarks.operating.runner import Runner

__all__ = ["Reads", "Timings"]

Timings = dict[str, list[float]]
"""Milliseconds, by what was asked."""

_PAGE = 50
_REPEATS = 5


class Reads:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        oldest = query(runner.place.journal, "select id from units order by number limit 60")
        self._old_id = oldest[-1][0]

    def time_operations(self, timings: Timings) -> None:
        """Add a few timings of each operation."""

        def is_full(page: dict) -> bool:
            return len(page["packets"]) == _PAGE

        operations = [
            ("status", "status", {}, lambda it: it["stats"]["delivered"] > _PAGE),
            ("packets", "packets", {}, is_full),
            ("deep page", "packets", {"after": self._old_id}, is_full),
            ("by state", "packets", {"state": "delivered"}, is_full),
            ("by rare state", "packets", {"state": "blocked"}, lambda it: not it["packets"]),
            ("inspect", "packet", {"packet_id": self._old_id}, lambda it: it["packet"]["data"]),
        ]
        for title, op, args, is_right in operations * _REPEATS:
            began = time.perf_counter()
            result = self._runner.ask(op, **args)
            timings.setdefault(title, []).append((time.perf_counter() - began) * 1000)
            if not is_right(result):
                raise WrongResult(f"{title} gave a wrong answer: {str(result)[:300]}")

    def time_commands(self) -> Timings:
        place, timings = self._runner.place, defaultdict(list)
        log = place.data / "command.log"
        newest = self._runner.ask("packets")["packets"][0]["packet_id"]
        for name, more, shows in [
            ("status", [], "paused"),
            ("packets", [], newest),
            ("inspect", [self._old_id], "shape"),
        ]:
            log.unlink(missing_ok=True)
            pipo = place.installed / "bin/pipo"
            command = Command([pipo, name, "intake", *more], {"PIPO_HOME": place.home})
            seconds = run_to_end(command, folder=place.data, log=log, timeout=30)
            timings[f"pipo {name}"].append(seconds * 1000)
            if shows not in log.read_text():
                raise WrongResult(f"`{command}` did not print {shows}")
        return timings
