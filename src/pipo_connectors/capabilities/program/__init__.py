"""Run the programs that a step was granted, and leave nothing of them behind."""

from pipo_connectors.capabilities.program.child import Child
from pipo_connectors.capabilities.program.messages import Exit, Finished, Invocation
from pipo_connectors.capabilities.program.orphans import Orphans
from pipo_connectors.capabilities.program.running import Program
from pipo_connectors.capabilities.program.scratch import Scratch

__all__ = ["Child", "Exit", "Finished", "Invocation", "Orphans", "Program", "Scratch"]
