"""The settings of the `http` tap, transform and output, and of the output's checks."""

from collections.abc import Iterator
from typing import Annotated, Any

import attrs

from pipo_connectors.failures import StepError
from pipo_connectors.http_call.requests import compile_request, secret_problems
from pipo_connectors.manifest import Grant, Manifest, OutputManifest, TapManifest, TransformManifest
from pipo_connectors.outputs import Write
from pipo_connectors.setting_types import Headers, LargestAnswer, Method, Statuses
from pipo_lang.expressions.closures import Compiled, Scope
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.catalog import Problem
from pipo_lang.model.fields import Duration
from pipo_lang.values import Value, as_text

__all__ = [
    "HTTP_OUTPUT",
    "HTTP_TAP",
    "HTTP_TRANSFORM",
    "WITHOUT_BODY",
    "FollowUpSettings",
    "HttpCallSettings",
    "StatusSettings",
    "idempotency_key",
]

WITHOUT_BODY = ("GET", "DELETE")


@attrs.frozen(kw_only=True)
class HttpCallSettings:
    """Send a request for each packet, with an `Idempotency-Key` that a repeat keeps."""

    url: Annotated[str, "An http or https URL."]
    method: Annotated[Method, "The method. GET and DELETE send no body."] = "POST"
    headers: Headers = attrs.Factory(dict)
    body: Annotated[Any, "Text as it is, anything else as JSON. Default: the data."] = None
    success: Statuses = attrs.Factory(list)
    timeout: Annotated[Duration, "The limit for the whole call."] = "30s"
    max_body: LargestAnswer = "25MiB"


@attrs.frozen(kw_only=True)
class StatusSettings:
    """The write's own status is one of these. No new request is made."""

    success: Statuses = attrs.Factory(list)


@attrs.frozen(kw_only=True)
class FollowUpSettings:
    """A GET request finds what was written."""

    url: Annotated[str, "An http or https URL."]
    headers: Headers = attrs.Factory(dict)
    success: Statuses = attrs.Factory(list)
    match: Annotated[Any, "Text that the body must hold, or a part of its JSON."] = None
    max_body: LargestAnswer = "25MiB"


def _problems(settings: HttpCallSettings) -> Iterator[Problem]:
    return secret_problems(settings.url, settings.headers, settings.body)


def _grants(settings: HttpCallSettings | FollowUpSettings) -> list[Grant]:
    return [Grant("call", settings.url)]


def _compile(block: dict[str, Value], parse: Parse) -> Compiled:
    render = compile_request(block, parse)
    if "body" not in block or block.get("method") in WITHOUT_BODY:
        return render

    def render_with_body(scope: Scope) -> Value:
        settings = render(scope)
        if "body" not in settings:
            # The default would send all of the data, where the author chose a part of it.
            raise StepError(
                "encode",
                "with.body has no value for this packet",
                hint="reject such packets with a validate rule, or give a fallback with ??",
            )
        return settings

    return render_with_body


def idempotency_key(settings: dict[str, Value], default: str) -> str:
    headers = {name.lower(): value for name, value in settings.get("headers", {}).items()}
    key = as_text(headers.get("idempotency-key", default))
    if not key.strip():
        # The receiver would take every such packet for a repeat of the first.
        raise StepError(
            "constraint",
            "the Idempotency-Key header has no value for this packet",
            hint="reject such packets with a validate rule, or fall back with ?? meta.key",
        )
    return key


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    # The target is journaled, and a URL may hold a secret.
    return Write(idempotency_key(settings, unit_id), "http", settings.get("body", data))


_STEPS = "pipo_connectors.http_call.steps"
_CHECKS = "pipo_connectors.http_call.checks"

HTTP_TAP = TapManifest(
    settings=HttpCallSettings,
    problems=_problems,
    grants=_grants,
    compile=_compile,
    implementation=f"{_STEPS}:HttpTap",
)
HTTP_TRANSFORM = TransformManifest(
    settings=HttpCallSettings,
    problems=_problems,
    grants=_grants,
    compile=_compile,
    implementation=f"{_STEPS}:HttpTransform",
)
HTTP_OUTPUT = OutputManifest(
    settings=HttpCallSettings,
    problems=_problems,
    grants=_grants,
    compile=_compile,
    prepare=_prepare,
    implementation=f"{_STEPS}:HttpOutput",
    blocks=False,
    checks={
        "status": Manifest(settings=StatusSettings, implementation=f"{_CHECKS}:Status"),
        "follow_up": Manifest(
            settings=FollowUpSettings,
            problems=lambda settings: secret_problems(settings.url, settings.headers),
            grants=_grants,
            compile=compile_request,
            implementation=f"{_CHECKS}:FollowUp",
        ),
    },
)
