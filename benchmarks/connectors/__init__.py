"""Inputs that stream, the http output, a chain and an idle watch."""
