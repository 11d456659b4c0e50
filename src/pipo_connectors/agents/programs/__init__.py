"""The agents that are programs on this machine."""
