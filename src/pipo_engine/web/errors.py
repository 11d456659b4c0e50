"""How an error looks over HTTP: its status, and the body `{error, hint, code}`."""

import math
import traceback
from typing import Any, NotRequired, TypedDict

from quart import Response

from pipo_engine.engine import Engine
from pipo_engine.web.exchange import json_response
from pipo_lang.errors import PipoError
from pipo_runner.operations.handling import described, unexpected_error

__all__ = ["CODES", "GATEWAY_STATUSES", "ErrorBody", "RefusalBody", "error_response", "log_bug"]

CODES = {
    400: ("bad_request", "unknown_op", "usage", "invalid_json", "invalid_duration"),
    401: ("login_required", "owner_setup_required", "login_failed", "unauthorized"),
    403: ("forbidden",),
    404: ("not_found",),
    405: ("method_not_allowed",),
    409: (
        "invalid_state",
        "conflict",
        "superseded",
        "over_budget",
        "secret.changed",
        "approval_pending",
        "approval_rejected",
    ),
    410: ("gone",),
    413: ("too_large",),
    415: ("unsupported_media_type",),
    422: ("invalid_pipeline", "rejected"),
    429: ("rate_limited",),
    500: ("internal", "start_failed", "journal", "config"),
    502: ("bad_gateway", "mail_failed"),
    503: ("unavailable",),
    504: ("timeout",),
}
GATEWAY_STATUSES = (408, 431)  # a request too slow, or with too long a head, never gets here
_STATUSES = {code: status for status, codes in CODES.items() for code in codes}


class RefusalBody(TypedDict):
    error: str
    hint: str


class ErrorBody(RefusalBody):
    code: str
    diagnostics: NotRequired[list[dict[str, Any]]]
    hash: NotRequired[str | None]
    packet_id: NotRequired[str]
    routes: NotRequired[list[str]]
    allow: NotRequired[list[str]]
    last_id: NotRequired[str]


def error_response(
    engine: Engine, error: Exception, *, to_owner: bool, is_of_a_start: bool = False
) -> Response:
    """Any other exception than a `PipoError` is a bug, of which only the log is told."""

    def mask(text: str) -> str:
        # The home's path mostly holds the name of the account.
        return engine.masker.mask(text if to_owner else text.replace(engine.home.path, "<home>"))

    if not isinstance(error, PipoError):
        log_bug(engine, error)
        error = unexpected_error()
    fields = described(error, mask)
    wait_s = fields.pop("retry_after", None) or getattr(error, "retry_after_s", None)
    challenge = fields.pop("challenge", "Bearer")
    body = {"error": fields.pop("message"), "hint": fields.pop("hint")} | fields
    response = json_response(body, _status_of(error.code, is_of_a_start))
    if wait_s or response.status_code == 503:
        response.headers["Retry-After"] = str(math.ceil(wait_s or 1))
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = challenge
    if "allow" in fields:
        response.headers["Allow"] = ", ".join(fields["allow"])
    return response


def log_bug(engine: Engine, error: Exception) -> None:
    """The log masks it."""
    engine.log.error(f"a request failed: {''.join(traceback.format_exception(error))}")


def _status_of(code: str, is_of_a_start: bool) -> int:
    # What a pipeline lacks, such as a variable or a folder, is for the one who starts it to fix.
    if is_of_a_start and (code == "config" or code not in _STATUSES):
        return 422
    return _STATUSES.get(code, 500)
