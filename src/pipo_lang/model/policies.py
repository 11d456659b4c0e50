"""The keys that say what follows a failure. None means that the file does not set one."""

from typing import Annotated, Literal

import attrs

from pipo_lang.model.actions import Then
from pipo_lang.model.fields import Duration, Expression, FunctionReference, Holds, Limits

__all__ = ["ERROR_FIELDS", "RULE_MAX_DELAY", "ErrorPolicy", "ErrorRule", "Message", "OnInvalid"]

ERROR_FIELDS = (
    *("message", "code", "rule", "node", "attempts", "elapsed"),
    *("type", "types", "status", "retry_after", "permanent"),
)
RULE_MAX_DELAY = "30s"

Message = Annotated[str | None, "A template for the recorded error.", Holds("template")]
Retry = Annotated[int, Limits(minimum=0)] | Literal["forever"]
Backoff = Literal["fixed", "exponential"]
Multiplier = Annotated[
    Annotated[float, Limits(minimum=1)] | None, "How much an exponential wait grows. Default 2."
]
Jitter = Annotated[bool | None, "Wait a random time, up to the full wait. Default `false`."]


@attrs.frozen(kw_only=True)
class ErrorRule:
    """One answer to a failure. Rules are asked in order, and the first to decide wins."""

    when: Annotated[Expression | None, "The failures that it is for. Default: all."] = None
    use: Annotated[
        FunctionReference | None, "A function that decides, in place of `retry` and `then`."
    ] = None
    retry: Annotated[Retry | None, "Attempts after the first, counted across all rules."] = None
    backoff: Annotated[Backoff | None, "Default `exponential`."] = None
    delay: Annotated[Duration | None, "The wait before the first retry. Default 100ms."] = None
    max_delay: Annotated[Duration | None, f"The longest single wait. Default {RULE_MAX_DELAY}."] = (
        None
    )
    multiplier: Multiplier = None
    jitter: Jitter = None
    then: Annotated[Then | None, "What follows the last attempt. Default: ask the next rule."] = (
        None
    )
    message: Message = None


@attrs.frozen(kw_only=True)
class ErrorPolicy:
    """What follows a failed attempt. An unset field comes from the top-level `errors`."""

    rules: Annotated[
        list[ErrorRule] | None, "Asked first, in order. The other fields are the last rule."
    ] = None
    retry: Annotated[Retry | None, "Attempts after the first. Default 0."] = None
    backoff: Annotated[Backoff | None, "Default `fixed`."] = None
    delay: Annotated[Duration | None, "The wait before the first retry. Default 1s."] = None
    max_delay: Annotated[Duration | None, "The longest single wait. Default 1m."] = None
    multiplier: Multiplier = None
    jitter: Jitter = None
    then: Annotated[Then | None, "What follows the last attempt. Default `dead_letter`."] = None
    message: Message = None


@attrs.frozen(kw_only=True)
class OnInvalid:
    """What follows a failed `schema` or `validate`. It is never retried."""

    respond: Annotated[
        int, "The status that an http input answers.", Limits(minimum=400, maximum=599)
    ] = 422
    then: Annotated[Then | None, "What happens to the packet."] = None
    message: Message = None
