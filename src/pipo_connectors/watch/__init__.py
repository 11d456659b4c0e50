"""The `watch` input."""
