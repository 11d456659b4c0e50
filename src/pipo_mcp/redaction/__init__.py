"""Keep what `agent.redact` names out of everything that an agent is shown."""
