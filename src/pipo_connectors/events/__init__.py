"""The `events` input."""
