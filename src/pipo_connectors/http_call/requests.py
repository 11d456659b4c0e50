"""How the settings of any outgoing request are checked and rendered."""

from collections.abc import Iterator

from pipo_connectors.guards.bodies import compile_body
from pipo_connectors.guards.headers import compile_headers
from pipo_connectors.guards.urls import compile_url, is_web_url
from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.templates import begins_with_packet_data, compile_fields, variables_read
from pipo_lang.templates.rendering import Compiler
from pipo_lang.values import Value

__all__ = ["compile_request", "secret_problems", "url_problems"]


def compile_request(block: dict[str, Value], parse: Parse) -> Compiled:
    def body(written: Value, parse: Parse) -> Compiled:
        return compile_body(written, block.get("headers", {}), parse)

    guards: dict[str, Compiler] = {"url": compile_url, "headers": compile_headers, "body": body}
    return compile_fields(block, parse, guards)


def url_problems(key: str, urls: str | list[str]) -> Iterator[Problem]:
    places: dict[tuple[str | int, ...], str] = (
        {(key,): urls} if isinstance(urls, str) else {(key, i): url for i, url in enumerate(urls)}
    )
    for path, url in places.items():
        if "${" not in url and not is_web_url(url):
            yield Problem(
                code="P066",
                message=f"'{key}' is not an http or https URL",
                hint="write it in full, as in https://example.com/",
                path=path,
            )


def secret_problems(url: str, *sent: Value, has_auth: bool = False) -> Iterator[Problem]:
    """`sent` is the rest of the request, as written."""
    # Only the checker asks this, and a runner must not load the parser.
    from pipo_lang.expressions.parser import parse

    try:
        sender_picks_host = begins_with_packet_data(url, parse)
        leaks = sender_picks_host and (has_auth or "secrets" in variables_read([url, *sent], parse))
    except ExpressionError:
        return  # the checker reports it as P040
    if leaks:
        yield Problem(
            code="P072",
            message="this request carries a secret, and packet data chooses where it goes",
            hint="begin the URL with its host, as in https://api.example.com/${data.path}",
            path=("url",),
        )
