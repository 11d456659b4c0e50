"""Call the engine in its three ways. Each call is timed, and must say what it expects."""

import http.client
import json
import re
import sys
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import attrs

from benchmarks.agents.site import Site, require
from benchmarks.harness.failures import WrongResult
from benchmarks.harness.processes import Command, run_to_end

__all__ = ["MAIN", "Caller", "matches"]

MAIN = "plain"  # the pipeline that is meant where a call names none


def matches(found: object, expected: object) -> bool:
    """A dict asks only for its own keys, a number for a list's length, a pattern for a part."""
    match expected, found:
        case dict(), dict():
            return all(key in found and matches(found[key], each) for key, each in expected.items())
        case list(), list():
            return all(any(matches(item, each) for item in found) for each in expected)
        case int(), list() | dict():
            return len(found) == expected
        case re.Pattern(), _:
            return bool(expected.search(found if isinstance(found, str) else json.dumps(found)))
    return found == expected


@attrs.frozen
class Caller:
    """A `note` tells apart two calls of one command, route or tool."""

    site: Site
    connection: http.client.HTTPConnection
    ms: dict[str, float] = attrs.Factory(dict)

    def command(self, name: str, *words: object, gives: object, note: str = "") -> Any:
        """With `--json`, unless it is to give a text."""
        folder, as_json = self.site.folder, isinstance(gives, dict)
        (log := folder / "answer").write_bytes(b"")
        arguments = [Path(sys.prefix) / "bin/pipo", *name.split(), *words, *["--json"] * as_json]
        command = Command(arguments, {"PIPO_HOME": folder / "home", "PIPO_NO_ENGINE": ""})
        seconds = run_to_end(command, folder=folder, log=log, timeout=120)
        answer = log.read_text()
        if as_json and (start := re.search("^{", answer, re.MULTILINE)):  # advice may surround it
            answer = json.JSONDecoder().raw_decode(answer, start.start())[0]
        return self._checked(f"pipo {name}", note, seconds, answer, gives)

    def route(self, route: str, /, *, gives: object, note: str = "", **args: object) -> Any:
        method, template = route.split()
        if "<name>" in template:
            args.setdefault("name", MAIN)
        path = re.sub(r"<(\w+)>", lambda part: str(args.pop(part[1])), template)
        url, body = (
            (f"{path}?{urlencode(args)}", None)
            if method == "GET"
            else (path, json.dumps(args).encode())
        )
        key = (self.site.folder / "home/engine.key").read_text().strip()
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        began = time.perf_counter()
        try:
            self.connection.request(method, url, body, headers)
            response = self.connection.getresponse()
            answer = response.read().decode()
        except (OSError, http.client.HTTPException) as error:
            raise WrongResult(f"{route} gave no answer: {error}") from None
        seconds = time.perf_counter() - began
        require(response.status < 300, route, answer)
        if response.headers.get_content_type() == "application/json":
            answer = json.loads(answer)
        return self._checked(route, note, seconds, answer, gives)

    def tool(self, name: str, /, *, gives: object, note: str = "", **args: object) -> Any:
        return self._checked(name, note, *self.site.call(name, **args), gives)

    def untimed(self) -> "Caller":
        return attrs.evolve(self, ms={})

    def _checked(self, name: str, note: str, seconds: float, answer: Any, expected: object) -> Any:
        require(matches(answer, expected), f"in place of {expected}, {name}", answer)
        self.ms[f"`{name}`{note and ', '}{note}"] = seconds * 1000
        return answer
