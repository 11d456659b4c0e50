"""What each mode makes of a taken key, and which columns a table is given.

A `Table` speaks one database's SQL inside a transaction, which its output opens and commits.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.outputs import Write
from pipo_connectors.tables.rows import USE_COLUMNS, quoted
from pipo_connectors.tables.settings import TableSettings
from pipo_lang.values import Value

__all__ = ["Column", "Names", "Records", "Run", "Table", "Writing"]

Names = tuple[str, ...]
Records = Sequence[Mapping[str, Value]]

_MOST_COLUMNS = 200  # up to which `extend` adds any: packets choose them, and none is ever dropped


class Column(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def has_default(self) -> bool: ...

    @property
    def is_kept(self) -> bool:
        """When its row is replaced: it is generated, or other tables may refer to it."""


class Table(Protocol):
    def columns(self) -> Iterable[Column]: ...

    def insert(self, names: Names, records: Records, *, updating: Names) -> list[int]:
        """For each: 1 if it was added or updated, else 0.

        Where a key is taken, the columns in `updating` become what they would be in a new row.
        """

    def matches(self, names: Names, records: Records, *, empty: Names) -> list[Value]:
        """For each: whether the row with its key is the same, or None if there is none."""


class Run(NamedTuple):
    """Writes that one statement can make."""

    names: Names
    replaces: bool
    places: list[int]  # in their group


@attrs.frozen
class Writing:
    settings: TableSettings
    _fields: Sequence[str]

    def runs(self, writes: Sequence[Write], *, in_order: bool) -> list[Run]:
        kinds = [(tuple(w.record), w.earlier is not None and self._owns_its_row(w)) for w in writes]
        if in_order:
            return [Run(*k, list(p)) for k, p in groupby(range(len(kinds)), key=kinds.__getitem__)]
        places: dict[tuple[Names, bool], list[int]] = {}
        for place, kind in enumerate(kinds):
            places.setdefault(kind, []).append(place)
        return [Run(*kind, each) for kind, each in places.items()]

    def write(self, table: Table, writes: Sequence[Write], runs: Sequence[Run]) -> list[int]:
        """For each: 1 if it changed the table, or 0 if it had a right to be passed over."""
        changes = [1] * len(writes)
        for run in runs:
            records = [writes[place].record for place in run.places]
            changed = table.insert(run.names, records, updating=self._updated(table, run))
            if 0 in changed:
                passed = [
                    place for place, each in zip(run.places, changed, strict=True) if not each
                ]
                self._account_for(table, run, [writes[place] for place in passed])
                for place in passed:
                    changes[place] = 0
        return changes

    def first_columns(self, runs: Sequence[Run]) -> list[str]:
        """Of a new table."""
        return _distinct((*self._declared, *runs[0].names, *self.settings.types))

    def new_columns(self, present: Collection[str], runs: Sequence[Run]) -> list[str]:
        """Those that `extend` is to add."""
        known = {name.lower() for name in present}
        new = _distinct(name for run in runs for name in run.names if name.lower() not in known)
        if new and len(present) + len(new) > _MOST_COLUMNS:
            raise StepError(
                "schema",
                f"{self.settings.table} has no column named {new[-1][:100]}, "
                f"and `create: extend` stops at {_MOST_COLUMNS} columns",
                hint=f"add the column yourself, or {USE_COLUMNS}",
            )
        return new

    def type_of(self, column: str) -> str | None:
        """The author's."""
        return next(
            (t for n, t in self.settings.types.items() if n.lower() == column.lower()), None
        )

    def on_conflict(self, keys: Iterable[str], updating: Iterable[str], newer: str | None) -> str:
        """SQL for an insert into a table that is aliased `stored`."""
        updates = ", ".join(f"{column} = excluded.{column}" for column in map(quoted, updating))
        action = f"update set {updates}" if updates else "nothing"
        if updates and newer:
            column = quoted(newer)
            action += f" where stored.{column} is null or stored.{column} <= excluded.{column}"
        return f"on conflict ({', '.join(map(quoted, keys))}) do {action}"

    def ignored(self) -> StepError:
        return StepError(
            "constraint",
            f"{self.settings.table} ignored the row",
            hint="look for a trigger, or a constraint with ON CONFLICT IGNORE",
        )

    @property
    def _declared(self) -> Names:
        return tuple(self.settings.columns or self._fields)

    def _owns_its_row(self, write: Write) -> bool:
        assert write.earlier
        match self.settings.mode:
            case "insert":
                return True
            case "ignore":
                # A repeat changes nothing, but a row under the packet's id can only be its own.
                return write.claim is None or bool(write.earlier.result["changes"])
            case "upsert":
                return write.claim is None  # under a shared key, other packets fill in the rest

    def _updated(self, table: Table, run: Run) -> Names:
        if not run.replaces:
            return run.names if self.settings.mode == "upsert" else ()
        given = {name.lower() for name in run.names}
        others = (c.name for c in table.columns() if not (c.is_kept or c.name.lower() in given))
        return (*run.names, *others)

    def _account_for(self, table: Table, run: Run, passed: Sequence[Write]) -> None:
        settings = self.settings
        if (run.replaces or settings.mode == "upsert") and not settings.newer:
            raise self.ignored()
        # A declared column that the row lacks would be left NULL, unless it has a default.
        nullable = {column.name.lower() for column in table.columns() if not column.has_default}
        empty = tuple(n for n in self._declared if n not in run.names and n.lower() in nullable)
        found = table.matches(run.names, [write.record for write in passed], empty=empty)
        if None in found:
            raise self.ignored()
        if settings.mode == "insert" and 0 in found:
            raise StepError(
                "constraint",
                f"{settings.table} already has a different row "
                f"with {', '.join(settings.keys)} = {passed[found.index(0)].key}",
                hint="set `mode: upsert` to update such rows, or `mode: ignore` to keep them",
            )


def _distinct(names: Iterable[str]) -> list[str]:
    spellings: dict[str, str] = {}
    for name in names:
        spellings.setdefault(name.lower(), name)
    return list(spellings.values())
