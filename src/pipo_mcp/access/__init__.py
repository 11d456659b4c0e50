"""Who may use /mcp: static tokens, and the grants that OAuth makes."""
