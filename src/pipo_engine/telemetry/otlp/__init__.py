"""The export over OTLP/HTTP, in its binary encoding."""
