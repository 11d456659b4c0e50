"""A request and its answer, and how an error speaks of them.

Secrets are masked later, by their exact text. So a URL or a body is quoted as it was written or
not at all: normalising it would let a secret through.
"""

import re
import time
from collections.abc import Callable, Container, Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import unquote

import attrs

from pipo_connectors.failures import FailureType, StepError
from pipo_lang.values import duration_text
from pipo_lang.wording import clipped

__all__ = ["Answer", "Request"]

_QUOTED_CHARACTERS = 200
_WITH_USERINFO = re.compile(r"\s*([^/?#]*://)[^/?#]*@([^/?#]*)")
_URL_PARTS = re.compile(r"(?:^[^/]*//[^/?#]*+)?+([^?&#]+)")  # the path, and each parameter
_SECONDS = re.compile(r"[0-9]{1,15}(\.[0-9]+)?")


@attrs.define(kw_only=True)
class Request:
    method: str = "GET"
    url: str
    headers: Mapping[str, str] = attrs.Factory(dict)  # by lower-case name
    body: bytes | None = None
    success: Container[int] = range(200, 300)
    timeout: float  # seconds, for every hop and the whole body
    max_body: int
    # Asked once the headers of a success have come. If not, the body is left unread and empty.
    wants_body: "Callable[[Answer], bool] | None" = None

    def failure(self, type: FailureType, what: str, *, hint: str) -> StepError:
        return StepError(type, f"{self} {what}", hint=hint)

    def timed_out(self) -> StepError:
        return self.failure(
            "timeout",
            f"timed out after {duration_text(self.timeout * 1000)}",
            hint="raise with.timeout, or set on_error.retry",
        )

    def __str__(self) -> str:
        # The whole URL may be one secret, which would no longer be recognised without its userinfo.
        found = _WITH_USERINFO.match(self.url)
        url = f"{found[1]}{found[2]}/…" if found else clipped(self.url, 500)
        return f"{self.method} {url}"


@attrs.define
class Answer:
    request: Request
    status: int
    url: str  # after redirects, without userinfo
    headers: Mapping[str, str]  # names in any case
    body: bytes = b""  # unzipped; only its beginning, unless the status is a success
    unfollowed: str | None = None  # for a redirect: why it was not followed, as a hint

    @property
    def is_success(self) -> bool:
        return self.status in self.request.success

    @property
    def retry_after(self) -> float | None:
        """In seconds from now."""
        text = self.headers.get("retry-after", "")
        if _SECONDS.fullmatch(text):
            return float(text)
        if (then := _instant(text)) is None:
            return None
        # Its own Date keeps a server with a wrong clock from being called early.
        return max(0.0, then - (_instant(self.headers.get("date", "")) or time.time()))

    def failure(self) -> StepError:
        """For a status that is not a success."""
        said = self._with_url_as_written(self.body.decode(errors="replace"))
        if len(said) > _QUOTED_CHARACTERS:
            said = said[:_QUOTED_CHARACTERS] + "…"
        return StepError(
            "status",
            f"{self.request} answered {self.status}" + (f": {said}" if said else ""),
            hint=self.unfollowed or _hint_for(self.status),
            status=self.status,
            retry_after=self.retry_after,
        )

    def _with_url_as_written(self, text: str) -> str:
        """Error pages often repeat the URL, in the half-encoded spelling that it was sent in."""
        written = {unquote(part): part for part in _URL_PARTS.findall(self.request.url)}
        for sent in set(_URL_PARTS.findall(self.url)):
            if "%" in sent:
                text = text.replace(sent, written.get(unquote(sent), sent))
        return text


def _hint_for(status: int) -> str:
    if status in (401, 403):
        return "check the credentials in with.headers or with.auth"
    if status in (408, 429) or status >= 500:
        return "set on_error.retry to try again later"
    return "check the request, or list this status in with.success"


def _instant(text: str) -> float | None:
    try:
        parts = parsedate_tz(text)
        return mktime_tz((*parts[:9], parts[9] or 0)) if parts else None
    except (ValueError, OverflowError, IndexError):
        return None
