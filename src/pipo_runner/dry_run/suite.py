"""Run a pipeline's fixtures, one after another, with its real functions."""

from collections.abc import Callable, Mapping, Sequence

import trio

from pipo_lang.errors import PipoError, lone_error
from pipo_lang.values import Value
from pipo_runner.dry_run.driver import DryRun
from pipo_runner.dry_run.fixtures import Fixture
from pipo_runner.dry_run.report import Report
from pipo_runner.flow.moves import Returned
from pipo_runner.functions.hosting import host_for
from pipo_runner.plan import Plan
from pipo_runner.secrets.providers import without_secrets

__all__ = ["run_fixtures"]

_LOOK_S = 1


def run_fixtures(
    plan: Plan,
    fixtures: Sequence[Fixture],
    *,
    environ: Mapping[str, str],
    log: Callable[[str, str], None],
) -> list[Report]:
    """`log` gets the functions' own output. Raises `PipoError` if their module cannot load."""
    environ = without_secrets(environ, plan.definition.get("secrets", {}).values())
    environ["TZ"] = "UTC"  # or a snapshot from a laptop would fail in CI
    with lone_error():
        return trio.run(_run, plan, fixtures, environ, log)


async def _run(
    plan: Plan,
    fixtures: Sequence[Fixture],
    environ: Mapping[str, str],
    log: Callable[[str, str], None],
) -> list[Report]:
    results, next_result = trio.open_memory_channel[list[tuple[int, Value]]](1)

    async def call_function(
        name: str, data: Value, meta: Value, error: Value
    ) -> Returned | PipoError:
        if error:
            host.submit_rules([(0, name, error, data, meta)])
        else:
            host.submit([(0, name, data, meta, True)])
        while not host.outage:
            with trio.move_on_after(_LOOK_S):
                ((_, result),) = await next_result.receive()
                return result if isinstance(result, PipoError) else Returned(result)
        raise host.outage  # a runner would wait for the module to load again

    dry_run = DryRun(plan, call_function)
    async with trio.open_nursery() as nursery:
        if plan.bundle:
            host = host_for(dry_run.graph, environ=environ, log=log, report=results.send_nowait)
            await nursery.start(host.run)
        reports = [await dry_run.run(fixture) for fixture in fixtures]
        nursery.cancel_scope.cancel()
    return reports
