"""Both ends of a chain: the `pipeline` input, and the `pipeline` output with its check."""

from typing import Annotated, Any

import attrs

from pipo_connectors.guards.contents import requiring
from pipo_connectors.manifest import Grant, Manifest, OutputManifest
from pipo_connectors.outputs import Write
from pipo_lang.expressions.closures import Compiled
from pipo_lang.expressions.syntax import Parse
from pipo_lang.model.fields import Limits, PipelineName
from pipo_lang.templates import compile_template
from pipo_lang.values import Value

__all__ = [
    "PIPELINE_INPUT",
    "PIPELINE_OUTPUT",
    "DownstreamSettings",
    "PipelineInputSettings",
    "PipelineOutputSettings",
]


@attrs.frozen(kw_only=True)
class PipelineInputSettings:
    """Receive what other pipelines of the same home write with `to: pipeline`."""

    from_: Annotated[
        list[PipelineName], "The pipelines that may send.", Limits(minItems=1, uniqueItems=True)
    ]


@attrs.frozen(kw_only=True)
class PipelineOutputSettings:
    """Hand each packet to another pipeline, exactly once."""

    pipeline: Annotated[PipelineName, "The receiver. Its input must list this pipeline in `from`."]
    data: Annotated[Any, "What to send. Default: the packet's data."] = None


@attrs.frozen(kw_only=True)
class DownstreamSettings:
    """The receiver has delivered its packet."""


def _compile(block: dict[str, Value], parse: Parse) -> Compiled:
    return requiring("data", block, compile_template(block, parse))


def _prepare(settings: dict[str, Value], data: Value, unit_id: str) -> Write:
    return Write(unit_id, settings["pipeline"], settings.get("data", data))


PIPELINE_INPUT = Manifest(
    settings=PipelineInputSettings,
    starter={"from": ["sender"]},
    grants=lambda settings: [Grant("receive", sender) for sender in settings.from_],
    implementation=f"{__package__}.input:PipelineInput",
)

PIPELINE_OUTPUT = OutputManifest(
    settings=PipelineOutputSettings,
    starter={"pipeline": "receiver"},
    grants=lambda settings: [Grant("send", settings.pipeline)],
    prepare=_prepare,
    compile=_compile,
    implementation=f"{__package__}.output:PipelineOutput",
    batches=True,
    blocks=False,
    groups=True,
    checks={
        "downstream": Manifest(
            settings=DownstreamSettings, implementation=f"{__package__}.checks:Downstream"
        )
    },
)
