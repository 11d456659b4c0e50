"""The `exec` tap and transform."""
