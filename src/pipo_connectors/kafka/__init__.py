"""Kafka: the input, the output and the tap."""
