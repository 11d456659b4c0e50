"""Judge a proposed change: whether it is valid, allowed, and safe to apply without a human."""
