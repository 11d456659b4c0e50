"""Stream one file's rows, leaving out those that were sent before. All of this blocks.

Two marks say how far a file has got: the size and digest of the content that was being read,
and the number of its last row that was sent. If the file still begins with that content, it
goes on after that row; otherwise it is a new file. Earlier rows are parsed again all the same,
which is how identical rows keep their count.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing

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
_LINE_ENDS = b"\r\n\0"  # NUL is half of one in UTF-16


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
    name, size = change.name, size_in(change.after)
    content_key, row_key = progress_keys(name)
    sent = _rows_sent(change, file, progress.get(content_key), progress.get(row_key, 0))
    content = [size, _digest(file, size)]
    parcel = Parcel(marks={name: unfinished(size), content_key: content, row_key: sent})
    number = faults = 0
    try:
        encoding, warning = _encoding(file, size, settings.encoding)
        if warning:
            parcel.faults.append(FormatError(f"{path} {warning.message}", hint=warning.hint))
        yield parcel
        with closing(new_tally()) as tally:
            for entries, length in _portions(file, size, name, encoding, settings):
                counts = iter(tally.count([e[1] for e in entries if isinstance(e, tuple)]))
                parcel = Parcel(size=length)
                for entry in entries:
                    number += 1
                    if isinstance(entry, tuple):
                        meta = {"file": name, "row": number, "occurrence": next(counts)}
                        if number > sent:
                            record = Record(entry[0], f"{path}:{number}", {row_key: number}, meta)
                            parcel.records.append(record)
                    elif number > sent and (faults := faults + 1) <= _MOST_FAULTS_LOGGED:
                        parcel.faults.append(_in_file(path, entry))
                if number > sent:
                    parcel.marks[row_key] = number
                yield parcel
    except FormatError as error:
        raise _in_file(path, error) from None
    if faults > _MOST_FAULTS_LOGGED:
        total = FormatError(f"{faults:,} rows were skipped", hint="the first ones are logged above")
        yield Parcel(faults=[_in_file(path, total)])
    yield Parcel(marks={name: change.after})


def _rows_sent(change: Change, file: OpenFile, content: Value, rows: int) -> int:
    if not content or _digest(file, content[0]) != content[1]:
        return 0
    seam = file.read(max(content[0] - 1, 0), 2)
    has_last_row_grown = len(seam) == 2 and not any(byte in _LINE_ENDS for byte in seam)
    return max(rows - 1, 0) if has_last_row_grown and not change.resumes else rows


def _digest(file: OpenFile, size: int) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks(0, size):
        digest.update(chunk)
    return digest.hexdigest()[:32]


def _encoding(file: OpenFile, size: int, named: str | None) -> tuple[str, FormatError | None]:
    if fitting := fitting_encoding(lambda: file.chunks(0, size), named):
        return fitting, None
    return named or "utf-8", FormatError(
        "has bytes that are not valid in its encoding, which are sent as U+FFFD",
        hint="save it as UTF-8, or name its encoding in the input's with.encoding",
    )


def _portions(
    file: OpenFile, size: int, name: str, encoding: str, settings: WatchSettings
) -> Iterator[tuple[list[Entry], int]]:
    """The entries, and about how many bytes they took."""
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
        if len(portion) == _ROWS_AT_ONCE or length >= _BYTES_AT_ONCE:
            yield portion, length
            portion, length = [], 0
    yield portion, length


def _in_file(path: str, error: FormatError) -> FormatError:
    return FormatError(f"{path}: {error.message}", hint=error.hint)
