"""The versions of a pipeline, and the differences between their texts."""

from posixpath import normpath
from typing import Any

from pipo_lang.errors import PipoError
from pipo_lang.values import write_json
from pipo_runner.flow.lifecycle import PENDING
from pipo_runner.history.differences import line_counts, unified
from pipo_runner.history.reading import Reader
from pipo_runner.history.showing import Screen

__all__ = ["Versions"]

Version = dict[str, Any]


class Versions:
    def __init__(self, reader: Reader, screen: Screen) -> None:
        self._reader = reader
        self._screen = screen

    def all(self, current: int | None) -> dict[str, Any]:
        found, latest = self._read(None, None)
        newest_first = [self._shown(found[number]) for number in sorted(found, reverse=True)]
        return {"versions": newest_first, "current": current, "latest": latest}

    def one(self, number: int) -> Version:
        found, latest = self._read(number, number - 1)
        version, previous = _required(found, number, latest), found.get(number - 1)
        return self._shown(version) | {
            "definition": self._screen.text(version["text"][0]),
            "diff": "".join(self._unified(previous, version)) if previous else None,
        }

    def diff(self, from_: int, to: int) -> dict[str, Any]:
        found, latest = self._read(from_, to)
        old, new = _required(found, from_, latest), _required(found, to, latest)
        lines = self._unified(old, new)
        was, is_now = (_by_path(each["files"]) for each in (old, new))
        return {
            "from": from_,
            "to": to,
            "identical": old["text"] == new["text"],
            "files_changed": sorted(
                name for name in was.keys() | is_now.keys() if was.get(name) != is_now.get(name)
            ),
            **line_counts(lines),
            "diff": "".join(lines),
        }

    def _read(self, one: int | None, other: int | None) -> tuple[dict[int, Version], int | None]:
        pending = write_json(PENDING)
        rows, latest = self._reader.ask("versions", one=one, other=other, pending=pending)
        return {row["version"]: row for row in rows}, latest

    def _shown(self, version: Version) -> Version:
        masked = {key: self._screen.text(version[key]) for key in ("author", "reason")}
        return {key: value for key, value in version.items() if key != "text"} | masked

    def _unified(self, old: Version, new: Version) -> list[str]:
        texts = (self._screen.text(each["text"][0]) for each in (old, new))
        labels = (f"{each['text'][1]} v{each['version']}" for each in (old, new))
        return unified(*texts, *labels)


def _by_path(files: dict[str, str]) -> dict[str, str]:
    return {normpath(name): digest for name, digest in files.items()}


def _required(found: dict[int, Version], number: int, latest: int | None) -> Version:
    if number not in found:
        hint = f"the latest is v{latest}" if latest else "start the pipeline to make the first"
        raise PipoError("not_found", f"there is no version {number}", hint=hint)
    return found[number]
