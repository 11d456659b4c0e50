"""Refuse a request as an engine would, so that none is started only to say no."""

from pipo_engine.operations import approvals
from pipo_engine.operations.table import OPERATIONS
from pipo_lang.values import Value, read_stored_json, write_json
from pipo_runner.home import Home
from pipo_runner.operations.validation import read_arguments

__all__ = ["require_sensible"]


def require_sensible(home: Home, op: str, args: dict[str, Value]) -> None:
    if op not in OPERATIONS:  # an extension's, which only the engine can judge
        return
    sent = read_stored_json(write_json(args).encode())
    # What an agent wrote has no journal until its first start.
    if sent.get("name") is not None and OPERATIONS[op] not in approvals.OPERATIONS:
        home.require_pipeline(sent["name"])
    read_arguments(op, sent, OPERATIONS)
    if op == "ask":
        read_arguments(sent["op"], sent["args"])
