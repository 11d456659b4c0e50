"""The `email` tap and output."""
