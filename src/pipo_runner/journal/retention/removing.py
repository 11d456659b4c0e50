"""Delete whole packets: their copies, their sent letters and every step."""

from collections.abc import Sequence

from pipo_lang.values import write_stored_json
from pipo_runner.journal.retention.statements import queries

__all__ = ["purge_statements"]


def purge_statements(numbers: Sequence[int]) -> list[tuple[str, Sequence[object]]]:
    """To be run in one transaction. They spare unsent letters, and a packet that is pending."""
    sql, listed = queries(), (write_stored_json(list(numbers)),)
    return [
        (sql["keep_next_seq"], ()),
        (sql["empty_steps"], listed),
        (sql["empty_units"], listed),
        (sql["remove_steps"], listed),
        (sql["remove_units"], listed),
    ]
