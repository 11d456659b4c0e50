"""An error policy made ready to run, and what it is told about a failure."""

import math
import random
from collections.abc import Sequence
from typing import Any, Self

import attrs

from pipo_lang.errors import PipoError
from pipo_lang.expressions.closures import Compiled, compile_expression
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.pipeline import ErrorPolicy, ErrorRule, Pipeline, Then
from pipo_lang.model.policies import RULE_MAX_DELAY
from pipo_lang.templates import compile_template
from pipo_lang.values import duration_ms

__all__ = [
    "LONGEST_RETRY_AFTER_MS",
    "Failure",
    "Policy",
    "Retries",
    "Rule",
    "actions_in",
    "policy_from",
]

LONGEST_RETRY_AFTER_MS = 3_600_000

_PLAIN_WAITS = {"backoff": "fixed", "delay": "1s", "max_delay": "1m"}
_RULE_WAITS = {"backoff": "exponential", "delay": "100ms", "max_delay": RULE_MAX_DELAY}


@attrs.frozen
class Failure:
    code: str
    message: str
    hint: str | None = None
    rule: str | None = None
    types: Sequence[str] = ()  # its own type, then the more general ones
    status: int | None = None
    retry_after: float | None = None  # in seconds
    permanent: bool = False
    where: str | None = None  # the file and line in a user's function

    @classmethod
    def of(cls, code: str, error: PipoError) -> Self:
        known = ("status", "retry_after", "permanent", "where")
        details = {name: getattr(error, name) for name in known if hasattr(error, name)}
        types = getattr(error, "types", [error.code])
        return cls(code, error.message, error.hint, types=types, **details)


@attrs.frozen(kw_only=True)
class Retries:
    most: float = 0
    delay: int = 1_000
    multiplier: float = 1
    max_delay: int = 60_000
    jitter: bool = False

    def wait_after(self, attempt: int, failure: Failure, *, seed: str) -> int | None:
        """The ms to wait after `attempt` (from 1) has failed, or None if it was the last."""
        assert attempt >= 1
        if attempt > self.most or failure.permanent:
            return None
        try:
            wait = min(self.delay * float(self.multiplier) ** (attempt - 1), self.max_delay)
        except OverflowError:
            wait = self.max_delay if self.delay else 0
        if self.jitter:
            wait *= random.Random(seed).random()
        asked = min((failure.retry_after or 0) * 1000, LONGEST_RETRY_AFTER_MS)
        return max(round(wait), math.ceil(asked))


@attrs.frozen(kw_only=True)
class Rule:
    when: Compiled | None = None
    function: str | None = None
    retries: Retries = Retries()
    then: Then | None = None
    message: Compiled | None = None


@attrs.frozen(kw_only=True)
class Policy:
    """Its rules are asked in order. Its other fields are the last rule, which always decides."""

    rules: Sequence[Rule] = ()
    retries: Retries = Retries()
    then: Then = "dead_letter"
    is_then_chosen: bool = attrs.field(default=False, eq=False)  # by the author
    message: Compiled | None = None
    # What a rule function may answer at this step:
    actions: Sequence[str] = ()
    may_retry: bool = True
    takes_data: bool = False

    def without_retries(self) -> "Policy":
        rules = [attrs.evolve(rule, retries=Retries()) for rule in self.rules]
        return attrs.evolve(self, rules=rules, retries=Retries(), may_retry=False)


def policy_from(own: ErrorPolicy, defaults: ErrorPolicy | None = None, *, parse: Parse) -> Policy:
    """What `own` leaves unset comes from `defaults`."""
    fields = _set_fields(own)
    inherited = _set_fields(defaults) if defaults else {}
    if fields.keys() & {"retry", "then"}:
        inherited.pop("rules", None)  # or they would be asked before the step's own wishes
    fields = inherited | fields
    return Policy(
        rules=tuple(_rule(rule, parse) for rule in fields.get("rules", ())),
        retries=_retries(fields, _PLAIN_WAITS),
        then=fields.get("then", "dead_letter"),
        is_then_chosen="then" in fields,
        message=_message(fields, parse),
    )


def actions_in(pipeline: Pipeline, allowed: Sequence[str]) -> list[str]:
    return [action for action in allowed if action != "agent" or pipeline.agent.control]


def _rule(rule: ErrorRule, parse: Parse) -> Rule:
    fields = _set_fields(rule)
    return Rule(
        when=compile_expression(parse(rule.when)) if rule.when else None,
        function=rule.use and rule.use.removeprefix("fn."),
        retries=_retries(fields, _RULE_WAITS),
        then=rule.then,
        message=_message(fields, parse),
    )


def _retries(fields: dict[str, Any], defaults: dict[str, str]) -> Retries:
    implied = {"backoff": "exponential"} if "multiplier" in fields else {}
    fields = defaults | implied | fields
    return Retries(
        most=math.inf if fields.get("retry") == "forever" else fields.get("retry", 0),
        delay=duration_ms(fields["delay"]),
        multiplier=fields.get("multiplier", 2) if fields["backoff"] == "exponential" else 1,
        max_delay=duration_ms(fields["max_delay"]),
        jitter=fields.get("jitter", False),
    )


def _message(fields: dict[str, Any], parse: Parse) -> Compiled | None:
    return compile_template(fields["message"], parse) if "message" in fields else None


def _set_fields(block: ErrorPolicy | ErrorRule) -> dict[str, Any]:
    fields = attrs.asdict(block, recurse=False)
    return {name: value for name, value in fields.items() if value not in (None, "")}
