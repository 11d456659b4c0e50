"""The home's own files: config.yaml, bots.json, the agents' and the owner's."""

import os
from collections.abc import Iterator

from pipo_cli.doctor.findings import Finding, fine, from_error, problem, warning
from pipo_cli.doctor.subject import Subject
from pipo_engine.access.files import DamagedFile, OwnerFiles
from pipo_engine.access.key import key_file, read_key
from pipo_engine.approvals.records import Records
from pipo_lang.errors import PipoError
from pipo_mcp.access.records import grant_file
from pipo_runner.config.loading import load_config

__all__ = [
    "check_approvals",
    "check_bots",
    "check_config",
    "check_grants",
    "check_owner",
]


def check_config(subject: Subject) -> Iterator[Finding]:
    try:
        engine = load_config(subject.home).engine
    except PipoError as error:
        yield from_error("config_invalid", error)
        return
    if os.path.exists(subject.home.config_file):
        yield fine("config.yaml is valid")
    if engine.ttl and subject.service:
        message = f"engine.ttl ends the service and its pipelines after {engine.ttl}"
        yield warning("service_ttl", message, fix="remove it from config.yaml")


def check_bots(subject: Subject) -> Iterator[Finding]:
    if damage := subject.bots.damage:
        yield problem("bots_invalid", damage, fix="correct the file, or move it away")
    elif os.path.exists(subject.home.bots_file):
        yield fine("bots.json is valid")


def check_approvals(subject: Subject) -> Iterator[Finding]:
    records = Records(subject.home)
    try:
        records.read()
    except PipoError as error:
        yield from_error("approvals_damaged", error)
        return
    if os.path.exists(records.path):
        yield fine("approvals.json is valid")


def check_grants(subject: Subject) -> Iterator[Finding]:
    try:
        if grant_file(subject.home).read():
            yield fine("mcp-grants.json is valid")
    except DamagedFile as error:
        yield from_error("grants_damaged", error)


def check_owner(subject: Subject) -> Iterator[Finding]:
    files, engine = OwnerFiles(subject.home), subject.config.engine
    for file in (files.owner, files.logins):
        try:
            file.read()
        except DamagedFile as error:
            yield from_error("owner_damaged", error)
    if engine.auth == "owner" and engine.public_url and not os.path.lexists(files.owner.path):
        message = f"nobody can log in at {engine.public_url} yet, since there is no owner"
        yield warning("no_owner", message, fix="run `pipo owner reset --username <name>`")
    if os.path.lexists(key := key_file(subject.home)) and not read_key(subject.home):
        message = f"{key} holds no usable key"
        yield warning("key_unusable", message, fix="the engine replaces it at its next start")
