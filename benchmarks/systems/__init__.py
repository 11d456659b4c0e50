"""Kafka and PostgreSQL, each beside a baseline from the same run."""
