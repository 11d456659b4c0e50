"""A proposal's dry run, as the runner asks for it. The work is done in `replay/`, by a child."""

import os
import time
from collections.abc import Callable, Mapping

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.dry_run.child import Limits, ask_child, without_python
from pipo_runner.plan import Plan
from pipo_runner.secrets.providers import without_secrets

__all__ = ["verify_in_child"]

# A runner has one at a time. At low priority, a busy machine would starve the repair it needs.
_LIMITS = Limits(seconds=60, answer_bytes=32 << 20, niceness=0)
_LONGEST_MESSAGE = 500


def verify_in_child(
    journal_path: str,
    plan: Plan,
    *,
    base_version: int,
    last: int,
    env: Mapping[str, str],
    mask: Callable[[str], str],
    limits: Limits = _LIMITS,
) -> Value:
    """Blocks. The proposal passes only if this returns, and with `diverged` at 0.

    Raises `PipoError` if the run could not be finished. `env` is what expressions read as `env`.
    A secret too short to be stored as a reference can be in a packet: hence `mask`.
    """
    started_at, began = int(time.time() * 1000), time.monotonic()
    request = {
        "journal": os.path.abspath(journal_path),
        "plan": without_python(plan).to_json(),
        "version": base_version + 1,
        "last": last,
        "env": without_secrets(env, plan.definition.get("secrets", {}).values()),
        "zone": os.environ.get("TZ"),
    }
    hint = "look for a function or a loop that does not end, or ask the owner to lower agent.verify"
    try:
        found = ask_child("verify", request, limits, hint=hint)
    except PipoError as error:
        raise PipoError(error.code, _shown(error.message, mask), hint=error.hint) from None
    for packet in found["packets"]:
        for each in (*packet.get("reasons", ()), *packet.get("warnings", ())):
            each["message"] = _shown(each["message"], mask)
    return {
        "verify": f"last {last}",
        "requested": last,
        "base_version": base_version,
        "version": base_version + 1,
        **found,
        "started_at": started_at,
        "ms": round((time.monotonic() - began) * 1000),
    }


def _shown(message: str, mask: Callable[[str], str]) -> str:
    # Mask first: half a secret would no longer be recognised.
    text = mask(message)
    return text if len(text) <= _LONGEST_MESSAGE else text[: _LONGEST_MESSAGE - 1] + "…"
