"""Where the thing under the cursor is declared."""

import attrs

from pipo_lang.assisting.choices import functions_at
from pipo_lang.assisting.expressions import name_around
from pipo_lang.assisting.hovering import meaning_at
from pipo_lang.assisting.sketch import Sketch, Span, Token
from pipo_lang.assisting.steps import step_named, steps_of
from pipo_lang.assisting.surroundings import Surroundings
from pipo_lang.diagnostics import KeyPath

__all__ = ["Target", "definition_at"]


@attrs.frozen
class Target:
    span: Span
    file: str | None = None  # another file, as the pipeline names it; it may not exist
    text: str = ""  # of that file, as far as `span` needs it


def definition_at(sketch: Sketch, offset: int, around: Surroundings) -> Target | None:
    if not (token := sketch.token_at(offset)):
        return None
    word = sketch.text_of(token.inner)
    if step := step_named(token, sketch):
        name, span = step
        path, branch = steps_of(sketch.definition)[name], word.partition(".")[2]
        of_branch = _key((*path, "route", branch), sketch) if offset > span.end else None
        return of_branch or _key(path, sketch)
    if token.role == "key" or not token.path:
        return None
    if _names_a_file(token):
        return Target(Span(0, 0), word)
    if export := functions_at(token.path, sketch.definition, around).get(word):
        return Target(export.name, export.file, export.text)
    span = name_around(sketch.text, offset)
    if sketch.text.endswith("secrets.", 0, span.start) and meaning_at(sketch, offset, around):
        return _key(("secrets", sketch.text_of(span)), sketch)
    return None


def _key(path: KeyPath, sketch: Sketch) -> Target | None:
    key = sketch.key_of(path)
    return Target(key.inner) if key else None


def _names_a_file(token: Token) -> bool:
    match token.path:
        case ("fn",) | ("input", "schema") | ("inputs", _, "schema"):
            return True
        case ("nodes", _, "with", "schema"):
            return True
    return False
