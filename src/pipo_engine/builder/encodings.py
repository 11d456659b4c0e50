"""Give the page plain text, and save its text as the file was saved: encoding, BOM, line ends."""

import difflib
import json
import re
from collections import Counter

__all__ = ["as_saved", "as_shown"]

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\r|\n")


def as_shown(saved: bytes) -> str:
    """With no BOM and with LF line ends, which is all that a browser's text field keeps."""
    return _plain(_decoded(saved)[0])


def as_saved(text: str, old: bytes) -> bytes:
    before, encoding = _decoded(old)
    if (text := _plain(text)) == _plain(before):
        return old
    ends = _LINE_END.findall(before)
    usual = Counter(ends or ["\n"]).most_common(1)[0][0]
    lines = text.split("\n")
    new_ends = [usual] * (len(lines) - 1) + [""]
    if len(set(ends)) > 1:
        matcher = difflib.SequenceMatcher(None, _plain(before).split("\n")[:-1], lines[:-1])
        for was, now, size in matcher.get_matching_blocks():
            new_ends[now : now + size] = ends[was : was + size]
    bom = _BOM if before.startswith(_BOM) else ""
    return (bom + "".join(map(str.__add__, lines, new_ends))).encode(encoding, "replace")


def _decoded(saved: bytes) -> tuple[str, str]:
    """The text with its BOM, and the encoding in which to save a change."""
    encoding = json.detect_encoding(saved).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if saved.startswith(b"\xff") else "-be"
    try:
        return saved.decode(encoding), encoding
    except UnicodeDecodeError:  # no pipeline runs from such a file, so a change mends it
        return saved.decode("latin-1"), "utf-8"


def _plain(text: str) -> str:
    return _LINE_END.sub("\n", text.removeprefix(_BOM))
