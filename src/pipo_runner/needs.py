"""The port, keys and programs that a start takes, as both a runner and `pipo doctor` see them."""

import os
from collections.abc import Mapping

from pipo_runner.config import AgentSettings
from pipo_runner.home import Home
from pipo_runner.plan import Plan

__all__ = ["KEY_VARIABLES", "agent_command", "key_reference", "listens", "own_port"]

KEY_VARIABLES = {"claude_api": "ANTHROPIC_API_KEY", "openai_api": "OPENAI_API_KEY"}


def listens(plan: Plan) -> bool:
    return bool(_written_ports(plan))


def own_port(plan: Plan, given: int | None) -> int | None:
    """The one that was given at the start, else the file's."""
    if given is not None and listens(plan):
        return given
    return next((int(port) for port in _written_ports(plan) if port), None)


def key_reference(provider: str, config: AgentSettings, environ: Mapping[str, str]) -> str | None:
    """For a node that has no `base_url` of its own. None if it goes without a key."""
    variable = KEY_VARIABLES[provider]
    may_be_local = provider == "openai_api" and config.base_url and not environ.get(variable)
    return config.api_key or (None if may_be_local else f"env:{variable}")


def agent_command(usual: str, config: AgentSettings, home: Home) -> str:
    command = config.command or usual
    # From the home, or a pipeline's folder could hold a program of that name.
    return os.path.join(home.path, os.path.expanduser(command)) if "/" in command else command


def _written_ports(plan: Plan) -> list[str]:
    """One for each input that listens, and empty if it names none."""
    return [g.target for grants in plan.grants.values() for g in grants if g.kind == "listen"]
