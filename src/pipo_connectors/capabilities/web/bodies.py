"""Gather an answer's body, unzipping it as it comes, and never hold more than a limit."""

import zlib

import attrs

from pipo_connectors.failures import FailureType

__all__ = ["Body", "Unreadable"]

_ZIPPED = frozenset({"gzip", "x-gzip", "deflate"})
# Servers also put such things as "utf-8" in Content-Encoding, which change nothing.
_UNSUPPORTED = frozenset({"br", "zstd", "compress"})
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_STEP_BYTES = 1 << 20


@attrs.frozen
class Unreadable:
    type: FailureType
    what: str
    hint: str = attrs.field(kw_only=True)


class Body:
    """`problem` is set as soon as there is no use in reading on."""

    def __init__(self, content_encoding: str, *, limit: int) -> None:
        self.problem: Unreadable | None = None
        self._codings = [
            coding
            for coding in content_encoding.lower().replace(",", " ").split()
            if coding in _ZIPPED or coding in _UNSUPPORTED
        ]
        self._limit = limit
        self._content = bytearray()
        self._member: zlib._Decompress | None = None

    def add(self, chunk: bytes) -> None:
        if self.problem:
            return
        if not self._codings:
            self._content += chunk
        elif len(self._codings) == 1 and self._codings[0] in _ZIPPED:
            self._unzip(chunk)
        else:
            self.problem = Unreadable(
                "decode",
                f"answered in the encoding {', '.join(self._codings)}",
                hint="take Accept-Encoding out of with.headers; only gzip can be read",
            )
        if len(self._content) > self._limit:
            self.problem = Unreadable(
                "too_large",
                f"answered with more than {self._limit} bytes",
                hint="ask for less at a time, or raise with.max_body",
            )

    def finish(self) -> None:
        if self._member and not self.problem:
            self.problem = _damaged("it is cut short")

    def content(self) -> bytes:
        return bytes(self._content)

    def _unzip(self, chunk: bytes) -> None:
        is_drained = not chunk
        while not is_drained and (room := self._limit + 1 - len(self._content)) > 0:
            self._member = member = self._member or zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                piece = member.decompress(chunk, min(room, _STEP_BYTES))
            except zlib.error as error:
                self.problem = _damaged(str(error))
                return
            self._content += piece
            if member.eof:  # another member may follow
                self._member, chunk = None, member.unused_data
                is_drained = not chunk
            else:
                chunk = member.unconsumed_tail
                is_drained = not (chunk or piece)


def _damaged(why: str) -> Unreadable:
    return Unreadable(
        "decode",
        f"answered with a body that cannot be unzipped: {why}",
        hint="send the header Accept-Encoding: identity",
    )
