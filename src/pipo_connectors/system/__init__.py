"""The `system` input."""
