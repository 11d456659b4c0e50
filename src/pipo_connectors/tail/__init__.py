"""The `tail` input."""
