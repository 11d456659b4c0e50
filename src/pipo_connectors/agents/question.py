"""What every agent node is given: a prompt, and the shape that the answer must have."""

from typing import Annotated

import attrs

from pipo_lang.model.fields import Holds

__all__ = ["QuestionSettings", "starter_question"]


@attrs.frozen(kw_only=True)
class QuestionSettings:
    prompt: Annotated[str, "All that the model sees."]
    schema: Annotated[str, "A JSON Schema file that the answer must match.", Holds("schema")]


def starter_question(*, model: str | None, timeout: str) -> dict[str, str]:
    return {
        **({"model": model} if model else {}),
        "prompt": "Summarise this in one sentence: ${json(data)}",
        "schema": "./schemas/<id>.schema.json",
        "timeout": timeout,
    }
