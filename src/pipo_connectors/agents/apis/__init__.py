"""The agents that are reached over HTTP."""
