"""The manifests. `pipo check` imports them, so the implementations are only named here."""

from typing import Annotated

import attrs

from pipo_sdk import PATH, AuthorText, Duration, Grant, Manifest, OutputManifest, Write

__all__ = ["SPOOL_INPUT", "SPOOL_OUTPUT", "InputSettings", "OutputSettings"]

SpoolFolder = Annotated[
    str,
    "The folder, relative to the pipeline file.",
    PATH,
    AuthorText(hint="name one folder for all packets"),
]


@attrs.frozen(kw_only=True)
class InputSettings:
    """Send each new JSON file of a folder as a packet, in the order of their names."""

    path: SpoolFolder
    every: Annotated[Duration, "How often the folder is looked at."] = "1s"


@attrs.frozen(kw_only=True)
class OutputSettings:
    """Write each packet to a JSON file that is named after its id."""

    path: SpoolFolder


SPOOL_INPUT = Manifest(
    settings=InputSettings,
    starter={"path": "./spool"},
    sample={"id": 1},
    grants=lambda settings: [Grant("read", f"{settings.path}/", whole=False)],
    implementation="pipo_spool.input:SpoolInput",
)

SPOOL_OUTPUT = OutputManifest(
    settings=OutputSettings,
    starter={"path": "./out/spool"},
    grants=lambda settings: [Grant("write", f"{settings.path}/", whole=False)],
    prepare=lambda settings, data, id: Write(key=id, target=str(settings["path"]), record=data),
    implementation="pipo_spool.output:SpoolOutput",
)
