"""What a pipeline's inputs brought, as its output saw it."""

import json

from tests.support.workspace import to_file

RECORDING = to_file("arrivals.jsonl")


def arrivals(workspace):
    """The data that a pipeline with the output `RECORDING` has delivered."""
    path = workspace.folder / RECORDING["with"]["path"]
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    return [json.loads(line)["data"] for line in lines]
