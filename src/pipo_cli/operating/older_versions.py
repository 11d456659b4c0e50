"""Point to --current where packets are tied to a version that has since been replaced."""

from pipo_cli.invocation import Invocation
from pipo_cli.operating.cells import counted
from pipo_cli.operating.target import Target
from pipo_lang.values import Value

__all__ = ["any_older", "hint_afterwards", "hint_beforehand"]


def any_older(page: Value, version: int) -> bool:
    return any(packet["version"] < version for packet in page["packets"])


def hint_beforehand(target: Target, which: str, command: str, version: int) -> None:
    target.invocation.hint(
        f"some {which} are on an older version; `pipo {command} --current` moves them to v{version}"
    )


def hint_afterwards(invocation: Invocation, result: Value) -> None:
    if count := result.get("on_older_versions"):
        invocation.hint(
            f"{counted(count, 'packet')} stayed on an older version; if the failure repeats, "
            f"add --current to use v{result['version']}"
        )
