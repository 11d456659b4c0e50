"""Recorded answers that stand in for agents and for transforms that reach outside."""

from collections import Counter
from collections.abc import Mapping

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.flow.moves import Returned

__all__ = ["NoStub", "Stubs"]


class NoStub(PipoError):
    """The fixture is at fault, not the pipeline, so no error policy applies."""


class Stubs:
    """A list gives one answer for each call. Anything else answers every call."""

    def __init__(self, answers: Mapping[str, Value]) -> None:
        self._answers = answers
        self._calls: Counter[str] = Counter()

    def answer(self, node: str) -> Returned | PipoError:
        if node not in self._answers:
            raise NoStub(
                "stub.missing",
                f"the node '{node}' has no stub",
                hint=f'add "{node}": <its answer> to stubs.json, or to the fixture\'s "stubs"',
            )
        answer = self._answers[node]
        if isinstance(answer, list):
            if self._calls[node] == len(answer):
                raise NoStub(
                    "stub.exhausted",
                    f"the stub of '{node}' has no answer for call {len(answer) + 1}",
                    hint="list one answer for each call; wrap an answer that is a list in a list",
                )
            answer = answer[self._calls[node]]
            self._calls[node] += 1
        match answer:
            case {"$error": str(message), **others} if not others:
                return PipoError("stub", message, hint="the stub asks for this failure")
        return Returned(answer)
