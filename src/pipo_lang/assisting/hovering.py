"""What the word under the cursor means."""

from pipo_lang.assisting.choices import choices_at
from pipo_lang.assisting.expressions import name_around, names_at
from pipo_lang.assisting.keys import key_meaning
from pipo_lang.assisting.meanings import Meaning, named
from pipo_lang.assisting.sketch import Sketch, Span
from pipo_lang.assisting.steps import step_meaning, step_named
from pipo_lang.assisting.surroundings import Surroundings

__all__ = ["meaning_at"]


def meaning_at(sketch: Sketch, offset: int, around: Surroundings) -> tuple[Meaning, Span] | None:
    if not (token := sketch.token_at(offset)):
        return None
    definition, word, span = sketch.definition, sketch.text_of(token.inner), token.inner
    meaning = None
    if token.role != "value":
        path = token.path if token.role == "key" else (*token.path, word)
        meaning = key_meaning(path, definition, around.catalog)
    if not meaning and step_named(token, sketch):
        meaning = step_meaning(word, definition)
    if not meaning and token.role != "key" and token.path:
        meaning = named(word, choices_at(token.path, definition, around))
        if not meaning:
            span = name_around(sketch.text, offset)
            meaning = named(sketch.text_of(span), names_at(span.start, token, sketch, around))
    return (meaning, span) if meaning else None
