"""Refuse a request as an engine would, so that none is started only to say no."""

from pipo_engine.operations.table import OPERATIONS
from pipo_lang.values import Value, read_stored_json, write_json
from pipo_runner.home import Home
from pipo_runner.operations.validation import read_arguments

__all__ = ["require_sensible"]


def require_sensible(home: Home, op: str, args: dict[str, Value]) -> None:
    sent = read_stored_json(write_json(args).encode())
    if sent.get("name") is not None:
        home.require_pipeline(sent["name"])
    read_arguments(op, sent, OPERATIONS)
    if op == "ask":
        read_arguments(sent["op"], sent["args"])
