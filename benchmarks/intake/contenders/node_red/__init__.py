"""Node-RED: it inserts and fsyncs the row, then answers. It has no journal, retry or replay."""

import shutil
from pathlib import Path

from benchmarks.harness.installs import NodePackages
from benchmarks.harness.processes import Command
from benchmarks.intake.contender import Contender, Site

__all__ = ["NODE_RED"]

VERSION = "4.1.18"
FLOWS = Path(__file__).with_name("flows.json")


def _prepare(site: Site, *, flows: Path = FLOWS) -> list[Command]:
    flows = shutil.copy(flows, site.data)
    settings = shutil.copy(Path(__file__).with_name("settings.js"), site.data)
    program = site.installed / "node_modules/node-red/red.js"
    flags = ["--userDir", site.data, "--settings", settings, "--port", site.port]
    return [Command(["node", program, *flags, flows])]


NODE_RED = Contender(
    name="node-red",
    title=f"Node-RED {VERSION}",
    recipe=NodePackages({"node-red": VERSION, "node-red-node-sqlite": "1.1.1"}),
    prepare=_prepare,
)
