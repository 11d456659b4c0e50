"""Serve the dashboard's files. They hold no data, so they need no credential."""

import functools
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from quart import Response, redirect, request
from quart.typing import ResponseReturnValue

from pipo_engine.engine import Engine
from pipo_engine.web.routes import Route, View
from pipo_lang.errors import PipoError

__all__ = ["routes"]

_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


class _File(NamedTuple):
    content: bytes
    media_type: str
    etag: str


def routes(engine: Engine) -> list[Route]:
    files: dict[str, _File] = {}

    async def serve(file: str = "index.html") -> Response:
        # All at once, so that an upgrade on disk cannot mix two versions in one page.
        if not files:
            files.update(await engine.threads.run(_read_all))
        if not (found := files.get(file)):
            raise PipoError("not_found", "the dashboard has no such file", hint="open /ui/")
        headers = {
            "Cache-Control": "no-cache",
            "Content-Security-Policy": _POLICY,
            "ETag": f'"{found.etag}"',
        }
        if request.if_none_match.contains_weak(found.etag):
            return Response(b"", status=304, headers=headers)
        return Response(found.content, headers=headers, mimetype=found.media_type)

    async def point() -> ResponseReturnValue:
        return redirect("/ui/")

    route = functools.partial(
        Route,
        method="GET",
        summary="The dashboard.",
        credential="none",
        while_starting=True,
        is_documented=False,
    )
    views: Mapping[str, View] = {"/": point, "/ui": serve, "/ui/<path:file>": serve}
    return [route(path=path, view=view) for path, view in views.items()]


def _read_all() -> dict[str, _File]:
    # A wheel carries the files beside this module. An editable install has the checkout's.
    here = Path(__file__).resolve().parent
    root = here / "webui" if (here / "webui").is_dir() else here.parents[2] / "webui"
    return {
        path.relative_to(root).as_posix(): _read(path)
        for path in root.rglob("*")
        if path.suffix in _TYPES
    }


def _read(path: Path) -> _File:
    content = path.read_bytes()
    return _File(content, _TYPES[path.suffix], hashlib.sha256(content).hexdigest()[:32])
