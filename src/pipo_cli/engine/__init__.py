"""Reach the engine of a home, and start one when a command needs it."""
