"""Pick the listed headers and query parameters out of a request, for its packets' `meta`."""

from collections.abc import Mapping
from urllib.parse import parse_qs

from pipo_connectors.capabilities.routes import Request
from pipo_connectors.http_input.manifest import HttpInputSettings
from pipo_lang.values import Value

__all__ = ["Kept"]


class Kept:
    def __init__(self, settings: HttpInputSettings) -> None:
        self._headers = [name.lower() for name in settings.headers]
        self._query = settings.query

    def __bool__(self) -> bool:
        return bool(self._headers or self._query)

    def of_request(self, request: Request) -> dict[str, Value]:
        sent = request.headers
        headers = {
            name: _text(sent[key]) for name in self._headers if (key := name.encode()) in sent
        }
        fields = parse_qs(_text(request.query), keep_blank_values=True) if self._query else {}
        query = {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
        return self.out_of(headers, query)

    def out_of(self, headers: Mapping[str, Value], query: Mapping[str, Value]) -> dict[str, Value]:
        """`headers` is by lower-case name."""
        parts = ("headers", self._headers, headers), ("query", self._query, query)
        return {
            field: {name: sent[name] for name in listed if name in sent}
            for field, listed, sent in parts
            if listed
        }


def _text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
