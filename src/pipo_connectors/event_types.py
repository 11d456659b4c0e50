"""The types of event that are Pipo's own. The journal trusts their details to have its shapes."""

__all__ = ["OWN_PREFIXES"]

OWN_PREFIXES = (
    *("agent.", "budget.", "dead_letter.", "delivery.", "dlq.", "node.", "output.", "packet."),
    *("pipeline.", "proposal.", "rule.", "step.", "version."),
)
