"""Metrics for Prometheus, and traces and metrics for an OpenTelemetry collector."""
