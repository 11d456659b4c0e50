"""The versions that are ready to run: the one in force, and those that packets are pinned to."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.model.pipeline import Pipeline
from pipo_lang.model.structure import structure
from pipo_runner.compiler.gaps import gaps_in
from pipo_runner.flow.graph import Graph
from pipo_runner.flow.pace import Pace
from pipo_runner.live.connecting import Connecting, Version
from pipo_runner.live.setting import Setting
from pipo_runner.live.surroundings import secrets_of, variables_of
from pipo_runner.plan import Plan
from pipo_runner.secrets.masking import Masker
from pipo_runner.secrets.providers import without_secrets

__all__ = ["Resolved", "Versions", "relocated", "resolve", "resolve_older"]


class Resolved(NamedTuple):
    plan: Plan
    env: dict[str, str]
    secrets: dict[str, str]


def resolve(plan: Plan, setting: Setting) -> Resolved:
    """Blocks, since a secret may come from far away. Raises `PipoError` if the plan cannot run."""
    if gaps := list(gaps_in(structure(plan.definition, Pipeline))):
        raise PipoError(
            "invalid_pipeline",
            f"the runner does not support {', '.join(gaps)} yet",
            hint="remove that from the file to run it",
        )
    env = variables_of(plan, setting.environ, setting.env_allow)
    return Resolved(plan, env, secrets_of(plan, setting.environ))


def relocated(plan: Plan, *, file: str) -> Plan:
    """If the pipeline's folder has moved, a stored version's relative paths must follow it."""
    return plan if os.path.isdir(os.path.dirname(plan.file)) else attrs.evolve(plan, file=file)


def resolve_older(version: int, plan: Plan, setting: Setting, *, file: str) -> Resolved:
    try:
        return resolve(relocated(plan, file=file), setting)
    except PipoError as error:
        message = f"packets are pinned to version {version}, and {error.message}"
        raise PipoError(error.code, message, hint=error.hint) from None


class Versions(Mapping[int, Version]):
    in_force: Graph

    def __init__(self, setting: Setting, masker: Masker) -> None:
        self.connecting = Connecting(setting, mask=masker.mask)
        self._environ = setting.environ
        self._masker = masker
        self._ready: dict[int, Version] = {}

    def __getitem__(self, number: int) -> Version:
        return self._ready[number]

    def __iter__(self) -> Iterator[int]:
        return iter(self._ready)

    def __len__(self) -> int:
        return len(self._ready)

    def prepare(self, number: int, resolved: Resolved) -> Version:
        plan, env, secrets = resolved
        self._masker.learn(secrets.items())
        graph = Graph(plan, version=number, env=env, secrets=secrets, mask=self._masker.mask)
        return self.connecting.steps(graph)

    def install(self, version: Version) -> None:
        """It replaces one of the same number."""
        self.remove(version.graph.version)
        self._ready[version.graph.version] = version

    def remove(self, number: int) -> None:
        if version := self._ready.pop(number, None):
            version.close()

    def close(self) -> None:
        for number in list(self._ready):
            self.remove(number)

    def pace_of(self, number: int, step: str) -> Pace:
        return self._ready[number].graph.paces[step]

    def environ_for(self, graph: Graph) -> dict[str, str]:
        """For a child process: without the variables that hold any version's secrets."""
        graphs = [graph, *(version.graph for version in self._ready.values())]
        references = (each.pipeline.secrets.values() for each in graphs)
        return without_secrets(self._environ, chain.from_iterable(references))
