"""The loop of a process that answers each request on standard input, until that ends."""

import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pipo_lang.errors import PipoError
from pipo_lang.values import Value, write_json

__all__ = ["limit_memory", "serve"]

_MOST_MEMORY = 1 << 30
_BUG = {
    "code": "internal",
    "message": "the check met a bug in Pipo",
    "hint": "please report it, with the file and the traceback in the log",
}


def limit_memory() -> None:
    with suppress(ValueError, OSError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY,) * 2)


def serve(answer_to: Callable[[Any], Value]) -> None:
    """Each request has a `patience_s`."""
    while True:
        try:
            request = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):  # the asker has finished, or has died
            return
        signal.alarm(request.patience_s + 1)  # in case the asker dies before it can end this
        try:
            answer = answer_to(request)
        except PipoError as error:
            answer = {"error": {"code": error.code, "message": error.message, "hint": error.hint}}
        except (MemoryError, RecursionError):
            raise  # the asker takes this process's end for a file that is too costly
        except Exception:  # noqa: BLE001 - and must not take a bug for that
            traceback.print_exc()
            answer = {"error": _BUG}
        sys.stdout.buffer.write(f"{write_json(answer)}\n".encode())
        sys.stdout.buffer.flush()
        signal.alarm(0)
