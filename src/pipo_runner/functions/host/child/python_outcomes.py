"""Turn what a Python function returned or raised into its answer."""

import json
import traceback
from collections.abc import Container, Iterable
from types import FrameType

from pipo_lang.values import clean
from pipo_runner.functions.errors import PermanentError
from pipo_runner.functions.host.child.calls import Call
from pipo_runner.functions.host.protocol import Failure

__all__ = ["innermost_place", "raised", "returned"]

# Not msgspec, which would quietly turn sets, bytes and dates into something else.
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def returned(call: Call, result: object) -> bytes | Failure:
    try:
        return _encode(clean(result)).encode()
    except RecursionError:
        return call.failure("invalid_output", "a value that is circular or nested too deeply")
    except (TypeError, ValueError) as error:
        return call.failure("invalid_output", str(error))


def raised(call: Call, error: BaseException, files: Container[str]) -> Failure:
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    if isinstance(error, MemoryError):
        failure = call.failure("memory")
    else:
        failure = call.thrown(
            _message(error),
            status=_attribute(error, "status"),
            retry_after=_attribute(error, "retry_after"),
        )
        failure["types"] = [base.__name__ for base in type(error).__mro__ if base is not object]
        failure["permanent"] = isinstance(error, PermanentError)
    failure["where"] = innermost_place(traceback.walk_tb(error.__traceback__), files)
    if isinstance(error, SyntaxError) and error.filename and error.filename in files:
        failure["where"] = f"{error.filename}:{error.lineno}"
    return failure


def innermost_place(frames: Iterable[tuple[FrameType, int]], files: Container[str]) -> str | None:
    """The last "file:line" in the author's own files. `frames` go from the outside in."""
    place = None
    for frame, line in frames:
        if frame.f_code.co_filename in files:
            place = f"{frame.f_code.co_filename}:{line or frame.f_code.co_firstlineno}"
    return place


def _attribute(error: BaseException, name: str) -> object:
    try:
        return getattr(error, name)
    except Exception:  # noqa: BLE001 (missing, or the author's own property)
        return None


def _message(error: BaseException) -> str:
    try:
        # A KeyError's own text is only the key, and many errors have none.
        is_bare = isinstance(error, KeyError) or not str(error)
        return f"{type(error).__name__}: {error}".removesuffix(": ") if is_bare else str(error)
    except Exception:  # noqa: BLE001 (the author's own `__str__`)
        return "an error that cannot be read"
