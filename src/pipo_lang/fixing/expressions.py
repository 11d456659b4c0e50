"""Remedies inside an expression, bare or in a template. Text around and in quotes is left alone."""

import re
from collections.abc import Callable, Iterator

from pipo_lang.checking.suggestions import suggested_in
from pipo_lang.errors import ExpressionError
from pipo_lang.expressions.parser import parse
from pipo_lang.fixing.case import Case, Remedy
from pipo_lang.templates import Slot, split
from pipo_lang.wording import quoted

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ALONE = r"(?<![\w$.])"
_ENDS = r"(?![\w$])"
_OPERATORS = (
    (r"(?<![=!<>+*/%-])=(?![=>])", "=="),
    (rf"{_ALONE}(?i:and){_ENDS}", "&&"),
    (rf"{_ALONE}(?i:or){_ENDS}", "||"),
    (r"<>", "!="),
)


def variable(case: Case) -> Iterator[Remedy]:
    # The key of an object is no variable.
    pattern = rf"(?P<kept>[{{,]\s*[\w$]+\s*:)|{_ALONE}{re.escape(case.name)}{_ENDS}(?!\s*\()"
    meant = _close(case)
    if "a field is written data." in case.diagnostic.hint:
        meant = [f"data.{case.name}"]
    for name in meant:
        yield from _replacing(case, pattern, name)


def function(case: Case) -> Iterator[Remedy]:
    meant = re.match(r"did you mean (\w+)\(|write (\w+)\(x\)$", case.diagnostic.hint)
    if meant and case.diagnostic.message.startswith("unknown function"):
        name = meant[1] or meant[2]
        yield from _replacing(case, rf"{_ALONE}{re.escape(case.name)}(?=\s*\()", name)


def secret(case: Case) -> Iterator[Remedy]:
    return _member(case, "secrets")


def environment(case: Case) -> Iterator[Remedy]:
    return _member(case, "env")


def fixed_name(case: Case) -> Iterator[Remedy]:
    owner = case.diagnostic.message.partition(" ")[0]
    if owner in ("meta", "error"):
        yield from _member(case, owner)
    for name in _close(case) if owner == "type()" else ():
        literal = rf"""(\btype\([^()]*\)\s*[=!]==?\s*['"]){re.escape(case.name)}(?=['"])"""
        fixed = re.sub(literal, rf"\g<1>{name}", str(case.value))
        if fixed != case.value:
            yield case.setting(f"Change to {quoted(name)}", fixed)


def operator(case: Case) -> Iterator[Remedy]:
    """For the habits of other languages, if nothing else is wrong with the expression."""
    used: dict[str, None] = {}

    def corrected(code: str) -> str:
        for pattern, sign in _OPERATORS:
            if (changed := _replaced(code, pattern, sign)) != code:
                code, used[sign] = changed, None
        parse(code)
        return code

    if case.diagnostic.message.startswith("unexpected") and (fixed := _in_code(case, corrected)):
        yield case.setting(f"Write {' and '.join(used)}", fixed)


def unwrapped(case: Case) -> Iterator[Remedy]:
    if case.diagnostic.hint.startswith("this is an expression already"):
        match _parts(str(case.value).strip()):
            case [Slot(source=code)]:
                yield case.setting("Remove ${ and }", code.strip())


def _member(case: Case, owner: str) -> Iterator[Remedy]:
    for name in _close(case):
        member = f"{owner}.{name}" if name.isidentifier() else f"{owner}[{name!r}]"
        pattern = rf"{_ALONE}{owner}\s*\.\s*{re.escape(case.name)}{_ENDS}"
        yield from _replacing(case, pattern, member)


def _close(case: Case) -> list[str]:
    hint = case.diagnostic.hint
    return suggested_in(hint) if hint.startswith("did you mean") else []


def _replacing(case: Case, pattern: str, text: str) -> Iterator[Remedy]:
    if fixed := _in_code(case, lambda code: _replaced(code, pattern, text)):
        yield case.setting(f"Change to {quoted(text)}", fixed)


def _replaced(code: str, pattern: str, text: str) -> str:
    """Outside strings. What a named group of `pattern` matches is passed over too."""
    either = f"(?s)(?P<string>{_STRING})|{pattern}"
    return re.sub(either, lambda found: found[0] if found.lastgroup else text, code)


def _in_code(case: Case, change: Callable[[str], str]) -> str | None:
    """The value with `change` made to each of its expressions; None if that changes nothing."""
    text = case.value
    if not isinstance(text, str):
        return None
    slots = [part for part in _parts(text) if isinstance(part, Slot)]
    try:
        fixed = text if slots else change(text)
        for slot in reversed(slots):
            start = len(text.encode("utf-16-le")[: 2 * slot.offset].decode("utf-16-le"))
            fixed = fixed[:start] + change(slot.source) + fixed[start + len(slot.source) :]
    except ExpressionError:
        return None
    return None if fixed == text else fixed


def _parts(text: str) -> list[object]:
    try:
        return list(split(text))
    except ExpressionError:
        return []
