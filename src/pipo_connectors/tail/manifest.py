"""The settings of the `tail` input."""

from typing import Annotated, Literal

import attrs

from pipo_connectors.manifest import Grant, Manifest
from pipo_lang.model.fields import PATH

__all__ = ["TAIL", "TailSettings"]


@attrs.frozen(kw_only=True)
class TailSettings:
    """Follow a file and send each complete line as a packet."""

    path: Annotated[str, "The file, relative to the pipeline file.", PATH]
    parse: Annotated[Literal["text", "json"], "How a line is read."] = "text"
    from_: Annotated[Literal["end", "start"], "Where a first start begins."] = "end"


TAIL = Manifest(
    settings=TailSettings,
    starter={"path": "./app.log"},
    grants=lambda settings: [Grant("read", settings.path)],
    implementation="pipo_connectors.tail.input:TailInput",
    sample={"line": "GET /health 200", "path": "/var/log/app.log"},
)
