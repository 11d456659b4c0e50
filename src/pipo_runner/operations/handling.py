"""Check a request against the table, and hand it to its handler."""

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_lang.wording import listed, quoted

if TYPE_CHECKING:  # every command imports this module, and the table is slow to build
    from pipo_runner.operations.table import Operation

__all__ = [
    "Handler",
    "OperationError",
    "Progress",
    "described",
    "no_progress",
    "perform",
    "unexpected_error",
]

Progress = Callable[[int, int], None]  # done, total
Handler = Callable[[Any, Progress], Awaitable[Value]]

_MAY_QUOTE = ("message", "hint", "packet_id")  # what was sent, which may be a secret


class OperationError(PipoError):
    """An error with more for the caller to read, such as `packet_id` or `diagnostics`."""

    def __init__(self, code: str, message: str, *, hint: str, **extra: Value) -> None:
        super().__init__(code, message, hint=hint)
        self.extra: dict[str, Value] = extra


def unexpected_error() -> PipoError:
    """What a caller is told of a bug. The traceback goes to the log alone."""
    hint = "the log has the details; please report them"
    return PipoError("internal", "Pipo met an unexpected error", hint=hint)


def described(error: PipoError, mask: Callable[[str], str]) -> dict[str, Value]:
    """Its code, message, hint and whatever more it has, as a caller may see them."""

    def masked(fields: dict[str, Value]) -> dict[str, Value]:
        return fields | {key: mask(fields[key]) for key in _MAY_QUOTE if fields.get(key)}

    extra = dict(error.extra) if isinstance(error, OperationError) else {}
    if "diagnostics" in extra:
        extra["diagnostics"] = [masked(found) for found in extra["diagnostics"]]
    return masked({"code": error.code, "message": error.message, "hint": error.hint} | extra)


def no_progress(done: int, total: int) -> None:
    """For a caller that does not watch."""


async def perform(
    handlers: Mapping[str, Handler],
    op: str,
    args: Value,
    progress: Progress = no_progress,
    operations: Mapping[str, "Operation"] | None = None,
) -> Value:
    """Answer one request, or raise `PipoError`."""
    # A runner that is never asked anything never loads the validator.
    from pipo_runner.operations.validation import read_arguments

    if op not in handlers:
        message = f"there is no operation {quoted(op)}"
        raise OperationError("unknown_op", message, hint=f"use {listed(handlers)}")
    return await handlers[op](read_arguments(op, args, operations), progress)
