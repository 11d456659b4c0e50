"""What ties a pipeline to others: its port, the bots that it polls, and its chain's ends."""

from collections.abc import Iterator
from typing import NamedTuple

from pipo_lang.diagnostics import KeyPath
from pipo_lang.model.pipeline import Input, Pipeline
from pipo_lang.wording import quoted

__all__ = [
    "RECEIVER",
    "Bot",
    "bots_of",
    "inputs_of",
    "ports_of",
    "receiver_of",
    "receivers_of",
    "senders_of",
]

RECEIVER = ("output", "with", "pipeline")


class Bot(NamedTuple):
    token: str | None
    name: str | None

    @property
    def shown(self) -> str:
        """Never the token, which may be written out."""
        return "the bot with this token" if self.name is None else f"the bot {quoted(self.name)}"


def inputs_of(pipeline: Pipeline) -> dict[KeyPath, Input]:
    """Every input by its path, whose last step is its name."""
    base = () if pipeline.input else ("inputs",)
    return {(*base, name): input_ for name, input_ in pipeline.named_inputs.items()}


def ports_of(pipeline: Pipeline) -> Iterator[tuple[KeyPath, int]]:
    for path, input_ in inputs_of(pipeline).items():
        if input_.via == "http" and "listen" in input_.with_:
            yield (*path, "with", "listen"), input_.with_["listen"]


def bots_of(pipeline: Pipeline) -> Iterator[tuple[KeyPath, Bot]]:
    for path, input_ in inputs_of(pipeline).items():
        if input_.via == "telegram":
            token = input_.with_.get("token") or None
            yield (*path, "with"), Bot(token, None if token else input_.with_.get("bot", "default"))


def senders_of(pipeline: Pipeline) -> Iterator[tuple[KeyPath, str]]:
    """Each pipeline that an input lets feed this one."""
    for path, input_ in inputs_of(pipeline).items():
        if input_.via == "pipeline":
            for index, sender in enumerate(input_.with_.get("from", ())):
                yield (*path, "with", "from", index), sender


def receivers_of(pipeline: Pipeline) -> Iterator[tuple[KeyPath, str]]:
    """Each pipeline that gets this one's packets or its dead letters."""
    for key, writer in (("output", pipeline.output), ("dead_letter", pipeline.dead_letter)):
        if writer and writer.to == "pipeline" and "pipeline" in writer.with_:
            yield (key, "with", "pipeline"), writer.with_["pipeline"]


def receiver_of(pipeline: Pipeline) -> str | None:
    output = pipeline.output
    return output.with_.get("pipeline") if output.to == "pipeline" else None
