"""Who may use the engine: its owner, its key, and the sites from which a browser may call."""
