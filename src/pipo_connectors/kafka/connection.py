"""The settings that say how any Kafka step reaches its cluster. No driver is imported here."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

import attrs

from pipo_connectors.extras import Extra
from pipo_connectors.manifest import Grant
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import PATH, SECRET, AuthorText, Limits
from pipo_lang.wording import quoted

__all__ = [
    "KAFKA_EXTRA",
    "Connection",
    "Sasl",
    "Tls",
    "broker_problems",
    "connection_grants",
    "connection_problems",
    "topic_problems",
]

KAFKA_EXTRA = Extra("kafka", "confluent_kafka")

_FIXED = AuthorText("route the packets to one step for each cluster")
_ADDRESS = re.compile(r"([\w.-]+|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?$)[\w.-]{1,249}", re.ASCII)


@attrs.frozen(kw_only=True)
class Tls:
    ca: Annotated[
        str | None, "A PEM file of the authorities to trust. Default: the system's.", PATH, _FIXED
    ] = None
    cert: Annotated[str | None, "This client's certificate, as a PEM file.", PATH, _FIXED] = None
    key: Annotated[str | None, "The private key of `cert`, as a PEM file.", PATH, _FIXED] = None


@attrs.frozen(kw_only=True)
class Sasl:
    mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], "How the password is proved."
    ] = "PLAIN"
    username: Annotated[str, "The user, or an API key.", _FIXED]
    password: Annotated[str, "The password.", SECRET, _FIXED]


@attrs.frozen(kw_only=True)
class Connection:
    brokers: Annotated[
        list[str],
        "Some of the cluster's brokers, as `host:port`. They name the others.",
        Limits(minItems=1),
        _FIXED,
    ]
    tls: Annotated[
        bool | Tls | None, "`true`, or the files to use. Default: on with `sasl`, else off."
    ] = None
    sasl: Annotated[Sasl | None, "The login."] = None

    @property
    def tls_files(self) -> dict[str, str]:
        files = attrs.asdict(self.tls) if isinstance(self.tls, Tls) else {}
        return {name: path for name, path in files.items() if path is not None}

    @property
    def is_encrypted(self) -> bool:
        return bool(self.sasl if self.tls is None else self.tls)


def connection_grants(settings: Connection) -> list[Grant]:
    servers = [Grant("server", f"kafka://{broker}") for broker in settings.brokers]
    return servers + [Grant("read", path) for path in settings.tls_files.values()]


def connection_problems(settings: Connection) -> Iterator[Problem]:
    for index, broker in enumerate(settings.brokers):
        if "${" not in broker:
            yield from broker_problems(broker, index)
    if len(settings.tls_files.keys() & {"cert", "key"}) == 1:
        yield Problem(
            code="P002",
            message="'cert' and 'key' go together",
            hint="set both, to the same file if it holds both",
            path=("tls",),
        )


def broker_problems(broker: str, index: int) -> Iterator[Problem]:
    """One entry may list several with commas, as a variable often does."""
    addresses = [_ADDRESS.fullmatch(each.strip()) for each in broker.split(",")]
    if not all(address and 0 < int(address["port"]) < 65536 for address in addresses):
        yield Problem(
            code="P002",
            message=f"broker {index + 1} is not host:port",  # not quoted: it may hold a password
            hint="write it as kafka.example.com:9092, and leave the rest to `tls` and `sasl`",
            path=("brokers", index),
        )


def topic_problems(topic: str, *path: str | int) -> Iterator[Problem]:
    if not _TOPIC.fullmatch(topic):
        yield Problem(
            code="P002",
            message=f"{quoted(topic)} cannot be a topic's name",
            hint="a name is up to 249 letters, digits, dots, _ and -",
            path=path,
        )
