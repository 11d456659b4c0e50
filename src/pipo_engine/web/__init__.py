"""Everything on the engine's port but webhooks."""
