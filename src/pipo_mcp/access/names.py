"""Which agents' names are taken. An agent owns what was written under its name."""

import itertools
import re
from collections.abc import Collection, Mapping

from pipo_engine.access.guard import Guard
from pipo_engine.engine import Engine
from pipo_mcp.access.consents import Consents
from pipo_mcp.access.grants import Grants
from pipo_mcp.access.lent_tokens import LentTokens

__all__ = ["free_name_like", "reserved_names", "taken_names"]

_LONGEST_STEM = 40


def reserved_names(engine: Engine) -> set[str]:
    """In lower case: those under which the journal records what is not an agent's doing."""
    guard = engine.part(Guard)
    owner = None if guard.is_open else guard.files.owner.read()
    return {"api", "cli", "auto_approve", *([owner.username.lower()] if owner else [])}


async def taken_names(engine: Engine) -> Mapping[str, str]:
    """What has each, by the name in lower case. True until the caller's next await."""
    written = (await engine.perform("approvals", {"brief": True}))["approvals"]
    grants = [*engine.part(Grants).live(), *engine.part(Consents).promised]
    holders = [
        *((each["by"], f"the author of the pipeline {each['name']}") for each in written),
        *((each.name, "a running `pipo mcp stdio`") for each in engine.part(LentTokens).agents),
        *((each.name, f"the grant {each.id}") for each in grants),
        *((each.name, "a token in config.yaml") for each in engine.config.engine.mcp.tokens),
    ]
    return {name.lower(): holder for name, holder in holders}


def free_name_like(client_name: str, taken: Collection[str]) -> str:
    words = re.findall("[a-z0-9]+", client_name.lower())
    stem = "-".join(words)[:_LONGEST_STEM].rstrip("-") or "agent"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
