"""Find each place that names the step under the cursor."""

from collections.abc import Callable

from pipo_lang.assisting.sketch import Sketch, Span
from pipo_lang.assisting.steps import step_named
from pipo_lang.editing import mentions
from pipo_lang.loading import Position

__all__ = ["references_to", "step_at"]


def step_at(sketch: Sketch, offset: int) -> tuple[str, Span] | None:
    token = sketch.token_at(offset)
    step = step_named(token, sketch) if token else None
    return step if step and offset <= step[1].end else None


def references_to(
    step: str, sketch: Sketch, offset_of: Callable[[Position], int], *, with_declaration: bool
) -> list[Span]:
    """In text that is not YAML yet, only `from` and `back_to` are searched."""
    starts = set(map(offset_of, mentions(sketch.text, step)))
    for token in sketch.tokens:
        if sketch.text.startswith(step, token.inner.start):
            found = step_named(token, sketch)
            if found and found[0] == step:
                starts.add(token.inner.start)
                if token.role == "key" and not with_declaration:
                    starts.remove(token.inner.start)
    return [Span(start, start + len(step)) for start in sorted(starts)]
