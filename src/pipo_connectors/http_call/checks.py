"""Tell whether the receiver of a request really has the packet."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pipo_connectors.capabilities.web import Answer, Web
from pipo_connectors.failures import StepError
from pipo_connectors.http_call.contents import json_of, text_of
from pipo_connectors.http_call.manifest import FollowUpSettings, HttpCallSettings, StatusSettings
from pipo_connectors.http_call.requester import Logins, Requester
from pipo_connectors.http_call.statuses import statuses_in
from pipo_connectors.outputs import Question
from pipo_lang.values import Value, as_text

__all__ = ["FollowUp", "Status"]


class _FollowUpLimits(NamedTuple):
    max_body: int | str
    timeout: str = "5s"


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
    def __init__(
        self, settings: FollowUpSettings, output: HttpCallSettings, *, web: Web, logins: Logins
    ) -> None:
        self._has_match = settings.match not in (None, "")
        self._requester = Requester(_FollowUpLimits(settings.max_body), web, logins)

    async def ask(self, questions: Sequence[Question]) -> list[str | None]:
        return [await self._look(question) for question in questions]

    async def _look(self, question: Question) -> str | None:
        settings = question.settings
        wanted = settings.get("match")
        if self._has_match and wanted in (None, ""):
            return "match has no value for this packet"  # it would match any answer
        answer = await self._requester.send("GET", settings)
        if not answer.is_success:
            return answer.failure().message
        if self._has_match and not _matches(answer, wanted):
            return f"{answer.request} answered {answer.status}, but its body does not match"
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
