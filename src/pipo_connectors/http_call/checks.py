"""Tell whether the receiver of a request really has the packet."""

from collections.abc import Sequence
from contextlib import suppress

from pipo_connectors.capabilities.web import Answer, Request, Web
from pipo_connectors.failures import StepError
from pipo_connectors.http_call.contents import headers_in, json_of, text_of
from pipo_connectors.http_call.manifest import FollowUpSettings, HttpCallSettings, StatusSettings
from pipo_connectors.http_call.statuses import statuses_in
from pipo_connectors.outputs import Question
from pipo_lang.values import Value, as_text, size_in_bytes

__all__ = ["FollowUp", "Status"]

_FOLLOW_UP_TIMEOUT_S = 5


class Status:
    def __init__(self, settings: StatusSettings, output: HttpCallSettings) -> None:
        pass

    async def ask(self, questions: Sequence[Question]) -> list[str | None]:
        return [self._judge(question) for question in questions]

    def _judge(self, question: Question) -> str | None:
        if question.receipt in statuses_in(question.settings.get("success")):
            return None
        return f"the write answered {question.receipt}, which delivered.with.success does not list"


class FollowUp:
    def __init__(self, settings: FollowUpSettings, output: HttpCallSettings, *, web: Web) -> None:
        self._has_match = settings.match not in (None, "")
        self._max_body = size_in_bytes(settings.max_body)
        self._web = web

    async def ask(self, questions: Sequence[Question]) -> list[str | None]:
        return [await self._look(question) for question in questions]

    async def _look(self, question: Question) -> str | None:
        settings = question.settings
        wanted = settings.get("match")
        if self._has_match and wanted in (None, ""):
            return "match has no value for this packet"  # it would match any answer
        request = Request(
            url=as_text(settings.get("url")),
            headers=headers_in(settings),
            success=statuses_in(settings.get("success")),
            timeout=_FOLLOW_UP_TIMEOUT_S,
            max_body=self._max_body,
        )
        answer = await self._web.fetch(request)
        if not answer.is_success:
            return answer.failure().message
        if self._has_match and not _matches(answer, wanted):
            return f"{request} answered {answer.status}, but its body does not match"
        return None


def _matches(answer: Answer, wanted: Value) -> bool:
    if not isinstance(wanted, str):
        with suppress(StepError):
            return _holds(json_of(answer), wanted)
    return as_text(wanted) in text_of(answer)


def _holds(found: Value, wanted: Value) -> bool:
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(
            name in found and _holds(found[name], member) for name, member in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(found, list) and all(
            any(_holds(each, element) for each in found) for element in wanted
        )
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)
