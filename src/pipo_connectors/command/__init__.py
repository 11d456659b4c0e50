"""The `command` input."""
