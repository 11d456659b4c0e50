"""A fixture's answers for agents, transforms that reach outside, and functions that may not run."""

from collections import Counter
from collections.abc import Mapping

from pipo_lang.errors import PipoError
from pipo_lang.values import Value
from pipo_runner.flow.moves import Call, Consult, Returned
from pipo_runner.flow.units import Unit

__all__ = ["NoStub", "Stubs"]

_UNAPPROVED = "a Python function does not run until a person has approved it, so "
_ERROR_FIELDS: dict[str, tuple[type, ...]] = {
    "message": (str,),
    "type": (str,),
    "status": (int,),
    "retry_after": (int, float),
    "permanent": (bool,),
}


class NoStub(PipoError):
    """The fixture is at fault, not the pipeline, so no error policy applies."""


class _StubError(PipoError):
    def __init__(
        self,
        message: str = "the stub failed",
        type: str | None = None,
        status: int | None = None,
        retry_after: float | None = None,
        permanent: bool = False,
    ) -> None:
        type = type or ("status" if status else "stub")
        super().__init__(type, message, hint="the stub asks for this failure")
        self.status, self.retry_after, self.permanent = status, retry_after, permanent


class Stubs:
    """A list gives one answer for each call. Anything else answers every call."""

    def __init__(self, answers: Mapping[str, Value]) -> None:
        self._answers = answers
        self._calls: Counter[str] = Counter()

    def answer(self, unit: Unit, call: Call) -> Returned | PipoError:
        return self._next(unit.cursor, "node", why=_UNAPPROVED if call.settings is None else "")

    def ruling(self, unit: Unit, consult: Consult) -> Returned | PipoError:
        return self._next(f"fn.{consult.function}", "rule function", why=_UNAPPROVED)

    def _next(self, node: str, what: str, *, why: str) -> Returned | PipoError:
        if node not in self._answers:
            raise NoStub(
                "stub.missing",
                f"the {what} '{node}' has no stub",
                hint=f'{why}add "{node}": <its answer> to stubs.json, or to the fixture\'s "stubs"',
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
                return _StubError(message)
            case {"$error": dict(fields), **others} if not others:
                return _described(node, fields)
        return Returned(answer)


def _described(node: str, fields: dict[str, Value]) -> PipoError:
    for name, value in fields.items():
        if type(value) not in _ERROR_FIELDS.get(name, ()):
            raise NoStub(
                "stub.invalid",
                f"the $error in the stub of '{node}' has a wrong '{name}'",
                hint="it takes message and type (text), status, retry_after (numbers), permanent",
            )
    return _StubError(**fields)
