"""`pipo push`."""

import os
from typing import BinaryIO

import click

from pipo_cli.invocation import Invocation
from pipo_cli.operating.options import require_one
from pipo_cli.operating.target import Target, on_pipeline
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, Value, read_json
from pipo_runner.control import MOST_LINE_BYTES
from pipo_runner.operations.handling import OperationError

__all__ = ["push"]


@click.command()
@on_pipeline
@click.option("--data", metavar="JSON", help="The packet's data.")
@click.option("--file", type=click.File("rb"), help="A file that holds it as JSON; - is stdin.")
@click.option("--source", default="cli", help="What meta.source says. Default: cli.")
@click.option("--input", "input_", metavar="NAME", help="Which input, if there are several.")
def push(
    invocation: Invocation,
    target: Target,
    data: str | None,
    file: BinaryIO | None,
    source: str,
    input_: str | None,
) -> None:
    """Hand a running pipeline one packet. It is checked like any other.

    \b
    Examples:
      pipo push orders --data '{"id": 7}'
      pipo push orders --file fixtures/sample.json
    """
    require_one(data is not None, file, choices="--data; --file")
    value = _read(file.read(MOST_LINE_BYTES + 1) if file else os.fsencode(data or ""))
    try:
        result = target.change("push", data=value, source=source, input=input_)
    except OperationError as error:
        if not (packet_id := error.extra.get("packet_id")):
            raise
        message = f"{error.message} (packet {packet_id})"
        raise PipoError(error.code, message, hint=error.hint) from None
    if not target.printed_json({"result": result}):
        invocation.announce("ok", f"{result['state']} {result['packet_id']}")


def _read(text: bytes) -> Value:
    if len(text) > MOST_LINE_BYTES:
        message = f"the data is larger than {MOST_LINE_BYTES >> 20} MiB"
        raise PipoError("bad_request", message, hint="push it in several parts")
    try:
        return read_json(text)
    except JsonError as error:
        raise PipoError("bad_request", error.message, hint=error.hint) from None
