"""Find out which agents can run here, by the tests that a runner makes at its start."""

import os
from collections.abc import Mapping
from functools import partial

import trio

from pipo_connectors.capabilities.program import Orphans, Program
from pipo_connectors.capabilities.program.locating import Locator
from pipo_connectors.catalog import CATALOG
from pipo_connectors.manifest import Manifest
from pipo_engine.engine import Engine
from pipo_engine.operations.builder_results import Readiness, Readinesses
from pipo_lang.errors import PipoError
from pipo_lang.model.catalog import PROGRAM_AGENTS
from pipo_lang.model.structure import structure
from pipo_lang.values import iso_time
from pipo_runner.config import AgentSettings, Config
from pipo_runner.config.loading import load_config
from pipo_runner.live.waiting import now_ms
from pipo_runner.needs import agent_command, key_reference
from pipo_runner.secrets.providers import without_secrets

__all__ = ["Agents"]

_FRESH_S = 300
_MOST_MODELS = 500


class Agents:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._turn = trio.Lock()
        self._last: Readinesses | None = None
        self._began_at = 0.0

    async def readiness(self, *, refresh: bool) -> Readinesses:
        oldest = trio.current_time() - (0 if refresh else _FRESH_S)
        async with self._turn:
            if not self._last or self._began_at < oldest:
                began_at = trio.current_time()
                self._last, self._began_at = await self._examine_all(), began_at
            return self._last

    async def _examine_all(self) -> Readinesses:
        threads, found = self._engine.threads, dict[str, Readiness]()
        config = await threads.run(load_config, self._engine.home)  # as the next start reads it

        async def examine(name: str) -> None:
            found[name] = await threads.run(partial(self._examine, name, config), abandon=True)

        async with trio.open_nursery() as nursery:
            for name in CATALOG.agents:
                nursery.start_soon(examine, name)
        agents = {name: found[name] for name in CATALOG.agents}
        return {"agents": agents, "checked_at": iso_time(now_ms())}

    def _examine(self, name: str, config: Config) -> Readiness:
        manifest, settings = CATALOG.agents[name], config.agents.get(name, AgentSettings())
        mask, is_program = self._engine.masker.mask, name in PROGRAM_AGENTS
        found: Readiness = {
            "label": manifest.label or name,
            "runs": "cli" if is_program else "api",
            "ready": True,
            "models": [*dict.fromkeys([*manifest.models, *settings.pricing])],
        }
        try:
            if is_program:
                version, models = self._try_program(manifest, settings, config)
                found["version"] = version.partition("\n")[0]
                listed = map(mask, models[:_MOST_MODELS])
                found["models"] = [*dict.fromkeys([*listed, *found["models"]])]
            else:
                _require_key(name, settings, self._engine.environ)
        except PipoError as error:
            found |= {"ready": False, "reason": mask(error.message), "hint": mask(error.hint)}
        return found

    def _try_program(
        self, manifest: Manifest, settings: AgentSettings, config: Config
    ) -> tuple[str, list[str]]:
        engine = self._engine
        grants = manifest.grants(structure(manifest.starter, manifest.settings))
        usual = next(each.target for each in grants if each.kind == "run")
        command = agent_command(usual, settings, engine.home)
        search_path = engine.environ.get("PATH", os.defpath)
        program = Program(
            locator=Locator(base="/", commands=[command], beginnings=(), search_path=search_path),
            environ=lambda: without_secrets(engine.environ, config.secret_references),
            mask=engine.masker.mask,
            orphans=Orphans(are_inherited=False),
        )
        ready: tuple[str, list[str]] = manifest.load().examine(command, program)
        return ready


def _require_key(provider: str, settings: AgentSettings, environ: Mapping[str, str]) -> None:
    """A key in a vault is taken to be there: to read it might ask the user to unlock that."""
    kind, _, variable = (key_reference(provider, settings, environ) or "").partition(":")
    if kind == "env" and not environ.get(variable, "").strip():
        hint = f"set it and restart the engine, or set agents.{provider}.api_key in config.yaml"
        raise PipoError("config", f"there is no API key: {variable} is not set", hint=hint)
