"""Change a home's config.yaml and bots.json for its owner."""
