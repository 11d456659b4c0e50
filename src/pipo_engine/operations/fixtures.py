"""The operation that turns a real packet into a test."""

from typing import Annotated, TypedDict

import attrs

from pipo_engine.operations.lifecycle import Named
from pipo_lang.model.fields import Limits
from pipo_runner.operations.arguments import Id
from pipo_runner.operations.table import Operation


@attrs.frozen(kw_only=True)
class SaveFixture(Named):
    packet_id: Annotated[Id, "The id of a packet. That of a copy stands for its packet."]
    fixture: Annotated[
        str | None,
        "A name of up to 100 letters, digits, - and _ that begins with a letter or a digit.",
        Limits(pattern="^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$"),
    ] = None
    overwrite: Annotated[bool, "Whether to replace a fixture of that name."] = False


class SavedFixture(TypedDict):
    fixture: Annotated[str, "Its name: the packet's id, unless one was given."]
    file: str
    pipeline_file: Annotated[str, "What to give `pipo test`."]
    replaced: bool
    stubs: Annotated[list[str], "The nodes whose recorded results it holds."]
    notes: Annotated[list[str], "How a test may differ from the real run."]


OPERATIONS = (
    Operation("save_fixture", "Save a packet as a test.", SaveFixture, SavedFixture, "edit"),
)
