"""The engine's port. It relays each request: webhooks to their runner, the rest to the web app."""
