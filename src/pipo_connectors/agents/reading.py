"""Take what is needed from a provider's reply, which may have any shape at all."""

from collections.abc import Iterator
from contextlib import suppress

from pipo_connectors.capabilities.spend import Usage
from pipo_connectors.failures import StepError
from pipo_lang.values import JsonError, Value, read_json

__all__ = [
    "anthropic_usage",
    "count",
    "cut_off",
    "dollars",
    "json_in",
    "member",
    "objects_of_type",
    "text_of",
    "unusable",
]

_MOST = 10**12


def member(value: Value, *path: str | int) -> Value:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def count(value: Value, *names: str) -> int:
    """The sum of these members."""
    found = (member(value, name) for name in names)
    return sum(each for each in found if type(each) is int and 0 < each < _MOST)


def dollars(value: Value) -> float | None:
    return value if type(value) in (int, float) and 0 <= value < _MOST else None


def objects_of_type(type: str, blocks: Value) -> list[dict[str, Value]]:
    return [b for b in blocks if member(b, "type") == type] if isinstance(blocks, list) else []


def text_of(content: Value) -> str:
    """Of a message's content: a string, or a list of blocks."""
    if isinstance(content, str):
        return content
    return "".join(str(block.get("text", "")) for block in objects_of_type("text", content))


def anthropic_usage(usage: Value, cost: Value = None) -> Usage:
    sent = count(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return Usage(sent, count(usage, "output_tokens"), dollars(cost))


def json_in(text: str) -> Value:
    """Models like to put a fence or a few words around it."""
    for candidate in _candidates(text):
        with suppress(JsonError):
            return read_json(candidate)
    raise unusable(f"the answer holds no JSON: {text}" if text.strip() else "the answer is empty")


def _candidates(text: str) -> Iterator[str]:
    yield text
    text = text.rpartition("</think>")[2]  # local models think aloud, with drafts
    for fenced in text.split("```", 20)[1::2]:
        yield fenced.removeprefix("json")
    yield text[text.find("{") : text.rfind("}") + 1]


def unusable(message: str) -> StepError:
    hint = "say in the prompt what the schema asks for, and set on_error.retry"
    return StepError("schema", message, hint=hint)


def cut_off() -> StepError:
    message = "the answer was cut off at its limit of tokens"
    return StepError("schema", message, hint="raise with.max_tokens, or ask for less")
