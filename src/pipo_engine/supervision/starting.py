"""Make a file ready to start, and refuse what no runner need be started to refuse."""

import os
from functools import partial
from typing import NamedTuple

import attrs
import trio

from pipo_engine.supervision.surroundings import Surroundings
from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import quoted
from pipo_runner.compiler.child import compile_in_child
from pipo_runner.compiler.disks import Snapshot
from pipo_runner.config.loading import written_config
from pipo_runner.home import require_free_name
from pipo_runner.operations.handling import OperationError
from pipo_runner.plan import Plan
from pipo_runner.supervised.orders import Options

__all__ = ["Prepared", "Preparer"]


class Prepared(NamedTuple):
    plan: Plan | None  # None stands for the stored version
    warnings: list[dict[str, Value]]


class Preparer:
    def __init__(self, surroundings: Surroundings) -> None:
        self._around = surroundings
        self._room = trio.Semaphore(2 * (os.cpu_count() or 1))

    async def prepare(
        self, file: str, options: Options, *, name: str | None, snapshot: Snapshot | None
    ) -> Prepared:
        """Raises `PipoError`. It compiles in a child, since the gateway must not wait for that."""
        await self._around.threads.run(written_config, self._around.home)
        compiling = partial(compile_in_child, file, home=self._around.home, confined_to=snapshot)
        async with self._room:
            found, plan = await self._around.threads.run(compiling, abandon=True)
        diagnostics = [attrs.asdict(each) | {"file": file} for each in found]
        if plan is None:
            raise OperationError(
                "invalid_pipeline",
                f"{file} has errors",
                hint="fix them and start it again",
                diagnostics=diagnostics,
            )
        require_free_name(plan.name)
        if name and plan.name != name:
            message = f"{file} now holds the pipeline {quoted(plan.name)}, not {quoted(name)}"
            raise PipoError("conflict", message, hint="start it by its file")
        listens = any(grant.kind == "listen" for each in plan.grants.values() for grant in each)
        if options.listen and not listens:
            message = f"{plan.name} has no http input to listen on port {options.listen}"
            raise PipoError("invalid_pipeline", message, hint=f"run `pipo start {file}` without it")
        secrets, env = plan.definition.get("secrets", {}), plan.definition.get("env", [])
        self._around.require_variables(plan.name, secrets.values(), env)
        return Prepared(plan, diagnostics)
