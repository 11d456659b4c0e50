"""The last guard of every edit: read the result again, and refuse it if it is not as meant."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pipo_lang.editing.conventions import in_key_order
from pipo_lang.editing.tokens import Token, comments_of
from pipo_lang.editing.tree import Tree
from pipo_lang.errors import PipoError
from pipo_lang.loading import YamlError, load, source_text
from pipo_lang.loading.events import parse_events

__all__ = ["require_faithful"]


def require_faithful(
    result: str | bytes, *, value: Any, original: Tree, hint: str, removed: Iterable[Token] = ()
) -> None:
    """`result` must hold `value` and the comments of `original`, but for those `removed`."""
    try:
        reloaded = load(result).value
    except YamlError as error:
        raise _refusal(f"make the file unreadable ({error.message})", hint) from None
    # Unlike ==, repr tells `1` from `true` and sees the order of keys.
    if repr(in_key_order(reloaded)) != repr(in_key_order(value)):
        raise _refusal("change what the file means", hint)
    text = source_text(result)
    kept = Counter(comment.text for comment in set(original.comments) - set(removed))
    if Counter(comments_of(text, parse_events(text))) != kept:
        raise _refusal("lose or change a comment", hint)


def _refusal(harm: str, hint: str) -> PipoError:
    return PipoError("unsafe_edit", f"nothing was changed, as the edit would {harm}", hint=hint)
