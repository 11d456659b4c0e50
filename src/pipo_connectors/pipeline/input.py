"""The `pipeline` input."""

from pipo_connectors.pipeline.manifest import PipelineInputSettings
from pipo_lang.model.pipeline import Input

__all__ = ["PipelineInput"]


class PipelineInput:
    """Its packets come through the runner's control socket, so it has nothing to run."""

    def __init__(self, settings: PipelineInputSettings, block: Input) -> None:
        pass
