"""Stream one file's rows, leaving out those that were sent before. All of this blocks.

Two marks say how far a file has got: the size and digest of the content that was being read,
and the number of its last row that was sent. If the file still begins with that content, both
are parsed side by side, and sending begins at the first row in which they differ. The number
alone would not do: what follows a cut can join rows, finish one, or turn a header into a title.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice

from pipo_connectors.capabilities.intake import Record
from pipo_connectors.capabilities.open_file import OpenFile
from pipo_connectors.capabilities.tally import Tally
from pipo_connectors.formats import FormatError
from pipo_connectors.formats.tables import Entry, entries_in
from pipo_connectors.formats.text import decode_chunks, fitting_encoding
from pipo_connectors.watch.manifest import WatchSettings
from pipo_connectors.watch.parcels import Parcel
from pipo_connectors.watch.snapshot import Change, size_in, unfinished
from pipo_lang.values import Value

__all__ = ["parcels_of_rows", "progress_keys"]

_ROWS_AT_ONCE = 2048
_BYTES_AT_ONCE = 1 << 20
_MOST_FAULTS_LOGGED = 100


def progress_keys(name: str) -> tuple[str, str]:
    return f"/content/{name}", f"/row/{name}"


def parcels_of_rows(
    change: Change,
    path: str,
    file: OpenFile,
    settings: WatchSettings,
    progress: Mapping[str, Value],
    new_tally: Callable[[], Tally],
) -> Iterator[Parcel]:
    assert change.after
    name = change.name
    content_key, row_key = progress_keys(name)
    number = faults = 0
    try:
        encoding, size, warnings = _encoding(file, size_in(change.after), settings.encoding)
        yield Parcel(faults=[FormatError(f"{path} {w.message}", hint=w.hint) for w in warnings])

        def portions(end: int) -> Iterator[tuple[list[Entry], int]]:
            return _portions(file, end, name, encoding, settings)

        before: Value = progress.get(content_key)
        is_kept = before and _digest(file, before[0]) == before[1]
        sent = _first(progress.get(row_key, 0), portions(before[0])) if is_kept else iter(())
        marks: dict[str, Value] = {content_key: [size, _digest(file, size)]}
        is_sending = False
        with closing(new_tally()) as tally:
            for entries, length in portions(size):
                counts = tally.count([e[1] for e in entries if isinstance(e, tuple)])
                if not is_sending:
                    same = _same_at_start(entries, sent)
                    number += same
                    del counts[: sum(isinstance(e, tuple) for e in entries[:same])]
                    del entries[:same]
                    if not entries:
                        yield Parcel(size=length)
                        continue
                    # Only now, so that a stop before this leaves the earlier marks in force.
                    yield Parcel(marks={**marks, name: unfinished(size), row_key: number})
                    is_sending = True
                records, bad = _records(entries, counts, number, name, path)
                logged = bad[: max(_MOST_FAULTS_LOGGED - faults, 0)]
                number, faults = number + len(entries), faults + len(bad)
                parcel = Parcel(records=records, marks={row_key: number}, size=length)
                parcel.faults += [_in_file(path, fault) for fault in logged]
                yield parcel
    except FormatError as error:
        raise _in_file(path, error) from None
    if faults > _MOST_FAULTS_LOGGED:
        total = FormatError(f"{faults:,} rows were skipped", hint="the first ones are logged above")
        yield Parcel(faults=[_in_file(path, total)])
    yield Parcel(marks={**marks, name: change.after, row_key: number})


def _first(count: int, portions: Iterator[tuple[list[Entry], int]]) -> Iterator[Entry]:
    with suppress(FormatError):  # the settings may have changed since
        yield from islice((entry for entries, _ in portions for entry in entries), count)


def _same_at_start(entries: Sequence[Entry], sent: Iterator[Entry]) -> int:
    """A bad row is the same as any other, since its message can depend on what follows."""
    for index, entry in enumerate(entries):
        earlier = next(sent, None)
        if entry != earlier and not (
            isinstance(entry, FormatError) and isinstance(earlier, FormatError)
        ):
            return index
    return len(entries)


def _records(
    entries: Sequence[Entry], counts: Sequence[int], after: int, name: str, path: str
) -> tuple[list[Record], list[FormatError]]:
    _, row_key = progress_keys(name)
    records, faults, occurrences = [], [], iter(counts)
    for number, entry in enumerate(entries, after + 1):
        if isinstance(entry, tuple):
            meta = {"file": name, "row": number, "occurrence": next(occurrences)}
            records.append(Record(entry[0], f"{path}:{number}", {row_key: number}, meta))
        else:
            faults.append(entry)
    return records, faults


def _digest(file: OpenFile, size: int) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks(0, size):
        digest.update(chunk)
    return digest.hexdigest()[:32]


def _encoding(file: OpenFile, size: int, named: str | None) -> tuple[str, int, list[FormatError]]:
    """Also gives how many bytes are to be read, and what to warn of."""
    fitting, cut = fitting_encoding(lambda: file.chunks(0, size), named)
    if not fitting:
        message = "has bytes that are not valid in its encoding, which are sent as U+FFFD"
        hint = "save it as UTF-8, or name its encoding in the input's with.encoding"
        return named or "utf-8", size, [FormatError(message, hint=hint)]
    if cut:
        message = "ends in the middle of a character, which is left out until it is whole"
        hint = "if the file is still being written, raise with.settle"
        return fitting, size - cut, [FormatError(message, hint=hint)]
    return fitting, size, []


def _portions(
    file: OpenFile, size: int, name: str, encoding: str, settings: WatchSettings
) -> Iterator[tuple[list[Entry], int]]:
    """The entries, and about how many bytes they take, each with the names of its columns."""
    portion: list[Entry] = []
    length = 0

    def measured() -> Iterator[bytes]:
        nonlocal length
        for chunk in file.chunks(0, size):
            length += len(chunk)
            yield chunk

    texts = decode_chunks(measured(), encoding)
    for entry in entries_in(texts, name, delimiter=settings.delimiter, header=settings.header):
        portion.append(entry)
        if isinstance(entry, tuple):
            length += entry[2]
        if len(portion) == _ROWS_AT_ONCE or length >= _BYTES_AT_ONCE:
            yield portion, length
            portion, length = [], 0
    yield portion, length


def _in_file(path: str, error: FormatError) -> FormatError:
    return FormatError(f"{path}: {error.message}", hint=error.hint)
