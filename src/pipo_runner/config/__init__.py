"""A home's config.yaml and bots.json. Only `loading` imports the parser."""

from pipo_runner.config.bots import Bots
from pipo_runner.config.model import AgentSettings, Config, Price

__all__ = ["AgentSettings", "Bots", "Config", "Price"]
