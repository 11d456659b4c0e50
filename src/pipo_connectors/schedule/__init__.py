"""The `schedule` input."""
