"""Cut an answer to a size that an agent's context can take, and say how to get the rest.

Pure. It must come after redaction, or half a hidden value would no longer be recognised.
What is cut still matches the tool's schema: only what may be anything changes its type.
"""

from bisect import bisect_right
from itertools import accumulate, islice

from pipo_lang.errors import PipoError
from pipo_lang.model.json_schema import Schema
from pipo_lang.values import Value, write_json
from pipo_lang.wording import quoted
from pipo_mcp.tools.declaring import Paging

__all__ = ["MOST_BYTES", "fitted", "part_of"]

MOST_BYTES = 32_000

_ROOM = MOST_BYTES - 3000  # the rest is for the note on what was cut
_MOST_PARTS_BYTES = 2000
_DEEPEST = 100  # clients' parsers give up at 128 or 200 levels
_ALL = 2**31
_IN_A_PAGE = 1000
# The most characters in one value, and the most members in one list, tried in this order.
_STAGES = ((16000, _ALL), (4000, _ALL), (1000, _ALL), (300, 100), (300, 20), (100, 5), (100, 0))


def fitted(value: Value, schema: Schema, *, way_on: str, paging: Paging | None = None) -> Value:
    if _size(value) <= MOST_BYTES and not _is_deeper(value, _DEEPEST):
        return value
    notes = [f"this answer was cut to {MOST_BYTES:,} bytes"]
    if paging and (page := _shorter_page(value, schema, paging)):
        value = page
        notes.append("the page is shorter than `limit`, so ask for the next one")
    for longest, most in _STAGES:
        shears = _Shears(schema, longest, most)
        cut = shears.cut(value, schema, "")
        if _size(cut) <= _ROOM:
            break
    fitting = bisect_right(list(accumulate(map(_size, shears.parts))), _MOST_PARTS_BYTES)
    if shears.parts:
        notes.append(way_on)
    return cut | {"cut": {"hint": "; ".join(notes), "parts": shears.parts[:fitting]}}


def part_of(value: Value, pointer: str, offset: int) -> Value:
    for step in pointer.split("/")[1:]:
        members = {str(n): each for n, each in enumerate(value)} if type(value) is list else value
        key = step.replace("~1", "/").replace("~0", "~")
        if not (isinstance(members, dict) and key in members):
            hint = "give one of `cut.parts`, and the other arguments as in the call that was cut"
            raise PipoError("not_found", f"the answer has no part {quoted(pointer)}", hint=hint)
        value = members[key]
    whole = value if isinstance(value, str) else write_json(value)
    text = whole[offset : offset + _ROOM]
    while (size := _size(text)) > _ROOM + 2:
        text = text[: len(text) * _ROOM // size]
    end = offset + len(text)
    next = end if end < len(whole) else None
    return {"part": {"text": text, "offset": offset, "next_offset": next, "length": len(whole)}}


def _shorter_page(value: Value, schema: Schema, paging: Paging) -> Value:
    """None if all of its items fit, with their long values shortened."""
    items, shears = value.get(paging.key, []), _Shears(schema, _IN_A_PAGE, _ALL)
    room = _ROOM - _size(value | {paging.key: []}) - 200
    for count, item in enumerate(items):
        room -= _size(shears.cut(item, schema["properties"][paging.key]["items"], "")) + 1
        if room < 0 and count:
            return value | {paging.key: items[:count]} | paging.cursor(items[count - 1])
    return None


class _Shears:
    def __init__(self, root: Schema, longest: int, most: int) -> None:
        self._definitions = root.get("$defs", {})
        self._longest = longest
        self._most = most
        self.parts: list[str] = []

    def cut(self, value: Value, schema: Schema, pointer: str) -> Value:
        if isinstance(value, str):
            return value if len(value) <= self._longest else self._beginning(value, pointer)
        if not isinstance(value, dict | list):
            return value
        schema = self._resolved(schema)
        if "type" not in schema:
            text = write_json(value)
            is_fine = len(text) <= self._longest and not _is_deeper(value, _DEEPEST // 2)
            return value if is_fine else self._beginning(text, pointer)
        if isinstance(value, list):
            if len(value) > self._most:
                self.parts.append(pointer)
            kept = enumerate(value[: self._most])
            return [self.cut(item, schema.get("items", {}), f"{pointer}/{n}") for n, item in kept]
        declared = schema.get("properties", {})
        others = (key for key in value if key not in declared and len(key) <= self._longest)
        keys = {*declared, *islice(others, self._most)}
        if not keys >= value.keys():
            self.parts.append(pointer)
        rest = schema.get("additionalProperties", {})
        return {
            key: self.cut(item, declared.get(key, rest), f"{pointer}/{_escaped(key)}")
            for key, item in value.items()
            if key in keys
        }

    def _beginning(self, text: str, pointer: str) -> str:
        self.parts.append(pointer)
        return f"{text[: self._longest]}… [cut: {len(text):,} characters in all]"

    def _resolved(self, schema: Schema) -> Schema:
        if "type" not in schema:
            choices = (each for each in schema.get("anyOf", ()) if each.get("type") != "null")
            schema = next(choices, schema)
        if "$ref" in schema:
            schema = self._definitions[schema["$ref"].rpartition("/")[2]]
        return schema


def _escaped(key: str) -> str:
    return key.replace("~", "~0").replace("/", "~1")


def _size(value: Value) -> int:
    return len(write_json(value).encode())


def _is_deeper(value: Value, levels: int) -> bool:
    level = [value]
    for _ in range(levels):
        groups = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for group in groups for each in group if isinstance(each, dict | list)]
        if not level:
            return False
    return True
