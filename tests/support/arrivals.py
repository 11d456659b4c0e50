"""What a pipeline's inputs brought, as its output saw it."""

from tests.support.sample_files import arrived
from tests.support.workspace import to_file

RECORDING = to_file("arrivals.jsonl")


def arrivals(workspace):
    """The data that a pipeline with the output `RECORDING` has delivered."""
    return arrived(workspace, RECORDING["with"]["path"])
