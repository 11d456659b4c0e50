"""The `push` input."""

import attrs

from pipo_connectors.manifest import Manifest
from pipo_lang.model.pipeline import Input

__all__ = ["PUSH", "PushInput"]


@attrs.frozen(kw_only=True)
class PushSettings:
    """Take only the packets that a person or an agent pushes to the running pipeline."""


class PushInput:
    """Every input takes pushes through the control socket. This one has nothing besides."""

    def __init__(self, settings: PushSettings, block: Input) -> None:
        pass


PUSH = Manifest(settings=PushSettings, implementation="pipo_connectors.push:PushInput")
