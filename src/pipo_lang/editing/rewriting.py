"""Make a file mean another value, changing as little of its text as possible."""

from collections.abc import Mapping
from typing import Any, AnyStr

from pipo_lang.diagnostics import KeyPath
from pipo_lang.editing.changes import Comparison, require_writable, unrounded
from pipo_lang.editing.formatting import format_source
from pipo_lang.editing.guard import require_faithful
from pipo_lang.editing.reading import read_tree
from pipo_lang.editing.regrouping import regrouped
from pipo_lang.editing.revising import Revision
from pipo_lang.editing.saved import saved_like, with_end_of
from pipo_lang.editing.spelling import block_entry
from pipo_lang.editing.tree import INDENT
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load, source_text
from pipo_lang.wording import dotted

__all__ = ["revise", "rewrite"]

_HINT = "make this change in the YAML itself, or write the YAML around it more plainly"


def rewrite(base: AnyStr, value: Any) -> AnyStr:
    """`base`, meaning `value`, which may have been through JavaScript. An empty one is filled.

    Raises `YamlError` if `base` cannot be read, and `PipoError` if `value` cannot be written.
    """
    return _rewritten(base, value, Comparison(from_javascript=True), keep_aliases=False)


def revise(
    base: AnyStr,
    value: Any,
    *,
    renames: Mapping[KeyPath, str] | None = None,
    keep_aliases: bool = False,
) -> AnyStr:
    """`rewrite` for a value made in Python. `renames` gives the old name of a key's new path.

    `keep_aliases` refuses a change for which an alias would have to be written out.
    """
    return _rewritten(base, value, Comparison(renames=renames or {}), keep_aliases=keep_aliases)


def _rewritten(base: AnyStr, value: Any, comparison: Comparison, *, keep_aliases: bool) -> AnyStr:
    require_writable(value)
    old = load(base).value
    if comparison.from_javascript:
        value = unrounded(value, old)
    change = comparison.change(old, value)
    if not change.differs:
        return base
    if not isinstance(value, dict):
        raise PipoError("bad_request", "a pipeline is a map of keys", hint="start with pipo: 1")
    tree = read_tree(source_text(base))
    if moved := regrouped(tree, old, value):
        try:
            old, tree = load(moved).value, read_tree(moved)
            change = comparison.change(old, value)
        except YamlError:
            pass  # an anchor went with another input, so the input is written anew
    revision = Revision(tree)
    if tree.root and change.members is not None:
        text = revision.text(tree.root, change.members)
    elif old is None:
        text = tree.text.lstrip("\n") + _new_file(change.value)
    else:
        message = "nothing was changed, as the file is not a map of keys"
        raise PipoError("unsafe_edit", message, hint="correct it, or start from an empty file")
    if keep_aliases and revision.written_out:
        message = f"nothing was changed, as {dotted(revision.written_out[0])} is an alias"
        raise PipoError("unsafe_edit", message, hint="write the alias out, or edit it by hand")
    result = saved_like(base, with_end_of(base, text))
    require_faithful(
        result, value=change.value, original=tree, removed=revision.removed, hint=_HINT
    )
    return result


def _new_file(value: dict[str, Any]) -> str:
    entries = (block_entry(key, member, indent=0, step=INDENT) for key, member in value.items())
    text = "".join(entries) or "{}\n"
    try:
        return format_source(text)
    except YamlError:
        return text  # the guard says why, and does not blame the base
