"""Answer a reading operation when no runner is up."""

import os
import time
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.history.reading import Reader
from pipo_runner.history.view import History
from pipo_runner.home import Home
from pipo_runner.operations.table import OPERATIONS
from pipo_runner.operations.validation import read_arguments
from pipo_runner.secrets.masking import Masker
from pipo_runner.secrets.providers import resolve_secrets

__all__ = ["answer_offline", "masked_offline"]

_QUIET_PROVIDERS = ("env:", "file:")  # the others may prompt, or use the network
_SHOWING_PAYLOADS = ("packet", "payloads", "events")


def answer_offline(
    home: Home, pipeline: str, op: str, args: Value, environ: Mapping[str, str]
) -> dict[str, Any]:
    """`args` are as a request has them. Raises `PipoError`."""
    home.require_pipeline(pipeline)
    if not (op in OPERATIONS and OPERATIONS[op].offline):
        raise PipoError("invalid_state", f"{pipeline} is not running", hint="start it first")
    checked = read_arguments(op, args)
    path = home.journal_of(pipeline)
    secrets, withheld = _secrets_of_all_versions(path, environ)
    with closing(History(path, mask=Masker(secrets).mask, withheld=withheld)) as history:
        now = time.time_ns() // 1_000_000
        if op == "status":
            return history.at_rest(pipeline).status(now)
        if op == "series":
            return history.series(checked, now)
        answer: dict[str, Any] = getattr(history, op)(checked)
    return answer | {"withheld": withheld} if withheld and op in _SHOWING_PAYLOADS else answer


def masked_offline(journal: str, environ: Mapping[str, str], text: str) -> str:
    """For a reader that seldom meets text, and so would rather not read the secrets up front."""
    return Masker(_secrets_of_all_versions(journal, environ)[0]).mask(text)


def _secrets_of_all_versions(
    path: str, environ: Mapping[str, str]
) -> tuple[set[tuple[str, str]], str | None]:
    """Those that can be read here, and why one of the others cannot."""
    with closing(Reader(path)) as reader:
        (declared,) = reader.ask("secrets")
    secrets: set[tuple[str, str]] = set()
    withheld = None
    for file, references in declared:
        for name, reference in (references or {}).items():
            if not reference.startswith(_QUIET_PROVIDERS):
                withheld = f"only a running pipeline reads the secret '{name}'"
                continue
            try:
                found = resolve_secrets({name: reference}, environ, folder=os.path.dirname(file))
                secrets.update(found.items())
            except PipoError as error:
                withheld = error.message
    return secrets, withheld
