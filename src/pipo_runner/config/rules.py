"""What the shapes of config.yaml and bots.json cannot express.

These rules run even when parts of a file are misshapen, so that all problems are told at once.
"""

import difflib
import ipaddress
import re
from collections.abc import Collection, Iterator
from typing import Any

import attrs

from pipo_connectors.email.addresses import addresses_in
from pipo_lang.checking.findings import Finding
from pipo_lang.checking.suggestions import suggest
from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.catalog import PROGRAM_AGENTS
from pipo_lang.values import duration_ms
from pipo_lang.wording import dotted, quoted
from pipo_runner.config.model import RestartSettings

__all__ = ["Written", "bots_findings", "config_findings"]

_SHORTEST = {
    ("engine", "idle"): "1s",
    ("engine", "ttl"): "1ms",
    ("engine", "start_timeout"): "100ms",
    ("engine", "stop_timeout"): "100ms",
    ("engine", "otlp", "interval"): "1s",
}
_HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
_OWN_HEADERS = ("content-type", "content-length", "content-encoding", "transfer-encoding")


@attrs.frozen
class Written:
    value: Any
    misshapen: Collection[KeyPath]

    def get(self, *path: str | int, default: Any = None) -> Any:
        """None for a misshapen scalar, which has had its finding."""
        value = self.value
        for step in path:
            try:
                value = value[step]
            except (LookupError, TypeError):
                return default
        return None if tuple(map(str, path)) in self.misshapen else value

    def keys(self, *path: str | int) -> list[Any]:
        value = attrs.evolve(self, misshapen=()).get(*path)
        if isinstance(value, list):
            return list(range(len(value)))
        return list(value) if isinstance(value, dict) else []


def config_findings(written: Written) -> Iterator[Finding]:
    for rule in (_durations, _exposure, _timezone, _token_names, _mail, _otlp, _providers):
        yield from rule(written)


def bots_findings(written: Written) -> Iterator[Finding]:
    path, names = ("telegram", "default"), written.keys("telegram", "bots")
    if (default := written.get(*path)) and default not in names:
        yield _wrong(path, "names no bot of this file", suggest(default, names))


def _durations(written: Written) -> Iterator[Finding]:
    for path, shortest in _SHORTEST.items():
        given = written.get(*path)
        if given and given != "never" and duration_ms(given) < duration_ms(shortest):
            yield _wrong(path, f"must be at least {shortest}", "raise it, or remove it")
    path, usual = ("engine", "restart"), RestartSettings()
    first = written.get(*path, "backoff", default=usual.backoff)
    longest = written.get(*path, "max_backoff", default=usual.max_backoff)
    if first and longest and duration_ms(longest) < duration_ms(first):
        fault = f"is {longest}, which is less than backoff"
        yield _wrong((*path, "max_backoff"), fault, f"set it to {first} or more")


def _exposure(written: Written) -> Iterator[Finding]:
    if written.get("engine", "host") in ("0.0.0.0", "::"):
        if written.get("engine", "auth") == "open":
            hint = "use auth: owner, or host: 127.0.0.1"
            yield _wrong(("engine", "auth"), "would let the whole network in", hint)
        if "public_url" not in written.keys("engine"):
            hint = "add public_url, the address at which people reach the engine"
            yield _wrong(("engine", "host"), "is open to the network, so it needs public_url", hint)


def _timezone(written: Written) -> Iterator[Finding]:
    if name := written.get(*(path := ("engine", "timezone"))):
        import pendulum

        try:
            pendulum.timezone(name)
        except (LookupError, ValueError, OSError):
            close = difflib.get_close_matches(name, pendulum.timezones(), n=1)
            hint = f"did you mean {quoted(close[0])}?" if close else "write a name like Europe/Oslo"
            yield _wrong(path, "is not a known time zone", hint)


def _token_names(written: Written) -> Iterator[Finding]:
    tokens, seen = ("engine", "mcp", "tokens"), set()
    for index in written.keys(*tokens):
        if name := written.get(*tokens, index, "name"):
            if str(name) in seen:
                yield _wrong((*tokens, index, "name"), "is taken", "give each token its own name")
            seen.add(str(name))


def _mail(written: Written) -> Iterator[Finding]:
    mail = ("engine", "mail")
    if (sender := written.get(*mail, "from")) and len(addresses_in(sender) or ()) != 1:
        yield _wrong((*mail, "from"), "must be one address", "write Name <name@example.com>")
    keys = written.keys(*mail)
    for given, missing in (("user", "password"), ("password", "user")):
        if given in keys and missing not in keys:
            yield _wrong((*mail, given), f"needs {quoted(missing)}", "set both, or neither")
    host = written.get(*mail, "host")
    if written.get(*mail, "secure") == "none" and host and not _is_this_machine(host):
        fault = "can be none only for a server on this machine"
        yield _wrong((*mail, "secure"), fault, "use starttls or tls")


def _otlp(written: Written) -> Iterator[Finding]:
    endpoint, headers = ("engine", "otlp", "endpoint"), ("engine", "otlp", "headers")
    if re.search("/v1/(traces|metrics)/?$", written.get(*endpoint) or ""):
        yield _wrong(endpoint, "names one signal's path", "remove it: Pipo adds /v1/traces itself")
    for name in map(str, written.keys(*headers)):
        if not _HEADER_NAME.fullmatch(name):
            # Not by its own path: a mistyped line may have put the value into the name.
            yield _wrong(headers, "has a key that is no header's name", "write name: env:VARIABLE")
        elif name.lower() in _OWN_HEADERS:
            yield _wrong((*headers, name), "is set by Pipo", "remove it")


def _providers(written: Written) -> Iterator[Finding]:
    for provider in written.keys("agents"):
        is_program = provider in PROGRAM_AGENTS
        why = "is a program with its own login" if is_program else "is an API"
        for key in ("api_key", "base_url") if is_program else ("command",):
            if key in written.keys("agents", provider):
                yield _wrong(("agents", provider, key), "has no effect", f"remove it: this {why}")


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _wrong(path: KeyPath, fault: str, hint: str) -> Finding:
    return Finding("P002", path, f"{dotted(path)} {fault}", hint=hint)
