"""The secrets and variables that a start reads."""

import os
import re
from typing import NamedTuple

from pipo_cli.doctor.subject import Stored, Subject
from pipo_runner.config import AgentSettings
from pipo_runner.config.model import REFERENCE
from pipo_runner.needs import KEY_VARIABLES, key_reference

__all__ = ["Need", "needs_of_home", "needs_of_pipeline"]


class Need(NamedTuple):
    name: str
    reference: str
    folder: str  # where a relative `file:` starts

    @property
    def variable(self) -> str | None:
        return self.reference[4:] if self.reference.startswith("env:") else None


def needs_of_home(subject: Subject) -> list[Need]:
    named = [("config.yaml", reference) for reference in subject.config.secret_references]
    for name, bot in subject.bots.telegram.bots.items():
        if re.fullmatch(REFERENCE, bot.token):  # otherwise it is the token itself
            named.append((f"bots.{name}", bot.token))
    return [Need(name, reference, subject.home.path) for name, reference in named]


def needs_of_pipeline(pipeline: Stored, subject: Subject) -> list[Need]:
    if not pipeline.plan:
        return []
    definition = pipeline.plan.definition
    named = list(definition.get("secrets", {}).items())
    named += [(f"env.{name}", f"env:{name}") for name in definition.get("env", [])]
    for node in definition.get("nodes", {}).values():
        provider = node.get("agent")
        if provider in KEY_VARIABLES and not node.get("with", {}).get("base_url"):
            settings = subject.config.agents.get(provider, AgentSettings())
            key = key_reference(provider, settings, subject.environment_for(pipeline).variables)
            if key and not settings.api_key:  # that one is among the home's needs
                named.append((f"agents.{provider}.api_key", key))
    folder = os.path.dirname(pipeline.plan.file)
    return [Need(name, reference, folder) for name, reference in dict.fromkeys(named)]
