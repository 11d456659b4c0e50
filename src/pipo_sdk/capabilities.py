"""What the runner hands to an implementation. A manifest's module needs none of it."""

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.intake import Intake, Record
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.server import Server
from pipo_connectors.capabilities.trail import Trail

__all__ = ["Clock", "Folder", "Intake", "Memory", "Record", "Server", "Trail"]
