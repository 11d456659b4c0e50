"""The `websocket` input."""
