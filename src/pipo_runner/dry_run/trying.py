"""Run fixtures for someone who may not be trusted, in a child that has limits."""

from collections.abc import Sequence

import attrs

from pipo_lang.values import Value
from pipo_runner.dry_run.child import Limits, ask_child, without_python
from pipo_runner.dry_run.fixtures import Fixture
from pipo_runner.plan import Plan

__all__ = ["try_in_child"]

# Longer than a function may take, so that one endless loop is reported with its node.
_LIMITS = Limits(seconds=45, answer_bytes=4 << 20)


def try_in_child(
    plan: Plan,
    fixtures: Sequence[Fixture],
    *,
    is_trusted: bool,
    traced_at: int | None = None,
    limits: Limits = _LIMITS,
) -> Value:
    """Blocks. Raises `PipoError` if the module cannot load, or a limit is passed.

    Unless it `is_trusted`, only JavaScript runs, and Python functions take stubs.
    """
    request = {
        "plan": (plan if is_trusted else without_python(plan)).to_json(),
        "fixtures": [attrs.asdict(fixture) for fixture in fixtures],
        "traced_at": traced_at,
    }
    hint = "try fewer or smaller fixtures, and look for a loop that does not end"
    return ask_child("try", request, limits, hint=hint)
