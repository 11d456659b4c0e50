"""The `mqtt` input, output and tap."""
