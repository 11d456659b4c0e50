"""Keep the commands that run a file without the engine's start from running unapproved work."""

from collections.abc import Iterator
from contextlib import contextmanager

from pipo_engine.approvals.records import Records
from pipo_engine.approvals.standing import standing_of
from pipo_lang.errors import PipoError
from pipo_runner.compiler.disks import Snapshot
from pipo_runner.home import Home

__all__ = ["only_if_approved"]


@contextmanager
def only_if_approved(file: str, home: Home) -> Iterator[tuple[str, Snapshot | None]]:
    """Around the reading of `file`. It gives the path to read, and the only files to compile.

    An edit since the approval passes: an agent's rewrite changes the record before any file.
    """
    records = Records(home)
    if not (record := records.of_file(file)):
        yield file, None
        return
    hint = f"`pipo approvals approve {record.name}` shows its files, and asks"
    if record.state == "rejected":
        raise PipoError("approval_rejected", f"{record.name} was rejected", hint=hint)
    if record.state == "pending" or not record.is_whole:
        message = f"the agent {record.by} wrote {record.name}, and nobody has approved it"
        raise PipoError("approval_pending", message, hint=hint)
    yield record.file, standing_of(record, home).snapshot_for_a_human
    if records.of_file(file) != record:
        message = f"{record.name} was rewritten or decided on meanwhile"
        raise PipoError("conflict", message, hint=hint)
