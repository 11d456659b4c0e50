"""The `poll` input."""
