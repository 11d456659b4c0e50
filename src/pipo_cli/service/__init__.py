"""The systemd unit that keeps the engine of a home running."""
