"""Turn a request's body into the data of one or more packets."""

import base64
import gzip
import io
import zlib
from collections.abc import Iterable
from itertools import islice

from pipo_connectors.capabilities.routes import Refusal, Request
from pipo_connectors.formats.forms import charset_of, read_form
from pipo_connectors.formats.text import decode_text
from pipo_connectors.http_input.manifest import HttpInputSettings
from pipo_connectors.http_input.ndjson import read_values
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, read_json, size_in_bytes, write_stored_json

__all__ = ["GZIP_MAX_RATIO", "BodyReader", "is_zipped", "unzip"]

GZIP_MAX_RATIO = 1032  # a limit of the deflate format
_MOST_STORED = 64 << 20  # of one request, unless max_body is raised


def is_zipped(request: Request) -> bool:
    encoding = request.headers.get(b"content-encoding")
    if not encoding or encoding.lower() == b"identity":
        return False
    if encoding.lower() in (b"gzip", b"x-gzip"):
        return True
    raise Refusal(415, "that Content-Encoding is not supported", hint="send gzip, or no encoding")


def unzip(body: bytes, *, limit: int) -> bytes:
    try:
        unzipped = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise Refusal(
            400, f"the body is not valid gzip: {error}", hint="zip it, or drop Content-Encoding"
        ) from None
    if len(unzipped) > limit:
        raise Refusal(
            413,
            f"the body unzips to more than {limit} bytes",
            hint="send less at a time, or raise the input's with.max_body",
        )
    return unzipped


class BodyReader:
    def __init__(self, format: str, settings: HttpInputSettings, *, most_packets: int) -> None:
        self._format = format
        self._settings = settings
        self._most_packets = most_packets
        self._most_stored = max(_MOST_STORED, 2 * size_in_bytes(settings.max_body))

    def packets(self, request: Request, body: bytes) -> list[Value]:
        try:
            if self._format == "json":
                return [read_json(body)]
            return self._typed(body, request.headers.get(b"content-type", b"").decode("latin-1"))
        except PipoError as error:
            raise Refusal(400, error.message, hint=error.hint) from None

    def _typed(self, body: bytes, content_type: str) -> list[Value]:
        if self._format == "form":
            return self._storable([read_form(body, content_type)])
        if self._format == "bytes":
            return [
                {
                    "base64": base64.b64encode(body).decode(),
                    "content_type": content_type or "application/octet-stream",
                    "size": len(body),
                }
            ]
        settings = self._settings
        encoding = settings.encoding or charset_of(content_type)
        if self._format == "ndjson":
            return self._all_of(read_values(body, encoding=encoding))
        text = decode_text(body, encoding=encoding)
        if self._format == "text":
            return self._storable([text])
        from pipo_connectors.formats.csv_reading import read_records

        rows = read_records(text, delimiter=settings.delimiter, header=settings.header)
        return self._storable(self._all_of(rows))

    def _storable(self, packets: list[Value]) -> list[Value]:
        """As JSON, every row repeats a table's header, and a control character takes six."""
        room = self._most_stored
        for data in packets:
            room -= len(write_stored_json(data))
            if room < 0:
                raise Refusal(
                    413,
                    f"as JSON, the body would take more than {self._most_stored >> 20} MiB",
                    hint="send less at a time, shorten the columns' names, "
                    "or take binary data with `format: bytes`",
                )
        return packets

    def _all_of(self, records: Iterable[Value]) -> list[Value]:
        rows = list(islice(records, self._most_packets + 1))
        # The rows go in together or not at all, so a 503 would be retried for ever.
        if len(rows) > self._most_packets:
            raise Refusal(
                413,
                f"the body has more than {self._most_packets} records, more than the buffer holds",
                hint="send fewer at a time, or raise buffer.max",
            )
        return rows
