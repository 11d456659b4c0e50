"""A `Tally` in a nameless database, which spills to the temporary folder and leaves nothing."""

import sqlite3
from collections.abc import Sequence

from pipo_connectors.failures import StepError
from pipo_lang.values import read_stored_json, write_json

__all__ = ["SpillingTally"]

_SETUP = """
pragma journal_mode = off;
pragma cache_size = -8000;
create table seen (key integer primary key, times integer);
create table repeated (key integer primary key, times integer);
create trigger repeating after update on seen begin
    insert into repeated values (new.key, new.times) on conflict do update set times = new.times;
end;
"""
# One row each, since a thread waits for the GIL again at every row that it fetches.
_ADD = """
insert into seen select value, 1 from json_each(?) where true
on conflict do update set times = times + 1
"""
_REPEATED = "select json_group_array(json_array(key, times)) from repeated"


class SpillingTally:
    def __init__(self) -> None:
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._db.executescript(_SETUP)

    def count(self, keys: Sequence[int]) -> list[int]:
        asked = (write_json(sorted(keys)),)
        try:
            self._db.execute(_ADD, asked)
            totals = dict(read_stored_json(self._db.execute(_REPEATED).fetchone()[0]))
            self._db.execute("delete from repeated")
        except sqlite3.Error as error:
            hint = "set TMPDIR to a folder that is writable and has room"
            raise StepError("io", f"identical rows cannot be counted: {error}", hint=hint) from None
        counts = [1] * len(keys)
        for place in reversed(range(len(keys) if totals else 0)):
            if total := totals.get(keys[place]):
                counts[place], totals[keys[place]] = total, total - 1
        return counts

    def close(self) -> None:
        self._db.close()
