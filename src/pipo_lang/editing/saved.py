"""Carry a change of the parsed text back to the file as saved: its encoding, BOM and line ends."""

import codecs
import json
import re
from collections import Counter
from typing import AnyStr, NamedTuple

from pipo_lang.editing.pairing import equal_items
from pipo_lang.loading.document import position_after

__all__ = ["Splice", "apply", "decoded", "saved_like", "with_end_of"]

_LINE_END = re.compile(r"\r\n|\r|\n")
_BOM = "\ufeff"


class Splice(NamedTuple):
    """Put `text` in place of a range of what `source_text` gives."""

    start: int
    end: int
    text: str


def apply(splice: Splice, source: AnyStr, text: str) -> AnyStr:
    """Change `source`, whose `source_text` is `text`. Nothing outside the splice changes."""
    if isinstance(source, str):
        return _applied(splice, source, text)
    encoding = _encoding_that_keeps_bom(source)
    return _applied(splice, source.decode(encoding), text).encode(encoding)


def saved_like(source: AnyStr, text: str) -> AnyStr:
    """`text`, with LF line ends, as `source` is saved. Each line that stays keeps its own end."""
    if isinstance(source, str):
        return _saved_like(source, text)
    encoding = _encoding_that_keeps_bom(source)
    return _saved_like(source.decode(encoding), text).encode(encoding)


def with_end_of(source: str | bytes, text: str) -> str:
    """`text` without the final newline that `source_text` adds, if it added one to `source`."""
    last_line = decoded(source).rpartition("\n")[2]
    return text[:-1] if last_line and not text.endswith("\n\n") else text


def decoded(source: str | bytes) -> str:
    """With no BOM and with LF line ends, and nothing added. Raises `UnicodeDecodeError`."""
    text = source if isinstance(source, str) else source.decode(_encoding_that_keeps_bom(source))
    return _LINE_END.sub("\n", text.removeprefix(_BOM))


def _saved_like(saved: str, text: str) -> str:
    old, new = _LINE_END.split(saved.removeprefix(_BOM)), text.split("\n")
    old_ends, usual = _LINE_END.findall(saved), _usual_line_end(saved)
    ends = [usual] * (len(new) - 1) + [""]
    if len(set(old_ends)) > 1:
        for was, now in equal_items(old[:-1], new[:-1]):
            ends[now] = old_ends[was]
    bom = _BOM * saved.startswith(_BOM)
    return bom + "".join(line + end for line, end in zip(new, ends, strict=True))


def _usual_line_end(saved: str) -> str:
    return Counter[str](_LINE_END.findall(saved) or ["\n"]).most_common(1)[0][0]


def _applied(splice: Splice, saved: str, text: str) -> str:
    line_end = _usual_line_end(saved)
    if splice.end == len(text) and not saved.endswith(("\n", "\r")):
        saved += line_end
    line_starts = [int(saved.startswith(_BOM)), *(end.end() for end in _LINE_END.finditer(saved))]

    def saved_offset(offset: int) -> int:
        line, col = position_after(text[:offset])
        return line_starts[line - 1] + col - 1

    before, after = saved[: saved_offset(splice.start)], saved[saved_offset(splice.end) :]
    return before + splice.text.replace("\n", line_end) + after


def _encoding_that_keeps_bom(source: bytes) -> str:
    encoding = json.detect_encoding(source).removesuffix("-sig")
    if encoding not in ("utf-16", "utf-32"):
        return encoding
    is_big_endian = source.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    return encoding + ("-be" if is_big_endian else "-le")
