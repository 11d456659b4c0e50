"""Outgoing HTTP, confined to the origins that a step was granted, and bounded in time and size."""

from pipo_connectors.capabilities.web.clients import Clients
from pipo_connectors.capabilities.web.fetching import Web
from pipo_connectors.capabilities.web.messages import Answer, Request

__all__ = ["Answer", "Clients", "Request", "Web"]
